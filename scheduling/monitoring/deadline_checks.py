"""Looks again before each deadline and at it, and then says whether the delivery was missed, and by whose fault."""

import time
from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from collections_app import heartbeats
from collections_app.harvesting.run_end import OUR_OWN_FAULTS
from collections_app.models import Heartbeat, Outcome, Run, Status
from harvester.engine.failures import Cause
from scheduling.alerts.create import alert, those_responsible
from scheduling.batches.pausing import pausing_on_error
from scheduling.batches.start_runs import Start, start_batches
from scheduling.models import Batch, Delivery, Monitor
from scheduling.monitoring.expecting import plan
from scheduling.monitoring.windows import PARTS, last_missed, opening_after_miss
from scheduling.monitoring.wording import at

LOOK_AHEAD = timedelta(minutes=10)
# How long the look at a deadline may wait for a worker, and how long it may take.
LONGEST_UNTAKEN = timedelta(seconds=20)
LONGEST_LOOK = timedelta(minutes=30)
# A source that stays quiet raises one alert a day, however many deliveries it misses.
ALERT_AGAIN_AFTER = timedelta(hours=20)
_SOONEST_LOOK_AFTER_MISS = timedelta(minutes=1)
_NEXT_TICK = timedelta(milliseconds=500)
_SECONDS_PER_TICK = 0.5
_OUR_CAUSES = (*OUR_OWN_FAULTS, Cause.INTERNAL, Cause.NO_ACCESS, Cause.KILLED_WORKER, Cause.FORBIDDEN_ADDRESS)


def attend_monitors() -> None:
    started = time.monotonic()
    due = Monitor.objects.filter(due_at__lte=timezone.now()).order_by("due_at")
    for batch_id in due.values_list("batch", flat=True)[:500]:
        with pausing_on_error(batch_id, "check its deadline"):
            batch = Batch.objects.select_for_update(no_key=True, skip_locked=True).filter(pk=batch_id).first()
            if batch and (monitor := due.filter(batch=batch).first()):
                monitor.batch = batch
                attend(monitor)
        if time.monotonic() - started > _SECONDS_PER_TICK:  # Triggers must not wait for this.
            return


def attend(monitor: Monitor) -> None:
    """Do what is due for a monitor, and save when it is next due. The batch must be locked."""
    now = timezone.now()
    if monitor.enabled:
        _judge_overdue(monitor, now)
        plan(monitor, now)
        upcoming = list(_pending(monitor.batch))
        looks = [_look_before(each) for each in upcoming if each.deadline_at > now]
        looks += _look_after_miss(monitor, upcoming)
        if passed := [look for look in looks if look <= now]:
            _look(monitor.batch, since=max(passed))
        # One that came early is no longer pending, and its slot still opens the next.
        wake_at = list(monitor.batch.deliveries.filter(expected_at__gt=now).values_list("expected_at", flat=True))
        wake_at += [max(each.deadline_at, now + _NEXT_TICK) for each in upcoming]
        wake_at += [look for look in looks if look > now]
        monitor.due_at = min(wake_at, default=None)
    else:
        monitor.due_at = None
    monitor.save()


def _pending(batch: Batch) -> QuerySet[Delivery]:
    return batch.deliveries.filter(status=Delivery.Status.PENDING).order_by("expected_at")


def _judge_overdue(monitor: Monitor, now: datetime) -> None:
    for delivery in _pending(monitor.batch).filter(deadline_at__lte=now):
        if verdict := _verdict(monitor.batch, delivery, now):
            fault, why = verdict
            _note_missed(monitor, delivery, fault=fault, why=why, now=now)


def _look_before(delivery: Delivery) -> datetime:
    start = delivery.expected_at if delivery.expected_at < delivery.deadline_at else delivery.opens_at
    return delivery.deadline_at - min(LOOK_AHEAD, (delivery.deadline_at - start) / 2)


