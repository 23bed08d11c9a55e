"""Batches by their health: counted, and listed worst first."""

from django.db.models import Case, Count, Value, When

from projects.models import User
from scheduling.batches.concerns import HEALTHS, Health, health_tests
from scheduling.models import Batch, BatchQuerySet


def count_by_health(user: User) -> dict[Health, int]:
    """Count each batch under every health that holds for it."""
    batches = Batch.objects.visible_to(user).with_owner_access()
    counts = batches.aggregate(**{health: Count("pk", filter=test) for health, test in health_tests().items()})
    return {health: counts[health] for health in HEALTHS}


def by_health(user: User, health: str | None = None) -> BatchQuerySet:
    """Return the user's batches, or those that have one health. Each has a `rank`: its worst one's place in HEALTHS."""
    tests = health_tests()
    batches = Batch.objects.visible_to(user).with_owner_access()
    if health in HEALTHS:
        batches = batches.filter(tests[health])
    *troubles, _ = HEALTHS
    ranks = [When(tests[each], then=Value(rank)) for rank, each in enumerate(troubles)]
    return batches.annotate(rank=Case(*ranks, default=Value(len(troubles))))
