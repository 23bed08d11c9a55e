"""Erases whatever a collection's files hold that no capture names.

That is more than a deleted page's own files. Runs that overlap store some twice, or for a fetch that is then made
again, and a worker may die between writing a pack and recording it. Any of these may hold the page's text.
"""

import logging
from uuid import UUID

from django.db.models import Sum

from collections_app import storage
from collections_app.models import Blob, CaptureFile, Collection, Erasure
from harvester.common import bulk

logger = logging.getLogger(__name__)

_HASHES_PER_QUERY = 5_000


def packs_with_spare_bytes(collection: Collection) -> set[str]:
    """Return the packs that are larger than the files recorded in them."""
    sizes = storage.pack_sizes(collection.pk)
    recorded = dict(Blob.objects.filter(collection=collection).values_list("pack").annotate(Sum("length")))
    return {pack for pack, size in sizes.items() if size != recorded.get(pack)}


def schedule(collection: Collection, packs: set[str]) -> None:
    """Forget the files that no capture names, and note their packs and `packs` for erasing.

    The collection must be locked, with no run at work in it. A pack that is not recorded by then never will be.
    """
    packs = set(packs)
    unnamed = list(_unnamed_hashes(collection))
    for start in range(0, len(unnamed), _HASHES_PER_QUERY):
        blobs = Blob.objects.filter(collection=collection, sha256__in=unnamed[start : start + _HASHES_PER_QUERY])
        packs.update(blobs.values_list("pack", flat=True))
        blobs.delete()
    bulk.insert(Erasure, [{"collection_id": collection.pk, "pack": pack} for pack in packs])


def erase_due(collection_id: UUID | None = None) -> None:
    """Erase what is scheduled, in one collection or in all. What storage refuses stays scheduled."""
    due = Erasure.objects.filter(collection=collection_id) if collection_id else Erasure.objects.all()
    for erasure in due.order_by("pk"):
        try:
            _erase(erasure.collection_id, erasure.pack)
        except OSError as error:
            logger.error("The files of a deleted page could not be erased yet: %s", error)
            return
        Erasure.objects.filter(pk=erasure.pk).delete()


def _erase(collection_id: UUID, pack: str) -> None:
    places = Blob.objects.filter(collection=collection_id, pack=pack).order_by("offset").values_list("offset", "length")
    spared = None
    # An object is replaced whole, which may bring back what another deletion erased from it meanwhile.
    while (recorded := list(places.all())) != spared:
        storage.erase_all_but(collection_id, pack, recorded)
        spared = recorded


def _unnamed_hashes(collection: Collection) -> set[str]:
    stored = Blob.objects.filter(collection=collection).values_list("sha256")
    named = CaptureFile.objects.filter(capture__collection=collection).values_list("sha256")
    return {sha256 for (sha256,) in stored.difference(named)}
