"""Fires the triggers that are due: each slot once, however many schedulers look."""

import json
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple
from uuid import UUID

from django.db import InterfaceError, OperationalError, transaction
from django.utils import timezone

from collections_app.models import Run
from harvester.common import bulk
from scheduling.batches.pausing import pausing_on_error
from scheduling.batches.start_runs import Start, start_batches
from scheduling.models import Batch, Execution, Trigger
from scheduling.schedules.conditions import OnFinish, read_condition

CATCH_UP_AFTER = timedelta(minutes=1)
LONGEST_RETRYING = timedelta(minutes=30)
SHORTEST_WAIT_AFTER_REFUSAL = timedelta(seconds=5)
_BATCHES_PER_TRANSACTION = 2_000


class _Due(NamedTuple):
    """A trigger that is due, with its condition as JSON."""

    pk: UUID
    batch_id: UUID
    condition: str
    at: datetime


@dataclass(frozen=True)
class _Slot:
    at: datetime
    stands_for: int
    following: datetime | None
    retry_until: datetime


def fire_due_triggers() -> None:
    while _fire_some(timezone.now()):
        pass


def _fire_some(now: datetime) -> bool:
    due = Trigger.objects.filter(next_fire_at__lte=now).order_by("next_fire_at")
    batch_ids = list(due.values_list("batch", flat=True)[:_BATCHES_PER_TRANSACTION])
    if not batch_ids:
        return False
    with transaction.atomic():
        ours = Batch.objects.select_for_update(no_key=True, skip_locked=True).filter(pk__in=batch_ids)
        # Read again under the lock: another scheduler may have moved them on.
        locked = due.filter(batch__in=list(ours.values_list("pk", flat=True)))
        rows = locked.values_list("pk", "batch", "kind", "params", "next_fire_at")
        triggers = [
            _Due(pk=pk, batch_id=batch_id, condition=json.dumps({"kind": kind, "params": params}), at=at)
            for pk, batch_id, kind, params, at in rows
            if at
        ]
        if triggers:
            _fire_or_isolate(triggers, now)
    return bool(triggers) and len(batch_ids) == _BATCHES_PER_TRANSACTION


def _fire_or_isolate(triggers: list[_Due], now: datetime) -> None:
    """Fire them together, which is quick. If that fails, halve them until the batch that is to blame stands alone."""
    batch_ids = list(dict.fromkeys(trigger.batch_id for trigger in triggers))
    if len(batch_ids) == 1:
        with pausing_on_error(batch_ids[0], "start its run"):
            _fire(triggers, now)
        return
    try:
        with transaction.atomic():
            _fire(triggers, now)
    except (OperationalError, InterfaceError):
        raise
    except Exception:
        first_half = set(batch_ids[: len(batch_ids) // 2])
        _fire_or_isolate([each for each in triggers if each.batch_id in first_half], now)
        _fire_or_isolate([each for each in triggers if each.batch_id not in first_half], now)


def _fire(triggers: list[_Due], now: datetime) -> None:
    # A slot comes round again if the clock has been set back.
    recorded = Execution.objects.filter(trigger__in=[each.pk for each in triggers], scheduled_at__gte=triggers[0].at)
    fired = set(recorded.values_list("trigger", "scheduled_at"))
    firings = []
    next_times = {}
    for trigger_id, batch_id, condition, due_at in triggers:
        for slot in _slots(condition, due_at, now):
            next_times[trigger_id] = slot.following
            if (trigger_id, slot.at) not in fired:
                firings.append((Start(batch_id, trigger_id, retry_until=slot.retry_until), slot, condition))
    start_batches([start for start, _, _ in firings])
    executed_at = timezone.now()
    bulk.insert(Execution, [_execution(start, slot, executed_at) for start, slot, _ in firings])
    for start, _, condition in firings:
        if not start.refusal or start.trigger_id is None:
            continue
        chain = read_condition(condition)
        if isinstance(chain, OnFinish):
            next_times[start.trigger_id] = _after_refusal(start, chain, now)
    bulk.update(Trigger, "next_fire_at", next_times)


@lru_cache(maxsize=256)
def _slots(stored_condition: str, due_at: datetime, now: datetime) -> list[_Slot]:
    condition = read_condition(stored_condition)

    def slot(at: datetime, stands_for: int, following: datetime | None) -> _Slot:
        if isinstance(condition, OnFinish):
            gap = condition.delay
        elif following:
            gap = following - now
        else:
            gap = timedelta.max
        retry_until = now + min(gap / 4, LONGEST_RETRYING)
        return _Slot(at=at, stands_for=stands_for, following=following, retry_until=retry_until)

    if now - due_at > CATCH_UP_AFTER:
        return [slot(due_at, condition.count(due_at, now), condition.following(due_at, now))]
    slots = [slot(due_at, 1, condition.next_after(due_at))]
    while (at := slots[-1].following) and at <= now:
        slots.append(slot(at, 1, condition.next_after(at)))
    return slots


def _after_refusal(start: Start, chain: OnFinish, now: datetime) -> datetime | None:
    """Return when to try again, since a refusal does not end a chain.

    Return None if the batch's own run is in the way: the end of that run carries the chain on.
    """
    if Run.objects.active().filter(source_id=start.batch_id).exists():
        return None
    return now + max(chain.delay, SHORTEST_WAIT_AFTER_REFUSAL)


def _execution(start: Start, slot: _Slot, executed_at: datetime) -> bulk.Row:
    catch_up = f"A catch-up for {slot.stands_for} missed slots." if slot.stands_for > 1 else ""
    return {
        "trigger_id": start.trigger_id,
        "scheduled_at": slot.at,
        "executed_at": executed_at,
        "slots": slot.stands_for,
        "run_id": start.run_id,
        "reason": f"{catch_up} {start.refusal}".strip(),
    }
