"""What the Batch table shows, in a number of queries that does not grow with its rows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from uuid import UUID

from django.db.models import F, Window
from django.db.models.functions import RowNumber
from django.utils import timezone

from collections_app.models import Run, Status
from harvester.engine.failures import Cause
from projects.models import User
from scheduling.models import Batch, Trigger

RECENT_RUNS = 10
OVERDUE_AFTER = timedelta(minutes=1)


@dataclass
class Row:
    batch: Batch
    may_edit: bool
    # Newest first.
    runs: list[Run] = field(default_factory=list)
    triggers: list[Trigger] = field(default_factory=list)

    @property
    def is_overdue(self) -> bool:
        long_ago, due = timezone.now() - OVERDUE_AFTER, self.batch.next_run_at
        untaken = any(run.status == Status.PENDING and run.created_at < long_ago for run in self.runs)
        return untaken or (due is not None and due < long_ago)


def rows_for(user: User, batches: Sequence[Batch]) -> list[Row]:
    ids = [batch.pk for batch in batches]
    editable = set(Batch.objects.editable_by(user).filter(pk__in=ids).values_list("pk", flat=True))
    rows: dict[UUID, Row] = {batch.pk: Row(batch, batch.pk in editable) for batch in batches}
    newest_first = Window(RowNumber(), partition_by=F("source_id"), order_by="-created_at")
    recent = Run.objects.filter(source_id__in=ids).annotate(place=newest_first).filter(place__lte=RECENT_RUNS)
    for run in Run.objects.visible_to(user).filter(pk__in=recent.values("pk")).order_by("-created_at"):
        rows[run.source_id].runs.append(run)
    for trigger in Trigger.objects.filter(batch__in=ids, enabled=True).order_by("created_at"):
        rows[trigger.batch_id].triggers.append(trigger)
    return list(rows.values())


def paused_together(user: User) -> list[tuple[Cause, list[Batch]]]:
    """The causes that have paused more than one of the batches that `user` could reschedule."""
    by_cause = defaultdict(list)
    for batch in Batch.objects.editable_by(user).exclude(paused_at=None).order_by("name"):
        by_cause[Cause(batch.pause_cause)].append(batch)
    return [(cause, batches) for cause, batches in by_cause.items() if len(batches) > 1]
