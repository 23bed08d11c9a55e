"""How each batch is doing, worst first."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args
from uuid import UUID

from django.db.models import Case, Count, F, Q, QuerySet, Value, When, Window
from django.db.models.functions import RowNumber

from collections_app.models import Outcome, Run
from projects.models import FAILING_AFTER, User
from scheduling.batches.table import Row, overdue, rows_for
from scheduling.models import Batch, Delivery, Destination, Monitor

Health = Literal["missed", "late", "failed", "paused", "ownerless", "overdue", "backlog", "partial", "healthy"]
HEALTHS: tuple[Health, ...] = get_args(Health)
RECENT_DELIVERIES = 10


def with_health(batches: QuerySet) -> QuerySet:
    """`rank` is the place in HEALTHS. Only small, indexed sets are asked, so that thousands are counted at once."""
    tests = (
        Q(pk__in=Monitor.objects.filter(status=Delivery.Status.MISSED).values("batch")),
        Q(pk__in=Monitor.objects.filter(status=Delivery.Status.LATE).values("batch")),
        Q(last_outcome=Outcome.FAILED, paused_at=None, halt_reported=False),
        Q(paused_at__isnull=False),
        Q(owner=None) | Q(halt_reported=True),
        overdue(),
        Q(pk__in=Destination.objects.filter(failures__gte=FAILING_AFTER).values("batch")),
        Q(last_outcome=Outcome.PARTIAL),
    )
    ranked: QuerySet = batches.annotate(
        rank=Case(*(When(test, then=Value(n)) for n, test in enumerate(tests)), default=len(tests))
    )
    return ranked


def count_by_health(user: User) -> dict[str, int]:
    counts = dict(with_health(Batch.objects.visible_to(user)).values_list("rank").annotate(Count("pk")).order_by())
    return {health: counts.get(rank, 0) for rank, health in enumerate(HEALTHS)}


def batches_by_health(user: User, health: str | None) -> QuerySet[Batch]:
    batches = with_health(Batch.objects.visible_to(user))
    return batches.filter(Q(rank=HEALTHS.index(health))) if health in HEALTHS else batches


@dataclass
class Report:
    row: Row
    health: str
    # Newest first.
    deliveries: list[Delivery]
    failing: Destination | None

    @property
    def cause(self) -> str:
        batch = self.row.batch
        match self.health:
            case "missed" | "late":
                return next((each.detail for each in self.deliveries if each.status == self.health), "")
            case "failed" | "partial":
                return self._last_run.message if self._last_run else ""
            case "paused":
                return batch.pause_message
            case "ownerless":
                return batch.halt_reason
            case "overdue":
                return "A run is due, and no scheduler or worker has taken it."
            case "backlog" if self.failing:
                return f"Documents cannot be sent to {self.failing}. {self.failing.last_error}"
        return ""

    @property
    def remedy(self) -> str:
        batch = self.row.batch
        is_ours = next((each.fault for each in self.deliveries if each.fault), None) == Delivery.Fault.HARVESTER
        return {
            "missed": "Get the batch running again." if is_ours else "Ask the source, or allow it a later deadline.",
            "late": "Nothing, unless it happens often: then allow a later deadline.",
            "failed": f"{self._last_run.remedy if self._last_run else ''} Then run it again.",
            "paused": f"{batch.pause_remedy} Then choose Reschedule.",
            "ownerless": "Restore the access, or have it reassigned."
            if batch.owner
            else "It waits until someone takes it.",
            "overdue": "Ask an admin to check that Harvester is running.",
            "backlog": "Mend the destination. What waits is then sent.",
            "partial": "See the run's log for the pages that were not harvested.",
        }.get(self.health, "")

    @property
    def _last_run(self) -> Run | None:
        return next((run for run in self.row.runs if run.outcome == self.row.batch.last_outcome), None)


def reports_for(user: User, ranked: Sequence[Batch]) -> list[Report]:
    ids = [batch.pk for batch in ranked]
    newest_first = Window(RowNumber(), partition_by=F("batch"), order_by="-expected_at")
    judged = Delivery.objects.filter(batch__in=ids).exclude(status=Delivery.Status.PENDING).annotate(place=newest_first)
    deliveries: defaultdict[UUID, list[Delivery]] = defaultdict(list)
    for delivery in judged.filter(place__lte=RECENT_DELIVERIES).order_by("-expected_at"):
        deliveries[delivery.batch_id].append(delivery)
    failing = {each.batch_id: each for each in Destination.objects.filter(batch__in=ids, failures__gte=FAILING_AFTER)}
    return [
        Report(row, HEALTHS[batch.rank], deliveries[batch.pk], failing.get(batch.pk))
        for batch, row in zip(ranked, rows_for(user, ranked), strict=True)
    ]
