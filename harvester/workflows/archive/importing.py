"""Makes a new project from an archive. No one sees it until it is whole."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from typing import IO, TypeVar
from uuid import uuid4

from django.db import transaction

from collections_app import search
from collections_app.evidence.captures import NewCapture, add_captures
from collections_app.evidence.verifying import problems_in
from collections_app.models import Capture, ChainLink, Change, Collection, Document, GoldPage, Page
from collections_app.storage import Pack
from harvester.common import bulk
from harvester.common.errors import Invalid
from harvester.engine.urls import host_of
from harvester.workflows import deletion
from harvester.workflows.archive.exporting import archive_of
from harvester.workflows.archive.format import (
    CaptureColumns,
    CaptureRecord,
    DocumentColumns,
    DocumentRecord,
    LinkRecord,
    QueryRecord,
)
from harvester.workflows.archive.reading import Archive
from projects import audit
from projects.access import require_manager
from projects.models import INCOMING, Project, User
from projects.queries.seeds import without_login
from projects.saved_queries import hide_behind
from projects.workspaces import built_in_project, create_project

Item = TypeVar("Item")

_BATCH_ITEMS, _BATCH_BYTES = 500, 2**25


def copy_project(user: User, project: Project, name: str) -> Project:
    require_manager(user, project)
    with tempfile.TemporaryFile() as file:
        file.writelines(archive_of(project))
        copy = import_project(user, file, name)
    audit.record(user, "project.copied", project, f"As “{copy}”.")
    return copy


def import_project(user: User, file: IO[bytes], name: str = "") -> Project:
    """`user` becomes its manager and only member."""
    archive, staged = Archive(file), []
    try:
        for number, record in enumerate(archive.manifest.collections, 1):
            staged.append(Collection.objects.create(project=built_in_project(INCOMING), **record.model_dump()))
            _add_files(staged[-1], archive.files(number))
            for records in _batches(archive.captures(number), lambda r: len(r.document.text) if r.document else 0):
                _add_captures(staged[-1], records)
            _add_chain(staged[-1], archive.links(number))
            for rule in archive.ignore_rules(number):
                for page in staged[-1].pages.filter(url=rule.url):
                    page.ignore_rules.create(**rule.model_dump(exclude={"url"}))
        with transaction.atomic():
            project = create_project(user, name or archive.manifest.name)
            _add_queries(project, archive.queries(), staged)
            for rule_set in archive.manifest.rule_sets:
                project.rule_sets.create(**rule_set.stored())
            Project.objects.filter(pk=project.pk).update(blocklist=archive.manifest.blocklist)
            Collection.objects.filter(pk__in=[collection.pk for collection in staged]).update(project=project)
            audit.record(user, "project.imported", project)
            for collection in project.collections.filter(on_hold=True):
                audit.record(user, "collection.held", collection, "The hold came with the project.")
    except BaseException:
        for collection in staged:
            deletion.purge(collection)
        raise
    return project


def _add_queries(project: Project, queries: Iterable[QueryRecord], collections: list[Collection]) -> None:
    ids = {number: collection.pk for number, collection in enumerate(collections, 1)}
    # An id that no collection has leaves the query to managers, as a deleted collection does.
    absent = uuid4()
    for query in queries:
        saved = project.queries.create(name=query.name, seed=without_login(query.seed.stored()))
        hide_behind(saved, (ids.get(number, absent) for number in query.collections))


def _add_files(collection: Collection, files: Iterable[tuple[str, bytes]]) -> None:
    for batch in _batches(files, lambda file: len(file[1])):
        pack = Pack(collection.pk)
        for sha256, content in batch:
            pack.add(content, sha256)
        pack.write()
        pack.register()


@transaction.atomic
def _add_captures(collection: Collection, records: list[CaptureRecord]) -> None:
    stored = collection.pages.filter(url__in={record.url for record in records})
    pages: dict[str, bulk.Row] = {row["url"]: dict(row) for row in stored.values("url", "version", "gone_at")}
    versions = []
    for record in records:
        page = pages.setdefault(record.url, {"url": record.url, "version": 0, "gone_at": None})
        page["version"] += record.document is not None
        page["gone_at"] = record.capture.fetched_at if record.capture.kind == Capture.Kind.GONE else None
        page.update(
            collection_id=collection.pk,
            host=host_of(record.url),
            checked_at=record.checked_at,
            script_built=record.script_built,
        )
        versions.append(page["version"])
    page_ids = dict(bulk.insert(Page, list(pages.values()), unique=("collection_id", "url"), returning=("url", "id")))
    places = [(page_ids[record.url], version) for record, version in zip(records, versions, strict=True)]
    _add_documents(collection, records, places)
    documents = Document.objects.filter(page__in=page_ids.values(), version__in=set(versions))
    document_ids = {(page_id, version): pk for page_id, version, pk in documents.values_list("page", "version", "pk")}
    captures = []
    changes = []
    for record, (page_id, version) in zip(records, places, strict=True):
        document_id = None if record.capture.kind == Capture.Kind.GONE else document_ids[page_id, version]
        row = record.capture.model_dump(include=set(CaptureColumns.model_fields))
        row.update(
            kind=record.capture.kind.value,
            collection_id=collection.pk,
            page_id=page_id,
            version=version,
            document_id=document_id,
        )
        captures.append(NewCapture(row, record.capture.files))
        if record.document and record.document.change.label:
            changes.append(_change(document_ids[page_id, version], record.document))
    add_captures(captures)
    Change.objects.bulk_create(changes)
    marked = ((document_ids[place], record.gold) for record, place in zip(records, places, strict=True) if record.gold)
    GoldPage.objects.bulk_create((GoldPage(document_id=pk, lines=lines) for pk, lines in marked), ignore_conflicts=True)


def _change(document_id: int, document: DocumentRecord) -> Change:
    change = document.change
    return Change(
        document_id=document_id,
        label=change.label or "",
        edits=change.edits or 0,
        excerpt=change.excerpt or [],
        digests=change.digests or [],
        flips=document.flips,
    )


def _add_chain(collection: Collection, links: Iterable[LinkRecord]) -> None:
    """As it was, and not made anew: that would vouch for whatever the archive holds."""
    captures = iter(bulk.ids_of(collection.captures.all()))
    for batch in _batches(links, lambda link: len(link.stamp)):
        rows = []
        for link in batch:
            if link.number <= collection.chain_length:
                raise Invalid("file", f"The archive's chain is out of order at record {link.number}.")
            collection.chain_length, collection.chain_head = link.number, link.sha256
            collection.stamped_number = link.number if link.stamp else collection.stamped_number
            place = {"collection_id": collection.pk, "capture_id": next(captures, None) if link.has_capture else None}
            rows.append(link.model_dump(exclude={"has_capture"}) | place)
        bulk.insert(ChainLink, rows)
    collection.document_count = collection.documents.count()
    collection.save(update_fields=["chain_length", "chain_head", "document_count", "stamped_number"])
    if problem := next(problems_in(collection), None):
        raise Invalid("file", f"The archive does not match its evidence chain. {problem}")


def _add_documents(collection: Collection, records: list[CaptureRecord], places: list[tuple[int, int]]) -> None:
    rows = [
        record.document.model_dump(include=set(DocumentColumns.model_fields))
        | {"collection_id": collection.pk, "page_id": page_id, "version": version}
        for record, (page_id, version) in zip(records, places, strict=True)
        if record.document
    ]
    # A document keeps its id where that is free, so that links to it survive a move to another installation.
    taken = set(Document.objects.filter(uuid__in=[row["uuid"] for row in rows]).values_list("uuid", flat=True))
    for row in rows:
        row["uuid"] = uuid4() if row["uuid"] in taken else row["uuid"]
        taken.add(row["uuid"])
    search.index(sorted(bulk.insert(Document, rows, returning=("id", "title", "text"))))


def _batches(items: Iterable[Item], size_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += size_of(item)
        if len(batch) == _BATCH_ITEMS or size > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
