"""One walk through a page, which gives its visible text as blocks, and the elements that group them as boxes."""

import re
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache

from msgspec import Struct
from selectolax.lexbor import LexborHTMLParser, LexborNode

from harvester.engine.ads import AdBlocker, PageAds
from harvester.engine.extract.roles import BY_ARIA_ROLE, BY_TAG, PartRole, role_of_id, role_of_name


class Zone(StrEnum):
    CONTENT = "content"
    # Not kept, but close enough to the content that its edits count.
    MARGIN = "margin"
    SIDEBAR = "sidebar"
    ROTATING = "rotating box"
    NOTICE = "pop-up notice"
    NAVIGATION = "navigation"
    FOOTER = "footer"
    ADVERT = "advert"


# One text node of a block: its text, its element, and the link that it is in.
TextRun = tuple[str, LexborNode, LexborNode | None]


class Block(Struct, gc=False):
    """A paragraph, heading, list item, table row (with tabs between its cells) or piece of code."""

    text: str
    tag: str
    linked: int
    element: LexborNode
    runs: list[TextRun]
    zone: Zone


class Box(Struct, eq=False, gc=False):
    start: int
    end: int
    role: int
    element: LexborNode


@dataclass
class Outline:
    blocks: list[Block] = field(default_factory=list)
    # Each after the boxes inside it.
    boxes: list[Box] = field(default_factory=list)
    # Empty elements that a script might fill, with the number of the block that follows.
    gaps: list[tuple[int, LexborNode]] = field(default_factory=list)
    links: list[tuple[int, str]] = field(default_factory=list)
    times: list[str] = field(default_factory=list)


HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_BLOCKS = HEADINGS | {
    *("p", "div", "li", "dt", "dd", "tr", "td", "th", "pre", "ul", "ol", "dl", "table", "caption", "blockquote"),
    *("section", "article", "main", "header", "footer", "nav", "aside", "figure", "figcaption", "form", "fieldset"),
    *("legend", "address", "details", "summary", "center", "dialog", "button"),
}
_NEVER_TEXT = {
    *("script", "style", "noscript", "template", "svg", "iframe", "object", "canvas", "video", "audio"),
    *("select", "textarea", "datalist", "title", "img", "input", "link", "meta", "picture"),
}
_HIDING_STYLE = re.compile(r"(?<!-)(?:display\s*:\s*none|visibility\s*:\s*hidden)")
_FURNITURE: dict[int, Zone] = {
    PartRole.NAVIGATION: Zone.NAVIGATION,
    PartRole.FOOTER: Zone.FOOTER,
    PartRole.NOTICE: Zone.NOTICE,
}
_CONTENT, _PANEL = (PartRole.MAIN.value, PartRole.ARTICLE.value), PartRole.PANEL.value
_ADVERT, _CONTROL, _HIDDEN = PartRole.ADVERT.value, PartRole.CONTROL.value, -1
_DEEPEST = 300
_LONGEST_CELL = 400
_SHORT_FURNITURE, _LONG_LINK = 300, 40
_LISTED = max(PartRole) + 1
_MOST_KNOWN_NAMES = 50_000
# A telling element says something by its attributes, even when it is empty.
_SKIP, _INLINE, _TELLING, _BLOCK, _BREAK = range(5)
_SPECIAL = frozenset({"id", "role", "style", "hidden", "rel"})


def _by_tag_id() -> tuple[int, dict[int, tuple[int, str, int]]]:
    """The number of text, and each known tag's kind, name and role. A number is much quicker to get than a name."""
    tree = LexborHTMLParser("text<!---->")
    assert tree.body and tree.body.first_child and tree.body.last_child
    table = {tree.body.last_child.tag_id: (_SKIP, "", 0)}
    for kind, tags in ((_SKIP, _NEVER_TEXT), (_BLOCK, _BLOCKS), (_BREAK, ("br", "hr")), (_TELLING, ("a", "time"))):
        table |= {tree.create_node(tag).tag_id: (kind, tag, int(BY_TAG.get(tag, 0))) for tag in tags}
    return tree.body.first_child.tag_id, table


_TEXT_ID, _TAGS = _by_tag_id()
_OTHER_TAG = (_INLINE, "", 0)


class _KnownNames(dict[str | None, int]):
    """The role of each class and class list, or `_LISTED` if ad rules start from it. A site repeats a few hundred."""

    def __init__(self, blocker: AdBlocker) -> None:
        self[None], self._listed = 0, blocker.listed_names

    def learn(self, classes: str) -> int:
        role = 0
        for name in classes.split():
            if (named := self.get(name)) is None:
                named = self[name] = _LISTED if name in self._listed else role_of_name(name)
            if named > role:
                role = named
        self[classes] = role
        return role


