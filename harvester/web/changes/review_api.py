"""Reviews and comments, by a document's id or by a change's. A page that went has no document."""

from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.shortcuts import get_object_or_404
from ninja import Query, Router, Schema, Status
from pydantic import BaseModel, Field

from collections_app.documents.finding import find_document
from collections_app.models import Comment, Review, ReviewState
from collections_app.reviewing import ignoring, marks
from collections_app.reviewing.inbox import Inbox
from harvester.common.errors import Conflict, NotFound
from harvester.common.schemas import Name, Strict
from harvester.web.shared.api_paging import DatedPaging, Listed, Listing, listing
from harvester.web.shared.views import SignedInRequest
from projects.models import User

router = Router(tags=["Changes"])


class ReviewIn(Strict):
    """What is left out stays as it is."""

    state: ReviewState | None = None
    assignee: Name | None = Field(None, description="A username, or null for no one.")
    if_state: ReviewState | None = Field(None, description="Answer 409 unless the change is still in this state.")


class ManyReviewsIn(ReviewIn):
    ids: list[UUID] = Field(min_length=1, max_length=500)


class ReviewOut(BaseModel):
    change_id: UUID
    state: ReviewState
    assignee: str | None
    marked_by: str | None
    marked_at: datetime | None


class CommentIn(Strict):
    text: str


class CommentOut(BaseModel):
    id: UUID
    author: str
    text: str
    created_at: datetime


class IgnoredOut(Schema):
    pages: int
    left: int = Field(description="The pages for which there was no time. Ask again to go on with them.")


def _review_out(review: Review) -> ReviewOut:
    return ReviewOut(
        change_id=review.uuid,
        state=review.state,
        assignee=review.assignee,
        marked_by=review.marked_by or None,
        marked_at=review.marked_at,
    )


def _comment_out(comment: Comment) -> CommentOut:
    return CommentOut(id=comment.pk, author=comment.author_name, text=comment.text, created_at=comment.created_at)


def _of_document(request: SignedInRequest, document_id: UUID) -> Review:
    return marks.review_of(find_document(request.user, document_id))


@transaction.atomic
def _apply(user: User, review: Review, body: ReviewIn) -> ReviewOut:
    marks.require_reviewer(user, review.collection)
    one = Review.objects.filter(pk=review.pk)
    present = get_object_or_404(one.select_for_update())
    if body.if_state and present.state != body.if_state:
        raise Conflict(f"The change {review.uuid} is {present.state} by now.")
    if "assignee" in body.model_fields_set:
        marks.assign(user, one, review.collection, body.assignee)
    if body.state:
        marks.mark(user, one, body.state)
    return _review_out(one.get())


@router.get("/documents/{uuid:document_id}/review", response=ReviewOut)
def get_document_review(request: SignedInRequest, document_id: UUID) -> ReviewOut:
    return _review_out(_of_document(request, document_id))


@router.put("/documents/{uuid:document_id}/review", response=ReviewOut)
def review_document(request: SignedInRequest, document_id: UUID, body: ReviewIn) -> ReviewOut:
    return _apply(request.user, _of_document(request, document_id), body)


@router.get("/changes/{uuid:change_id}/review", response=ReviewOut)
def get_change_review(request: SignedInRequest, change_id: UUID) -> ReviewOut:
    return _review_out(marks.find_review(request.user, change_id))


@router.put("/changes/{uuid:change_id}/review", response=ReviewOut)
def review_change(request: SignedInRequest, change_id: UUID, body: ReviewIn) -> ReviewOut:
    return _apply(request.user, marks.find_review(request.user, change_id), body)


@router.put("/changes/review", response=list[ReviewOut])
def review_changes(request: SignedInRequest, body: ManyReviewsIn) -> list[ReviewOut]:
    """Review several changes. If one is refused, none is altered."""
    reviews = Review.objects.visible_to(request.user).filter(uuid__in=body.ids).select_related("collection")
    found = list(reviews.order_by("pk"))
    if len(found) < len(set(body.ids)):
        raise NotFound("One of these changes does not exist, or you may not see it.")
    with transaction.atomic():
        return [_apply(request.user, review, body) for review in found]


@router.post("/changes/{uuid:change_id}/ignore", response=IgnoredOut)
def ignore_change_everywhere(request: SignedInRequest, change_id: UUID) -> ignoring.Ignored:
    """Ignore the edited parts from now on, on this page and on those that had the same edit before it.

    Name the newest of the changes. They must be in one collection and one state.
    """
    head = marks.find_review(request.user, change_id)
    return ignoring.ignore_everywhere(request.user, head, Inbox(request.user).in_row(head, head.state))


@router.get("/documents/{uuid:document_id}/comments", response=Listing[CommentOut])
def list_document_comments(
    request: SignedInRequest, document_id: UUID, query: Query[DatedPaging]
) -> Listed[CommentOut]:
    return listing(query.within_dates(_of_document(request, document_id).comments.all()), query, _comment_out)


@router.post("/documents/{uuid:document_id}/comments", response={201: CommentOut})
def comment_on_document(request: SignedInRequest, document_id: UUID, body: CommentIn) -> Status[CommentOut]:
    return Status(201, _comment_out(marks.add_comment(request.user, _of_document(request, document_id), body.text)))


@router.get("/changes/{uuid:change_id}/comments", response=Listing[CommentOut])
def list_change_comments(request: SignedInRequest, change_id: UUID, query: Query[DatedPaging]) -> Listed[CommentOut]:
    return listing(query.within_dates(marks.find_review(request.user, change_id).comments.all()), query, _comment_out)


@router.post("/changes/{uuid:change_id}/comments", response={201: CommentOut})
def comment_on_change(request: SignedInRequest, change_id: UUID, body: CommentIn) -> Status[CommentOut]:
    review = marks.find_review(request.user, change_id)
    return Status(201, _comment_out(marks.add_comment(request.user, review, body.text)))


@router.delete("/comments/{uuid:comment_id}", response={204: None})
def delete_comment(request: SignedInRequest, comment_id: UUID) -> Status[None]:
    marks.delete_comment(request.user, marks.find_comment(request.user, comment_id))
    return Status(204, None)
