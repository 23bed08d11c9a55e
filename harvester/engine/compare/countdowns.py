"""Tells a countdown, which runs down by itself, from a period or a deadline that someone has changed."""

import re

from harvester.engine.extract.figures import END, START, pattern

_SECONDS_IN = {
    pattern(r"w(?:eeks?|ochen?)?|semaines?|semanas?"): 604_800,
    pattern(r"d(?:ays?|[ií]as?|agen)?|t(?:age?n?)?|j(?:ours?)?|giorn[oi]|дн\w*|день|[天日일]"): 86_400,
    pattern(r"h(?:ours?|rs?|eures?|oras?)?|st(?:d|unden?)|or[ae]|uur|ч(?:ас\w*)?|小?[时時]間?|시간"): 3600,
    pattern(r"m(?:ins?|inut\w*)?|мин\w*|分钟?|분"): 60,
    pattern(r"s(?:e[ckg]\w*)?|сек\w*|[秒초]"): 1,
}
_COUNTS_DOWN = pattern(
    rf"{START}(?:left|to go|remaining|until|till|countdown|(?:end|start|begin|close|expire|open|launch)e?s? in"
    r"|(?:order|buy) (?:with)?in|noch|endet in|beginnt in|bis zu[mr]|plus que|restante?s?|avant l[ea]|quedan|faltan"
    rf"|termina en|faltam|mancano|nog|осталось){END}|剩|あと|残り|남음"
)


_AMOUNT_OF_TIME = re.compile(r"(\d+) ?([^\W\d]+)")
_STOPWATCH = re.compile(r"\d+(?: ?: ?\d\d){2,3}")
_LONGEST_COUNTDOWN = 120
_ENDS_IN = pattern(r"(?:end|start|close|expire|begin)s? in \d")


def is_deadline_moved(old: str, new: str) -> bool:
    """Tell whether a line such as "Closes in 3 days" has changed in a way that the passing of time cannot explain."""
    if not (_ENDS_IN.search(old) and _ENDS_IN.search(new)):
        return False
    return _time_left(old)[0] != _time_left(new)[0] and not has_counted_down(old, new)


def has_counted_down(old: str, new: str) -> bool:
    if len(new) > _LONGEST_COUNTDOWN:
        return False
    old_seconds, old_rest, _ = _time_left(old)
    new_seconds, new_rest, parts = _time_left(new)
    if old_rest != new_rest or not new_seconds < old_seconds:
        return False
    # A sentence with one amount states a period, as "Links expire in 48 hours." does.
    if parts == 1 and new.endswith(".") and _ENDS_IN.search(new):
        return False
    # "Ships in 3 days" is no countdown, and "9:30:00" may be a time of day. Days, hours and minutes together are one.
    return bool(_COUNTS_DOWN.search(new)) or (parts >= 3 and not re.search(r"\w{4}", new_rest))


def _time_left(text: str) -> tuple[int, str, int]:
    """Return the seconds that a line's amounts of time add up to, the rest of the line, and how many amounts it has."""
    amounts = []

    def take_stopwatch(match: re.Match[str]) -> str:
        numbers = [int(number) for number in re.findall(r"\d+", match[0])]
        amounts.append(sum(number * unit for number, unit in zip(numbers[::-1], (1, 60, 3600, 86_400), strict=False)))
        return ""

    def take_amount(match: re.Match[str]) -> str:
        for unit, seconds in _SECONDS_IN.items():
            if unit.fullmatch(match[2]):
                amounts.append(int(match[1]) * seconds)
                return ""
        return match[0]

    rest = _AMOUNT_OF_TIME.sub(take_amount, _STOPWATCH.sub(take_stopwatch, text))
    return sum(amounts), " ".join(re.findall(r"\w+", rest.replace(" and ", " "))), len(amounts)
