"""Routes that list many documents: search, the feed of changes, and flapping pages."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.db.models import QuerySet
from ninja import Query, Router, Status
from pydantic import BaseModel, Field

from collections_app.documents import feed, lists
from collections_app.documents.api import DocumentSummary, summary
from collections_app.documents.appearances import appearances
from collections_app.documents.finding import Criteria, collections_of
from collections_app.models import Capture, Collection, Page
from collections_app.views import find_collection
from harvester.common.schemas import Moment
from projects.api.paging import DatedPaging, Listing, Paging, listing
from projects.web import SignedInRequest, find_project

router = Router(tags=["Search and changes"])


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

    def documents(self, collections: QuerySet[Collection]) -> dict[str, Any]:
        criteria = self.criteria()

        def show(document: Any) -> dict[str, Any]:
            return summary(document) | {"snippet": "".join(text for _, text in criteria.snippet(document)) or None}

        return listing(criteria.newest(collections), self, show, by="harvested_at")

    def appearances(self, collections: QuerySet[Collection]) -> dict[str, Any]:
        criteria = self.criteria()

        def show(page: Page) -> dict[str, Any]:
            spans = [
                {"appeared": summary(span.first), "went": summary(span.ended_by) if span.ended_by else None}
                for span in appearances(page, criteria.words)
            ]
            return {"url": page.url, "page_gone_at": page.gone_at, "spans": spans}

        return listing(criteria.pages(collections), self, show, by="id")


class FoundDocument(DocumentSummary):
    snippet: str | None


class SpanOut(BaseModel):
    appeared: DocumentSummary
    went: DocumentSummary | None = Field(description="The first later version without the words.")


class AppearancesOut(BaseModel):
    url: str
    page_gone_at: datetime | None
    spans: list[SpanOut]


class ChangeFilter(DatedPaging):
    unseen: bool = False


class ChangeOut(BaseModel):
    kind: Literal["new", "edited", "reordered", "gone", "back"]
    url: str
    collection_id: UUID
    document_id: UUID | None
    at: datetime
    unseen: bool


def _of_collection(request: SignedInRequest, collection_id: UUID) -> QuerySet[Collection]:
    return collections_of(request.user, find_collection(request, collection_id))


def _of_project(request: SignedInRequest, project_id: UUID) -> QuerySet[Collection]:
    return collections_of(request.user, find_project(request, project_id))


@router.get("/collections/{uuid:collection_id}/documents", response=Listing[FoundDocument])
def list_documents(request: SignedInRequest, collection_id: UUID, query: Query[DocumentFilter]) -> dict[str, Any]:
    return query.documents(_of_collection(request, collection_id))


@router.get("/projects/{uuid:project_id}/documents", response=Listing[FoundDocument])
def list_project_documents(request: SignedInRequest, project_id: UUID, query: Query[DocumentFilter]) -> dict[str, Any]:
    return query.documents(_of_project(request, project_id))


@router.get("/collections/{uuid:collection_id}/appearances", response=Listing[AppearancesOut])
def list_appearances(request: SignedInRequest, collection_id: UUID, query: Query[DocumentFilter]) -> dict[str, Any]:
    """For each page, when the words in `q` appeared and when they went."""
    return query.appearances(_of_collection(request, collection_id))


@router.get("/projects/{uuid:project_id}/appearances", response=Listing[AppearancesOut])
def list_project_appearances(
    request: SignedInRequest, project_id: UUID, query: Query[DocumentFilter]
) -> dict[str, Any]:
    return query.appearances(_of_project(request, project_id))


@router.get("/projects/{uuid:project_id}/changes", response=Listing[ChangeOut])
def list_changes(request: SignedInRequest, project_id: UUID, query: Query[ChangeFilter]) -> dict[str, Any]:
    project = find_project(request, project_id)
    seen = feed.last_look(request.user, project)
    captures = seen.captures_until(feed.end_of(request.user, project)) if query.unseen else Capture.objects.all()
    wanted = query.within_dates(captures, "fetched_at")
    changes = feed.newest_changes(request.user, project, wanted)

    def show(capture: Capture) -> dict[str, Any]:
        return {
            "kind": capture.event,
            "url": capture.page.url,
            "collection_id": capture.collection_id,
            "document_id": capture.document.uuid if capture.document else None,
            "at": capture.fetched_at,
            "unseen": not seen.has_passed(capture),
        }

    return listing(changes, query, show, by="id")


@router.put("/projects/{uuid:project_id}/changes/seen", response={204: None})
def mark_changes_seen(request: SignedInRequest, project_id: UUID) -> Status[None]:
    project = find_project(request, project_id)
    feed.note_look(request.user, project, feed.end_of(request.user, project))
    return Status(204, None)


@router.get("/flapping_pages", response=Listing[DocumentSummary])
def list_flapping_pages(request: SignedInRequest, query: Query[Paging]) -> dict[str, Any]:
    """The latest document of each page that alternates between two forms."""
    return listing(lists.flapping(request.user), query, summary, by="harvested_at")
