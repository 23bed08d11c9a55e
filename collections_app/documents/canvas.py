"""A stored page as the rule editor shows it: every block, whether it is kept, and selectors that would choose it."""

import re
from collections import Counter
from dataclasses import dataclass

from django.conf import settings
from selectolax.lexbor import LexborNode

from collections_app.documents.sources import Evidence
from collections_app.models import Document
from harvester.engine.ads import ad_blocker
from harvester.engine.compare.lines import Fetch
from harvester.engine.extract.outline import HEADINGS, Block
from harvester.engine.settings.options import Options
from harvester.engine.settings.rules import Rules, selected

MOST_BLOCKS = 3_000

# Not those with figures or hashes in them, which differ from page to page.
_STEADY_NAME = re.compile(r"[A-Za-z][A-Za-z_-]+")
_LANDMARKS = ("main", "article", "nav", "aside", "header", "footer", "table", "figure", "form")
_MOST_SELECTORS = 3


@dataclass
class Piece:
    text: str
    is_heading: bool = False
    # kept, ignored or left
    fate: str = "left"
    # The nearest named element first, then wider ones.
    selectors: tuple[str, ...] = ()
    exact_selector: str = ""


class _Positions:
    """Each element's `:nth-of-type` number, with the children of a parent counted only once."""

    def __init__(self) -> None:
        self._known: dict[int, int] = {}

    def of(self, node: LexborNode) -> int:
        if node.mem_id not in self._known:
            seen = Counter[str | None]()
            for sibling in node.parent.iter() if node.parent else [node]:
                seen[sibling.tag] += 1
                self._known[sibling.mem_id] = seen[sibling.tag]
        return self._known[node.mem_id]


class Canvas:
    def __init__(self, document: Document) -> None:
        self._source: Fetch = Evidence(document).fullest_fetch()
        self._ads = ad_blocker(settings.FILTER_LISTS)

    def all_blocks(self) -> list[Block]:
        reading = self._source.reading(Options(full_page=True), self._ads)
        return reading.kept()[:MOST_BLOCKS] if reading else []

    def kept(self, rules: Rules, *, to_compare: bool = False) -> list[Block]:
        reading = self._source.reading(Options().for_page(rules), self._ads, to_compare=to_compare)
        return reading.kept() if reading else []

    def pieces(self, rules: Rules) -> list[Piece]:
        kept = Counter(map(_identity, self.kept(rules)))
        compared = Counter(map(_identity, self.kept(rules, to_compare=True))) if rules.ignore else kept.copy()
        pieces = []
        positions = _Positions()
        for block in self.all_blocks():
            identity = _identity(block)
            if kept[identity] <= 0:
                fate = "left"
            elif compared[identity] > 0:
                fate = "kept"
            else:
                fate = "ignored"
            kept[identity] -= 1
            compared[identity] -= 1
            pieces.append(_piece(block.text, block.element, positions, fate=fate, is_heading=block.tag in HEADINGS))
        return pieces

    def pictures(self, rules: Rules) -> list[Piece]:
        reading = self._source.reading(Options(full_page=True), self._ads)
        if reading is None:
            return []
        chosen = {image.mem_id for image in selected(reading.tree, rules.images, "img")}
        positions = _Positions()
        pieces = []
        for image in reading.tree.css("img")[:100]:
            label = image.attributes.get("alt") or image.attributes.get("src") or ""
            fate = "kept" if image.mem_id in chosen else "left"
            pieces.append(_piece(label[:120], image, positions, fate=fate))
        return pieces


def _identity(block: Block) -> tuple[str, str, str]:
    return block.text, block.tag, _name(block.element.parent) if block.element.parent else ""


def _piece(text: str, element: LexborNode, positions: _Positions, *, fate: str, is_heading: bool = False) -> Piece:
    names, exact_selector = _selectors(element, positions)
    selectors = tuple(dict.fromkeys(names))[:_MOST_SELECTORS] or (exact_selector,)
    return Piece(text=text, is_heading=is_heading, fate=fate, selectors=selectors, exact_selector=exact_selector)


def _selectors(element: LexborNode, positions: _Positions) -> tuple[list[str], str]:
    """Return the names of the element and its ancestors, nearest first, and a selector for the element itself."""
    has_own_name = bool(_name(element))
    names_up_to_nearest_ancestor = 2 if has_own_name else 1
    names: list[str] = []
    path: list[str] = []
    node: LexborNode | None = element
    while node is not None and node.tag not in ("body", "html"):
        if name := _name(node):
            names.append(name)
        if not names or node is element:
            path.append(f"{name or _tag(node)}:nth-of-type({positions.of(node)})")
        elif name and len(names) == names_up_to_nearest_ancestor:
            path.append(name)
        node = node.parent
    if has_own_name:
        return names, " ".join(reversed(path))
    if not names:
        path.append("body")
    return names, " > ".join(reversed(path))


def _name(node: LexborNode) -> str:
    if node.id and _STEADY_NAME.fullmatch(node.id):
        return f"#{node.id}"
    classes = [name for name in (node.attributes.get("class") or "").split() if _STEADY_NAME.fullmatch(name)]
    return ".".join([_tag(node), *classes[:2]]) if classes or node.tag in _LANDMARKS else ""


def _tag(node: LexborNode) -> str:
    return node.tag if node.tag and re.fullmatch(r"[a-z][a-z0-9-]*", node.tag) else "*"
