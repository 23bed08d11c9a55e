"""Plans a monitored batch's next delivery, and credits those that runs find. The batch must be locked."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone

from collections_app.models import Run
from scheduling.alerts.create import alert, those_responsible
from scheduling.inference import Expectation
from scheduling.models import Batch, Delivery, Monitor, Publication
from scheduling.monitoring.deadlines import (
    Deadline,
    Delay,
    Recommended,
    deadline_of,
    expect,
    monitored_history,
    monitored_key,
    next_slot,
)
from scheduling.monitoring.windows import halfway, last_missed, opening_after_miss
from scheduling.monitoring.wording import at, how_long

KEPT = 1_000
# So soon after a deadline it is too early to say that the source skipped that delivery, however close the next is.
_SURELY_LATE = timedelta(minutes=1)
# A slot that has only just passed, between two ticks, is still planned.
_JUST_NOW = timedelta(seconds=5)


def plan(monitor: Monitor, now: datetime) -> None:
    batch = monitor.batch
    deadline = deadline_of(monitor)
    follows_every_slot = isinstance(deadline, Delay) and not deadline.params.source_days_only
    if follows_every_slot and not batch.is_on_hold:
        _drop_unscheduled(batch, now)
    last = batch.deliveries.order_by("-expected_at").first()
    if last and not _is_behind_us(last, deadline, now):
        return
    expectation = _next_expectation(monitor, deadline, last=last, now=now)
    if expectation is None:
        return
    delivery = Delivery(batch=batch, expected_at=expectation.expected_at, deadline_at=expectation.deadline_at)
    delivery.opens_at = _opening(last, delivery, deadline) if last else now
    delivery.save()
    _forget_old_deliveries(batch)


def _drop_unscheduled(batch: Batch, now: datetime) -> None:
    """Delete the deliveries ahead whose slots are gone, because the schedule has changed."""
    for ahead in batch.deliveries.filter(status=Delivery.Status.PENDING, expected_at__gt=now):
        if next_slot(batch, ahead.expected_at - timedelta(microseconds=1)) != ahead.expected_at:
            ahead.delete()


def _next_expectation(
    monitor: Monitor, deadline: Deadline, *, last: Delivery | None, now: datetime
) -> Expectation | None:
    expectation = None
    if isinstance(deadline, Recommended):
        inference = monitored_history(monitor).inference
        if last and last.status == Delivery.Status.MISSED:
            expectation = inference.upcoming(last.deadline_at)  # Its deadline may have covered several slots.
        else:
            expectation = inference.next(last.expected_at if last else None)
    if expectation is None or expectation.deadline_at <= now:
        # Slots that passed while no scheduler ran are not made up for.
        after = max(last.expected_at, now - _JUST_NOW) if last else now
        expectation = expect(monitor, after)
    return expectation


def _forget_old_deliveries(batch: Batch) -> None:
    times = batch.deliveries.order_by("-expected_at").values_list("expected_at", flat=True)
    for newest_surplus in times[KEPT : KEPT + 1]:
        batch.deliveries.filter(expected_at__lte=newest_surplus).delete()


def _opening(last: Delivery, following: Delivery, deadline: Deadline) -> datetime:
    if last.status == Delivery.Status.MISSED:
        return opening_after_miss(last, following)
    middle = halfway(last.expected_at, following.expected_at)
    if isinstance(deadline, Recommended):  # What comes sooner is a correction.
        return middle
    return min(last.deadline_at, middle)


def _is_behind_us(last: Delivery, deadline: Deadline, now: datetime) -> bool:
    """Say whether it is time to plan the delivery after `last`."""
    if isinstance(deadline, Delay):
        # A delay may be longer than the time between slots, so each slot opens the next, whatever becomes of its own.
        return last.expected_at <= now
    return last.status != Delivery.Status.PENDING


def credit(batch: Batch, run: Run, publications: Sequence[Publication]) -> None:
    monitor = Monitor.objects.filter(batch=batch, enabled=True).first()
    if monitor is None:
        return
    monitor.batch = batch
    monitor.due_at = timezone.now()
    key = monitored_key(monitor)
    if found := [each for each in publications if key in (None, each.query_key)]:
        _credit(monitor, run, _arrival(found))
    monitor.save()


@dataclass(frozen=True)
class _Arrival:
    """When the things that one run found were published: by the source's own word, or else between two looks."""

    earliest: datetime
    latest: datetime
    seen_at: datetime
    is_stated: bool


