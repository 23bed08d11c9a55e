"""Documents as JSON Lines, CSV or WACZ, streamed."""

from collections.abc import Iterator
from itertools import chain, groupby
from uuid import UUID

from django.db.models import QuerySet

from collections_app.evidence.chain import exported_links
from collections_app.evidence.entries import Entries
from collections_app.models import Collection, Document
from collections_app.storage import reader_for
from harvester.engine.evidence.hashes import files_of
from harvester.engine.evidence.tables import csv_lines, json_line
from harvester.engine.evidence.wacz import WithFiles, write_wacz
from projects import audit
from projects.models import Project, User

MEDIA_TYPES = {"jsonl": "application/x-ndjson", "csv": "text/csv; charset=utf-8", "wacz": "application/wacz"}


def export(
    user: User | None, source: Collection | Project, documents: QuerySet[Document], kind: str
) -> Iterator[bytes]:
    """No user means the command line."""
    entries = Entries(documents)
    audit.record(user, "documents.exported", source, f"{len(entries):,} as {kind}.")
    if kind != "wacz":
        return csv_lines(entries) if kind == "csv" else map(json_line, entries)
    return write_wacz(source.name, _with_files(entries), _chains(documents))


def _with_files(entries: Entries) -> Iterator[WithFiles]:
    for chunk in entries.chunks():
        for collection_id, group in groupby(chunk, lambda entry: entry["collection_id"]):
            alike = list(group)
            records = (capture["record"] for entry in alike for capture in entry["captures"])
            read = reader_for(UUID(collection_id), (sha256 for record in records for _, sha256 in files_of(record)))
            yield from ((entry, read) for entry in alike)


def _chains(documents: QuerySet[Document]) -> Iterator[tuple[str, Iterator[bytes]]]:
    """Read after the documents, so that each of their records is in one."""
    for collection in Collection.objects.filter(pk__in=documents.values("collection")):
        about = {"collection": collection.name, "length": collection.chain_length, "head": collection.chain_head}
        yield f"evidence/chain-{collection.pk}.jsonl", map(json_line, chain([about], exported_links(collection)))
