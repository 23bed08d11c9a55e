"""Characters that do not read as they are written: invisible ones, raised ones and scrambled addresses."""

import re
from collections.abc import Mapping

from selectolax.lexbor import LexborHTMLParser

# A joiner shapes Arabic and Indic letters and emoji, so it stays between two of those.
_INVISIBLE = re.compile(
    r"[\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
    r"|[\u200c\u200d](?:(?<![\u0600-\U0010ffff].)|(?![\u0600-\U0010ffff]))"
)
_RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_FIGURES = re.compile(r"\s*[-+−]?\d[\d\s,+–-]*")
_ENDINGS = frozenset({"st", "nd", "rd", "th", "e", "er", "re", "ère", "ème", "me", "o", "º", "ª"})
_ANCHOR_MARK = re.compile(r"[¶#§🔗⚓∞\ue000-\uf8ff]\ufe0f?|permalink|anchor|link to this \w+", re.IGNORECASE)
_RAISING = re.compile(r"(?<![a-z])(?:cents?|fraction|decimals?|sup|superscript)(?![a-z])|vertical-align: ?super", re.I)
PROTECTED_LINK = "/cdn-cgi/l/email-protection"


def visible(text: str) -> str:
    """Return the text without soft hyphens, zero-width spaces and marks of direction."""
    return text if text.isascii() or text.isprintable() else _INVISIBLE.sub("", text)


def off_the_line(tag: str, pieces: list[str], before: str) -> list[str]:
    """Return the pieces of a `sup` or `sub` so that they do not run into the character `before` them."""
    text = "".join(pieces)
    if tag == "sub":
        return [piece.translate(_LOWERED) for piece in pieces] if before.isdigit() else pieces
    if _FIGURES.fullmatch(text):
        return [piece.translate(_RAISED) for piece in pieces]
    if before.isalnum() and text[:1].isalnum() and text.strip().lower() not in _ENDINGS:
        return [f"^{pieces[0]}", *pieces[1:]]
    return pieces


def is_raised(attributes: Mapping[str, str | None]) -> bool:
    """Tell whether an element's name or style says that it stands above the line, as a price's cents do."""
    return bool(_RAISING.search(f"{attributes.get('class') or ''} {attributes.get('style') or ''}"))


def is_anchor_mark(text: str) -> bool:
    return bool(_ANCHOR_MARK.fullmatch(text.strip(" \t\r\n\xa0\u200b")))


def unscrambled(code: str) -> str:
    """Return an e-mail address that Cloudflare has protected, or "". The first byte is the key to the others."""
    try:
        key, *rest = bytes.fromhex(code)
        address = bytes(byte ^ key for byte in rest).decode()
    except ValueError:
        return ""
    return address if address.isprintable() else ""


def reveal_addresses(tree: LexborHTMLParser) -> None:
    """Write out protected e-mail addresses, as the page's script would."""
    for node in tree.css("[data-cfemail]"):
        if address := unscrambled(node.attributes["data-cfemail"] or ""):
            node.insert_before(address)
            node.decompose(recursive=False)
