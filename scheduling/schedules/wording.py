"""Schedules in plain words."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import groupby, product

from scheduling.schedules.cron import Cron
from scheduling.schedules.names import MONTHS, WEEKDAYS, ordinal

_UNITS = (("day", 86_400), ("hour", 3_600), ("minute", 60), ("second", 1))
_MOST_TIMES_LISTED = 6


def duration_in_words(duration: timedelta) -> str:
    left = int(duration.total_seconds())
    parts = []
    for unit, size in _UNITS:
        count, left = divmod(left, size)
        if count:
            parts.append(f"{count} {_plural(unit, count)}")
    return " ".join(parts)


def cron_in_words(cron: Cron, zone: str) -> str:
    days = listed(cron.days, lambda day: f"the {ordinal(day)}", [rule.words for rule in cron.day_rules])
    weekdays = listed(cron.weekdays, lambda day: WEEKDAYS[day], [rule.words for rule in cron.weekday_rules])
    parts = [_time_in_words(cron)]
    if len(cron.days) < 31:
        parts.append(f"on {days} of the month")
        if len(cron.weekdays) < 7:
            parts.append(f"if it is {weekdays}")
    elif len(cron.weekdays) < 7:
        parts.append(f"on {weekdays}")
    elif parts[0].startswith("at ") and "hour" not in parts[0]:
        parts.append("each day")
    if len(cron.months) < 12:
        parts.append(f"in {listed(cron.months, lambda month: MONTHS[month - 1])}")
    if cron.years and len(cron.years) <= 2100 - 1970:
        parts.append(f"in {listed(cron.years, str)}")
    sentence = " ".join(parts)
    return f"{sentence[0].upper()}{sentence[1:]} ({zone})"


@dataclass(frozen=True)
class _Dial:
    """The seconds, the minutes or the hours at which an expression fires."""

    values: Sequence[int]
    unit: str
    size: int

    @property
    def step(self) -> int:
        """Return the even spacing of the values around the whole dial, or 0."""
        step = self.size // len(self.values)
        if len(self.values) == 1 or self.size % step:
            return 0
        return step if list(self.values) == list(range(0, self.size, step)) else 0


def _time_in_words(cron: Cron) -> str:
    if len(cron.hours) * len(cron.minutes) * len(cron.seconds) <= _MOST_TIMES_LISTED:
        times = product(cron.hours, cron.minutes, cron.seconds)
        return "at " + _joined([_clock_time(hour, minute, second) for hour, minute, second in times])
    smallest, *larger = _dials_worth_naming(cron)
    if smallest.step > 1:
        words = f"every {smallest.step} {smallest.unit}s"
    elif smallest.step == 1:
        words = f"every {smallest.unit}"
    else:
        words = f"at {smallest.unit} {listed(smallest.values, str)}"
    repeats = smallest.step > 0
    for dial in larger:
        if len(dial.values) < dial.size:
            words += f" of {_plural(dial.unit, len(dial.values))} {listed(dial.values, str)}"
            repeats = False
        elif not repeats:
            words += f" of every {dial.unit}"
            repeats = True
    return words


def _dials_worth_naming(cron: Cron) -> list[_Dial]:
    """Return the dials, smallest first. Second 0 goes without saying, and so does minute 0 of evenly spaced hours."""
    seconds = _Dial(cron.seconds, "second", 60)
    minutes = _Dial(cron.minutes, "minute", 60)
    hours = _Dial(cron.hours, "hour", 24)
    if cron.seconds != [0]:
        return [seconds, minutes, hours]
    if cron.minutes == [0] and hours.step:
        return [hours]
    return [minutes, hours]


def _clock_time(hour: int, minute: int, second: int) -> str:
    return f"{hour:02}:{minute:02}:{second:02}" if second else f"{hour:02}:{minute:02}"


def _plural(unit: str, count: int) -> str:
    return f"{unit}s" if count > 1 else unit


def listed(values: Sequence[int], name: Callable[[int], str], more: Sequence[str] = ()) -> str:
    parts = []
    # Consecutive values are all equally far from their places in the list.
    for _, pairs in groupby(enumerate(values), lambda pair: pair[1] - pair[0]):
        names = [name(value) for _, value in pairs]
        parts += [f"{names[0]} to {names[-1]}"] if len(names) > 2 else names
    return _joined([*parts, *more])


def _joined(parts: list[str]) -> str:
    return f"{', '.join(parts[:-1])} and {parts[-1]}" if len(parts) > 1 else "".join(parts)
