"""Reads the two cron dialects: seven fields for triggers, and Spring's six for deadlines."""

import re
from calendar import FRIDAY, SATURDAY, SUNDAY, monthrange
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property, lru_cache

from scheduling.schedules.calendar import Calendar
from scheduling.schedules.cron_fields import (
    DAY,
    HOUR,
    MINUTE,
    MONTH,
    SECOND,
    SPRING_WEEKDAY,
    WEEKDAY,
    YEAR,
    Field,
    InvalidCron,
    values_of,
    within,
)
from scheduling.schedules.names import MONTHS, WEEKDAYS, ordinal
from scheduling.schedules.unix_cron import from_unix

_MACROS = {
    "@yearly": "0 0 0 1 1 *",
    "@monthly": "0 0 0 1 * *",
    "@weekly": "0 0 0 * * Sun",
    "@daily": "0 0 0 * * *",
    "@hourly": "0 0 * * * *",
}
_SPRING_MACROS = _MACROS | {"@annually": _MACROS["@yearly"], "@midnight": _MACROS["@daily"]}

# In the seven-field dialect spaces may surround numbers and names, so splitting on them would not find the fields.
_NUMBER = r"\s*+[0-9]++\s*+"
_NAME = r"\s*+[A-Za-z]++\s*+"
_ITEM = rf"(?>(?>[*?]|{_NUMBER}(?:-{_NUMBER})?|{_NAME}-{_NAME})(?:/{_NUMBER})?|{_NAME})"
_FIELD = rf"\s*+({_ITEM}(?:,{_ITEM})*+)\s*+"
_SEVEN_FIELDS = re.compile(f"{_FIELD * 6}(?:{_FIELD})?")


@dataclass(frozen=True)
class DayRule:
    """One of Spring's L, W and # items."""

    words: str
    holds: Callable[[date], bool]


@dataclass(frozen=True)
class Cron:
    seconds: list[int]
    minutes: list[int]
    hours: list[int]
    days: list[int]
    months: list[int]
    # 0 is Monday.
    weekdays: list[int]
    years: list[int] | None = None
    day_rules: tuple[DayRule, ...] = ()
    weekday_rules: tuple[DayRule, ...] = ()
    literal: bool = False

    @cached_property
    def calendar(self) -> Calendar:
        return Calendar(
            seconds=self.seconds,
            minutes=self.minutes,
            hours=self.hours,
            is_day=self._is_day,
            years=self.years,
            literal=self.literal,
        )

    def _is_day(self, day: date) -> bool:
        return (
            day.month in self.months
            and (day.day in self.days or any(rule.holds(day) for rule in self.day_rules))
            and (day.weekday() in self.weekdays or any(rule.holds(day) for rule in self.weekday_rules))
        )


@lru_cache(maxsize=4096)
def parse_seven(expression: str) -> Cron:
    """Parse `second minute hour day month weekday [year]`, where weekday 1 is Sunday."""
    match = _SEVEN_FIELDS.fullmatch(_MACROS.get(expression.strip(), expression))
    if not match:
        raise _wrong_shape(expression, _SEVEN)
    fields = (SECOND, MINUTE, HOUR, DAY, MONTH, WEEKDAY, YEAR)
    seconds, minutes, hours, days, months, weekdays, years = (
        _seven_field(text, field) for text, field in zip(match.groups("*"), fields, strict=True)
    )
    return Cron(
        seconds=seconds,
        minutes=minutes,
        hours=hours,
        days=days,
        months=months,
        weekdays=sorted((day - 2) % 7 for day in weekdays),
        years=years,
    )


@lru_cache(maxsize=4096)
def parse_spring(expression: str) -> Cron:
    """Parse `second minute hour day month weekday`, where weekdays 0 and 7 are Sunday."""
    expanded = _SPRING_MACROS.get(expression.strip().lower(), expression)
    texts = [text.strip() for text in expanded.split(" ") if text.strip()]
    if len(texts) != 6:
        raise _wrong_shape(expression, _SPRING)
    second, minute, hour, day, month, weekday = texts
    seconds = _spring_field(second, SECOND)
    minutes = _spring_field(minute, MINUTE)
    hours = _spring_field(hour, HOUR)
    days, day_rules = _spring_day_field(day, DAY, _day_rule)
    months = _spring_field(_numbered(month, MONTHS), MONTH)
    weekdays, weekday_rules = _spring_day_field(_numbered(weekday, WEEKDAYS), SPRING_WEEKDAY, _weekday_rule)
    return Cron(
        seconds=seconds,
        minutes=minutes,
        hours=hours,
        days=days,
        months=months,
        weekdays=sorted({(number - 1) % 7 for number in weekdays}),
        day_rules=day_rules,
        weekday_rules=weekday_rules,
        literal=True,
    )


def _seven_field(text: str, field: Field) -> list[int]:
    items = "".join(text.split()).split(",")
    return sorted({value for item in items for value in _seven_item(item, field)})


def _spring_field(text: str, field: Field) -> list[int]:
    return sorted({value for item in text.split(",") for value in _spring_item(item, field)})