def _arrival(found: Sequence[Publication]) -> _Arrival:
    seen_at = found[0].seen_at
    since = min(each.looked_at or seen_at for each in found)
    # The source's own word counts where it fits what we saw.
    stated = [each.stated_at for each in found if each.stated_at and since <= each.stated_at <= seen_at]
    if stated:
        return _Arrival(earliest=min(stated), latest=max(stated), seen_at=seen_at, is_stated=True)
    return _Arrival(earliest=since, latest=seen_at, seen_at=seen_at, is_stated=False)


def _credit(monitor: Monitor, run: Run, arrival: _Arrival) -> None:
    pending = list(monitor.batch.deliveries.filter(status=Delivery.Status.PENDING).order_by("expected_at"))
    missed = last_missed(monitor.batch) if monitor.quiet_since else None
    late = None
    if missed:
        # Otherwise the source skipped that delivery, and this one is the next.
        if not pending or arrival.earliest < max(pending[0].opens_at, missed.deadline_at + _SURELY_LATE):
            late = missed
        came_at = arrival.earliest if arrival.is_stated else arrival.latest
        _end_silence(monitor, late, came_at=came_at, run=run)
    if late and pending and not _answers_both(arrival, run, late=late, following=pending[0]):
        # Nothing is owed any more, so the source need not wait until the next is due.
        following = pending[0]
        following.opens_at = min(following.opens_at, halfway(late.deadline_at, following.expected_at))
        following.save()
        return
    counts_from = arrival.latest if isinstance(deadline_of(monitor), Recommended) else arrival.seen_at
    for number, delivery in enumerate(pending):
        # One delivery answers every slot that has passed, or else the next.
        is_further_ahead = number > 0 and arrival.seen_at < delivery.expected_at
        if counts_from < delivery.opens_at or is_further_ahead:
            continue
        if arrival.is_stated and arrival.earliest > delivery.deadline_at:
            _note_late(monitor, delivery, came_at=arrival.earliest, run=run)
        else:
            delivery.status = Delivery.Status.ON_TIME
            # Our look at the deadline ends just after it, and that is not the source's doing.
            delivery.delivered_at = min(arrival.latest, delivery.deadline_at)
            delivery.save()
            monitor.status = Delivery.Status.LATE if late else delivery.status


def _answers_both(arrival: _Arrival, run: Run, late: Delivery, following: Delivery) -> bool:
    """Say whether the run that found a late delivery has found the following one as well."""
    if arrival.is_stated:
        return arrival.latest >= following.opens_at
    if arrival.earliest >= following.opens_at:
        return True
    # If we did not look for most of the time between the two, the source may have delivered twice.
    looked_away_early = arrival.earliest < halfway(late.deadline_at, following.expected_at)
    return looked_away_early and run.created_at >= following.expected_at


def _end_silence(monitor: Monitor, late: Delivery | None, came_at: datetime, run: Run) -> None:
    monitor.quiet_since = None
    monitor.alerted_at = None
    if late:
        _note_late(monitor, late, came_at=came_at, run=run)
    else:
        monitor.status = Delivery.Status.ON_TIME
        message = f"“{monitor.batch}” delivers again. What it missed did not come."
        alert(those_responsible(monitor.batch), monitor.batch, kind="delivery_resumed", message=message, run=run)


def _note_late(monitor: Monitor, delivery: Delivery, came_at: datetime, run: Run) -> None:
    batch = monitor.batch
    if came_at <= delivery.deadline_at:
        delivery.fault = Delivery.Fault.HARVESTER
        why = "The source was on time, so the fault is ours."
    elif delivery.fault == Delivery.Fault.HARVESTER:
        why = "We could not look at the deadline, so the source may have been on time."
    else:
        delivery.fault = Delivery.Fault.SOURCE
        why = f"The source was {how_long(came_at - delivery.deadline_at)} late."
    delivery.status = Delivery.Status.LATE
    delivery.delivered_at = came_at
    delivery.detail = why
    delivery.save()
    monitor.status = delivery.status
    message = f"The delivery for “{batch}” that was due by {at(delivery.deadline_at, batch)} has come late. {why}"
    alert(those_responsible(batch), batch, kind="delivery_late", message=message, run=run)
