"""A project's feed of changes, and what in it is new to a user."""

from collections import defaultdict
from uuid import UUID

from django.db.models import F, Q, QuerySet

from collections_app.documents.bookmarks import Bookmark
from collections_app.models import Capture, Collection, Document, LastLook
from collections_app.newest import Newest
from harvester.common import bulk
from harvester.engine.verdicts import Significance
from projects.models import User

_IS_MINOR = Q(kind=Capture.Kind.VERSION, document__change__significance=Significance.MINOR)


def changes_of(collections: QuerySet[Collection]) -> QuerySet[Capture]:
    """Return the captures of new pages, new versions, and pages that went or came back."""
    return Capture.objects.filter(collection__in=collections).exclude(kind=Capture.Kind.ADDITION)


def with_significance(captures: QuerySet[Capture], significance: Significance) -> QuerySet[Capture]:
    """Return the new versions of pages that were stored before, if they are of this significance."""
    if significance is Significance.MINOR:
        return captures.filter(_IS_MINOR)
    return without_minor(captures.filter(kind=Capture.Kind.VERSION, version__gt=1))


def without_minor(captures: QuerySet[Capture]) -> QuerySet[Capture]:
    return captures.exclude(_IS_MINOR)


def newest_changes(collections: QuerySet[Collection], among: QuerySet[Capture]) -> Newest:
    return Newest(collections, lambda _: for_display(changes_of(collections) & among), "id")


def for_display(changes: QuerySet[Capture]) -> QuerySet[Capture]:
    return changes.select_related("page", "document__change", "collection", "review").defer("document__text", "headers")


def last_look(user: User) -> Bookmark:
    """Return how far the user has read, in all projects."""
    looks = [Bookmark(**stored) for stored in LastLook.objects.filter(user=user).values_list("bookmark", flat=True)]
    return Bookmark({pk: place for look in looks for pk, place in look.last_read.items()})


def look_at(user: User, collections: QuerySet[Collection]) -> Bookmark:
    """Note a look at all that the user may read of some projects, and return how far they had read before it."""
    end = Bookmark.at_end_of(collections)
    ends: defaultdict[UUID, dict[str, int]] = defaultdict(dict)
    for collection_id, project_id in collections.values_list("pk", "project"):
        ends[project_id][str(collection_id)] = end.place_in(collection_id)
    before = last_look(user)
    rows = [
        {"user_id": user.pk, "project_id": project_id, "bookmark": Bookmark(ids).stored()}
        for project_id, ids in ends.items()
        if any(place != before.place_in(pk) for pk, place in ids.items())
    ]
    bulk.insert(LastLook, rows, unique=("user_id", "project_id"))
    return before


def flapping(user: User) -> QuerySet[Document]:
    """Return the latest versions of the pages that alternate, and have had no rule made since."""
    documents = (
        Document.objects.visible_to(user).flapping().select_related("page", "collection", "change").defer("text")
    )
    with_later_rule = documents.filter(page__ignore_rules__created_at__gt=F("harvested_at"))
    return documents.exclude(pk__in=with_later_rule.values("pk"))
