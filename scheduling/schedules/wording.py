"""Schedules in plain words."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from itertools import groupby, product

from scheduling.schedules.cron import Cron
from scheduling.schedules.names import MONTHS, WEEKDAYS, ordinal

_UNITS = (("day", 86_400), ("hour", 3_600), ("minute", 60), ("second", 1))
_MOST_TIMES_LISTED = 6


def duration_in_words(duration: timedelta) -> str:
    left, parts = int(duration.total_seconds()), []
    for unit, size in _UNITS:
        count, left = divmod(left, size)
        if count:
            parts.append(f"{count} {unit}{'s' * (count > 1)}")
    return " ".join(parts)


def cron_in_words(cron: Cron, zone: str) -> str:
    days = listed(cron.days, lambda day: f"the {ordinal(day)}", [rule.words for rule in cron.day_rules])
    weekdays = listed(cron.weekdays, WEEKDAYS.__getitem__, [rule.words for rule in cron.weekday_rules])
    parts = [_time_in_words(cron)]
    if len(cron.days) < 31:
        parts.append(f"on {days} of the month" + (f" if it is {weekdays}" if len(cron.weekdays) < 7 else ""))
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


def _time_in_words(cron: Cron) -> str:
    if len(cron.hours) * len(cron.minutes) * len(cron.seconds) <= _MOST_TIMES_LISTED:
        times = product(cron.hours, cron.minutes, cron.seconds)
        return "at " + _joined(
            [f"{hour:02}:{minute:02}{f':{second:02}' * bool(second)}" for hour, minute, second in times]
        )
    levels = [(cron.seconds, "second", 60), (cron.minutes, "minute", 60), (cron.hours, "hour", 24)]
    while levels[0][0] == [0] and len(levels) > 1 and (len(levels) == 3 or _step(*levels[1][::2])):
        del levels[0]
    (values, unit, size), *larger = levels
    step = _step(values, size)
    words = f"every {f'{step} {unit}s' if step > 1 else unit}" if step else f"at {unit} {listed(values, str)}"
    repeats = bool(step)
    for values, unit, size in larger:
        if len(values) < size:
            words += f" of {unit}{'s' * (len(values) > 1)} {listed(values, str)}"
            repeats = False
        elif not repeats:
            words += f" of every {unit}"
            repeats = True
    return words


def _step(values: Sequence[int], size: int) -> int:
    """The even spacing of `values` around the whole dial, or 0."""
    step = size // len(values)
    return step if len(values) > 1 and size % step == 0 and list(values) == list(range(0, size, step)) else 0


def listed(values: Sequence[int], name: Callable[[int], str], more: Sequence[str] = ()) -> str:
    parts = []
    for _, pairs in groupby(enumerate(values), lambda pair: pair[1] - pair[0]):
        names = [name(value) for _, value in pairs]
        parts += [f"{names[0]} to {names[-1]}"] if len(names) > 2 else names
    return _joined([*parts, *more])


def _joined(parts: list[str]) -> str:
    return f"{', '.join(parts[:-1])} and {parts[-1]}" if len(parts) > 1 else "".join(parts)
