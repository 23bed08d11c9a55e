"""Batches by their health: counted, and listed worst first."""

from django.db.models import Case, Count, Q, QuerySet, Value, When

from projects.models import User
from scheduling.batches.concerns import HEALTHS, health_tests
from scheduling.models import Batch


def count_by_health(user: User) -> dict[str, int]:
    """Count each batch under every health that holds for it."""
    tests = health_tests()
    batches = Batch.objects.visible_to(user).with_owner_access()
    return batches.aggregate(**{str(health): Count("pk", filter=tests[health]) for health in HEALTHS})


def by_health(user: User, health: str | None = None) -> QuerySet:
    """Return the user's batches, or those that have one health. Each has a `rank`: its worst one's place in HEALTHS."""
    tests = health_tests()
    *troubles, _ = HEALTHS
    ranks = [When(tests[each], then=Value(rank)) for rank, each in enumerate(troubles)]
    batches: QuerySet = Batch.objects.visible_to(user).with_owner_access()
    batches = batches.annotate(rank=Case(*ranks, default=Value(len(troubles))))
    chosen = next((test for name, test in tests.items() if name == health), Q())
    return batches.filter(chosen)
