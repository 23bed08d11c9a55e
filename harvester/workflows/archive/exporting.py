"""Writes a project's archive as a stream, while harvests go on."""

import hashlib
import io
import json
import zipfile
from array import array
from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import F, QuerySet

from collections_app.models import Blob, Capture, Collection, IgnoreRule
from collections_app.storage import frame_of
from harvester.workflows.archive import format as archive
from projects import audit
from projects.access import require_manager
from projects.models import Project, User
from projects.queries.seeds import without_login
from projects.rule_sets import RuleSetIn

_ROWS_PER_QUERY = 200
_CHUNK_BYTES = 2**18


def export_project(user: User | None, project: Project) -> Iterator[bytes]:
    """No user means the command line."""
    if user:
        require_manager(user, project)
    audit.record(user, "project.exported", project)
    return archive_of(project)


def archive_of(project: Project) -> Iterator[bytes]:
    collections = list(project.collections.order_by("created_at"))
    sink, hashes = _Sink(), {}
    with zipfile.ZipFile(sink, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as output:
        for name, chunks in _parts(project, collections):
            digest = hashlib.sha256()
            entry = zipfile.ZipInfo(name) if name.endswith(".zst") else name  # An entry of its own is not deflated.
            with output.open(entry, "w", force_zip64=True) as part:
                for chunk in chunks:
                    digest.update(chunk)
                    part.write(chunk)
                    if len(sink.held) > _CHUNK_BYTES:
                        yield sink.take()
            hashes[name] = digest.hexdigest()
        records = [archive.CollectionRecord(name=each.name, restricted=each.restricted) for each in collections]
        manifest = archive.Manifest(
            format=archive.FORMAT,
            name=project.name,
            collections=records,
            rule_sets=[RuleSetIn.of(each) for each in project.rule_sets.all()],
            blocklist=project.blocklist,
            sha256=hashes,
        )
        output.writestr(archive.MANIFEST, manifest.model_dump_json(indent=2))
    yield sink.take()


def _parts(project: Project, collections: list[Collection]) -> Iterator[tuple[str, Iterable[bytes]]]:
    queries = project.queries.order_by("created_at").values("name", "seed")
    yield (
        archive.QUERIES,
        (_line({"name": each["name"], "seed": without_login(each["seed"])}) for each in queries.iterator(10)),
    )
    for number, collection in enumerate(collections, 1):
        parts = archive.parts_of_collection(number)
        # Captures first: files are stored with the captures that need them, so none of theirs can be missing.
        captures = _ids(collection.captures.all())
        blobs = _ids(Blob.objects.filter(collection=collection))
        yield (
            parts.captures,
            map(_capture_line, _walk(Capture.objects.select_related("page", "document__gold"), captures)),
        )
        yield (
            parts.file_list,
            (_line({"sha256": b.sha256, "length": b.length}) for b in _walk(Blob.objects.all(), blobs)),
        )
        yield parts.file_bytes, map(frame_of, _walk(Blob.objects.all(), blobs))
        rules = IgnoreRule.objects.filter(page__collection=collection).order_by("created_at")
        yield (
            parts.ignore_rules,
            map(_line, rules.values("created_at", "part", "example", "author_name", url=F("page__url"))),
        )


def _ids(rows: QuerySet) -> "array[int]":
    return array("q", rows.order_by("pk").values_list("pk", flat=True).iterator())


def _walk(rows: QuerySet, ids: "array[int]") -> Iterator[Any]:
    """A few at a time: no cursor stays open while a slow client reads."""
    for start in range(0, len(ids), _ROWS_PER_QUERY):
        yield from rows.filter(pk__in=list(ids[start : start + _ROWS_PER_QUERY])).order_by("pk")


def _capture_line(capture: Capture) -> bytes:
    page, document = capture.page, capture.document if capture.kind == Capture.Kind.VERSION else None
    return _line(
        {
            "url": page.url,
            "checked_at": page.checked_at,
            "script_built": page.script_built,
            "document": document and {name: getattr(document, name) for name in archive.DocumentRecord.model_fields},
            "gold": document.gold.lines if document and hasattr(document, "gold") else None,
            "capture": {name: getattr(capture, name) for name in archive.CaptureFields.model_fields},
        }
    )


def _line(record: Any) -> bytes:
    return json.dumps(record, ensure_ascii=False, default=str).encode() + b"\n"


class _Sink(io.RawIOBase):
    def __init__(self) -> None:
        self.held = bytearray()

    def write(self, data: Any) -> int:
        self.held += data
        return len(data)

    def take(self) -> bytes:
        taken, self.held = bytes(self.held), bytearray()
        return taken