_known_names = cache(_KnownNames)


def outline_of(
    roots: list[LexborNode], blocker: AdBlocker, ads: PageAds, *, in_detail: bool, with_hidden: bool = False
) -> Outline:
    """Only in detail do blocks get their runs, and is plain furniture cut into blocks."""
    outline = Outline()
    blocks, boxes, gaps, links = outline.blocks, outline.boxes, outline.gaps, outline.links
    ad_ids, look_up = ads.element_ids, _TAGS.get
    margin, known_names, listed = Zone.MARGIN, _known_names(blocker), blocker.listed_names
    if len(known_names) > _MOST_KNOWN_NAMES:
        _known_names.cache_clear()
    pieces: list[str] = []
    runs: list[TextRun] = []
    linked = 0

    def end_block(tag: str, element: LexborNode) -> None:
        nonlocal linked, runs
        text = "".join(pieces).strip().replace("\n", " ")
        if "  " in text or "\t" in text or "\r" in text or not (text.isascii() or text.isprintable()):
            text = " ".join(text.split())
        blocks.append(Block(text, tag, linked, element, runs, margin))
        pieces.clear()
        linked = 0
        if runs:
            runs = []

    def closer_role(node: LexborNode, attributes: dict[str, str | None], tag: str, role: int, named: int) -> int:
        """Of an element that has more to it than classes."""
        # A section's id is usually made from its heading.
        element_id = attributes.get("id") if tag != "section" else None
        if named == _LISTED or element_id in listed:
            classes = attributes.get("class") or ""
            ads.apply_named(blocker.rules_for_names(classes, element_id), node)
            named = max(map(role_of_name, classes.split()), default=0)
        if (named or element_id) and tag != "main":
            role = max(role, named, role_of_id(element_id) if element_id else 0)
        if "role" in attributes:
            role = BY_ARIA_ROLE.get(attributes["role"] or "", role)
        if "rel" in attributes and not pieces and "sponsored" in (attributes["rel"] or ""):
            role = _ADVERT
        if "style" in attributes or "hidden" in attributes:
            return _HIDDEN if _is_hidden(attributes) and not with_hidden and role != _PANEL else role
        return role

    # This loop is most of what a harvest costs, so it is one function, and tests the commonest cases first.
    def walk(
        following: LexborNode | None,
        owner: LexborNode,
        owner_tag: str,
        link: LexborNode | None,
        inside: bool,
        depth: int,
    ) -> None:
        nonlocal linked
        while following is not None:
            node = following
            following = node.next
            if (tag_id := node.tag_id) == _TEXT_ID:
                if not pieces and node.is_empty_text_node:
                    continue
                if (text := node.text_content) and (pieces or not text.isspace()):
                    pieces.append(text)
                    if link is not None:
                        linked += len(text.strip())
                    if in_detail:
                        runs.append((text, node.parent or owner, link))
                continue
            kind, tag, role = look_up(tag_id, _OTHER_TAG)
            if not kind:
                continue
            if (child := node.first_child) is None and kind != _TELLING:
                if pieces and kind != _INLINE:
                    end_block(owner_tag, owner)
                if node.attributes if kind == _BLOCK else node.id:
                    gaps.append((len(blocks), node))
                continue
            if attributes := node.attributes:
                if (named := known_names.get(classes := attributes.get("class"))) is None:
                    named = known_names.learn(classes or "")
                if named == _LISTED or ((not classes or len(attributes) > 1) and not _SPECIAL.isdisjoint(attributes)):
                    if (role := closer_role(node, attributes, tag, role, named)) == _HIDDEN:
                        continue
                elif named > role and tag != "main":
                    role = named
            if ad_ids and node.mem_id in ad_ids:
                role = _ADVERT
            if depth > _DEEPEST:
                pieces.extend(filter(str.strip, [node.text(separator=" ")]))
            elif kind == _BLOCK or role == _ADVERT:
                if pieces:
                    end_block(owner_tag, owner)
                start = len(blocks)
                if role:
                    if role == _CONTROL and (owner_tag in HEADINGS or "aria-expanded" in attributes):
                        role = 0  # A button that opens a part of the page is that part's heading.
                    elif role in _FURNITURE and not inside and (words := _plain_furniture(node)) is not None:
                        add_furniture(node, tag, words, _FURNITURE[role], depth)
                        continue
                if tag == "pre":
                    _add_code(node, blocks)
                else:
                    walk(child, node, tag, link, inside or role in _CONTENT, depth + 1)
                    if pieces:
                        end_block(tag, node)
                    if tag == "tr":
                        _join_cells(node, outline, start)
                count = len(blocks) - start
                if count > 1 or (count and role):
                    boxes.append(Box(start, start + count, role, node))
                elif not count and attributes and next(node.iter(), None) is None:
                    gaps.append((start, node))
            elif role == _CONTROL:
                continue
            elif tag == "a" and "href" in attributes:
                links.append((len(blocks), attributes["href"] or ""))
                if pieces and (before := node.prev) is not None and before.tag == "a":
                    pieces.append(" ")  # A row of links, which only the style sheet sets apart.
                walk(child, owner, owner_tag, node, inside, depth + 1)
            else:
                if child is None and "id" in attributes:
                    gaps.append((len(blocks), node))
                elif tag and inside:
                    outline.times += filter(None, [attributes.get("datetime")])
                walk(child, owner, owner_tag, link, inside, depth + 1)

    def add_furniture(node: LexborNode, tag: str, words: str, zone: Zone, depth: int) -> None:
        start, first_box = len(blocks), len(boxes)
        if in_detail:
            walk(node.first_child, node, tag, None, False, depth + 1)
            if pieces:
                end_block(tag, node)
            del boxes[first_box:]
            for block in blocks[start:]:
                block.zone = zone
        elif words:
            blocks.append(Block(words, tag, 0, node, [], zone))

    for root in roots:
        # A part that a rule chose is content, with whatever menus it holds.
        tag, start = root.tag or "", len(blocks)
        if tag == "pre":
            _add_code(root, blocks)
        else:
            walk(root.first_child, root, tag, None, tag != "body", 0)
        if pieces:
            end_block(tag, root)
        if tag == "tr":
            _join_cells(root, outline, start)
    # It refers to itself, which would keep the whole tree until a garbage collection.
    walk = None  # type: ignore[assignment]
    return outline


