"""Reads the two cron dialects: seven fields for triggers, and Spring's six for deadlines."""

import re
from calendar import monthrange
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property, lru_cache

from scheduling.triggers.calendar import Calendar
from scheduling.triggers.names import MONTHS, WEEKDAYS, ordinal

_MACROS = {
    "@yearly": "0 0 0 1 1 *",
    "@monthly": "0 0 0 1 * *",
    "@weekly": "0 0 0 * * Sun",
    "@daily": "0 0 0 * * *",
    "@hourly": "0 0 * * * *",
}
_SPRING_MACROS = _MACROS | {"@annually": _MACROS["@yearly"], "@midnight": _MACROS["@daily"]}

# In the seven-field dialect spaces may surround numbers and names, so splitting on them would not find the fields.
_NUMBER, _NAME = r"\s*+[0-9]++\s*+", r"\s*+[A-Za-z]++\s*+"
_ITEM = rf"(?>(?>[*?]|{_NUMBER}(?:-{_NUMBER})?|{_NAME}-{_NAME})(?:/{_NUMBER})?|{_NAME})"
_FIELD = rf"\s*+({_ITEM}(?:,{_ITEM})*+)\s*+"
_SEVEN_FIELDS = re.compile(f"{_FIELD * 6}(?:{_FIELD})?")


class InvalidCron(ValueError):
    pass


@dataclass(frozen=True)
class _Field:
    name: str
    least: int
    most: int


_SECOND, _MINUTE, _HOUR = _Field("second", 0, 59), _Field("minute", 0, 59), _Field("hour", 0, 23)
_DAY, _MONTH, _YEAR = _Field("day of the month", 1, 31), _Field("month", 1, 12), _Field("year", 1970, 2100)
_WEEKDAY, _SPRING_WEEKDAY = _Field("weekday", 1, 7), _Field("weekday", 0, 7)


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
        return Calendar(self.seconds, self.minutes, self.hours, self._is_day, self.years, self.literal)

    def _is_day(self, day: date) -> bool:
        return (
            day.month in self.months
            and (day.day in self.days or any(rule.holds(day) for rule in self.day_rules))
            and (day.weekday() in self.weekdays or any(rule.holds(day) for rule in self.weekday_rules))
        )


@lru_cache(maxsize=4096)
def parse_seven(expression: str) -> Cron:
    """`second minute hour day month weekday [year]`, where weekday 1 is Sunday."""
    match = _SEVEN_FIELDS.fullmatch(_MACROS.get(expression.strip(), expression))
    if not match:
        raise _wrong_shape(expression, "six or seven fields: second minute hour day month weekday, and year", " *")
    fields = (_SECOND, _MINUTE, _HOUR, _DAY, _MONTH, _WEEKDAY, _YEAR)
    seconds, minutes, hours, days, months, weekdays, years = (
        sorted({value for item in "".join(text.split()).split(",") for value in _seven_item(item, field)})
        for text, field in zip(match.groups("*"), fields, strict=True)
    )
    return Cron(seconds, minutes, hours, days, months, sorted((day - 2) % 7 for day in weekdays), years)


@lru_cache(maxsize=4096)
def parse_spring(expression: str) -> Cron:
    """`second minute hour day month weekday`, where weekdays 0 and 7 are Sunday."""
    texts = [text.strip() for text in _SPRING_MACROS.get(expression.strip().lower(), expression).split(" ")]
    texts = [text for text in texts if text]
    if len(texts) != 6:
        raise _wrong_shape(expression, "six fields: second minute hour day month weekday", "")
    texts[4], texts[5] = _numbered(texts[4], MONTHS), _numbered(texts[5], WEEKDAYS)
    fields = (_SECOND, _MINUTE, _HOUR, _DAY, _MONTH, _SPRING_WEEKDAY)
    values: list[set[int]] = [set() for _ in fields]
    rules: dict[_Field, list[DayRule]] = {_DAY: [], _SPRING_WEEKDAY: []}
    for text, field, found in zip(texts, fields, values, strict=True):
        has_rules = field in rules and re.search("[LW#]", text)
        for item in text.split(","):
            if has_rules and re.search("[LW#]", item):
                rules[field].append(_day_rule(item) if field is _DAY else _weekday_rule(item))
            else:
                found.update(
                    _spring_item("*" if item == "?" and field in rules and (has_rules or text == "?") else item, field)
                )
    seconds, minutes, hours, days, months = map(sorted, values[:5])
    weekdays = sorted({(day - 1) % 7 for day in values[5]})
    day_rules, weekday_rules = map(tuple, rules.values())
    return Cron(seconds, minutes, hours, days, months, weekdays, None, day_rules, weekday_rules, literal=True)


