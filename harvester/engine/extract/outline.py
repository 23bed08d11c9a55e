"""One walk through a page, which gives its visible text as blocks, and the elements that group them as boxes."""

import re
from functools import cache

from selectolax.lexbor import LexborHTMLParser, LexborNode

from harvester.engine.ads import AdBlocker, PageAds
from harvester.engine.extract import controls
from harvester.engine.extract.blocks import HEADINGS, STRIKE, Block, Box, Outline, TextRun, Zone, cell_of
from harvester.engine.extract.characters import is_anchor_mark, is_raised, off_the_line, visible
from harvester.engine.extract.controls import Attributes
from harvester.engine.extract.roles import BY_ARIA_ROLE, BY_TAG, PartRole, may_name_no_advert, role_of_id, role_of_name
from harvester.engine.extract.tables import Tables

__all__ = ["HEADINGS", "Block", "Box", "Outline", "TextRun", "Zone", "cell_of", "outline_of"]

_BLOCKS = HEADINGS | {
    *("p", "div", "li", "dt", "dd", "tr", "td", "th", "pre", "ul", "ol", "dl", "table", "caption", "blockquote"),
    *("section", "article", "main", "header", "footer", "nav", "aside", "figure", "figcaption", "form", "fieldset"),
    *("legend", "address", "details", "summary", "center", "dialog", "button"),
}
_NEVER_TEXT = {
    *("script", "style", "noscript", "template", "iframe", "object", "canvas", "video", "audio"),
    *("datalist", "title", "link", "meta"),
}
_FIELDS = ("input", "select", "textarea", "progress", "meter")
_STRIKING = ("del", "s", "strike")
_STRIKING_CLASSES = frozenset(
    {"line-through", "strike", "strikethrough", "strike-through", "strikeout", "text-decoration-line-through"}
)
_STATE_CLASSES = _STRIKING_CLASSES | {"disabled"}
# A picture in one of these is a value, even with no words beside it.
_CELLS = frozenset({"td", "th", "dd"})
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
_HEADER = PartRole.HEADER.value
_HIDDEN = -1
_STRUCK = -2
_DEEPEST = 300
_SHORT_FURNITURE = 300
_LONG_LINK = 40
_MANY_LABELS = 20
_NEEDS_A_LOOK = max(PartRole) + 1
_MOST_KNOWN_NAMES = 50_000
# A telling element says something by its attributes, even when it is empty.
_SKIP, _FIELD, _PICTURE, _INLINE, _TELLING, _BLOCK, _BREAK = range(7)
_STATES = frozenset({"aria-disabled", "aria-checked", "aria-pressed", "disabled"})
_TELLING_ATTRIBUTES = _STATES | {"id", "role", "style", "hidden", "aria-controls", "start"}
_Resume = tuple[LexborNode, LexborNode | None, "_Resume | None"]


def _by_tag_id() -> tuple[int, dict[int, tuple[int, str, int]]]:
    """Return the tag id of text nodes, and each known tag's kind, name and role by its id.

    An id is much quicker to get than a name.
    """
    tree = LexborHTMLParser("text<!---->")
    assert tree.body and tree.body.first_child and tree.body.last_child
    table = {tree.body.last_child.tag_id: (_SKIP, "", 0)}
    tags_by_kind = {
        _SKIP: _NEVER_TEXT,
        _FIELD: _FIELDS,
        _PICTURE: ("img", "svg", "picture"),
        _INLINE: ("sup", "sub"),
        _TELLING: ("a", "time"),
        _BLOCK: _BLOCKS,
        _BREAK: ("br", "hr"),
    }
    for kind, tags in tags_by_kind.items():
        table |= {tree.create_node(tag).tag_id: (kind, tag, int(BY_TAG.get(tag, 0))) for tag in tags}
    table |= {tree.create_node(tag).tag_id: (_INLINE, tag, _STRUCK) for tag in _STRIKING}
    return tree.body.first_child.tag_id, table


_DIGITS = frozenset("0123456789")
_TEXT_ID, _TAGS = _by_tag_id()
_OTHER_TAG = (_INLINE, "", 0)


