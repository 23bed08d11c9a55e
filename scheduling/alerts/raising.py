"""Telling users about their batches."""

from collections.abc import Iterable

from django.db.models import Q, QuerySet

from collections_app.models import Collection, Run
from projects.models import Alert, Project, User
from scheduling.models import Batch


def alert(
    users: Iterable[User | None],
    batch: Batch,
    kind: str,
    message: str,
    run: Run | None = None,
    *,
    watchers: bool = True,
) -> None:
    recipients = {*filter(None, users), *(batch.watchers.all() if watchers else ())}
    Alert.objects.bulk_create(
        Alert(
            user=user,
            kind=kind,
            message=message,
            project_id=batch.project_id,
            collection_id=batch.collection_id,
            job_id=batch.pk,
            run_id=run.pk if run else None,
        )
        for user in recipients
        if Batch.objects.visible_to(user).filter(pk=batch.pk).exists()
    )


def alerts_of(user: User) -> QuerySet[Alert]:
    """Those about a project or collection that the user has since lost stay hidden."""
    collections = Collection.objects.visible_to(user).values("pk")
    return user.alerts.filter(
        Q(collection_id=None) | Q(collection_id__in=collections), project__in=Project.objects.visible_to(user)
    )
