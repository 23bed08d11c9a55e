"""One walk through a page, which gives its visible text as blocks, and the elements that group them as boxes."""

import re
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache

from selectolax.lexbor import LexborHTMLParser, LexborNode

from harvester.engine.ads import AdBlocker, NamedRules, PageAds
from harvester.engine.extract.roles import BY_ARIA_ROLE, BY_TAG, Role, role_by_names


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
Run = tuple[str, LexborNode, LexborNode | None]


@dataclass(slots=True)
class Block:
    """A paragraph, heading, list item, table row (with tabs between its cells) or piece of code."""

    text: str
    tag: str
    linked: int
    element: LexborNode
    runs: list[Run]
    zone: Zone


@dataclass(slots=True, eq=False)
class Box:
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
_FURNITURE: dict[int, Zone] = {Role.NAVIGATION: Zone.NAVIGATION, Role.FOOTER: Zone.FOOTER, Role.NOTICE: Zone.NOTICE}
_CONTENT, _PANEL = (Role.MAIN.value, Role.ARTICLE.value), Role.PANEL.value
_DEEPEST = 300
_LONGEST_CELL = 400
_SHORT_FURNITURE, _LONG_LINK = 300, 40


Names = str | tuple[str | None, str | None] | None
_MOST_KNOWN_NAMES = 50_000
_SKIP, _INLINE, _BLOCK, _BREAK = range(4)
_SPECIAL_ATTRIBUTES = frozenset({"role", "style", "hidden", "rel"})


def _by_tag_id() -> tuple[int, dict[int, tuple[int, str, int]]]:
    """The number of text, and each known tag's kind, name and role. A number is much quicker to get than a name."""
    tree = LexborHTMLParser("text<!---->")
    assert tree.body and tree.body.first_child and tree.body.last_child
    table = {tree.body.last_child.tag_id: (_SKIP, "", 0)}
    for kind, tags in ((_SKIP, _NEVER_TEXT), (_BLOCK, _BLOCKS), (_BREAK, ("br", "hr")), (_INLINE, ("a", "time"))):
        table |= {tree.create_node(tag).tag_id: (kind, tag, int(BY_TAG.get(tag, 0))) for tag in tags}
    return tree.body.first_child.tag_id, table


_TEXT_ID, _TAGS = _by_tag_id()
_OTHER_TAG = (_INLINE, "", 0)


class _KnownNames(dict[Names, tuple[int, NamedRules | None]]):
    """The role, and the ad rules, of each class list or pair of class list and id. A site repeats a few hundred."""

    def __init__(self, blocker: AdBlocker) -> None:
        self._blocker, self._listed = blocker, blocker.listed_names

    def __missing__(self, names: Names) -> tuple[int, NamedRules | None]:
        if len(self) > _MOST_KNOWN_NAMES:
            self.clear()
        classes, element_id = (names, None) if isinstance(names, str) else names or (None, None)
        split = classes.split() if classes else []
        is_listed = element_id in self._listed or not self._listed.isdisjoint(split)
        rules = self._blocker.rules_for_names(split, element_id) if is_listed else None
        found = self[names] = role_by_names(split, element_id), rules
        return found


_known_names = cache(_KnownNames)


