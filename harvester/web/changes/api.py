"""Lists of changes, of a batch's pages, and of flapping pages."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from django.db.models import QuerySet
from ninja import Query, Router, Schema, Status
from pydantic import BaseModel, Field

from collections_app.documents import feed
from collections_app.documents.bookmarks import Bookmark
from collections_app.models import Capture, Collection, Page, ReviewState
from collections_app.reviewing.batch_pages import pages_of
from collections_app.reviewing.inbox import collections_in, met_by
from harvester.common.schemas import Line
from harvester.engine.verdicts import Significance
from harvester.web.documents.api import DocumentSummary, summary
from harvester.web.shared.api_paging import DatedPaging, Listed, Listing, Paging, listing
from harvester.web.shared.lookups import find_project
from harvester.web.shared.views import SignedInRequest
from projects.models import User
from scheduling.batches.access import find_batch

router = Router(tags=["Changes"])


class ChangeFilter(DatedPaging):
    unseen: bool = False
    significance: Significance | None = None
    review: ReviewState | None = None
    job_id: UUID | None = Field(None, description="What this job stored, or met after another had stored it.")
    assignee: Line | None = None


class ChangeOut(BaseModel):
    id: UUID
    kind: Literal["new", "edited", "reordered", "gone", "back"]
    significance: Significance | None = Field(description="Null unless the kind is `edited` or `reordered`.")
    url: str
    collection_id: UUID
    document_id: UUID | None
    at: datetime
    unseen: bool
    review: ReviewState
    assignee: str | None
    likeness: str | None = Field(description="The same for changes that are the same edit.")


class BatchPageOut(Schema):
    url: str
    title: str
    document_id: UUID = Field(description="Its latest version.")
    checked_at: datetime
    changed_at: datetime | None = Field(description="When it last had a major change, went or came back.")
    change_id: UUID | None
    gone_at: datetime | None


@router.get("/changes", response=Listing[ChangeOut])
def list_all_changes(request: SignedInRequest, query: Query[ChangeFilter]) -> Listed[ChangeOut]:
    """The changes in all of the caller's projects."""
    return _changes(request.user, collections_in(request.user, None), query)


@router.get("/projects/{uuid:project_id}/changes", response=Listing[ChangeOut])
def list_changes(request: SignedInRequest, project_id: UUID, query: Query[ChangeFilter]) -> Listed[ChangeOut]:
    return _changes(request.user, collections_in(request.user, find_project(request, project_id).pk), query)


def _changes(user: User, collections: QuerySet[Collection], query: ChangeFilter) -> Listed[ChangeOut]:
    seen = feed.last_look(user)
    captures = seen.captures_until(Bookmark.at_end_of(collections)) if query.unseen else Capture.objects.all()
    wanted = query.within_dates(captures, "fetched_at")
    if query.significance:
        wanted = feed.with_significance(wanted, query.significance)
    if query.review:
        wanted = wanted.filter(review__state=query.review)
    if query.assignee:
        wanted = wanted.filter(review__assignee=query.assignee)
    if query.job_id:
        wanted = wanted.filter(met_by(query.job_id))
    changes = feed.newest_changes(collections, wanted)
    # A mark, an overruled verdict or a later run alters these lists, and adds nothing to a chain.
    changes.follows_chains = not (query.review or query.assignee or query.job_id or query.significance)

    def show(capture: Capture) -> ChangeOut:
        return ChangeOut(
            id=capture.review.uuid,
            kind=capture.event,
            significance=capture.significance,
            url=capture.page.url,
            collection_id=capture.collection_id,
            document_id=capture.document.uuid if capture.document else None,
            at=capture.fetched_at,
            unseen=not seen.has_passed(capture),
            review=capture.review.state,
            assignee=capture.review.assignee,
            likeness=capture.review.likeness,
        )

    return listing(changes, query, show, by="id")


@router.get("/jobs/{uuid:job_id}/pages", response=Listing[BatchPageOut])
def list_job_pages(request: SignedInRequest, job_id: UUID, query: Query[Paging]) -> Listed[Page]:
    batch = find_batch(request.user, job_id)
    return listing(pages_of(request.user, batch.pk, batch.collection_id), query, by="id")


@router.put("/projects/{uuid:project_id}/changes/seen", response={204: None})
def mark_changes_seen(request: SignedInRequest, project_id: UUID) -> Status[None]:
    project = find_project(request, project_id)
    feed.look_at(request.user, collections_in(request.user, project.pk))
    return Status(204, None)


@router.get("/flapping_pages", response=Listing[DocumentSummary])
def list_flapping_pages(request: SignedInRequest, query: Query[Paging]) -> Listed[DocumentSummary]:
    """The latest document of each page that alternates between two forms."""
    return listing(feed.flapping(request.user), query, summary, by="harvested_at")
