"""Marking, assigning and commenting on changes.

Each write names what its user saw, and touches only the changes that still stand so. That keeps two people who work
through one inbox from undoing each other.
"""

from uuid import UUID

from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from collections_app.collections import may_write
from collections_app.models import Capture, Collection, Comment, Document, Review, ReviewState
from harvester.common.errors import Forbidden, Invalid
from projects.access import require_manager
from projects.models import Role, User

LONGEST_COMMENT = 5_000


def find_review(user: User, change_id: UUID) -> Review:
    return get_object_or_404(Review.objects.visible_to(user).for_display(), uuid=change_id)


def review_of(document: Document) -> Review:
    """Return the review of the change that brought this version."""
    return get_object_or_404(Review, capture__document=document, capture__kind=Capture.Kind.VERSION)


def require_reviewer(user: User, collection: Collection) -> None:
    if not may_write(user, collection):
        raise Forbidden(f"Only analysts and managers may review the changes in “{collection}”.")


def mark(user: User, reviews: QuerySet[Review], state: ReviewState) -> int:
    """Put those of `reviews` that the user may review into `state`, and return how many that altered.

    `reviews` must have no join. Django would move its conditions into a subquery, and PostgreSQL would not test
    them again after waiting for a colleague's write.
    """
    others = _reviewable(user, reviews).exclude(state=state)
    return others.update(state=state, marked_by=user.username, marked_at=timezone.now())


def assign(user: User, reviews: QuerySet[Review], collection: Collection, username: str | None) -> int:
    """Give changes in one collection to someone who may read it, or to no one. Return how many there were."""
    assignee = None
    if username is not None:
        named = User.objects.named(username)
        if named is None or not Collection.objects.visible_to(named).filter(pk=collection.pk).exists():
            raise Invalid("assignee", f"“{username}” is not someone who may read “{collection}”.")
        assignee = named.username
    return _reviewable(user, reviews.filter(collection=collection)).update(assignee=assignee)


def possible_assignees(collection: Collection) -> list[str]:
    """Return the names of the project's members who may read the collection."""
    members = collection.project.memberships.filter(user__is_active=True)
    if collection.restricted:
        members = members.filter(Q(role=Role.MANAGER) | Q(user__in=collection.members.all()))
    return list(members.order_by("user__username").values_list("user__username", flat=True))


def add_comment(user: User, review: Review, text: str) -> Comment:
    require_reviewer(user, review.collection)
    text = text.replace("\r\n", "\n").strip()
    if not text:
        raise Invalid("text", "A comment needs some text.")
    if len(text) > LONGEST_COMMENT:
        raise Invalid("text", f"A comment has at most {LONGEST_COMMENT:,} characters, and this one has {len(text):,}.")
    if "\x00" in text:
        raise Invalid("text", "A comment cannot hold a null character.")
    return review.comments.create(author_name=user.username, text=text)


def delete_comment(user: User, comment: Comment) -> None:
    require_reviewer(user, comment.review.collection)
    if comment.author_name != user.username:
        require_manager(user, comment.review.collection.project)
    comment.delete()


def find_comment(user: User, comment_id: UUID) -> Comment:
    comments = Comment.objects.filter(review__collection__in=Collection.objects.visible_to(user))
    return get_object_or_404(comments, pk=comment_id)


def _reviewable(user: User, reviews: QuerySet[Review]) -> QuerySet[Review]:
    return reviews.filter(collection__in=Collection.objects.writable_by(user))
