"""Recognises a sign-in page that stands in the place of the page that was asked for."""

import re

from selectolax.lexbor import LexborHTMLParser

from harvester.engine.urls.sign_in import was_led_to_sign_in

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


def is_short_sign_in_page(tree: LexborHTMLParser, names: list[str], text: str, url: str, asked_for: str) -> bool:
    """Judge a page with little text. `names` are the parts of its title and first heading."""
    is_named = any(len(name) < 60 and _WORDS.search(name) for name in names)
    is_at_login = was_led_to_sign_in(url, asked_for)
    if tree.css_first(PASSWORD_FIELD) is None:
        return is_at_login and (is_named or bool(_WORDS.search(text)))
    # Many pages have a small sign-in form in a corner. A block page has little else.
    asks = len(text) < 400 and bool(_REQUEST.search(text))
    return is_named or is_at_login or asks or len(text) < 40


def is_long_sign_in_page(tree: LexborHTMLParser, names: list[str], url: str, asked_for: str) -> bool:
    """Judge a page with much text, such as terms of use. It takes two of three signs."""
    is_named = any(map(_TITLE.fullmatch, names))
    is_at_login = was_led_to_sign_in(url, asked_for)
    if is_named and is_at_login:
        return True
    return (is_named or is_at_login) and tree.css_first(_PASSWORD_IN_CONTENT) is not None
