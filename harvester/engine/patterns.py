"""Address patterns and regular expressions, as users write them."""

import fnmatch
import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import unquote

import regex

_LONGEST_MATCH_SECONDS = 0.1
_too_slow: set[str] = set()


class SlowPattern(Exception):
    pass


def matches(pattern: str, url: str) -> bool:
    """`*` stands for anything. A pattern needs no scheme, and a bare host covers all of it and its subdomains."""
    compiled = _compile(pattern.strip())
    return bool(compiled.match(url) or ("%" in url and compiled.match(unquote(url))))


def first_match(patterns: Iterable[str], url: str) -> str | None:
    return next((pattern for pattern in patterns if matches(pattern, url)), None)


def matches_regex(pattern: str, url: str) -> bool:
    """Anywhere in the address. One that backtracks without end costs its time limit once."""
    if pattern not in _too_slow:
        try:
            return bool(regex.search(pattern, url, timeout=_LONGEST_MATCH_SECONDS))
        except TimeoutError:
            _too_slow.add(pattern)
    raise SlowPattern(f"The regular expression “{pattern[:100]}” takes too long to match. Simplify it.")


@lru_cache(maxsize=4096)
def _compile(pattern: str) -> re.Pattern[str]:
    def wildcards(text: str) -> str:
        return fnmatch.translate(re.sub(r"([?\[])", r"[\1]", text))

    if "://" in pattern:
        return re.compile(wildcards(pattern), re.IGNORECASE)
    if pattern.startswith("/"):
        return re.compile(rf"\w+://[^/]+{wildcards(pattern)}", re.IGNORECASE)
    if re.fullmatch(r"(?:\*\.(?=.+\.))?[^/*]+", pattern):  # Not "*.pdf".
        return re.compile(rf"\w+://(?:[^/]+\.)?{re.escape(pattern.removeprefix('*.'))}(?::\d+)?/", re.IGNORECASE)
    if re.fullmatch(r"\*\.[\w.-]+\.\w+/.*", pattern):
        return re.compile(rf"\w+://(?:[^/]+\.)?{wildcards(pattern[2:])}", re.IGNORECASE)
    return re.compile(rf"\w+://(?:www\.)?{wildcards(pattern)}", re.IGNORECASE)
