"""The links that a crawl may follow from a page."""

import re
from contextlib import suppress
from enum import StrEnum

from selectolax.lexbor import LexborHTMLParser, LexborNode

from harvester.engine.extract.outline import Zone
from harvester.engine.extract.reading import Reading
from harvester.engine.settings.rules import selected
from harvester.engine.urls import InvalidUrl, normalise_url, parse_url

MAX_LINKS = 20_000

_ASSET = re.compile(
    r"\.(?:png|jpe?g|gif|webp|avif|svg|ico|css|js|woff2?|ttf|mp[34]|webm|avi|mov|exe|dmg|iso)$", re.IGNORECASE
)
_NEXT_LABEL = re.compile(
    r"\W*(?:next(?: page)?|older(?: posts| entries)?|weiter|nächste(?: seite)?|(?:page )?suivante?|siguiente|próxima"
    r"|seguinte"
    r"|successiv[ao]|volgende|następna|далее|следующая|下一[页頁]|次へ|다음)\W*|[›»>→]",
    re.IGNORECASE,
)


class Where(StrEnum):
    CONTENT = "c"
    NEXT_PAGE = "n"
    ELSEWHERE = "e"


def base_url(tree: LexborHTMLParser, page_url: str) -> str:
    if base := tree.css_first("base[href]"):
        with suppress(InvalidUrl):
            return str(parse_url(base.attributes["href"] or "", page_url).href)
    return page_url


def links_of(reading: Reading, html: str, page_url: str) -> dict[str, str]:
    """Return each address, with where on the page its link is."""
    rules = reading.options.rules
    # What a rule set drops from the text may still be the way to other pages.
    tree = LexborHTMLParser(html, scripting=True) if rules.drop else reading.tree
    in_content = _hrefs_in_content(reading)
    chosen = selected(tree, rules.follow, "a")
    nodes = chosen if rules.follow else tree.css(':is(a[href],area[href],frame[src],link[rel~="next" i])')
    base = base_url(tree, page_url)
    links: dict[str, str] = {}
    resolved: dict[str, str] = {}
    for node in nodes[:MAX_LINKS]:
        href = node.attributes.get("href") or node.attributes.get("src") or ""
        if href not in resolved:
            resolved[href] = _resolve(href, base)
        url = resolved[href]
        if not url:
            continue
        if _is_next(node):
            links[url] = Where.NEXT_PAGE.value
        elif links.get(url, Where.ELSEWHERE) == Where.ELSEWHERE:
            where = Where.CONTENT if chosen or href in in_content else Where.ELSEWHERE
            links[url] = where.value
    return links


def _hrefs_in_content(reading: Reading) -> set[str]:
    blocks = reading.outline.blocks
    hrefs = set()
    for index, href in reading.outline.links:
        is_near_content = index in reading.stretch and blocks[index].zone in (Zone.CONTENT, Zone.MARGIN)
        if is_near_content and not _is_furniture(reading, index):
            hrefs.add(href)
    return hrefs


def _is_furniture(reading: Reading, index: int) -> bool:
    """Tell whether a block is in a menu, pager or byline.

    Beside the content, only a plain list of links may be the page's items.
    """
    return any(box.start <= index < box.end for box in reading.marked_boxes)


def _is_next(link: LexborNode) -> bool:
    attributes = link.attributes
    names = f"{attributes.get('rel') or ''} {attributes.get('class') or ''}"
    if "next" in names.lower().replace("-", " ").split():
        return True
    return any(_NEXT_LABEL.fullmatch(label.strip()[:40]) for label in (link.text(), attributes.get("aria-label") or ""))


def _resolve(href: str, base: str) -> str:
    try:
        url = parse_url(href, base)
        return "" if _ASSET.search(url.pathname) else normalise_url(url.href)
    except InvalidUrl:
        return ""
