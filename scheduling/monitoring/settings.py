"""Switching monitoring on and off, and choosing its deadline."""

from datetime import datetime

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from pydantic import Field, StrictBool, StrictInt

from harvester.common.errors import Invalid
from harvester.common.schemas import Strict
from projects import audit
from projects.models import User
from scheduling.batches.access import lock_for_editor
from scheduling.inference import Inference
from scheduling.models import Batch, Delivery, Monitor
from scheduling.monitoring.deadline_checks import attend
from scheduling.monitoring.deadlines import Deadline, Delay, Recommended, deadline_of, next_slot
from scheduling.schedules.conditions import CronDeadline

_SLOTS_COMPARED = 30


class Monitoring(Strict):
    enabled: StrictBool
    deadline: Deadline = Recommended(kind="recommended")
    query: StrictInt | None = Field(None, ge=0, description="A place in `config.seeds`, from 0. By default, all.")


def monitor_of(batch: Batch) -> Monitor:
    monitor = Monitor.objects.filter(batch=batch).first() or Monitor()
    monitor.batch = batch
    return monitor


def monitoring_of(monitor: Monitor) -> Monitoring:
    keys = list(monitor.batch.queries.values_list("key", flat=True))
    place = keys.index(monitor.query_key) if monitor.query_key in keys else None
    return Monitoring(enabled=monitor.enabled, deadline=deadline_of(monitor), query=place)


@transaction.atomic
def set_monitoring(user: User, batch: Batch, wanted: Monitoring) -> None:
    batch = lock_for_editor(user, batch)
    monitor = monitor_of(batch)
    if wanted == monitoring_of(monitor):
        return
    keys = list(batch.queries.values_list("key", flat=True))
    if wanted.query is not None and wanted.query >= len(keys):
        raise Invalid("query", f"must be less than {len(keys)}, the number of the job's seeds")
    if isinstance(wanted.deadline, CronDeadline) and not wanted.deadline.next_after(timezone.now()):
        raise Invalid("expression", "No such time lies ahead, so this deadline would never come.")
    monitor.enabled = wanted.enabled
    monitor.deadline = wanted.deadline.model_dump()
    monitor.query_key = None if wanted.query is None else keys[wanted.query]
    if not wanted.enabled:
        monitor.status = ""
        monitor.quiet_since = None
        monitor.alerted_at = None
    batch.deliveries.filter(Q(status=Delivery.Status.PENDING) | Q(expected_at__gt=timezone.now())).delete()
    attend(monitor)
    audit.record(user, "batch.monitoring_set", batch, detail=wanted.deadline.summary() if wanted.enabled else "Off.")


def obstacle(monitor: Monitor, inference: Inference) -> str:
    """Return why the monitor's deadline expects nothing, if so."""
    deadline = deadline_of(monitor)
    if isinstance(deadline, Delay) and not next_slot(monitor.batch, timezone.now()):
        return "The batch has no schedule for the delay to follow."
    return why_none_is_recommended(inference) if isinstance(deadline, Recommended) else ""


def why_none_is_recommended(inference: Inference) -> str:
    if inference.missing:
        return f"A recommended deadline needs ten deliveries: {inference.missing} missing."
    return "" if inference.rhythm else "The source has no pattern, so no deadline can be recommended."


def looks_more_often(batch: Batch, inference: Inference) -> bool:
    """Say whether some slots of the configured schedule can have no delivery, as the source publishes."""
    slots: list[datetime] = []
    after = timezone.now()
    while len(slots) < _SLOTS_COMPARED:
        slot = next_slot(batch, after)
        if slot is None:
            break
        slots.append(slot)
        after = slot
    if not slots or inference.rhythm is None:
        return False
    return inference.slots_between(slots[0], slots[-1]) + 2 < len(slots)