def _look_after_miss(monitor: Monitor, upcoming: list[Delivery]) -> list[datetime]:
    """Return when to look for a missed delivery.

    We look less and less often, so that a late delivery is found soon, and a dead source costs little.
    """
    last = _runs(monitor.batch).first()
    if monitor.quiet_since is None or last is None:
        return []
    wait = last.created_at - monitor.quiet_since
    looks = []
    if upcoming and (missed := last_missed(monitor.batch)):
        wait = min(wait, (upcoming[-1].expected_at - missed.deadline_at) / PARTS)
        looks.append(upcoming[0].opens_at)  # This look tells a late delivery from the next one.
    return [*looks, last.created_at + max(wait, _SOONEST_LOOK_AFTER_MISS)]


def _runs(batch: Batch) -> QuerySet[Run]:
    return Run.objects.filter(source_id=batch.pk).order_by("-created_at")


def _look(batch: Batch, since: datetime) -> str:
    """Start a run, unless one has started since or is under way. Return why none can be started, if so."""
    if batch.paused_at:
        return "The batch is paused."
    if batch.suspended:
        return "The batch is suspended."
    if batch.is_on_hold:
        return "The batch has no target collection."
    if batch.open_runs.exists() or _runs(batch).filter(created_at__gte=since).exists():
        return ""
    start = Start(batch.pk)
    start_batches([start])
    return start.refusal


def _verdict(batch: Batch, delivery: Delivery, now: datetime) -> tuple[Delivery.Fault, str] | None:
    """Return whose fault a miss is and why, or None while the look at the deadline is still to end."""
    ours = Delivery.Fault.HARVESTER
    looks = _runs(batch).filter(created_at__gte=delivery.deadline_at)
    settled = looks.filter(status=Status.FINISHED).exclude(pk__in=batch.open_runs.values("run")).first()
    if settled is None:
        if refusal := _look(batch, since=delivery.deadline_at):
            return ours, f"{refusal} So we did not look."
        if why := _why_stuck(batch, delivery, now):
            return ours, why
        return None
    if settled.outcome == Outcome.STOPPED or settled.cause in _OUR_CAUSES:
        return ours, f"Our look at the deadline did not work. {settled.message} {settled.remedy}".strip()
    if settled.outcome != Outcome.SUCCEEDED:
        return Delivery.Fault.SOURCE, f"We looked at the deadline, and could not read all of it. {settled.message}"
    return Delivery.Fault.SOURCE, "We looked at the deadline, and it had nothing new."


def _why_stuck(batch: Batch, delivery: Delivery, now: datetime) -> str:
    for run in Run.objects.active().filter(source_id=batch.pk):
        waited = now - max(run.created_at, delivery.deadline_at)
        if run.status == Status.PAUSED:
            return "Its run is paused, so we could not look."
        is_untaken = run.status == Status.PENDING or Heartbeat.Part.WORKER in heartbeats.silent_parts(LONGEST_UNTAKEN)
        if waited > LONGEST_UNTAKEN and is_untaken:
            return "No worker has taken its run, so we could not look. An admin should check the workers."
        if waited > LONGEST_LOOK:
            return "Its run takes too long, so we could not look in time."
    return ""


def _note_missed(monitor: Monitor, delivery: Delivery, *, fault: Delivery.Fault, why: str, now: datetime) -> None:
    batch = monitor.batch
    delivery.status = Delivery.Status.MISSED
    delivery.fault = fault
    delivery.detail = why
    delivery.save()
    for later in batch.deliveries.filter(status=Delivery.Status.PENDING, expected_at__gt=delivery.deadline_at):
        later.opens_at = opening_after_miss(delivery, later)
        later.save()
    monitor.status = delivery.status
    monitor.quiet_since = monitor.quiet_since or delivery.deadline_at
    if monitor.alerted_at is None or now - monitor.alerted_at > ALERT_AGAIN_AFTER:
        whose = "the source's" if fault == Delivery.Fault.SOURCE else "ours, not the source's"
        message = f"“{batch}” missed a delivery that was due by {at(delivery.deadline_at, batch)}."
        message += f" The fault is {whose}. {why}"
        alert(those_responsible(batch), batch, kind="delivery_missed", message=message)
        monitor.alerted_at = now
