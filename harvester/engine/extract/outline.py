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
_CONTENT_ROLES = (PartRole.MAIN.value, PartRole.ARTICLE.value)
_PANEL = PartRole.PANEL.value
_ADVERT = PartRole.ADVERT.value
_CONTROL = PartRole.CONTROL.value
_HIDDEN = -1
_DEEPEST = 300
_LONGEST_CELL = 400
_SHORT_FURNITURE = 300
_LONG_LINK = 40
_IN_AD_RULES = max(PartRole) + 1
_MOST_KNOWN_NAMES = 50_000
# A telling element says something by its attributes, even when it is empty.
_SKIP, _INLINE, _TELLING, _BLOCK, _BREAK = range(5)
_TELLING_ATTRIBUTES = frozenset({"id", "role", "style", "hidden", "rel"})


def _by_tag_id() -> tuple[int, dict[int, tuple[int, str, int]]]:
    """Return the tag id of text nodes, and each known tag's kind, name and role by its id.

    An id is much quicker to get than a name.
    """
    tree = LexborHTMLParser("text<!---->")
    assert tree.body and tree.body.first_child and tree.body.last_child
    table = {tree.body.last_child.tag_id: (_SKIP, "", 0)}
    for kind, tags in ((_SKIP, _NEVER_TEXT), (_BLOCK, _BLOCKS), (_BREAK, ("br", "hr")), (_TELLING, ("a", "time"))):
        table |= {tree.create_node(tag).tag_id: (kind, tag, int(BY_TAG.get(tag, 0))) for tag in tags}
    return tree.body.first_child.tag_id, table


_TEXT_ID, _TAGS = _by_tag_id()
_OTHER_TAG = (_INLINE, "", 0)


class _KnownNames(dict[str | None, int]):
    """The role of each class and class list, or `_IN_AD_RULES` if ad rules start from it.

    A site repeats a few hundred.
    """

    def __init__(self, blocker: AdBlocker) -> None:
        self[None] = 0
        self._listed = blocker.listed_names

    def learn(self, classes: str) -> int:
        role = 0
        for name in classes.split():
            named = self.get(name)
            if named is None:
                named = _IN_AD_RULES if name in self._listed else role_of_name(name)
                self[name] = named
            if named > role:
                role = named
        self[classes] = role
        return role


_known_names = cache(_KnownNames)


def outline_of(
    roots: list[LexborNode], blocker: AdBlocker, ads: PageAds, *, in_detail: bool, with_hidden: bool = False
) -> Outline:
    """Return the outline of everything under `roots`.

    Only `in_detail` do blocks get their runs, and is plain furniture cut into blocks. The steps are closures, and
    the calls for each node pass their arguments by position, because that is faster.
    """
    outline = Outline()
    blocks = outline.blocks
    boxes = outline.boxes
    gaps = outline.gaps
    links = outline.links
    ad_ids = ads.element_ids
    tag_info = _TAGS.get
    margin = Zone.MARGIN
    known_names = _known_names(blocker)
    listed = blocker.listed_names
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

    def role_from_attributes(
        node: LexborNode, attributes: dict[str, str | None], tag: str, role: int, named: int
    ) -> int:
        """Return the role of an element that has more to it than classes."""
        # A section's id is usually made from its heading.
        element_id = attributes.get("id") if tag != "section" else None
        if named == _IN_AD_RULES or element_id in listed:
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
            keeps_hidden = with_hidden or role == _PANEL
            if not keeps_hidden and _is_hidden(attributes):
                return _HIDDEN
        return role

    # This loop is most of what a harvest costs, so it is one function, and tests the commonest cases first.
    def walk(
        following: LexborNode | None,
        owner: LexborNode,
        owner_tag: str,
        link: LexborNode | None,
        in_content: bool,
        depth: int,
    ) -> None:
        nonlocal linked
        while following is not None:
            node = following
            following = node.next
            tag_id = node.tag_id
            if tag_id == _TEXT_ID:
                if not pieces and node.is_empty_text_node:
                    continue
                text = node.text_content
                if text and (pieces or not text.isspace()):
                    pieces.append(text)
                    if link is not None:
                        linked += len(text.strip())
                    if in_detail:
                        runs.append((text, node.parent or owner, link))
                continue
            kind, tag, role = tag_info(tag_id, _OTHER_TAG)
            if kind == _SKIP:
                continue
            child = node.first_child
            if child is None and kind != _TELLING:
                if pieces and kind != _INLINE:
                    end_block(owner_tag, owner)
                may_be_filled = node.attributes if kind == _BLOCK else node.id
                if may_be_filled:
                    gaps.append((len(blocks), node))
                continue
            attributes = node.attributes
            if attributes:
                classes = attributes.get("class")
                named = known_names.get(classes)
                if named is None:
                    named = known_names.learn(classes or "")
                has_other_attributes = not classes or len(attributes) > 1
                if named == _IN_AD_RULES or (has_other_attributes and not _TELLING_ATTRIBUTES.isdisjoint(attributes)):
                    role = role_from_attributes(node, attributes, tag, role, named)
                    if role == _HIDDEN:
                        continue
                elif named > role and tag != "main":
                    role = named
            if ad_ids and node.mem_id in ad_ids:
                role = _ADVERT
            if depth > _DEEPEST:
                text = node.text(separator=" ")
                if text.strip():
                    pieces.append(text)
            elif kind == _BLOCK or role == _ADVERT:
                if pieces:
                    end_block(owner_tag, owner)
                start = len(blocks)
                if role:
                    if role == _CONTROL and (owner_tag in HEADINGS or "aria-expanded" in attributes):
                        role = 0  # A button that opens a part of the page is that part's heading.
                    elif role in _FURNITURE and not in_content:
                        words = _plain_furniture(node)
                        if words is not None:
                            add_furniture(node, tag, words, zone=_FURNITURE[role], depth=depth)
                            continue
                if tag == "pre":
                    _add_code(node, blocks)
                else:
                    walk(child, node, tag, link, in_content or role in _CONTENT_ROLES, depth + 1)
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
                walk(child, owner, owner_tag, node, in_content, depth + 1)
            else:
                if child is None and "id" in attributes:
                    gaps.append((len(blocks), node))
                elif tag and in_content and (time := attributes.get("datetime")):
                    outline.times.append(time)
                walk(child, owner, owner_tag, link, in_content, depth + 1)

    def add_furniture(node: LexborNode, tag: str, words: str, zone: Zone, depth: int) -> None:
        start = len(blocks)
        first_box = len(boxes)
        if in_detail:
            walk(node.first_child, node, tag, link=None, in_content=False, depth=depth + 1)
            if pieces:
                end_block(tag, node)
            del boxes[first_box:]
            for block in blocks[start:]:
                block.zone = zone
        elif words:
            blocks.append(Block(words, tag, linked=0, element=node, runs=[], zone=zone))

    for root in roots:
        # A part that a rule chose is content, with whatever menus it holds.
        tag = root.tag or ""
        start = len(blocks)
        if tag == "pre":
            _add_code(root, blocks)
        else:
            walk(root.first_child, root, tag, link=None, in_content=tag != "body", depth=0)
        if pieces:
            end_block(tag, root)
        if tag == "tr":
            _join_cells(root, outline, start)
    # It refers to itself, which would keep the whole tree until a garbage collection.
    walk = None  # type: ignore[assignment]
    return outline


