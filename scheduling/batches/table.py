"""What the Batch table shows, in a number of queries that does not grow with its rows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from uuid import UUID

from django.db.models import F, OuterRef, Q, Subquery
from django.utils import timezone

from collections_app.heartbeats import silent_parts
from collections_app.models import Collection, Heartbeat, Run, Status
from harvester.engine.failures import Cause
from projects.models import User
from scheduling.models import Batch, Trigger

RECENT_RUNS = 10
OVERDUE_AFTER = timedelta(minutes=1)


@dataclass
class Row:
    batch: Batch
    may_edit: bool
    is_overdue: bool
    # Newest first.
    runs: list[Run] = field(default_factory=list)
    triggers: list[Trigger] = field(default_factory=list)


def overdue() -> Q:
    """Batches with a slot that no scheduler has fired, or a run that no worker is on."""
    long_ago = timezone.now() - OVERDUE_AFTER
    waiting = Q(status=Status.PENDING)
    if Heartbeat.Part.WORKER in silent_parts():
        waiting |= Q(status=Status.RUNNING)
    untaken = Run.objects.filter(waiting, created_at__lt=long_ago).values("source_id")
    return Q(pk__in=Trigger.objects.filter(next_fire_at__lt=long_ago).values("batch")) | Q(pk__in=untaken)


def rows_for(user: User, batches: Sequence[Batch]) -> list[Row]:
    """`batches` need not have their state yet: working it out is dear, so it is done for these alone."""
    ids = [batch.pk for batch in batches]
    shown = Batch.objects.filter(pk__in=ids)
    whole = (
        shown.with_state()
        .annotate(delivery_status=F("monitor__status"))
        .select_related("project", "collection", "owner")
        .in_bulk()
    )
    editable, late = (
        set(each.values_list("pk", flat=True)) for each in (shown.editable_by(user), shown.filter(overdue()))
    )
    rows: dict[UUID, Row] = {
        pk: Row(whole.get(pk, each), pk in editable, pk in late) for pk, each in zip(ids, batches, strict=True)
    }
    # From the time of each one's tenth run on, so that a long history is never read.
    runs = Run.objects.filter(source_id=OuterRef("pk")).order_by("-created_at").values("created_at")
    since = shown.annotate(since=Subquery(runs[RECENT_RUNS - 1 : RECENT_RUNS])).values_list("pk", "since")
    recent = [Q(source_id=pk, created_at__gte=at) if at else Q(source_id=pk) for pk, at in since]
    found = Run.objects.filter(Q(*recent, _connector=Q.OR)) if recent else Run.objects.none()
    visible = set(Collection.objects.visible_to(user).values_list("pk", flat=True))
    for run in found.defer("settings").order_by("-created_at"):
        rows[run.source_id].runs += [run] * (run.collection_id in visible)
    for trigger in Trigger.objects.filter(batch__in=ids, enabled=True).order_by("created_at"):
        rows[trigger.batch_id].triggers.append(trigger)
    return list(rows.values())


def paused_together(user: User) -> list[tuple[Cause, list[Batch]]]:
    """The causes that have paused more than one of the batches that `user` could reschedule."""
    by_cause = defaultdict(list)
    for batch in Batch.objects.editable_by(user).exclude(paused_at=None).order_by("name"):
        by_cause[Cause(batch.pause_cause)].append(batch)
    return [(cause, batches) for cause, batches in by_cause.items() if len(batches) > 1]
