"""A project's feed of changes, and what in it is new to a user."""

from django.db.models import Max, QuerySet

from collections_app import bulk
from collections_app.documents.finding import collections_of
from collections_app.models import Capture, Collection, LastLook
from projects.models import Project, User


def changes_in(user: User, project: Project) -> QuerySet[Capture]:
    return changes_of(collections_of(user, project))


def changes_of(collections: QuerySet[Collection]) -> QuerySet[Capture]:
    """New pages, new versions, and pages that went or came back."""
    return Capture.objects.filter(collection__in=collections).exclude(kind=Capture.Kind.ADDITION)


def for_display(changes: QuerySet[Capture]) -> QuerySet[Capture]:
    return changes.select_related("page", "document", "collection").defer("document__text", "headers", "images")


def last_look(user: User, project: Project) -> int:
    return LastLook.objects.filter(user=user, project=project).values_list("capture_id", flat=True).first() or 0


def note_look(user: User, project: Project) -> None:
    newest = changes_in(user, project).aggregate(newest=Max("pk"))["newest"] or 0
    if newest > last_look(user, project):
        row = {"user_id": user.pk, "project_id": project.pk, "capture_id": newest}
        bulk.insert(LastLook, [row], unique=("user_id", "project_id"))
