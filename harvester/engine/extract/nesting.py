"""Refuses pages that an HTML parser would take minutes or gigabytes to read: its work grows with depth squared."""

import re
from collections import Counter

from harvester.engine.failures import Cause, Failure

MOST_LEVELS = 10_000
MOST_OPEN_STYLES = 1_500
MOST_TAGS = 1_000_000
MOST_ATTRIBUTES = 20_000
_LARGE_PAGE = 500_000
_TAG = re.compile(rb"<(/?[a-zA-Z][^\s/<>]{0,40})([^<>]{0,200})")
# These have no end tag, or need none.
_NEVER_NESTED = {
    *("area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source", "track", "wbr"),
    *("a", "p", "li", "dt", "dd", "tr", "td", "th", "option", "optgroup", "tbody", "thead", "rt", "rp"),
}
# While one of these is open, the parser copies it into every new paragraph, unless it has three that are the same.
_STYLES = {"b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u"}


def require_readable(html: bytes) -> None:
    if len(html) < 6 * MOST_OPEN_STYLES:
        return
    tags = len(html) - len(html.replace(b"<", b""))  # Quicker than `count`.
    if tags > MOST_TAGS:
        raise Failure(Cause.BAD_ANSWER, f"The page has more than {MOST_TAGS:,} tags.")
    if len(html) > _LARGE_PAGE and any(len(tag.split()) > MOST_ATTRIBUTES for tag in _long_tags(html)):
        raise Failure(Cause.BAD_ANSWER, f"A tag of the page has more than {MOST_ATTRIBUTES:,} attributes.")
    if tags < 2 * MOST_OPEN_STYLES:
        return
    unclosed = tags - 2 * html.count(b"</")
    if unclosed >= MOST_OPEN_STYLES or tags >= 2 * MOST_LEVELS:
        _require_shallow(html)


def _require_shallow(html: bytes) -> None:
    depth = 0
    still_open: Counter[str] = Counter()
    styles: set[tuple[str, bytes]] = set()
    for written, rest in _TAG.findall(html):
        name = written.decode("latin-1").lower()
        if name[0] == "/":
            if still_open[name[1:]]:
                still_open[name[1:]] -= 1
                depth -= 1
        elif name not in _NEVER_NESTED and not rest.endswith(b"/"):
            still_open[name] += 1
            depth += 1
            if name in _STYLES and still_open[name] > 3:
                styles.add((name, rest))
            if depth > MOST_LEVELS:
                raise Failure(Cause.BAD_ANSWER, f"The page nests more than {MOST_LEVELS:,} elements.")
    if min(len(styles), sum(still_open[name] for name in _STYLES)) > MOST_OPEN_STYLES:
        raise Failure(Cause.BAD_ANSWER, f"The page nests more than {MOST_OPEN_STYLES:,} different styles.")


def _long_tags(html: bytes) -> list[bytes]:
    """Return the tags that are long enough to have too many attributes, without what their quotes hold."""
    long = re.findall(rb"<[a-zA-Z][^<>]{%d,}+" % (2 * MOST_ATTRIBUTES), html)
    return [re.sub(rb"""(?:"[^"]*"|'[^']*')""", b"", tag) for tag in long]