class _KnownNames(dict[str | None, int]):
    """The role of each class and class list, or `_NEEDS_A_LOOK` if it names a state or ad rules start from it.

    A site repeats a few hundred.
    """

    def __init__(self, blocker: AdBlocker) -> None:
        self[None] = 0
        self._listed = blocker.listed_names

    def __missing__(self, classes: str) -> int:
        role = 0
        for name in classes.split():
            named = self.get(name)
            if named is None:
                needs_a_look = name in self._listed or name in _STATE_CLASSES
                named = _NEEDS_A_LOOK if needs_a_look else role_of_name(name)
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
    items = outline.items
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
    tables = Tables(outline)
    # The ids of the panels that a heading or button unfolds.
    panels: set[str] = set()
    # While words are struck out: by which element, and from which piece on.
    struck_by: LexborNode | None = None
    struck_from = 0
    # Descriptions of what stands within the present block, which follow it.
    waiting: list[Block] = []

    def end_block(tag: str, element: LexborNode) -> None:
        nonlocal linked, runs
        if struck_by is not None:
            mark_struck(struck_by)
        text = "".join(pieces).strip().replace("\n", " ")
        if "  " in text or "\t" in text or "\r" in text or not (text.isascii() or text.isprintable()):
            text = " ".join(text.split())
            if not text.isprintable():
                text = " ".join(visible(text).split())
        if text:
            blocks.append(Block(text, tag, linked, element, runs, margin))
        pieces.clear()
        linked = 0
        if runs:
            runs = []
        if waiting:
            blocks.extend(waiting)
            waiting.clear()

    def say(text: str, element: LexborNode, link: LexborNode | None) -> None:
        pieces.append(text)
        if in_detail:
            runs.append((text, element, link))

    def describe(text: str, tag: str, element: LexborNode, link: LexborNode | None) -> None:
        if text:
            own_runs: list[TextRun] = [(f" {text} ", element, link)] if in_detail and tag == "icon" else []
            (waiting if pieces else blocks).append(Block(text, tag, 0, element, own_runs, margin))

    def mark_struck(element: LexborNode) -> None:
        nonlocal struck_from
        worded = [number for number in range(struck_from, len(pieces)) if pieces[number].strip()]
        struck_from = 0
        if not worded:
            return
        # The marks stand next to the words, so a piece's own spaces are cut off.
        for number, at_end in ((worded[-1], True), (worded[0], False)):
            piece = pieces[number]
            cut = len(piece.rstrip()) if at_end else len(piece) - len(piece.lstrip())
            pieces[number : number + 1] = [piece[:cut], STRIKE, piece[cut:]]
            if in_detail:
                _, parent, link = runs[number]
                marked = [(piece[:cut], parent, link), (STRIKE, element, None), (piece[cut:], parent, link)]
                runs[number : number + 1] = marked

    def role_from_attributes(node: LexborNode, attributes: Attributes, tag: str, role: int, named: int) -> int:
        """Return the role of an element that has more to it than classes, and note the state that it shows."""
        is_struck = role == _STRUCK
        has_state = not _STATES.isdisjoint(attributes)
        # A section's id is usually made from its heading.
        element_id = attributes.get("id") if tag != "section" else None
        if named == _NEEDS_A_LOOK or element_id in listed:
            classes = attributes.get("class") or ""
            names = classes.split()
            if element_id in listed or not listed.isdisjoint(names):
                ads.apply_named(blocker.rules_for_names(classes, element_id), node)
            named = max(map(role_of_name, names), default=0)
            is_struck = is_struck or not _STRIKING_CLASSES.isdisjoint(names)
            has_state = has_state or "disabled" in names
        if (named or element_id) and tag != "main":
            role = max(role, named, role_of_id(element_id) if element_id else 0)
        if "role" in attributes:
            role = BY_ARIA_ROLE.get(attributes["role"] or "", role)
        if "style" in attributes or "hidden" in attributes:
            if not with_hidden and _is_hidden(attributes) and not _is_folded(attributes, role, panels):
                return _HIDDEN
            is_struck = is_struck or "line-through" in (attributes.get("style") or "")
        if "aria-controls" in attributes and attributes.get("aria-haspopup", "false") == "false":
            panels.update((attributes["aria-controls"] or "").split())
        if has_state and (tag != "button" or not controls.is_disabled(attributes)):
            describe(controls.describe_state(node, attributes), "control", node, None)
        if tag == "ol" and (start := attributes.get("start") or "1") != "1" and start.isdecimal():
            describe(f"The list starts at {start}", "control", node, None)
        return _STRUCK if is_struck and role < _HEADER else role

    def add_picture(node: LexborNode, tag: str, owner_tag: str, link: LexborNode | None) -> None:
        """Add the words that a picture draws, or those that it stands for if it is an icon."""
        if tag == "svg" and node.text(strip=True) and (drawn := _drawn_words(node)):
            say(f" {drawn} ", node, link)
            return
        if tag == "picture":
            node = node.css_first("img") or node
        in_cell = owner_tag in _CELLS
        if not (in_cell or controls.may_be_icon(node, tag, is_in_line=bool(pieces) or owner_tag == "li")):
            return
        attributes = node.attributes
        label = controls.icon_label(node, tag, attributes, in_cell=in_cell)
        is_icon = label and (in_cell or pieces or owner_tag == "li" or controls.looks_like_icon(node, attributes))
        if is_icon and not _is_hidden(attributes):
            describe(label, "icon", node, link)

    # This loop is most of what a harvest costs, so it is one function, and tests the commonest cases first.
    def walk(
        following: LexborNode | None,
        owner: LexborNode,
        owner_tag: str,
        link: LexborNode | None,
        in_content: bool,
        depth: int,
    ) -> None:
        nonlocal linked, struck_by, struck_from
        # Where to go on after the inline elements that are open, and in which link. A call for each would cost more.
        resume: _Resume | None = None
        while True:
            if following is None:
                if resume is None:
                    return
                following, link, resume = resume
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
                        runs.append((visible(text), node.parent or owner, link))
                continue
            kind, tag, role = tag_info(tag_id, _OTHER_TAG)
            if kind < _INLINE:
                if kind == _PICTURE:
                    if owner_tag in _CELLS or (link is None and owner_tag != "button"):
                        add_picture(node, tag, owner_tag, link)
                elif kind == _FIELD:
                    attributes = node.attributes
                    if attributes.get("type") != "hidden" and (tag == "select" or not _is_hidden(attributes)):
                        describe(controls.describe_field(node, tag, attributes), "control", node, None)
                continue
            child = node.first_child
            if child is None and kind != _TELLING:
                if kind == _INLINE:
                    may_be_filled: object = node.id
                    if owner_tag in _CELLS or (pieces and link is None):
                        add_picture(node, tag, owner_tag, link)
                else:
                    if pieces:
                        end_block(owner_tag, owner)
                    may_be_filled = kind == _BLOCK
                if may_be_filled:
                    gaps.append((len(blocks), node))
                continue
            attributes = node.attributes
            if attributes:
                classes = attributes.get("class")
                named = known_names[classes]
                has_other_attributes = not classes or len(attributes) > 1
                if named == _NEEDS_A_LOOK or (has_other_attributes and not _TELLING_ATTRIBUTES.isdisjoint(attributes)):
                    role = role_from_attributes(node, attributes, tag, role, named)
                    if role == _HIDDEN:
                        continue
                elif named and named > role >= 0 and tag != "main":
                    role = named
                if "rel" in attributes and not pieces and "sponsored" in (attributes["rel"] or ""):
                    role = _ADVERT
            is_striking = False
            if role:
                if role == _STRUCK:
                    role = 0
                    is_striking = struck_by is None
                    if is_striking:
                        if pieces and kind == _BLOCK:
                            end_block(owner_tag, owner)
                        struck_by = node
                        struck_from = len(pieces)
                elif role == _ADVERT and link is None and _is_no_advert(node, attributes):
                    role = 0
            if ad_ids and node.mem_id in ad_ids:
                role = _ADVERT
            if depth > _DEEPEST:
                text = node.text(separator=" ")
                if text.strip():
                    say(text, node, link)
            elif kind == _BLOCK or role == _ADVERT:
                if pieces:
                    end_block(owner_tag, owner)
                start = len(blocks)
                if role:
                    if role == _CONTROL and (owner_tag in HEADINGS or _unfolds(attributes, known_names)):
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
                    if tag == "fieldset" and "disabled" in attributes:
                        describe("These fields are disabled", "control", node, None)
                    elif tag == "button" and (pieces or len(blocks) > start) and controls.is_disabled(attributes):
                        say(" (disabled)", node, None)
                    if pieces:
                        end_block(tag, node)
                    if tag == "tr":
                        tables.join_row(node, start)
                count = len(blocks) - start
                if count:
                    if count > 1 or role:
                        boxes.append(Box(start, start + count, role, node))
                    if tag == "li":
                        items.append(Box(start, start + count, role, node))
                elif attributes and next(node.iter(), None) is None:
                    gaps.append((start, node))
            elif role == _CONTROL:
                if owner_tag in _CELLS:
                    describe(controls.spoken_label(node), "icon", node, link)
            elif pieces and pieces[-1][-1:] in _DIGITS and not tag and attributes and is_raised(attributes):
                first = len(pieces)
                walk(child, owner, owner_tag, link, in_content, depth + 1)
                if first < len(pieces):
                    set_off_the_line("sup", first)
            elif not (tag or is_striking):
                if following is not None:
                    resume = (following, link, resume)
                following = child
            elif tag == "a" and "href" in attributes:
                href = attributes["href"] or ""
                if "#" in href and not is_striking and is_anchor_mark(node.text()):
                    continue
                links.append((len(blocks), href))
                if pieces and (before := node.prev) is not None and before.tag == "a":
                    say(" ", owner, None)  # A row of links, which only the style sheet sets apart.
                if is_striking:
                    walk(child, owner, owner_tag, node, in_content, depth + 1)
                else:
                    if following is not None:
                        resume = (following, link, resume)
                    following = child
                    link = node
            else:
                if child is None and "id" in attributes:
                    gaps.append((len(blocks), node))
                elif tag == "time" and in_content and (time := attributes.get("datetime")):
                    outline.times.append(time)
                first = len(pieces)
                start = len(blocks)
                walk(child, owner, owner_tag, link, in_content, depth + 1)
                if tag in ("sup", "sub") and start == len(blocks) and first < len(pieces):
                    set_off_the_line(tag, first)
            if is_striking:
                mark_struck(node)
                struck_by = None

    def set_off_the_line(tag: str, first: int) -> None:
        before = pieces[first - 1][-1:] if first else ""
        pieces[first:] = off_the_line(tag, pieces[first:], before)
        if in_detail:
            runs[first:] = [(visible(text), *run[1:]) for text, run in zip(pieces[first:], runs[first:], strict=True)]

    def add_furniture(node: LexborNode, tag: str, words: str, zone: Zone, depth: int) -> None:
        start = len(blocks)
        first_box = len(boxes)
        if in_detail:
            known_panels = panels.copy()
            walk(node.first_child, node, tag, link=None, in_content=False, depth=depth + 1)
            panels.intersection_update(known_panels)  # The quick reading does not see these.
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
            tables.join_row(root, start)
    # It refers to itself, which would keep the whole tree until a garbage collection.
    walk = None  # type: ignore[assignment]
    return outline


