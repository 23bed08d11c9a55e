"""Respells a five-field Unix line, so that the error that refuses it can say what to write instead."""

import re

from scheduling.schedules.cron_fields import DAY, HOUR, MINUTE, MONTH, SPRING_WEEKDAY, Field, values_of, within
from scheduling.schedules.names import MONTHS, WEEKDAYS


def from_unix(texts: list[str], *, has_day_rules: bool) -> list[list[str]]:
    """Return the fields of the one or two expressions that together fire when a Unix line does."""
    fields = (MINUTE, HOUR, DAY, MONTH, SPRING_WEEKDAY)
    minute, hour, day, month, weekday = (
        _respelled(text, field, has_day_rules=has_day_rules) for text, field in zip(texts, fields, strict=True)
    )
    # Unix takes either of its day fields, unless one of them starts with a star.
    if texts[2].startswith(("*", "?")) or texts[4].startswith(("*", "?")):
        return [[minute, hour, day, month, weekday]]
    return [[minute, hour, day, month, "*"], [minute, hour, "*", month, weekday]]


def _respelled(text: str, field: Field, *, has_day_rules: bool) -> str:
    """Return a Unix field in a spelling that means the same in both dialects."""
    is_day_rule = field in (DAY, SPRING_WEEKDAY) and re.search(r"L|W\b|#", text)
    if is_day_rule and has_day_rules:
        return text
    if text in ("*", "?"):
        return "*"
    values = sorted({value for item in text.split(",") for value in _unix_item(item, field)})
    if field is SPRING_WEEKDAY:
        return _weekdays_by_name(sorted({(value - 1) % 7 for value in values}))
    steps_fit = all(int(step) <= field.most for step in re.findall("/([0-9]+)", text))
    if steps_fit and re.fullmatch("[0-9*/,-]+", text):
        return text
    if field is MONTH:
        return _listed([MONTHS[value - 1][:3] for value in values], values)
    return _listed([str(value) for value in values], values)


def _unix_item(item: str, field: Field) -> range:
    def value(word: str) -> int:
        names = {MONTH: MONTHS, SPRING_WEEKDAY: WEEKDAYS}.get(field, ())
        for number, name in enumerate(names, 1):
            if len(word) >= 3 and name.lower().startswith(word.lower()):
                return number
        return within(word, field)

    if field is SPRING_WEEKDAY:
        # By name Sunday is 0, except where it ends a range that starts on another day.
        item = re.sub(r"(?i)^sun(day)?(-sun(day)?)?\b", lambda match: "0-0" if match[2] else "0", item)
    return values_of(item, field, value, star_from=field.least)


def _weekdays_by_name(weekdays: list[int]) -> str:
    """Spell weekdays by name, which means the same in both dialects. No range of names may end on Sunday."""
    if len(weekdays) == 7:
        return "*"
    names = [WEEKDAYS[day][:3] for day in weekdays]
    return ",".join(names) if "Sun" in names else _listed(names, weekdays)


def _listed(words: list[str], values: list[int]) -> str:
    is_range = len(values) > 2 and values[-1] - values[0] == len(values) - 1
    return f"{words[0]}-{words[-1]}" if is_range else ",".join(words)
