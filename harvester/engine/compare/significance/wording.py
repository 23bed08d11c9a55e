"""Tells from what two forms of a line say that their difference is minor."""

import re
import unicodedata

from harvester.engine.compare.significance import vocabulary as words
from harvester.engine.verdicts import Kind

_SHORT_LINE = 120
_MISDECODED = re.compile(r"[ÃÂ][\x80-\xbf\s€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]|Â$|(?<=[a-z])Ã|â[€„œ†]|\ufffd")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_FOOTNOTE_MARK = re.compile(r"(?<=\s)\[\d{1,3}\]|(?<=[a-z.,])\[\d{1,3}\](?=\s|$)")
# Marks that only decorate the ends of a line. A sign before a number, a question mark or a tick means something.
_DECORATION = re.compile(r"^[\s#¶§•·›»>→]+(?=[^\W\d])|(?<=[^\W\d])[\s#¶§›»>→.:!…]+$|\s[#¶§]$")
_NEEDLESS_SPACE = re.compile(r"(?<!\d) | (?!\d)")
_PLAIN_MARKS = str.maketrans("‘’“”„«»–—‑", '\'\'"""""---')
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_PAGE_ENDING = re.compile(r"(?:/index)?\.(?:html?|php|aspx?)$|/$")
_NUMBER_ALONE = re.compile(r"\W*\d+(?:\.\d+)?\W*")
_AMOUNT_OF_TIME = re.compile(r"(\d+) ?([^\W\d]+)")
_STOPWATCH = re.compile(r"\d+(?: ?: ?\d\d){2,3}")


def minor_kind_of_edit(old: str, new: str) -> Kind | None:
    if _is_same_but_for_typography(old, new):
        return Kind.TYPOGRAPHY
    if _without_stamps(old) == _without_stamps(new):
        return Kind.DATE_STAMP
    if words.GREETING.sub("", old) == words.GREETING.sub("", new) or _has_counted_down(old, new):
        return Kind.CLOCK
    if _is_readers_count(old, new):
        return Kind.COUNT
    return None


def is_blank(text: str) -> bool:
    """Tell whether a line only separates others, or is a space that was decoded wrongly."""
    return not text.strip(" |•·/*_=—–-.…Â\ufffd")


def is_date(text: str) -> bool:
    """Tell whether a line is a date or a time, and nothing else."""
    date = words.DATE.match(text)
    return date is not None and _is_telling(date[0]) and not text[date.end() :].strip(" .)")


def is_date_stamp(text: str) -> bool:
    """Tell whether a line only says when the page was last touched."""
    rest = _without_stamps(text)
    return rest != text and len(re.findall(r"\w+", words.STAMP_LEAD.sub("", rest))) <= 3


def is_stamp_label(text: str) -> bool:
    """Tell whether a line ends in words such as "Last updated:", which announce a date."""
    return any(not text[match.end() :].strip(" :：") for match in words.STAMP_LEAD.finditer(text))


def is_same_target_elsewhere(old: str, new: str) -> bool:
    """Tell whether two addresses end in the same name and have the same figures, as after a site is rearranged."""
    old_name, new_name = (_PAGE_ENDING.sub("", text).rpartition("/")[2].lower() for text in (old, new))
    return old_name == new_name and figures_in(old) == figures_in(new)


def differs_only_in_figures(old: str, new: str) -> bool:
    return _NUMBER.sub("0", old) == _NUMBER.sub("0", new)


def figures_in(text: str) -> list[str]:
    return _NUMBER.findall(text)


def _is_same_but_for_typography(old: str, new: str) -> bool:
    if bool(_MISDECODED.search(old)) != bool(_MISDECODED.search(new)):
        old = _NOT_ASCII.sub("", old)
        new = _NOT_ASCII.sub("", new)
    return bare(old) == bare(new)


def bare(text: str) -> str:
    """Return a text without what is only typography."""
    text = unicodedata.normalize("NFC", _FOOTNOTE_MARK.sub("", text)).translate(_PLAIN_MARKS)
    return _NEEDLESS_SPACE.sub("", _DECORATION.sub("", text))


def _without_stamps(text: str) -> str:
    """Return the text without the dates that follow words such as "last updated" or "as of"."""
    kept = []
    position = 0
    for lead in words.STAMP_LEAD.finditer(text):
        date = words.DATE.match(text, lead.end()) if lead.start() >= position else None
        if date and _is_telling(date[0]):
            kept.append(text[position : lead.end()])
            position = date.end()
    return "".join(kept) + text[position:]


def _is_telling(date: str) -> bool:
    """Tell a date from what only could be part of one, such as "2019" or "12.50"."""
    return any(map(str.isdigit, date)) and not _NUMBER_ALONE.fullmatch(date)


def _has_counted_down(old: str, new: str) -> bool:
    if len(new) > _SHORT_LINE:
        return False
    old_seconds, old_rest, _ = _time_left(old)
    new_seconds, new_rest, parts = _time_left(new)
    if old_rest != new_rest or not new_seconds < old_seconds:
        return False
    # "Ships in 3 days" is no countdown, and "9:30:00" may be a time of day. Days, hours and minutes together are one.
    return bool(words.COUNTS_DOWN.search(new)) or (parts >= 3 and not re.search(r"\w{4}", new_rest))


def _time_left(text: str) -> tuple[int, str, int]:
    """Return the seconds that a line's amounts of time add up to, the rest of the line, and how many amounts it has."""
    amounts = []

    def take_stopwatch(match: re.Match[str]) -> str:
        numbers = [int(number) for number in re.findall(r"\d+", match[0])]
        amounts.append(sum(number * unit for number, unit in zip(numbers[::-1], (1, 60, 3600, 86_400), strict=False)))
        return ""

    def take_amount(match: re.Match[str]) -> str:
        for unit, seconds in words.SECONDS_IN.items():
            if unit.fullmatch(match[2]):
                amounts.append(int(match[1]) * seconds)
                return ""
        return match[0]

    rest = _AMOUNT_OF_TIME.sub(take_amount, _STOPWATCH.sub(take_stopwatch, text))
    return sum(amounts), " ".join(re.findall(r"\w+", rest.replace(" and ", " "))), len(amounts)


def _is_readers_count(old: str, new: str) -> bool:
    if not differs_only_in_figures(old, new) or words.PRICE.search(new) or not words.READERS_COUNT.search(new):
        return False
    return len(re.findall(r"[^\W\d]{3,}", words.READERS_COUNT.sub("", new))) <= 2
