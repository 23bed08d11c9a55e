"""A project's feed of changes, and its flapping pages."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from ninja import Query, Router, Status
from pydantic import BaseModel, Field

from collections_app.documents import feed
from collections_app.models import Capture
from harvester.engine.verdicts import Significance
from harvester.web.documents.api import DocumentSummary, summary
from harvester.web.shared.api_paging import DatedPaging, Listed, Listing, Paging, listing
from harvester.web.shared.lookups import find_project
from harvester.web.shared.views import SignedInRequest

router = Router(tags=["Changes"])


class ChangeFilter(DatedPaging):
    unseen: bool = False
    significance: Significance | None = None


class ChangeOut(BaseModel):
    kind: Literal["new", "edited", "reordered", "gone", "back"]
    significance: Significance | None = Field(description="Null unless the kind is `edited` or `reordered`.")
    url: str
    collection_id: UUID
    document_id: UUID | None
    at: datetime
    unseen: bool


@router.get("/projects/{uuid:project_id}/changes", response=Listing[ChangeOut])
def list_changes(request: SignedInRequest, project_id: UUID, query: Query[ChangeFilter]) -> Listed[ChangeOut]:
    project = find_project(request, project_id)
    seen = feed.last_look(request.user, project)
    captures = seen.captures_until(feed.end_of(request.user, project)) if query.unseen else Capture.objects.all()
    wanted = query.within_dates(captures, "fetched_at")
    if query.significance:
        wanted = feed.with_significance(wanted, query.significance)
    changes = feed.newest_changes(request.user, project, wanted)

    def show(capture: Capture) -> ChangeOut:
        return ChangeOut(
            kind=capture.event,
            significance=capture.significance,
            url=capture.page.url,
            collection_id=capture.collection_id,
            document_id=capture.document.uuid if capture.document else None,
            at=capture.fetched_at,
            unseen=not seen.has_passed(capture),
        )

    return listing(changes, query, show, by="id")


@router.put("/projects/{uuid:project_id}/changes/seen", response={204: None})
def mark_changes_seen(request: SignedInRequest, project_id: UUID) -> Status[None]:
    project = find_project(request, project_id)
    feed.note_look(request.user, project, feed.end_of(request.user, project))
    return Status(204, None)


@router.get("/flapping_pages", response=Listing[DocumentSummary])
def list_flapping_pages(request: SignedInRequest, query: Query[Paging]) -> Listed[DocumentSummary]:
    """The latest document of each page that alternates between two forms."""
    return listing(feed.flapping(request.user), query, summary, by="harvested_at")
