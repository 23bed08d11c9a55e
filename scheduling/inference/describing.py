"""A rhythm as a name, as a sentence, and as the schedule that follows it."""

from collections.abc import Sequence
from math import ceil
from typing import Any

from scheduling.inference.deadlines import RECENT, lags_by_slot
from scheduling.inference.forecast import upper_bound, without_strays
from scheduling.inference.rhythm import DAY, HOUR, MINUTE, MONTH, WEEK, Rhythm, as_datetime
from scheduling.schedules.conditions import CONDITIONS, DAYS, Condition
from scheduling.schedules.names import WEEKDAYS, ordinal
from scheduling.schedules.wording import listed

_ROUNDED_TO = 5 * MINUTE


def cadence(rhythm: Rhythm) -> str:
    if rhythm.period == DAY:
        return {0: "daily", 1: "daily", 2: "weekdays", 3: "weekdays"}.get(len(rhythm.idle_weekdays), "weekly")
    return {HOUR: "hourly", WEEK: "weekly", MONTH: "monthly"}.get(rhythm.period, f"every-{rhythm.period // HOUR}-hours")


def summary(rhythm: Rhythm, moments: Sequence[float]) -> str:
    slot = rhythm.place(moments[-1])[0]
    usual, hours = as_datetime(rhythm.usual(slot)), rhythm.period // HOUR
    days = listed([day for day in range(7) if day not in rhythm.idle_weekdays], WEEKDAYS.__getitem__)
    at = f", at about {usual:%H:%M} ({rhythm.zone})"
    if rhythm.period < DAY:
        words = ("Every hour" if hours == 1 else f"Every {hours} hours") + f" on {days}" * bool(rhythm.idle_weekdays)
        times = sorted(as_datetime(rhythm.usual(each)).time() for each in _slots_of_a_day(rhythm))
        at = f", at about {', '.join(f'{time:%H:%M}' for time in times)} ({rhythm.zone})"
        if hours == 1:
            some_hours = f" of hours {listed([time.hour for time in times], str)} ({rhythm.zone})"
            at = f", at about minute {usual.minute}{some_hours * bool(rhythm.idle_slots_of_day)}"
    elif month_day := rhythm.month_day:
        which = "last" if month_day.number < 0 else ordinal(month_day.number)
        day = "day" if month_day.weekday is None else WEEKDAYS[month_day.weekday]
        words = f"Every month, around the {which} {day}"
    elif rhythm.period == WEEK:
        words = f"Every {WEEKDAYS[usual.weekday()]}"
    else:
        words = f"Every {days}" if rhythm.idle_weekdays else "Every day"
    sentences = [f"{words}{at if rhythm.keeps_time else ', at no fixed time'}."]
    if rhythm.zone != "UTC":
        sentences.append("It follows that zone's clock changes.")
    slots = {rhythm.place(moment)[0] for moment in moments[-60:]}
    chances = [each for each in range(max(min(slots), slot - 5000), slot + 1) if not rhythm.is_idle(each)]
    if rhythm.keeps_time and (skipped := sum(each not in slots for each in chances)):
        sentences.append(f"It skipped {skipped:,} of its last {len(chances):,} slots.")
    return " ".join(sentences)


def condition(rhythm: Rhythm, moments: Sequence[float]) -> Condition:
    if rhythm.period < DAY and (DAY % rhythm.period or not rhythm.keeps_time):
        return _condition("interval", every=f"{rhythm.period // HOUR}h")
    lags = without_strays(list(lags_by_slot(rhythm, moments).values()))
    delay = upper_bound(lags[-RECENT:], 0.8) + 2 * MINUTE

    def look(slot: int) -> Any:
        return as_datetime(ceil((rhythm.usual(slot) + delay) / _ROUNDED_TO) * _ROUNDED_TO)

    last = rhythm.place(moments[-1])[0]
    week = [look(slot) for slot in range(last, last + max(1, WEEK // rhythm.period)) if not rhythm.is_idle(slot)]
    first, weekdays = week[0], [DAYS[day] for day in sorted({each.weekday() for each in week})]
    if rhythm.period in (DAY, WEEK):
        days = weekdays if len(weekdays) < 7 else None
        return _condition("time_of_day", time=f"{first:%H:%M}", days=days, timezone=rhythm.zone)
    hours = sorted({each.hour for each in week})
    days_of_month, days_of_week = "*", "*" if len(weekdays) == 7 else ",".join(weekdays)
    if month_day := rhythm.month_day:
        # Every day of the month on which the look can fall, since cron has no word for "the day after the last".
        looks = [look(slot) for slot in range(last, last + 28 * 12)]
        days_of_month = ",".join(map(str, sorted({each.day for each in looks})))
        days_of_week = "*" if month_day.weekday is None else days_of_week
    of_day = "*" if len(hours) == 24 else ",".join(map(str, hours))
    expression = f"0 {first.minute} {of_day} {days_of_month} * {days_of_week} *"
    return _condition("schedule", expression=expression, timezone=rhythm.zone)


def _slots_of_a_day(rhythm: Rhythm) -> list[int]:
    return [slot for slot in range(DAY // rhythm.period) if slot not in rhythm.idle_slots_of_day]


def _condition(kind: str, **params: Any) -> Condition:
    return CONDITIONS.validate_python({"kind": kind, "params": params})
