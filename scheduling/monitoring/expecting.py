"""Plans a monitored batch's next delivery, and credits those that runs find. The batch must be locked."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.utils import timezone

from collections_app.models import Run
from scheduling.alerts.raising import alert, those_responsible
from scheduling.models import Batch, Delivery, Monitor, Publication
from scheduling.monitoring.deadlines import (
    Delay,
    Recommended,
    deadline_of,
    expect,
    monitored_history,
    monitored_key,
    next_slot,
)
from scheduling.monitoring.wording import at, how_long

KEPT = 1_000
_CLOCK_TOLERANCE = timedelta(minutes=1)
# A slot that has only just passed, between two ticks, is still planned.
_JUST_NOW = timedelta(seconds=5)


def plan(monitor: Monitor, now: datetime) -> None:
    batch, deadline = monitor.batch, deadline_of(monitor)
    if isinstance(deadline, Delay) and not batch.is_on_hold and not deadline.params.source_days_only:
        for ahead in batch.deliveries.filter(status=Delivery.Status.PENDING, expected_at__gt=now):
            if next_slot(batch, ahead.expected_at - timedelta(microseconds=1)) != ahead.expected_at:
                ahead.delete()  # The schedule has changed.
    last = batch.deliveries.order_by("-expected_at").first()
    if last and not _is_behind_us(last, deadline, now):
        return
    expectation = None
    if isinstance(deadline, Recommended):
        expectation = monitored_history(monitor).inference.next(last.expected_at if last else None)
    if expectation is None or expectation.deadline_at <= now:
        # Slots that passed while no scheduler ran are not made up for.
        expectation = expect(monitor, max(last.expected_at, now - _JUST_NOW) if last else now)
    if expectation is None:
        return
    if last is None:
        opens_at = now
    elif last.status == Delivery.Status.MISSED:
        opens_at = halfway(last.deadline_at, expectation.expected_at)
    elif isinstance(deadline, Recommended):  # What comes sooner is a correction.
        opens_at = halfway(last.expected_at, expectation.expected_at)
    else:
        opens_at = min(last.deadline_at, halfway(last.expected_at, expectation.expected_at))
    batch.deliveries.create(opens_at=opens_at, expected_at=expectation.expected_at, deadline_at=expectation.deadline_at)
    for oldest_kept in batch.deliveries.order_by("-expected_at").values_list("expected_at", flat=True)[KEPT : KEPT + 1]:
        batch.deliveries.filter(expected_at__lte=oldest_kept).delete()


def halfway(earlier: datetime, later: datetime) -> datetime:
    return min(later, earlier + (later - earlier) / 2)


def _is_behind_us(last: Delivery, deadline: object, now: datetime) -> bool:
    """A delay may be longer than the time between slots, so each slot opens the next, whatever becomes of its own."""
    return last.expected_at <= now if isinstance(deadline, Delay) else last.status != Delivery.Status.PENDING


def credit(batch: Batch, run: Run, publications: Sequence[Publication]) -> None:
    monitor = Monitor.objects.filter(batch=batch, enabled=True).first()
    if monitor is None:
        return
    monitor.batch, monitor.due_at = batch, timezone.now()
    key = monitored_key(monitor)
    if found := [each for each in publications if key in (None, each.query_key)]:
        _credit(monitor, run, found)
    monitor.save()


def _credit(monitor: Monitor, run: Run, found: Sequence[Publication]) -> None:
    batch, seen_at = monitor.batch, found[0].seen_at
    since = min(each.looked_at or seen_at for each in found)
    # The source's own word counts where it fits what we saw.
    stated = [each.stated_at for each in found if each.stated_at and since <= each.stated_at <= seen_at]
    earliest, came_at = (min(stated), max(stated)) if stated else (since, seen_at)
    pending = list(batch.deliveries.filter(status=Delivery.Status.PENDING).order_by("expected_at"))
    missed = batch.deliveries.filter(status=Delivery.Status.MISSED).order_by("-expected_at").first()
    is_late = False
    if missed and monitor.quiet_since:
        # Otherwise the source skipped that delivery, and this one is the next.
        is_late = not pending or earliest < pending[0].opens_at + _CLOCK_TOLERANCE
        _end_silence(monitor, missed if is_late else None, earliest if stated else came_at, run)
    counts_from = came_at if isinstance(deadline_of(monitor), Recommended) else seen_at
    for number, delivery in enumerate(pending):
        # One delivery answers every slot that has passed, or else the next.
        if counts_from < delivery.opens_at or (number and seen_at < delivery.expected_at):
            continue
        if stated and earliest > delivery.deadline_at:
            _note_late(monitor, delivery, earliest, run)
        else:
            # Our look at the deadline ends just after it, and that is not the source's doing.
            delivery.status, delivery.delivered_at = Delivery.Status.ON_TIME, min(came_at, delivery.deadline_at)
            delivery.save()
            monitor.status = Delivery.Status.LATE if is_late else delivery.status


def _end_silence(monitor: Monitor, late: Delivery | None, came_at: datetime, run: Run) -> None:
    monitor.quiet_since = monitor.alerted_at = None
    if late:
        _note_late(monitor, late, came_at, run)
    else:
        monitor.status = Delivery.Status.ON_TIME
        message = f"“{monitor.batch}” delivers again. What it missed did not come."
        alert(those_responsible(monitor.batch), monitor.batch, "delivery_resumed", message, run)


def _note_late(monitor: Monitor, delivery: Delivery, came_at: datetime, run: Run) -> None:
    batch = monitor.batch
    if came_at <= delivery.deadline_at:
        delivery.fault, why = Delivery.Fault.HARVESTER, "The source was on time, so the fault is ours."
    elif delivery.fault == Delivery.Fault.HARVESTER:
        why = "We could not look at the deadline, so the source may have been on time."
    else:
        delivery.fault, why = Delivery.Fault.SOURCE, f"The source was {how_long(came_at - delivery.deadline_at)} late."
    delivery.status, delivery.delivered_at, delivery.detail = Delivery.Status.LATE, came_at, why
    delivery.save()
    monitor.status = delivery.status
    message = f"The delivery for “{batch}” that was due by {at(delivery.deadline_at, batch)} has come late. {why}"
    alert(those_responsible(batch), batch, "delivery_late", message, run)
