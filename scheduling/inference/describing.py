"""A rhythm as a name, as a sentence, and as the schedule that follows it."""

from collections.abc import Sequence
from datetime import datetime
from math import ceil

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
    last_slot = rhythm.slot_of(moments[-1])
    usual = as_datetime(rhythm.usual(last_slot))
    time_of_day = _time_in_words(rhythm, usual) if rhythm.keeps_time else "at no fixed time"
    sentences = [f"{_period_in_words(rhythm, usual)}, {time_of_day}."]
    if rhythm.zone != "UTC":
        sentences.append("It follows that zone's clock changes.")
    filled = {rhythm.slot_of(moment) for moment in moments[-60:]}
    chances = rhythm.active_slots(max(min(filled), last_slot - 5000), last_slot + 1)
    skipped = sum(1 for slot in chances if slot not in filled)
    if rhythm.keeps_time and skipped:
        sentences.append(f"It skipped {skipped:,} of its last {len(chances):,} slots.")
    return " ".join(sentences)


def _period_in_words(rhythm: Rhythm, usual: datetime) -> str:
    active_days = [day for day in range(7) if day not in rhythm.idle_weekdays]
    days = listed(active_days, lambda day: WEEKDAYS[day])
    if rhythm.period < DAY:
        hours = rhythm.period // HOUR
        every = "Every hour" if hours == 1 else f"Every {hours} hours"
        return f"{every} on {days}" if rhythm.idle_weekdays else every
    if month_day := rhythm.month_day:
        which = "last" if month_day.number < 0 else ordinal(month_day.number)
        day = "day" if month_day.weekday is None else WEEKDAYS[month_day.weekday]
        return f"Every month, around the {which} {day}"
    if rhythm.period == WEEK:
        return f"Every {WEEKDAYS[usual.weekday()]}"
    return f"Every {days}" if rhythm.idle_weekdays else "Every day"


def _time_in_words(rhythm: Rhythm, usual: datetime) -> str:
    if rhythm.period >= DAY:
        return f"at about {usual:%H:%M} ({rhythm.zone})"
    times = sorted(as_datetime(rhythm.usual(slot)).time() for slot in _slots_of_a_day(rhythm))
    if rhythm.period != HOUR:
        clock_times = ", ".join(f"{time:%H:%M}" for time in times)
        return f"at about {clock_times} ({rhythm.zone})"
    if rhythm.idle_slots_of_day:
        hours = listed([time.hour for time in times], str)
        return f"at about minute {usual.minute} of hours {hours} ({rhythm.zone})"
    return f"at about minute {usual.minute}"


def condition(rhythm: Rhythm, moments: Sequence[float]) -> Condition:
    fits_the_clock = rhythm.keeps_time and DAY % rhythm.period == 0
    if rhythm.period < DAY and not fits_the_clock:
        return _condition("interval", every=f"{rhythm.period // HOUR}h")
    lags = without_strays(list(lags_by_slot(rhythm, moments).values()))
    delay = upper_bound(lags[-RECENT:], 0.8) + 2 * MINUTE

    def look(slot: int) -> datetime:
        return as_datetime(ceil((rhythm.usual(slot) + delay) / _ROUNDED_TO) * _ROUNDED_TO)

    last = rhythm.slot_of(moments[-1])
    slots_in_week = max(1, WEEK // rhythm.period)
    week = [look(slot) for slot in rhythm.active_slots(last, last + slots_in_week)]
    first = week[0]
    weekdays = [DAYS[day] for day in sorted({each.weekday() for each in week})]
    if rhythm.period in (DAY, WEEK):
        days = weekdays if len(weekdays) < 7 else None
        return _condition("time_of_day", time=f"{first:%H:%M}", days=days, timezone=rhythm.zone)
    hours = sorted({each.hour for each in week})
    days_of_month = "*"
    days_of_week = "*" if len(weekdays) == 7 else ",".join(weekdays)
    if month_day := rhythm.month_day:
        # Every day of the month on which the look can fall, since cron has no word for "the day after the last".
        looks = [look(slot) for slot in range(last, last + 28 * 12)]
        days_of_month = ",".join(map(str, sorted({each.day for each in looks})))
        if month_day.weekday is None:
            days_of_week = "*"
    of_day = "*" if len(hours) == 24 else ",".join(map(str, hours))
    expression = f"0 {first.minute} {of_day} {days_of_month} * {days_of_week} *"
    return _condition("schedule", expression=expression, timezone=rhythm.zone)


def _slots_of_a_day(rhythm: Rhythm) -> list[int]:
    return [slot for slot in range(DAY // rhythm.period) if slot not in rhythm.idle_slots_of_day]


def _condition(kind: str, **params: object) -> Condition:
    return CONDITIONS.validate_python({"kind": kind, "params": params})
