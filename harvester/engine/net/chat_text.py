"""Prepares a text for a chat service: harmless, and short enough."""

import re
from bisect import bisect_left
from collections.abc import Callable
from urllib.parse import quote

_WORD_JOINER = "\u2060"
# An address, or else the start of a mention or link, as in "@everyone", "<!channel>" and "[text](link)".
_ADDRESS_OR_MARKUP = re.compile(r"(?P<address>\b(?:https?|sftp|s3)://[\w.:\[\]-]+/[!-;=?-~]*)|[@<]|\](?=\()", re.ASCII)
# What a service may obey even inside an address.
_MARKUP_IN_ADDRESS = re.compile(
    r"""@(?=everyone|here|(?:all|channel|room)\b)  # Everybody.
    |@(?=_?\*|&|\d{15})                            # Zulip's names, and Discord's roles and ids.
    |(?<![\w/=])@                                  # After punctuation, where a service may take the address to end.
    |\](?=\()""",
    re.IGNORECASE | re.VERBOSE,
)


def without_mentions(text: str) -> str:
    """Keep a site's words from being obeyed as mentions or links, and leave addresses usable."""

    def disarm(match: re.Match[str]) -> str:
        if match["address"]:
            return _MARKUP_IN_ADDRESS.sub(lambda markup: quote(markup[0]), match["address"])
        return match[0] + _WORD_JOINER

    return _ADDRESS_OR_MARKUP.sub(disarm, text)


def split_off_part(text: str, fits: Callable[[str], bool]) -> tuple[str, str]:
    """Return the longest start of the text that fits, and the rest. The cut is between lines, or else words."""
    if fits(text):
        return text, ""
    too_long = bisect_left(range(len(text)), True, key=lambda length: not fits(text[:length]))
    end = max(too_long - 1, 1)
    for separator in ("\n", " "):
        if (place := text.rfind(separator, 0, end + 1)) > 0:
            end = place
            break
    return text[:end], text[end:].strip()