def outline_of(
    roots: list[LexborNode], blocker: AdBlocker, ads: PageAds, *, in_detail: bool, with_hidden: bool = False
) -> Outline:
    """Only in detail do blocks get their runs, and is plain furniture cut into blocks."""
    outline = Outline()
    blocks, boxes, ad_ids, look_up = outline.blocks, outline.boxes, ads.element_ids, _TAGS.get
    advert, control, margin, known_names = Role.ADVERT.value, Role.CONTROL.value, Zone.MARGIN, _known_names(blocker)
    pieces: list[str] = []
    runs: list[Run] = []
    linked = 0

    def end_block(tag: str, element: LexborNode) -> None:
        nonlocal linked, runs
        text = "".join(pieces).strip()
        if "\n" in text or "  " in text or "\t" in text or "\r" in text or not (text.isascii() or text.isprintable()):
            text = " ".join(text.split())
        blocks.append(Block(text, tag, linked, element, runs, margin))
        pieces.clear()
        linked = 0
        if runs:
            runs = []

    # This loop is most of what a harvest costs, so it is one function, and tests the commonest cases first.
    def walk(
        parent: LexborNode, owner: LexborNode, owner_tag: str, link: LexborNode | None, inside: bool, depth: int
    ) -> None:
        nonlocal linked
        following = parent.first_child
        while following is not None:
            node, following = following, following.next
            if (tag_id := node.tag_id) == _TEXT_ID:
                if (text := node.text_content) and (pieces or not text.isspace()):
                    pieces.append(text)
                    if link is not None:
                        linked += len(text.strip())
                    if in_detail:
                        runs.append((text, parent, link))
                continue
            kind, tag, role = look_up(tag_id, _OTHER_TAG)
            if not kind:
                continue
            if attributes := node.attributes:
                names: Names = attributes.get("class")
                has_more = names is None or len(attributes) > 1
                if has_more and "id" in attributes and tag != "section":  # That id is usually made from a heading.
                    names = attributes.get("class"), attributes["id"]
                if names:
                    named, rules = known_names[names]
                    if rules:
                        ads.apply_named(rules, node)
                    if named > role and tag != "main":
                        role = named
                if has_more and not _SPECIAL_ATTRIBUTES.isdisjoint(attributes):
                    role = BY_ARIA_ROLE.get(attributes.get("role") or "", role)
                    if not pieces and "sponsored" in (attributes.get("rel") or ""):
                        role = advert
                    if not with_hidden and role != _PANEL and _is_hidden(attributes):
                        outline.gaps += [(len(blocks), node)] if node.first_child is None else []
                        continue
            if ad_ids and node.mem_id in ad_ids:
                role = advert
            if depth > _DEEPEST:
                pieces.extend(filter(str.strip, [node.text(separator=" ")]))
            elif kind == _BLOCK or role == advert:
                if pieces:
                    end_block(owner_tag, owner)
                start, first_box = len(blocks), len(boxes)
                if role == control and (owner_tag in HEADINGS or "aria-expanded" in attributes):
                    role = 0  # A button that opens a part of the page is that part's heading.
                words = _plain_furniture(node) if role in _FURNITURE and not inside else None
                if words is not None and not in_detail:
                    blocks.extend([Block(words, tag, 0, node, [], margin)] if words else ())
                elif tag == "pre":
                    _add_code(node, blocks)
                else:
                    walk(node, node, tag, link, inside or role in _CONTENT, depth + 1)
                    if pieces:
                        end_block(tag, node)
                    if tag == "tr":
                        _join_cells(node, outline, start, first_box)
                count = len(blocks) - start
                if words is not None:
                    del boxes[first_box:]
                    for block in blocks[start:]:
                        block.zone = _FURNITURE[role]
                elif count > 1 or (count and role):
                    boxes.append(Box(start, start + count, role, node))
                elif not count and attributes and (node.first_child is None or next(node.iter(), None) is None):
                    outline.gaps.append((start, node))
            elif kind == _BREAK:
                if pieces:
                    end_block(owner_tag, owner)
            elif role == control:
                continue
            elif tag == "a" and "href" in attributes:
                outline.links.append((len(blocks), attributes["href"] or ""))
                if pieces and (before := node.prev) is not None and before.tag == "a":
                    pieces.append(" ")  # A row of links, which only the style sheet sets apart.
                walk(node, owner, owner_tag, node, inside, depth + 1)
            else:
                if "id" in attributes and node.first_child is None:
                    outline.gaps.append((len(blocks), node))
                elif tag and inside:
                    outline.times += filter(None, [attributes.get("datetime")])
                walk(node, owner, owner_tag, link, inside, depth + 1)

    for root in roots:
        # A part that a rule chose is content, with whatever menus it holds.
        tag, start = root.tag or "", len(blocks)
        if tag == "pre":
            _add_code(root, blocks)
        else:
            walk(root, root, tag, None, tag != "body", 0)
        if pieces:
            end_block(tag, root)
        if tag == "tr":
            _join_cells(root, outline, start, len(boxes))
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
    return text if is_links and node.css_first(":is(h1,main,article)") is None else None


def _add_code(pre: LexborNode, blocks: list[Block]) -> None:
    for line_break in pre.css(":is(br,div+div)"):
        line_break.replace_with("\n") if line_break.tag == "br" else line_break.insert_before("\n")
    if code := "\n".join(line.rstrip() for line in pre.text().splitlines() if line and not line.isspace()):
        blocks.append(Block(code, "pre", 0, pre, [], Zone.MARGIN))


def cell_of(element: LexborNode) -> LexborNode:
    while element.tag not in ("td", "th") and element.parent is not None:
        element = element.parent
    return element


def _join_cells(row: LexborNode, outline: Outline, start: int, first_box: int) -> None:
    """A row of data is one block. A row that lays a page out is left as it is."""
    cells = outline.blocks[start:]
    if not cells or len(outline.boxes) > first_box or any(len(c.text) > _LONGEST_CELL or c.tag == "pre" for c in cells):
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
