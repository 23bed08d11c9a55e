"""A project's feed of changes, and what in it is new to a user."""

from uuid import UUID

from django.db.models import Count, F, Q, QuerySet

from collections_app.documents.bookmarks import Bookmark
from collections_app.documents.finding import collections_of
from collections_app.models import Capture, Collection, Document, LastLook
from collections_app.newest import Newest
from harvester.common import bulk
from harvester.engine.verdicts import Significance
from projects.models import Project, User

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


def newest_changes(user: User, project: Project, among: QuerySet[Capture]) -> Newest:
    collections = collections_of(user, project)
    return Newest(collections, lambda _: for_display(changes_of(collections) & among), "id")


def count_changes(user: User, project: Project, among: QuerySet[Capture]) -> int:
    return newest_changes(user, project, among).count()


def unseen_by_project(user: User, projects: list[Project]) -> dict[UUID, int]:
    """Return the number of changes since the user's last look, for each project that has any."""
    looks = LastLook.objects.filter(user=user, project__in=projects)
    bookmarks = {look.project_id: Bookmark(**look.bookmark) for look in looks}
    collections = Collection.objects.visible_to(user).filter(project__in=projects)
    last_read = {
        str(collection_id): bookmarks.get(project_id, Bookmark()).place_in(collection_id)
        for collection_id, project_id in collections.values_list("pk", "project")
    }
    since_last_look = Bookmark(last_read).captures_until(Bookmark.at_end_of(collections))
    unseen = without_minor(changes_of(collections) & since_last_look)
    return dict(unseen.order_by().values_list("collection__project").annotate(Count("pk")))


def for_display(changes: QuerySet[Capture]) -> QuerySet[Capture]:
    return changes.select_related("page", "document__change", "collection").defer("document__text", "headers")


def end_of(user: User, project: Project) -> Bookmark:
    return Bookmark.at_end_of(collections_of(user, project))


def last_look(user: User, project: Project) -> Bookmark:
    look = LastLook.objects.filter(user=user, project=project).first()
    return Bookmark(**look.bookmark) if look else Bookmark()


def look_before_last(user: User, project: Project) -> Bookmark:
    """Return the bookmark of the look before the last.

    What was new at the last look is still shown as new while the user pages through it.
    """
    look = LastLook.objects.filter(user=user, project=project).first()
    return Bookmark(**look.bookmark_before) if look else Bookmark()


def note_look(user: User, project: Project, end: Bookmark) -> None:
    before = last_look(user, project)
    if end == before and before == look_before_last(user, project):
        return
    row = {"user_id": user.pk, "project_id": project.pk, "bookmark": end.stored(), "bookmark_before": before.stored()}
    bulk.insert(LastLook, [row], unique=("user_id", "project_id"))


def flapping(user: User) -> QuerySet[Document]:
    """Return the latest versions of the pages that alternate, and have had no rule made since."""
    documents = (
        Document.objects.visible_to(user).flapping().select_related("page", "collection", "change").defer("text")
    )
    with_later_rule = documents.filter(page__ignore_rules__created_at__gt=F("harvested_at"))
    return documents.exclude(pk__in=with_later_rule.values("pk"))
