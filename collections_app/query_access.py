"""Who sees a saved query."""

from django.db.models import Q, QuerySet

from collections_app.models import Collection
from projects.models import MANAGING, Project, QueryUse, SavedQuery, User


def queries_visible_to(user: User) -> QuerySet[SavedQuery]:
    """Return those of the user's projects, but for the ones that went into restricted work which they may not see."""
    hidden_uses = (
        QueryUse.objects.filter(collection_id__isnull=False)
        .exclude(collection_id__in=Collection.objects.on_stage().filter(restricted=False).values("pk"))
        .exclude(collection_id__in=Collection.objects.visible_to(user).values("pk"))
    )
    is_in_view = (
        ~Q(pk__in=hidden_uses.values("query"))
        | Q(editor=user)
        | Q(project__in=Project.objects.visible_to(user, MANAGING))
    )
    return SavedQuery.objects.filter(is_in_view, project__in=Project.objects.visible_to(user))
