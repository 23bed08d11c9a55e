"""Recognises a sign-in page that stands in the place of the page that was asked for."""

import re
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser

PASSWORD_FIELD = 'input[type="password" i]'

_PASSWORD_IN_CONTENT = f"{PASSWORD_FIELD}:not(:is(header, nav, aside, footer, dialog, [hidden]) *)"
_WORDS = re.compile(
    r"(?:sign|log)[ -]?(?:in|on)\b|session (?:has )?expired|authenticat|anmeld|einloggen|connexion|connecter"
    r"|inici\w+ sesión|entrar|accedi|inloggen|войти|вход|登[录錄入]|ログイン|로그인",
    re.IGNORECASE,
)
# A title that is about nothing else.
_TITLE = re.compile(
    r"(?:\w+ )?(?:sign|log)[ -]?(?:in|on)(?: required| page| (?:to|with|or)(?: \S+){1,4})?"
    r"|(?:your )?session (?:has )?expired|authentication required|anmeld(?:en|ung)|einloggen|connexion|se connecter"
    r"|inici\w+ (?:de )?sesión|entrar|accedi|inloggen|войти|вход|登[录錄入]|ログイン|로그인",
    re.IGNORECASE,
)
_REQUEST = re.compile(
    r"(?:please|must|need to|have to) (?:sign|log) ?in|(?:sign|log) ?in to|session (?:has )?expired", re.IGNORECASE
)
_NAMES_THE_FORM = re.compile(r"\b(?:log-?[io]n|sign[-_]?in)\b", re.IGNORECASE)
_NAMES_THE_SUBJECT = re.compile(rf"{_NAMES_THE_FORM.pattern}|\b(?:sso|o?auth2?|authorize|saml2?)\b", re.IGNORECASE)


def asks_for_sign_in_page(url: str, *, has_login: bool) -> bool:
    """Return whether an address is itself that of a sign-in page, which is then no wall.

    Words such as "auth" also name pages for members, and those are what a query with a login is after.
    """
    pattern = _NAMES_THE_FORM if has_login else _NAMES_THE_SUBJECT
    return bool(pattern.search(_last_part(url)))


def is_short_sign_in_page(tree: LexborHTMLParser, names: list[str], text: str, url: str, asked_for: str) -> bool:
    """Judge a page with little text. `names` are the parts of its title and first heading."""
    is_named = any(len(name) < 60 and _WORDS.search(name) for name in names)
    is_at_login = _was_led_to_sign_in(url, asked_for)
    if tree.css_first(PASSWORD_FIELD) is None:
        return is_at_login and (is_named or bool(_WORDS.search(text)))
    # Many pages have a small sign-in form in a corner. A wall has little else.
    asks = len(text) < 400 and bool(_REQUEST.search(text))
    return is_named or is_at_login or asks or len(text) < 40


def is_long_sign_in_page(tree: LexborHTMLParser, names: list[str], url: str, asked_for: str) -> bool:
    """Judge a page with much text, such as terms of use. It takes two of three signs."""
    is_named = any(map(_TITLE.fullmatch, names))
    is_at_login = _was_led_to_sign_in(url, asked_for)
    if is_named and is_at_login:
        return True
    return (is_named or is_at_login) and tree.css_first(_PASSWORD_IN_CONTENT) is not None


def _was_led_to_sign_in(url: str, asked_for: str) -> bool:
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
