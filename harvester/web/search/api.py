"""Lists and searches of documents."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from django.db.models import QuerySet
from ninja import Query, Router
from pydantic import BaseModel, Field

from collections_app.documents.appearances import appearances
from collections_app.documents.finding import Criteria, collections_of
from collections_app.models import Collection, Document, Page
from harvester.common.schemas import Moment
from harvester.web.documents.api import DocumentSummary, summary
from harvester.web.shared.api_paging import DatedPaging, Listed, Listing, listing
from harvester.web.shared.lookups import find_collection, find_project
from harvester.web.shared.views import SignedInRequest

router = Router(tags=["Search"])


class FoundDocument(DocumentSummary):
    snippet: str | None


class SpanOut(BaseModel):
    appeared: DocumentSummary
    went: DocumentSummary | None = Field(description="The first later version without the words.")


class AppearancesOut(BaseModel):
    url: str
    page_gone_at: datetime | None
    spans: list[SpanOut]


class DocumentFilter(DatedPaging):
    q: str = Field("", description='Words and "phrases" that the title or text must hold.')
    url: str = Field("", description="Only the versions of this page.")
    site: str = Field("", description="A host. Its subdomains count too.")
    job_id: UUID | None = None
    versions: Literal["all", "latest"] = "all"
    current_from: Moment | None = Field(None, description="Only versions that were current at or after this time.")
    current_until: Moment | None = Field(None, description="Only versions that were current before this time.")

    def criteria(self) -> Criteria:
        return Criteria(
            words=self.q[:2000],
            url=self.url,
            site=self.site,
            source_id=self.job_id,
            after=self.created_after,
            before=self.created_before,
            latest_only=self.versions == "latest",
            current_from=self.current_from,
            current_until=self.current_until,
        )

    def documents(self, collections: QuerySet[Collection]) -> Listed[FoundDocument]:
        criteria = self.criteria()

        def show(document: Document) -> FoundDocument:
            snippet = "".join(text for _, text in criteria.snippet(document))
            return FoundDocument(**dict(summary(document)), snippet=snippet or None)

        return listing(criteria.newest(collections), self, show, by="harvested_at")

    def appearances(self, collections: QuerySet[Collection]) -> Listed[AppearancesOut]:
        criteria = self.criteria()

        def show(page: Page) -> AppearancesOut:
            spans = [
                SpanOut(appeared=summary(span.first), went=summary(span.ended_by) if span.ended_by else None)
                for span in appearances(page, criteria.words)
            ]
            return AppearancesOut(url=page.url, page_gone_at=page.gone_at, spans=spans)

        return listing(criteria.pages(collections), self, show, by="id")


def _of_collection(request: SignedInRequest, collection_id: UUID) -> QuerySet[Collection]:
    return collections_of(request.user, find_collection(request, collection_id))


def _of_project(request: SignedInRequest, project_id: UUID) -> QuerySet[Collection]:
    return collections_of(request.user, find_project(request, project_id))


@router.get("/collections/{uuid:collection_id}/documents", response=Listing[FoundDocument])
def list_documents(
    request: SignedInRequest, collection_id: UUID, query: Query[DocumentFilter]
) -> Listed[FoundDocument]:
    return query.documents(_of_collection(request, collection_id))


@router.get("/projects/{uuid:project_id}/documents", response=Listing[FoundDocument])
def list_project_documents(
    request: SignedInRequest, project_id: UUID, query: Query[DocumentFilter]
) -> Listed[FoundDocument]:
    return query.documents(_of_project(request, project_id))


@router.get("/collections/{uuid:collection_id}/appearances", response=Listing[AppearancesOut])
def list_appearances(
    request: SignedInRequest, collection_id: UUID, query: Query[DocumentFilter]
) -> Listed[AppearancesOut]:
    """For each page, when the words in `q` appeared and when they went."""
    return query.appearances(_of_collection(request, collection_id))


@router.get("/projects/{uuid:project_id}/appearances", response=Listing[AppearancesOut])
def list_project_appearances(
    request: SignedInRequest, project_id: UUID, query: Query[DocumentFilter]
) -> Listed[AppearancesOut]:
    return query.appearances(_of_project(request, project_id))