def _is_hidden(attributes: dict[str, str | None]) -> bool:
    if (style := attributes.get("style")) and ("none" in style or "hidden" in style) and _HIDING_STYLE.search(style):
        return True
    return attributes.get("hidden", "until-found") != "until-found"


def _plain_furniture(node: LexborNode) -> str | None:
    """Its text, unless it may be a misnamed or unclosed wrapper around the content."""
    text = node.text(separator=" ", strip=True, skip_empty=True)
    if len(text) < _SHORT_FURNITURE and node.tag in ("nav", "footer"):
        return text
    is_links = len(text) < _SHORT_FURNITURE or len(text) < _SHORT_FURNITURE + len(node.css("a")) * _LONG_LINK
    return text if is_links and node.css_first("h1,main,article") is None else None


def _add_code(pre: LexborNode, blocks: list[Block]) -> None:
    for line_break in pre.css(":is(br,div+div)"):
        line_break.replace_with("\n") if line_break.tag == "br" else line_break.insert_before("\n")
    if code := "\n".join(line.rstrip() for line in pre.text().splitlines() if line and not line.isspace()):
        blocks.append(Block(code, "pre", 0, pre, [], Zone.MARGIN))


def cell_of(element: LexborNode) -> LexborNode:
    while element.tag not in ("td", "th") and element.parent is not None:
        element = element.parent
    return element


def _join_cells(row: LexborNode, outline: Outline, start: int) -> None:
    """A row of data is one block. A row that lays a page out is left as it is."""
    cells = outline.blocks[start:]
    has_boxes = outline.boxes and outline.boxes[-1].start >= start
    if not cells or has_boxes or any(len(c.text) > _LONGEST_CELL or c.tag == "pre" for c in cells):
        return
    runs = [run for cell in cells for run in cell.runs]
    # An empty cell keeps its place, or a value that moves to the next column would go unseen.
    texts: dict[int, list[str]] = {cell.mem_id: [] for cell in row.iter() if cell.tag in ("td", "th")}
    for block in cells:
        texts.setdefault(cell_of(block.element).mem_id, []).append(block.text)
    outline.blocks[start:] = [
        Block(
            "\t".join(map(" ".join, texts.values())).rstrip(),
            "tr",
            sum(c.linked for c in cells),
            row,
            runs,
            Zone.MARGIN,
        )
    ]
