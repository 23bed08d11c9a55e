"""A project's feed of changes, and what in it is new to a user."""

from uuid import UUID

from django.db.models import Count, Max, OuterRef, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce

from collections_app import bulk
from collections_app.documents.finding import collections_of
from collections_app.models import Capture, Collection, LastLook
from collections_app.newest import Newest
from projects.models import Project, User


def changes_of(collections: QuerySet[Collection]) -> QuerySet[Capture]:
    """New pages, new versions, and pages that went or came back."""
    return Capture.objects.filter(collection__in=collections).exclude(kind=Capture.Kind.ADDITION)


def newest_changes(user: User, project: Project, among: QuerySet[Capture]) -> Newest:
    collections = collections_of(user, project)
    return Newest(collections, lambda _: for_display(changes_of(collections) & among), "id")


def count_unseen(user: User, project: Project, mark: int) -> int:
    return newest_changes(user, project, Capture.objects.filter(pk__gt=mark)).count()


def unseen_by_project(user: User, projects: list[Project]) -> dict[UUID, int]:
    mark = LastLook.objects.filter(user=user, project=OuterRef(OuterRef("project"))).values("capture_id")
    unseen = Capture.objects.filter(collection=OuterRef("pk"), pk__gt=Coalesce(Subquery(mark), 0)).exclude(
        kind=Capture.Kind.ADDITION
    )
    count = Subquery(unseen.values("collection").annotate(count=Count("pk")).values("count"))
    collections = Collection.objects.visible_to(user).filter(project__in=projects)
    return dict(collections.values_list("project").annotate(unseen=Sum(Coalesce(count, 0))).order_by())


def for_display(changes: QuerySet[Capture]) -> QuerySet[Capture]:
    return changes.select_related("page", "document", "collection").defer("document__text", "headers", "images")


def last_look(user: User, project: Project) -> int:
    return LastLook.objects.filter(user=user, project=project).values_list("capture_id", flat=True).first() or 0


def note_look(user: User, project: Project) -> None:
    last = Capture.objects.filter(collection=OuterRef("pk")).order_by("-pk").values("pk")[:1]
    newest = collections_of(user, project).aggregate(newest=Max(Subquery(last)))["newest"] or 0
    if newest > last_look(user, project):
        row = {"user_id": user.pk, "project_id": project.pk, "capture_id": newest}
        bulk.insert(LastLook, [row], unique=("user_id", "project_id"))
