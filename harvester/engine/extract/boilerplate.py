"""Tells a page's content from what surrounds it. In doubt text is kept: what is dropped can change unseen."""

import re
from functools import lru_cache

from selectolax.lexbor import LexborNode

_LANDMARKS = "nav,footer,aside,header,[role]"
_LANDMARK_ROLES = {"navigation": "nav", "contentinfo": "footer", "complementary": "aside", "banner": "header"}
_LANDMARK_ROLES |= dict.fromkeys(("search", "menu", "menubar", "dialog", "alertdialog"), "nav")
_CONTAINERS = ":is(div,section,ul,ol,table,form):is([class],[id])"

_FURNITURE = re.compile(
    r"(?:[a-z]*(?:sidebar|footer)|navbar|navheader|navigation|breadcrumbs?|masthead|newsletter|trending|consent|gdpr)"
)
_OFTEN_FURNITURE = re.compile(
    r"nav|menu|header|share|sharing|social|related|recommended|popular|promo|subscribe|signup|pagination|pager"
    r"|cookies?|popup|modal|toolbar|skip|tags|widget"
)
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_DESCRIBES_LAYOUT = re.compile(r"(?:has|with|without|no|is|tag|category)[-_]")

_MOST_OF_THE_PROSE = 0.5
_MOSTLY_LINKS = 0.5
_SHORT_TEXT = 200


def main_content(body: LexborNode) -> LexborNode:
    """Removes boilerplate from `body`, and returns the part that holds the content."""
    prose = _prose_size(body)
    for node in body.css(_LANDMARKS):
        if _is_boilerplate_landmark(node, prose):
            node.decompose(recursive=False)
    prose = _prose_size(body)
    for node in body.css(_CONTAINERS):
        if _is_named_as_boilerplate(node, prose):
            node.decompose(recursive=False)
    return _marked_main(body) or body


def _is_boilerplate_landmark(node: LexborNode, page_prose: int) -> bool:
    kind = _LANDMARK_ROLES.get(node.attributes.get("role") or "", node.tag)
    if kind not in ("nav", "footer", "aside", "header") or node.tag == "body" or _holds_main(node):
        return False
    if kind == "header" and node.css_first("h1"):
        return False
    # An article's own header, footer and asides are its byline, notes and fact boxes.
    if kind != "nav" and _is_inside_content(node):
        return _is_mostly_links(node)
    return not _holds_most_prose(node, page_prose)


def _is_named_as_boilerplate(node: LexborNode, page_prose: int) -> bool:
    attributes = node.attributes
    # A section's id is usually made from its heading, and so says what it is about.
    element_id = "" if node.tag == "section" else attributes.get("id") or ""
    certainty = max(_certainty_of_names(attributes.get("class") or ""), _certainty_of_names(element_id))
    if not certainty or _holds_main(node) or node.css_first("h1") or _holds_most_prose(node, page_prose):
        return False
    if _is_inside_content(node):
        return _is_mostly_links(node)
    return certainty == 2 or _is_mostly_links(node) or _size(node) < _SHORT_TEXT


@lru_cache(maxsize=20_000)
def _certainty_of_names(names: str) -> int:
    """2 if the names say that this is boilerplate, 1 if they suggest it."""
    naming = (name for name in names.split() if not _DESCRIBES_LAYOUT.match(name))
    words = [word.lower() for name in naming for word in _WORDS.findall(name)]
    if any(map(_FURNITURE.fullmatch, words)):
        return 2
    return int(any(map(_OFTEN_FURNITURE.fullmatch, words)))


def _marked_main(body: LexborNode) -> LexborNode | None:
    mains = body.css(':is(main,[role="main"])')
    return mains[0] if mains and _prose_size(mains[0]) >= _MOST_OF_THE_PROSE * _prose_size(body) else None


def _holds_main(node: LexborNode) -> bool:
    return node.css_first('main,[role="main"]') is not None


def _is_inside_content(node: LexborNode) -> bool:
    ancestor = node.parent
    while ancestor is not None and ancestor.is_element_node:
        if ancestor.tag in ("article", "main") or ancestor.attributes.get("role") == "main":
            return True
        ancestor = ancestor.parent
    return False


def _holds_most_prose(node: LexborNode, page_prose: int) -> bool:
    """A misnamed or unclosed wrapper around the content. On a tiny page, a footer can outweigh the notice."""
    return _prose_size(node) > max(_MOST_OF_THE_PROSE * page_prose, 2 * _SHORT_TEXT)


def _is_mostly_links(node: LexborNode) -> bool:
    return _prose_size(node) < _MOSTLY_LINKS * _size(node)


def _prose_size(node: LexborNode) -> int:
    return _size(node) - _visible_length("".join([link.text() for link in node.css("a[href]")]))


def _size(node: LexborNode) -> int:
    return _visible_length(node.text())


def _visible_length(text: str) -> int:
    return len(text) - text.count(" ") - text.count("\n") - text.count("\t")
