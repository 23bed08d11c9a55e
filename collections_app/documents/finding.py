"""Picking documents out: by address, words, site, batch and date."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.shortcuts import get_object_or_404

from collections_app.models import Capture, Collection, Document, LogLine, Page
from collections_app.models.captured import DocumentQuerySet
from collections_app.models.present import present_text
from collections_app.models.runs import MET_NEW_VERSION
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
    # When the version was harvested.
    after: datetime | None = None
    before: datetime | None = None
    latest_only: bool = False
    ids: Sequence[UUID] = ()
    # A period in which the version was its page's current one, however briefly. The end is not part of it.
    current_from: datetime | None = None
    current_until: datetime | None = None

    def newest(self, collections: QuerySet[Collection]) -> Newest:
        """Return the matching documents for a list, with the text only where a snippet needs it."""

        def select(from_id: int) -> QuerySet[Document]:
            documents = self.documents(collections, from_id).select_related("page", "collection", "change")
            documents = documents.defer("change__excerpt", "change__traces")
            return documents.select_related("present") if self.words else documents.defer("text")

        count = documents_in(collections) if self == Criteria() else None
        return Newest(collections, select, field="harvested_at", known_count=count, follows_chains=not self.source_id)

    def documents(self, collections: QuerySet[Collection], from_id: int = 0) -> DocumentQuerySet:
        # By page or by collection but not both, or SQLite would start from the whole collection.
        if self.url or self.site:
            try:
                documents = Document.objects.filter(page__in=self._pages_at_address(collections))
            except InvalidUrl:
                return Document.objects.none()
        else:
            documents = Document.objects.filter(collection__in=collections)
        if self.source_id:
            # What the batch stored, and what it met after a colleague had stored it.
            stored = Capture.objects.filter(collection__in=collections, source_id=self.source_id)
            met = LogLine.objects.filter(MET_NEW_VERSION, run__source_id=self.source_id)
            documents = documents.filter(Q(pk__in=stored.values("document")) | Q(pk__in=met.values("document")))
        if self.ids:
            documents = documents.filter(uuid__in=self.ids)
        if self.after:
            documents = documents.filter(harvested_at__gt=self.after)
        if self.before:
            documents = documents.filter(harvested_at__lt=self.before)
        documents = _current_in_period(documents, self.current_from, self.current_until)
        if self.latest_only:
            documents = documents.latest_versions()
        if self.words.strip():
            documents = Search(self.words).narrow(documents, from_id)
        return documents

    def _pages_at_address(self, collections: QuerySet[Collection]) -> QuerySet[Page]:
        pages = Page.objects.filter(collection__in=collections)
        if self.url:
            pages = pages.filter(url=normalise_address(self.url))
        if self.site:
            host = host_of(normalise_url(self.site if "//" in self.site else f"http://{self.site}"))
            pages = pages.filter(Q(host=host) | Q(host__endswith=f".{host}"))
        return pages

    def pages(self, collections: QuerySet[Collection]) -> QuerySet[Page]:
        return Page.objects.filter(pk__in=self.documents(collections).values("page"))

    def snippet(self, document: Document) -> list[tuple[bool, str]]:
        return Search(self.words).snippet(present_text(document)) if self.words.strip() else []


def _current_in_period(documents: DocumentQuerySet, start: datetime | None, end: datetime | None) -> DocumentQuerySet:
    """Keep the versions that were harvested before the end, and were neither replaced nor gone for all the period."""
    if end:
        documents = documents.filter(harvested_at__lt=end)
    if start is None:
        return documents
    if end and end <= start:
        return documents.none()
    replaced = Document.objects.filter(page=OuterRef("page"), version=OuterRef("version") + 1, harvested_at__lte=start)
    of_version = Capture.objects.filter(page=OuterRef("page"), version=OuterRef("version"))
    back = of_version.filter(kind=Capture.Kind.BACK, pk__gt=OuterRef("pk"))
    if end:
        back = back.filter(fetched_at__lt=end)
    gone_throughout = of_version.filter(~Exists(back), kind=Capture.Kind.GONE, fetched_at__lte=start)
    return documents.filter(~Exists(replaced), ~Exists(gone_throughout))