def _is_hidden(attributes: dict[str, str | None]) -> bool:
    style = attributes.get("style") or ""
    may_hide = "none" in style or "hidden" in style
    if may_hide and _HIDING_STYLE.search(style):
        return True
    return attributes.get("hidden", "until-found") != "until-found"


def _plain_furniture(node: LexborNode) -> str | None:
    """Return the text of a menu, footer or notice, unless it may be a misnamed or unclosed wrapper of content."""
    text = node.text(separator=" ", strip=True, skip_empty=True)
    if len(text) < _SHORT_FURNITURE and node.tag in ("nav", "footer"):
        return text
    is_links = len(text) < _SHORT_FURNITURE or len(text) < _SHORT_FURNITURE + len(node.css("a")) * _LONG_LINK
    return text if is_links and node.css_first("h1,main,article") is None else None


def _add_code(pre: LexborNode, blocks: list[Block]) -> None:
    for line_break in pre.css(":is(br,div+div)"):
        if line_break.tag == "br":
            line_break.replace_with("\n")
        else:
            line_break.insert_before("\n")
    lines = [line.rstrip() for line in pre.text().splitlines() if line and not line.isspace()]
    if lines:
        blocks.append(Block("\n".join(lines), "pre", linked=0, element=pre, runs=[], zone=Zone.MARGIN))


def cell_of(element: LexborNode) -> LexborNode:
    while element.tag not in ("td", "th") and element.parent is not None:
        element = element.parent
    return element


def _join_cells(row: LexborNode, outline: Outline, start: int) -> None:
    """Make one block of a row of data. A row that lays a page out is left as it is."""
    cells = outline.blocks[start:]
    has_boxes = outline.boxes and outline.boxes[-1].start >= start
    is_layout = has_boxes or any(len(cell.text) > _LONGEST_CELL or cell.tag == "pre" for cell in cells)
    if not cells or is_layout:
        return
    runs = [run for cell in cells for run in cell.runs]
    # An empty cell keeps its place, or a value that moves to the next column would go unseen.
    texts: dict[int, list[str]] = {cell.mem_id: [] for cell in row.iter() if cell.tag in ("td", "th")}
    for block in cells:
        texts.setdefault(cell_of(block.element).mem_id, []).append(block.text)
    text = "\t".join(map(" ".join, texts.values())).rstrip()
    linked = sum(cell.linked for cell in cells)
    outline.blocks[start:] = [Block(text, "tr", linked=linked, element=row, runs=runs, zone=Zone.MARGIN)]
