"""Links that would never end: session ids, calendars and paths that repeat themselves."""

import re
from collections import defaultdict
from collections.abc import Collection
from datetime import UTC, datetime
from urllib.parse import urlsplit

LONGEST_EMPTY_CALENDAR, LONGEST_CHAIN_OF_LIKE_PAGES, MOST_YEARS_AHEAD = 12, 100, 3

_SESSION_NAME = re.compile(r"(?:\w*sess\w*|sid|cfid|cftoken|zenid|oscsid|_?csrf\w*|nonce|fbclid|gclid)", re.IGNORECASE)
_SURE_NAME = re.compile(r"phpsessid|jsessionid|aspsessionid\w*|fbclid|gclid", re.IGNORECASE)
_TOKEN_NAME = re.compile(r"s|t|tok(?:en)?|_|rnd|rand(?:om)?|visit|visitor|cb|cachebust\w*", re.IGNORECASE)
_RANDOM = re.compile(r"(?=.*\d)(?=.*[a-zA-Z])[a-zA-Z0-9]{8,}|[0-9a-f-]{32,}|[\w-]{20,}(?<![a-z]{8})")
_IN_PATH = re.compile(r";\w*sess\w*=[^/?#;]*|/\([A-Z]\(\w{16,}\)\)(?=/)", re.IGNORECASE)
_CALENDAR = re.compile(
    r"calend|kalend|agenda|month|[?&](?:year|week|day|date|[ymd])=|(?<!\d)(?:19|20)\d\d[-/]\d\d?(?!\d)", re.I
)
_YEAR = re.compile(r"(?<![\w])(2\d\d\d)(?!\d)")


def without_session_ids(urls: Collection[str]) -> dict[str, str]:
    """The name under which each of one page's links is kept."""
    paths, values = defaultdict(set), defaultdict(set)
    for url in urls:
        for name, value in _parameters(url):
            if _RANDOM.fullmatch(value):
                paths[name].add(urlsplit(url).path)
                values[name].add(value)
    # A random value on links to different pages tells who is asking, not what for.
    every_path = {urlsplit(url).path for url in urls}
    tokens = {
        name for name in paths if _TOKEN_NAME.fullmatch(name) or len(paths[name]) >= max(2, 0.6 * len(every_path))
    }
    tokens -= {name for name in tokens if len(values[name]) > 2 * len(paths[name]) and not _TOKEN_NAME.fullmatch(name)}

    def strip(url: str) -> str:
        address, _, _ = _IN_PATH.sub("", url).partition("?")
        pairs = _parameters(url)
        kept = [f"{name}={value}" for name, value in pairs if not _is_session_id(name, value, tokens)]
        if len(kept) == len(pairs):
            return _IN_PATH.sub("", url)
        return f"{address}?{'&'.join(kept)}" if kept else address

    return {url: strip(url) for url in urls}


def _is_session_id(name: str, value: str, tokens: set[str]) -> bool:
    # "session=2027" may well be a parliament's.
    looks_made_up = bool(_RANDOM.fullmatch(value)) or (value.isdecimal() and len(value) > 7)
    return (name in tokens and looks_made_up) or bool(
        _SESSION_NAME.fullmatch(name) and (looks_made_up or _SURE_NAME.fullmatch(name))
    )


def _parameters(url: str) -> list[tuple[str, str]]:
    return [
        (name, value) for name, _, value in (pair.partition("=") for pair in urlsplit(url).query.split("&") if pair)
    ]


def same_but_for_figures(first: str, second: str) -> bool:
    return re.sub(r"\d+", "0", first) == re.sub(r"\d+", "0", second)


def trap_in(url: str, like_pages_before: int) -> str:
    """What is wrong with a link that ends a chain of so many pages, alike but for their figures. Or nothing."""
    parts = urlsplit(url)
    rest = f"{parts.path}?{parts.query}"
    if _CALENDAR.search(rest):
        if like_pages_before >= LONGEST_EMPTY_CALENDAR:
            return f"an endless calendar: {like_pages_before} pages in a row differed only in their dates"
        if like_pages_before and any(
            int(year) > datetime.now(UTC).year + MOST_YEARS_AHEAD for year in _YEAR.findall(rest)
        ):
            return f"an endless calendar: this is more than {MOST_YEARS_AHEAD} years ahead"
    if like_pages_before >= LONGEST_CHAIN_OF_LIKE_PAGES:
        return f"an endless series: {like_pages_before} pages in a row differed only in their figures"
    folders = [folder for folder in parts.path.split("/") if folder and not folder.isdecimal()]
    if any(folders.count(folder) > 3 for folder in folders):
        return "a path that repeats itself"
    return ""
