"""The fields of a cron expression, and the numbers, ranges and steps that all dialects share."""

import re
from collections.abc import Callable
from dataclasses import dataclass


class InvalidCron(ValueError):
    pass


@dataclass(frozen=True)
class Field:
    name: str
    least: int
    most: int


SECOND = Field("second", 0, 59)
MINUTE = Field("minute", 0, 59)
HOUR = Field("hour", 0, 23)
DAY = Field("day of the month", 1, 31)
MONTH = Field("month", 1, 12)
YEAR = Field("year", 1970, 2100)
WEEKDAY = Field("weekday", 1, 7)
SPRING_WEEKDAY = Field("weekday", 0, 7)


def values_of(item: str, field: Field, value: Callable[[str], int], star_from: int) -> range:
    span, has_step, step = item.partition("/")
    first, has_last, last = span.partition("-")
    if span == "*":
        start = star_from
        end = field.most
    else:
        start = value(first)
        if has_last:
            end = value(last)
        elif has_step:
            end = field.most
        else:
            end = start
    if start > end:
        raise InvalidCron(f"the range “{span}” runs backwards")
    step_size = within(step, Field("step", 1, 2**31 - 1)) if has_step else 1
    return range(start, end + 1, step_size)


def within(word: str, field: Field) -> int:
    if not re.fullmatch(r"\+?[0-9]{1,20}", word) or not field.least <= int(word) <= field.most:
        hint = ", where 1 is Sunday" if field is WEEKDAY else ""
        limits = "at least 1" if field.name == "step" else f"from {field.least} to {field.most}{hint}"
        raise InvalidCron(f"the {field.name} must be {limits}, not “{word}”")
    return int(word)
