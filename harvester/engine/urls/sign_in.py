"""Recognises the addresses of sign-in pages."""

import re
from urllib.parse import urlsplit

_NAMES_THE_FORM = re.compile(r"\b(?:log-?[io]n|sign[-_]?in)\b", re.IGNORECASE)
_NAMES_THE_SUBJECT = re.compile(rf"{_NAMES_THE_FORM.pattern}|\b(?:sso|o?auth2?|authorize|saml2?)\b", re.IGNORECASE)


def asks_for_sign_in_page(url: str, *, has_login: bool) -> bool:
    """Return whether an address is itself that of a sign-in page, which is then no wall.

    Words such as "auth" also name pages for members, and those are what a query with a login is after.
    """
    pattern = _NAMES_THE_FORM if has_login else _NAMES_THE_SUBJECT
    return bool(pattern.search(_last_part(url)))


def was_led_to_sign_in(url: str, asked_for: str) -> bool:
    if url.partition("?")[0] == asked_for.partition("?")[0]:
        return False
    # "/auth/reports" may well lead to "/auth/reports/".
    words_before = {word.lower() for word in _NAMES_THE_SUBJECT.findall(asked_for)}
    return any(word.lower() not in words_before for word in _NAMES_THE_SUBJECT.findall(url))


def _last_part(url: str) -> str:
    """Return the end of an address: its last path segment with the fragment, or else its host."""
    parts = urlsplit(url)
    path = f"{parts.path}/{parts.fragment}".rstrip("/")
    return path.rpartition("/")[2] or parts.netloc
