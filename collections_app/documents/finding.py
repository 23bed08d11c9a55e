"""Picking documents out: by address, words, site, batch and date."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from uuid import UUID

from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404

from collections_app.models import Capture, Collection, Document, LogLine, Page
from collections_app.models.documents import DocumentQuerySet
from collections_app.newest import Newest, documents_in
from collections_app.search import Search
from harvester.engine.urls import InvalidUrl, host_of, normalise_address, normalise_url
from projects.models import Project, User


def find_document(user: User, document_id: UUID) -> Document:
    documents = Document.objects.visible_to(user).select_related("page", "collection__project")
    return get_object_or_404(documents, uuid=document_id)


def collections_of(user: User, source: Collection | Project) -> QuerySet[Collection]:
    return Collection.objects.visible_to(user).filter(
        Q(project=source) if isinstance(source, Project) else Q(pk=source.pk)
    )


@dataclass
class Criteria:
    words: str = ""
    url: str = ""
    site: str = ""
    source_id: UUID | None = None
    after: datetime | None = None
    before: datetime | None = None
    latest_only: bool = False
    ids: Sequence[UUID] = ()

    def newest(self, collections: QuerySet[Collection]) -> Newest:
        """For a list, with the text only where a snippet needs it."""

        def select(from_id: int) -> QuerySet[Document]:
            documents = self.documents(collections, from_id).select_related("page", "collection")
            return documents if self.words else documents.defer("text")

        count = documents_in(collections) if self == Criteria() else None
        return Newest(collections, select, "harvested_at", count, follows_chains=not self.source_id)

    def documents(self, collections: QuerySet[Collection], from_id: int = 0) -> DocumentQuerySet:
        pages = Page.objects.filter(collection__in=collections)
        try:
            if self.url:
                pages = pages.filter(url=normalise_address(self.url))
            if self.site:
                host = host_of(normalise_url(self.site if "//" in self.site else f"http://{self.site}"))
                pages = pages.filter(Q(host=host) | Q(host__endswith=f".{host}"))
        except InvalidUrl:
            return Document.objects.none()
        # Not both, or SQLite would start from the whole collection.
        documents = Document.objects.filter(
            Q(page__in=pages) if self.url or self.site else Q(collection__in=collections)
        )
        if self.source_id:
            # What the batch stored, and what it met after a colleague had stored it.
            stored = Capture.objects.filter(collection__in=collections, source_id=self.source_id)
            met = LogLine.objects.filter(run__source_id=self.source_id, delivered=True)
            documents = documents.filter(Q(pk__in=stored.values("document")) | Q(pk__in=met.values("document")))
        if self.ids:
            documents = documents.filter(uuid__in=self.ids)
        if self.after:
            documents = documents.filter(harvested_at__gt=self.after)
        if self.before:
            documents = documents.filter(harvested_at__lt=self.before)
        documents = documents.latest_versions() if self.latest_only else documents
        return Search(self.words).narrow(documents, from_id) if self.words.strip() else documents

    def pages(self, collections: QuerySet[Collection]) -> QuerySet[Page]:
        return Page.objects.filter(pk__in=self.documents(collections).values("page"))

    def snippet(self, document: Document) -> list[tuple[bool, str]]:
        return Search(self.words).snippet(document.text) if self.words.strip() else []


@dataclass
class Appearance:
    """An unbroken series of a page's versions that hold the words."""

    first: Document
    # The version in which they were no longer there.
    ended_by: Document | None


def appearances(page: Page, words: str) -> list[Appearance]:
    holding = Search(words).narrow(page.documents.all()).order_by("version").values_list("version", flat=True)
    series = [[version for _, version in run] for _, run in groupby(enumerate(holding), lambda pair: pair[1] - pair[0])]
    bounds = page.documents.filter(version__in=[bound for each in series for bound in (each[0], each[-1] + 1)])
    by_version = {document.version: document for document in bounds.defer("text")}
    return [Appearance(by_version[each[0]], by_version.get(each[-1] + 1)) for each in series]