def _spring_day_field(
    text: str, field: Field, read_rule: Callable[[str], DayRule]
) -> tuple[list[int], tuple[DayRule, ...]]:
    """Return the values and the L, W and # rules in the field for days of the month, or for weekdays."""
    allows_question_mark = text == "?" or re.search("[LW#]", text)
    values: set[int] = set()
    rules = []
    for item in text.split(","):
        if re.search("[LW#]", item):
            rules.append(read_rule(item))
        elif item == "?" and allows_question_mark:
            values.update(_spring_item("*", field))
        else:
            values.update(_spring_item(item, field))
    return sorted(values), tuple(rules)


def _seven_item(item: str, field: Field) -> range:
    def value(word: str) -> int:
        if word.isdecimal():
            return within(word, field)
        names = {MONTH: MONTHS, WEEKDAY: (WEEKDAYS[-1], *WEEKDAYS[:-1])}.get(field, ())
        spelling = {"tues": "tue", "thurs": "thu"}.get(word.lower(), word.lower())
        for number, name in enumerate(names, 1):
            if spelling in (name.lower(), name[:3].lower()):
                return number
        raise InvalidCron(f"“{word}” is not a {field.name}")

    if field in (DAY, WEEKDAY):
        item = item.replace("?", "*")
    values = values_of(item, field, value, star_from=field.least)
    if values.step > field.most:
        raise InvalidCron(f"the step in “{item}” is over {field.most}, the last {field.name}")
    return values


def _spring_item(item: str, field: Field) -> range:
    if field is not SPRING_WEEKDAY:
        return values_of(item, field, lambda word: within(word, field), star_from=field.least)
    item = re.sub(r"^\+?0*7-", "0-", item)  # Sunday is 0 where it starts a range.
    return values_of(item, field, lambda word: within(word, field), star_from=1)


def _numbered(text: str, names: tuple[str, ...]) -> str:
    text = text.upper()
    for number, name in enumerate(names, 1):
        text = text.replace(name[:3].upper(), str(number))
    return text


def _day_rule(item: str) -> DayRule:
    if item == "LW":
        return DayRule("the last working day", lambda day: day == _last_working_day(day))
    if match := re.fullmatch(r"L(?:-([0-9]{1,3}))?", item):
        before = within(match[1], Field("number of days before the last", 1, 999)) if match[1] else 0
        words = f"{before} days before the last day" if before else "the last day"
        return DayRule(words, lambda day: (day + timedelta(days=before + 1)).day == 1)
    if item.endswith("W"):
        wanted = within(item[:-1], DAY)
        return DayRule(
            f"the working day nearest the {ordinal(wanted)}",
            lambda day: wanted <= _last_of_month(day).day and day == _nearest_working_day(day.replace(day=wanted)),
        )
    raise InvalidCron(f"“{item}” is not a day of the month")


def _weekday_rule(item: str) -> DayRule:
    number, has_nth, nth = item.partition("#")
    weekday = (within(number if has_nth else item.removesuffix("L"), SPRING_WEEKDAY) - 1) % 7
    if has_nth:
        wanted = within(nth, Field("number after #", 1, 2**31 - 1))
        words = f"the {ordinal(wanted)} {WEEKDAYS[weekday]}"
        return DayRule(words, lambda day: day.weekday() == weekday and (day.day + 6) // 7 == wanted)
    words = f"the last {WEEKDAYS[weekday]}"
    return DayRule(words, lambda day: day.weekday() == weekday and day.day + 7 > _last_of_month(day).day)


def _last_of_month(day: date) -> date:
    return day.replace(day=monthrange(day.year, day.month)[1])


def _last_working_day(day: date) -> date:
    last = _last_of_month(day)
    return last - timedelta(days=max(0, last.weekday() - FRIDAY))


def _nearest_working_day(day: date) -> date:
    """Return the day from Monday to Friday that is nearest to `day`.

    For a Sunday that ends its month this lies in the next one, so Spring skips that month.
    """
    if day.weekday() == SATURDAY:
        return day + timedelta(days=2 if day.day == 1 else -1)
    if day.weekday() == SUNDAY:
        return day + timedelta(days=1)
    return day


@dataclass(frozen=True)
class _Dialect:
    shape: str
    parse: Callable[[str], Cron]
    # What follows the weekday.
    suffix: str


_SEVEN = _Dialect("six or seven fields: second minute hour day month weekday, and year", parse_seven, " *")
_SPRING = _Dialect("six fields: second minute hour day month weekday", parse_spring, "")


def _wrong_shape(expression: str, dialect: _Dialect) -> InvalidCron:
    """Return the error for an expression that is not cut into the right fields, with a spelling that works."""
    texts = expression.split()
    if len(texts) != 5:
        return InvalidCron(f"needs {dialect.shape}, such as “0 15 6 * * Mon-Fri{dialect.suffix}”")
    try:
        translated = from_unix(texts, has_day_rules=dialect is _SPRING)
        spellings = [f"0 {' '.join(fields)}{dialect.suffix}" for fields in translated]
        for spelling in spellings:
            dialect.parse(spelling)
    except InvalidCron as error:
        return InvalidCron(f"has five fields, as in Unix, but seconds come first here. Also, {error}")
    advice = f"has five fields, as in Unix. Seconds come first here: write “{spellings[0]}”"
    if len(spellings) == 1:
        return InvalidCron(f"{advice}.")
    return InvalidCron(
        f"{advice} for its days of the month, or write “{spellings[1]}” for its weekdays."
        " Unix takes either, but one expression here needs both to match."
    )