def _is_hidden(attributes: Attributes) -> bool:
    style = attributes.get("style") or ""
    may_hide = "none" in style or "hidden" in style
    if may_hide and _HIDING_STYLE.search(style):
        return True
    return attributes.get("hidden", "until-found") != "until-found"


def _is_folded(attributes: Attributes, role: int, panels: set[str]) -> bool:
    """Tell whether a hidden element is a panel that a click unfolds, and not a menu or a dialog."""
    is_named_by_heading = attributes.get("role") == "region" and "aria-labelledby" in attributes
    is_controlled = is_named_by_heading or attributes.get("id") in panels
    return role == _PANEL or (is_controlled and role < _HEADER)


def _unfolds(button: Attributes, known_names: _KnownNames) -> bool:
    if known_names.get(button.get("class")) == _PANEL:
        return True
    return "aria-expanded" in button and button.get("aria-haspopup", "false") == "false"


def _is_no_advert(node: LexborNode, attributes: Attributes) -> bool:
    """Tell whether the "ad" in an element's name is short for something else. An advert leads somewhere."""
    if not may_name_no_advert(f"{attributes.get('class') or ''} {attributes.get('id') or ''}"):
        return False
    return node.css_first(":is(a,iframe,ins,script)") is None


def _drawn_words(svg: LexborNode) -> str:
    if _is_hidden(svg.attributes) or svg.attributes.get("aria-hidden") == "true":
        return ""
    labels = [drawn.text(separator=" ").strip() for drawn in svg.css(":is(text,foreignObject)")]
    # The initials on a map say nothing apart from their places, and are drawn in any order.
    if len(labels) > _MANY_LABELS:
        labels = [label for label in labels if len(label) > 3 or not label.isalpha()]
    return " ".join(label for label in labels if any(map(str.isalnum, label)))


def _plain_furniture(node: LexborNode) -> str | None:
    """Return the text of a menu, footer or notice, unless it may be a misnamed or unclosed wrapper of content."""
    text = node.text(separator=" ", strip=True, skip_empty=True)
    is_tagged = node.tag in ("nav", "footer")
    if len(text) < _SHORT_FURNITURE and (is_tagged or not text):
        return text
    is_links = len(text) < _SHORT_FURNITURE or len(text) < _SHORT_FURNITURE + len(node.css("a")) * _LONG_LINK
    if not is_links:
        return None
    # An element that was left open has swallowed all that followed it.
    is_no_wrapper = (is_tagged or node.tag == "ul") and node.next is not None
    return text if is_no_wrapper or node.css_first(":is(h1,main,article)") is None else None


def _add_code(pre: LexborNode, blocks: list[Block]) -> None:
    for line_break in pre.css(":is(br,div+div)"):
        if line_break.tag == "br":
            line_break.replace_with("\n")
        else:
            line_break.insert_before("\n")
    lines = [line.rstrip() for line in visible(pre.text()).splitlines() if line and not line.isspace()]
    if lines:
        blocks.append(Block("\n".join(lines), "pre", linked=0, element=pre, runs=[], zone=Zone.MARGIN))