def _seven_item(item: str, field: _Field) -> range:
    def value(word: str) -> int:
        if word.isdecimal():
            return _within(word, field)
        names = {_MONTH: MONTHS, _WEEKDAY: (WEEKDAYS[-1], *WEEKDAYS[:-1])}.get(field, ())
        for number, name in enumerate(names, 1):
            if {"tues": "tue", "thurs": "thu"}.get(word.lower(), word.lower()) in (name.lower(), name[:3].lower()):
                return number
        raise InvalidCron(f"“{word}” is not a {field.name}")

    if field in (_DAY, _WEEKDAY):
        item = item.replace("?", "*")
    values = _span(item, field, value, field.least)
    if values.step > field.most:
        raise InvalidCron(f"the step in “{item}” is over {field.most}, the last {field.name}")
    return values


def _spring_item(item: str, field: _Field) -> range:
    if field is not _SPRING_WEEKDAY:
        return _span(item, field, lambda word: _within(word, field), field.least)
    return _span(re.sub(r"^\+?0*7-", "0-", item), field, lambda word: _within(word, field), 1)


def _span(item: str, field: _Field, value: Callable[[str], int], star_from: int) -> range:
    span, has_step, step = item.partition("/")
    first, has_last, last = span.partition("-")
    if span == "*":
        start, end = star_from, field.most
    else:
        start = value(first)
        end = value(last) if has_last else field.most if has_step else start
    if start > end:
        raise InvalidCron(f"the range “{span}” runs backwards")
    return range(start, end + 1, _within(step, _Field("step", 1, 2**31 - 1)) if has_step else 1)


def _within(word: str, field: _Field) -> int:
    if not re.fullmatch(r"\+?[0-9]{1,20}", word) or not field.least <= int(word) <= field.most:
        hint = ", where 1 is Sunday" if field is _WEEKDAY else ""
        limits = "at least 1" if field.name == "step" else f"from {field.least} to {field.most}{hint}"
        raise InvalidCron(f"the {field.name} must be {limits}, not “{word}”")
    return int(word)


def _numbered(text: str, names: tuple[str, ...]) -> str:
    text = text.upper()
    for number, name in enumerate(names, 1):
        text = text.replace(name[:3].upper(), str(number))
    return text


def _day_rule(item: str) -> DayRule:
    if item == "LW":
        return DayRule("the last working day", lambda day: day == _last_working_day(day))
    if match := re.fullmatch(r"L(?:-([0-9]{1,3}))?", item):
        before = _within(match[1], _Field("number of days before the last", 1, 999)) if match[1] else 0
        words = f"{before} days before the last day" if before else "the last day"
        return DayRule(words, lambda day: (day + timedelta(days=before + 1)).day == 1)
    if item.endswith("W"):
        wanted = _within(item[:-1], _DAY)
        return DayRule(
            f"the working day nearest the {ordinal(wanted)}",
            lambda day: wanted <= _last_of_month(day).day and day == _nearest_working_day(day.replace(day=wanted)),
        )
    raise InvalidCron(f"“{item}” is not a day of the month")


def _weekday_rule(item: str) -> DayRule:
    number, has_nth, nth = item.partition("#")
    weekday = (_within(number if has_nth else item.removesuffix("L"), _SPRING_WEEKDAY) - 1) % 7
    if has_nth:
        wanted = _within(nth, _Field("number after #", 1, 2**31 - 1))
        words = f"the {ordinal(wanted)} {WEEKDAYS[weekday]}"
        return DayRule(words, lambda day: day.weekday() == weekday and (day.day + 6) // 7 == wanted)
    words = f"the last {WEEKDAYS[weekday]}"
    return DayRule(words, lambda day: day.weekday() == weekday and day.day + 7 > _last_of_month(day).day)


def _last_of_month(day: date) -> date:
    return day.replace(day=monthrange(day.year, day.month)[1])


def _last_working_day(day: date) -> date:
    last = _last_of_month(day)
    return last - timedelta(days=max(0, last.weekday() - 4))


def _nearest_working_day(day: date) -> date:
    """For a Sunday that ends its month this lies in the next one, so Spring skips that month."""
    return day + timedelta(days={5: 2 if day.day == 1 else -1, 6: 1}.get(day.weekday(), 0))


def _wrong_shape(expression: str, shape: str, suffix: str) -> InvalidCron:
    fields = expression.split()
    if len(fields) != 5:
        return InvalidCron(f"needs {shape}, such as “0 15 6 * * Mon-Fri{suffix}”")
    # Unix numbers its weekdays as Spring does. Names mean the same everywhere.
    if re.search("[0-9]", fields[4]):
        weekdays = parse_spring(f"0 0 0 * * {fields[4]}").weekdays
        names = [WEEKDAYS[day][:3] for day in weekdays]
        is_span = len(names) > 2 and weekdays[-1] < 6 and weekdays[-1] - weekdays[0] == len(names) - 1
        fields[4] = f"{names[0]}-{names[-1]}" if is_span else ",".join(names)
    both_days = (
        " There, day and weekday must both match; Unix takes either." if "*" not in (fields[2], fields[4]) else ""
    )
    return InvalidCron(
        f"has five fields, as in Unix. Seconds come first here: write “0 {' '.join(fields)}{suffix}”.{both_days}"
    )
