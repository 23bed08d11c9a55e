"""Sets when each trigger is next due. The batch must be locked."""

from django.utils import timezone

from collections_app.models import Run
from harvester.common.errors import Conflict
from scheduling.models import Batch, Monitor, Trigger
from scheduling.schedules.conditions import OnFinish


def arm(trigger: Trigger, batch: Batch, *, start_chain: bool = True) -> None:
    """Set when a trigger is next due, from now on, and save it.

    Without `start_chain`, an `on_finish` trigger waits for a run that something else starts.
    """
    condition = trigger.readable_condition
    now = timezone.now()
    if batch.is_on_hold or not trigger.enabled:
        trigger.next_fire_at = None
    elif condition is None:
        raise Conflict(f"A trigger of “{batch}” cannot be read. Change or remove it first.")
    elif isinstance(condition, OnFinish):
        starts = start_chain and not batch.open_runs.filter(run__in=Run.objects.active()).exists()
        trigger.next_fire_at = now + condition.delay if starts else None
    else:
        trigger.next_fire_at = condition.next_after(now)
    trigger.save()
    replan_deliveries(batch)


def replan_deliveries(batch: Batch) -> None:
    """Have the batch's monitor plan again at the next tick, since a deadline may follow the schedule."""
    Monitor.objects.filter(batch=batch, enabled=True).update(due_at=timezone.now())


def arm_all(batch: Batch) -> None:
    for trigger in batch.triggers.all():
        arm(trigger, batch)
    replan_deliveries(batch)


def restart_chains(batch: Batch) -> bool:
    """Start the `on_finish` triggers that wait for a run, if none is under way. Return whether any was."""
    waiting = list(batch.triggers.filter(kind="on_finish", enabled=True, next_fire_at=None))
    for trigger in waiting:
        arm(trigger, batch)
    return any(trigger.next_fire_at for trigger in waiting)


def arm_after_run(batch: Batch, run: Run) -> None:
    """Set when the `on_finish` triggers are due, now that a run has ended.

    Each trigger has one chain: one that is already due, or whose own run is still going, is left alone.
    """
    if batch.is_on_hold or run.finished_at is None:
        return
    for trigger in batch.triggers.filter(kind="on_finish", enabled=True, next_fire_at=None):
        condition = trigger.condition
        if isinstance(condition, OnFinish) and not batch.open_runs.filter(trigger_id=trigger.pk).exists():
            trigger.next_fire_at = run.finished_at + condition.delay
            trigger.save(update_fields=["next_fire_at"])
