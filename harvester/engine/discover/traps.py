"""Links that would never end: session ids, calendars and paths that repeat themselves."""

import re
from collections import defaultdict
from collections.abc import Collection
from datetime import UTC, datetime
from urllib.parse import urlsplit

LONGEST_EMPTY_CALENDAR = 12
LONGEST_CHAIN_OF_LIKE_PAGES = 100
MOST_YEARS_AHEAD = 3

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
    """Return, for each of one page's links, the address under which it is kept."""
    tokens = _token_names(urls)
    return {url: _without_session_id(url, tokens) for url in urls}


def _token_names(urls: Collection[str]) -> set[str]:
    """Return the names of the parameters whose random values tell who is asking, not what for."""
    paths = defaultdict(set)
    values = defaultdict(set)
    for url in urls:
        for name, value in _parameters(url):
            if _RANDOM.fullmatch(value):
                paths[name].add(urlsplit(url).path)
                values[name].add(value)
    every_path = {urlsplit(url).path for url in urls}
    tokens = set()
    for name in paths:
        is_on_most_pages = len(paths[name]) >= max(2, 0.6 * len(every_path))
        has_few_values = len(values[name]) <= 2 * len(paths[name])
        if _TOKEN_NAME.fullmatch(name) or (is_on_most_pages and has_few_values):
            tokens.add(name)
    return tokens


def _without_session_id(url: str, tokens: set[str]) -> str:
    with_clean_path = _IN_PATH.sub("", url)
    pairs = _parameters(url)
    kept = [f"{name}={value}" for name, value in pairs if not _is_session_id(name, value, tokens)]
    if len(kept) == len(pairs):
        return with_clean_path
    address = with_clean_path.partition("?")[0]
    return f"{address}?{'&'.join(kept)}" if kept else address


def _is_session_id(name: str, value: str, tokens: set[str]) -> bool:
    # "session=2027" may well be a parliament's.
    is_long_number = value.isdecimal() and len(value) > 7
    looks_made_up = is_long_number or bool(_RANDOM.fullmatch(value))
    if name in tokens and looks_made_up:
        return True
    if not _SESSION_NAME.fullmatch(name):
        return False
    return looks_made_up or bool(_SURE_NAME.fullmatch(name))


def _parameters(url: str) -> list[tuple[str, str]]:
    parameters = []
    for pair in urlsplit(url).query.split("&"):
        if pair:
            name, _, value = pair.partition("=")
            parameters.append((name, value))
    return parameters


def same_but_for_figures(first: str, second: str) -> bool:
    return re.sub(r"\d+", "0", first) == re.sub(r"\d+", "0", second)


def trap_in(url: str, like_pages_before: int) -> str:
    """Return what kind of trap a link is, if any, given how many pages before it differed only in their figures."""
    parts = urlsplit(url)
    rest = f"{parts.path}?{parts.query}"
    if _CALENDAR.search(rest):
        if like_pages_before >= LONGEST_EMPTY_CALENDAR:
            return f"an endless calendar: {like_pages_before} pages in a row differed only in their dates"
        if like_pages_before and _names_far_future(rest):
            return f"an endless calendar: this is more than {MOST_YEARS_AHEAD} years ahead"
    if like_pages_before >= LONGEST_CHAIN_OF_LIKE_PAGES:
        return f"an endless series: {like_pages_before} pages in a row differed only in their figures"
    folders = [folder for folder in parts.path.split("/") if folder and not folder.isdecimal()]
    if any(folders.count(folder) > 3 for folder in folders):
        return "a path that repeats itself"
    return ""


def _names_far_future(text: str) -> bool:
    last_year = datetime.now(UTC).year + MOST_YEARS_AHEAD
    return any(int(year) > last_year for year in _YEAR.findall(text))
