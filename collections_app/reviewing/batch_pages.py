"""The pages that one batch harvests, each with its last change."""

from uuid import UUID

from django.db.models import OuterRef, QuerySet, Subquery

from collections_app.models import Capture, Collection, Document, Page
from harvester.engine.verdicts import Significance
from projects.models import User


def pages_of(user: User, source_id: UUID, collection_id: UUID | None) -> QuerySet:
    """Return the pages, with `title`, `document_id`, `changed_at` and `change_id`.

    The last two are None for a page that has had no major version since its first, and has never gone.
    """
    collections = Collection.objects.visible_to(user).filter(pk=collection_id) if collection_id else []
    latest = Document.objects.filter(page=OuterRef("pk"), version=OuterRef("version"))
    changes = Capture.objects.filter(page=OuterRef("pk"), review__significance=Significance.MAJOR.value)
    last_change = changes.exclude(kind=Capture.Kind.VERSION, version=1).order_by("-pk")[:1]
    return Page.objects.filter(collection__in=collections, seen__source_id=source_id).annotate(
        title=Subquery(latest.values("title")),
        document_id=Subquery(latest.values("uuid")),
        changed_at=Subquery(last_change.values("fetched_at")),
        change_id=Subquery(last_change.values("review__uuid")),
    )
