"""Holds, and the one way in which a page leaves a collection."""

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from collections_app import search, storage
from collections_app.evidence import chain
from collections_app.models import Blob, Collection, Link, Page, Run
from harvester.engine.evidence.hashes import files_of
from projects import audit
from projects.access import require_manager
from projects.errors import Conflict
from projects.models import User


@transaction.atomic
def set_hold(user: User, collection: Collection, on_hold: bool) -> None:
    require_manager(user, collection.project)
    collection.on_hold = on_hold
    if Collection.objects.filter(pk=collection.pk).exclude(on_hold=on_hold).update(on_hold=on_hold):
        audit.record(user, "collection.held" if on_hold else "collection.released", collection)


def lock_unless_held(collections: QuerySet[Collection]) -> list[Collection]:
    locked = list(collections.select_for_update().order_by("pk"))
    for collection in locked:
        if collection.on_hold:
            raise Conflict(f"“{collection}” is on hold, so nothing in it can be deleted.")
    return locked


def delete_page(user: User, page: Page) -> None:
    """With all of its versions, and the files that no other page shares."""
    require_manager(user, page.collection.project)
    with transaction.atomic():
        (collection,) = lock_unless_held(Collection.objects.filter(pk=page.collection_id))
        # A run may already have found that it need not store a file, because this page has it.
        if Run.objects.active().filter(collection=collection).exists():
            raise Conflict(f"A run is at work in “{collection}”. Wait for it, or stop it.")
        numbers = sorted(Link.objects.filter(capture__page=page).values_list("number", flat=True))
        hashes = {sha256 for capture in page.captures.all() for _, sha256 in files_of(vars(capture))}
        audit.record(user, "page.deleted", collection, page.url)
        search.forget(page.documents.all())
        collection.document_count -= page.documents.count()
        page.delete()
        deletion = {"kind": "deletion", "records": numbers, "by": user.username, "at": chain.in_utc(timezone.now())}
        chain.extend(collection, [(None, deletion)])
        blobs = Blob.objects.filter(collection=collection, sha256__in=hashes - _still_used(collection, hashes))
        unused = list(blobs)
        blobs.delete()
    storage.overwrite(unused)


def _still_used(collection: Collection, hashes: set[str]) -> set[str]:
    sharing = (
        Q(body_sha256__in=hashes) | Q(rendered_sha256__in=hashes) | Q(screenshot_sha256__in=hashes) | ~Q(images=[])
    )
    captures = collection.captures.filter(sharing).values(
        "body_sha256", "rendered_sha256", "screenshot_sha256", "images"
    )
    return {sha256 for capture in captures.iterator() for _, sha256 in files_of(dict(capture)) if sha256 in hashes}
