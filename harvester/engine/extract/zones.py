"""Decides which of a page's blocks are its content, and what the others are. In doubt, text is kept."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, compress, pairwise
from operator import attrgetter

from harvester.engine.extract.labels import label_in
from harvester.engine.extract.outline import HEADINGS, Block, Box, Outline, Zone
from harvester.engine.extract.roles import PartRole

# Sizes are in characters of prose, as `_weights` counts them.
_SENTENCE, _PARAGRAPH, _LONG_PARAGRAPH, _ARTICLE = 60, 200, 400, 1000
_MOSTLY = 0.6
_BOXES_SEARCHED = 500
_START, _END, _ROLE = attrgetter("start"), attrgetter("end"), attrgetter("role")
_PRICE = re.compile(r"[$€£¥₹]")

# Strongest first: a box inside one that is already placed stays with it.
_ZONE_OF = {
    PartRole.ADVERT: Zone.ADVERT,
    PartRole.FOOTER: Zone.FOOTER,
    PartRole.NAVIGATION: Zone.NAVIGATION,
    PartRole.NOTICE: Zone.NOTICE,
    PartRole.ROTATING: Zone.ROTATING,
    PartRole.SIDEBAR: Zone.SIDEBAR,
    PartRole.HEADER: Zone.SIDEBAR,
    **dict.fromkeys((PartRole.CONTROL, PartRole.DETAILS, PartRole.EXTRA, PartRole.AUTHOR), Zone.MARGIN),
}
_MARKS_CONTENT = (PartRole.MAIN.value, PartRole.ARTICLE.value, PartRole.BODY.value)
_UNPLACED = (Zone.MARGIN,)
_YIELDS_TO = dict.fromkeys((Zone.ADVERT, Zone.ROTATING), (Zone.MARGIN, Zone.SIDEBAR))
# Looking a member up in its enum takes five times as long as reading a constant, and these are asked of every box.
_ADVERT, _HEADER, _ROTATING = PartRole.ADVERT.value, PartRole.HEADER.value, PartRole.ROTATING.value
_MENUS, _ASIDES = (
    (PartRole.NAVIGATION, PartRole.FOOTER),
    (PartRole.ROTATING, PartRole.SIDEBAR, PartRole.EXTRA),
)
_MARGINAL = {role for role, zone in _ZONE_OF.items() if zone is Zone.MARGIN}


def assign_zones(outline: Outline) -> range:
    """Returns the stretch of blocks in which the content lies."""
    page = _Page(outline)
    page.set_aside_marked_boxes()
    page.set_aside_labelled_boxes()
    page.set_aside_comments()
    stretch = page.content_stretch()
    page.set_aside_link_lists(stretch)
    page.set_aside_what_surrounds_posts(stretch)
    page.set_aside_second_copies(stretch)
    content = Zone.CONTENT
    for index in page.open_in(stretch):
        outline.blocks[index].zone = content
    return stretch


def _weights(blocks: list[Block]) -> list[float]:
    """How much each block speaks for its surroundings being content."""
    weights, margin, has_price = list[float](), Zone.MARGIN, _PRICE.search
    for block in blocks:
        text, linked = block.text, block.linked
        plain = size - linked if (size := len(text)) > linked else 0
        if block.zone is not margin:
            weights.append(0)
        elif plain >= _SENTENCE or block.tag in ("pre", "tr"):
            weights.append(plain)
        elif "$" in text or (not text.isascii() and has_price(text)):
            weights.append(_SENTENCE)
        # A linked headline or a whole linked card is an item of a listing. A short link is a menu entry.
        elif linked and (linked >= _SENTENCE or block.tag in HEADINGS):
            weights.append(size / 2)
        else:
            weights.append(plain / 3)
    return weights


def _outermost(boxes: list[Box]) -> list[Box]:
    found: list[Box] = []
    for box in reversed(boxes):
        if not found or box.end <= found[-1].start:
            found.append(box)
    return found[::-1]


class _Page:
    def __init__(self, outline: Outline) -> None:
        self._blocks, self._boxes, margin = outline.blocks, outline.boxes, Zone.MARGIN
        self.is_open = [block.zone is margin for block in self._blocks]
        self._weights = _weights(self._blocks)
        self._sizes = [0, *accumulate([len(block.text) if block.zone is margin else 0 for block in self._blocks])]
        self._linked = [0, *accumulate([block.linked if block.zone is margin else 0 for block in self._blocks])]
        self._titles = [index for index, block in enumerate(self._blocks) if block.tag == "h1" and self.is_open[index]]
        self._by_role: defaultdict[int, list[Box]] = defaultdict(list)
        named = list(filter(_ROLE, self._boxes))
        for box in named:
            self._by_role[box.role].append(box)
        self._marked = _outermost([box for box in named if box.role in _MARKS_CONTENT])
        self._add_up()

    def set_aside_marked_boxes(self) -> None:
        total = self._sums[-1]
        for role, zone in _ZONE_OF.items():
            if role not in self._by_role:
                continue
            boxes = _outermost([box for box in self._by_role[role] if self._is_as_marked(box, total)])
            # A name that covers much of the page, box by box, is what this site calls its content.
            if zone is Zone.MARGIN and sum(map(self._prose_in, boxes)) > max(0.4 * total, _PARAGRAPH):
                continue
            # An article's own asides, header and footer are its fact boxes, byline and notes.
            may_be_own = zone not in (Zone.ADVERT, Zone.ROTATING, Zone.MARGIN)
            for box in boxes:
                is_own = may_be_own and self._is_in_marked_content(box)
                self._set_aside(box.start, box.end, Zone.MARGIN if is_own else zone)
        self._add_up()

    def _is_as_marked(self, box: Box, total: float) -> bool:
        """Whether a box is what its name says, and not a misnamed or unclosed wrapper around content."""
        role, prose = box.role, self._sums[box.end] - self._sums[box.start]
        if prose > _PARAGRAPH and (prose > total / 2 or (role == _ADVERT and prose > _LONG_PARAGRAPH)):
            return False
        if self._holds_title(box) and (role not in _MENUS or self._link_share(box) <= _MOSTLY):
            return False
        if role in _ASIDES and self._size(box) > 0.8 * self._sizes[-1] > 0:
            return self._has_sentence_outside(box)
        if role == _HEADER and self._link_share(box) <= _MOSTLY:
            return box.element.tag == "header" and not self._introduces_content(box)
        if role == _ROTATING and not self._link_share(box):
            return not self._is_in_marked_content(box) and self._longest_in(box) < _PARAGRAPH
        return role not in _MARGINAL or prose < total / 10 or self._longest_in(box) < _PARAGRAPH

    def _has_sentence_outside(self, box: Box) -> bool:
        """Without one, a box that is nearly the whole page is what the page is for."""
        others = self._blocks[: box.start] + self._blocks[box.end :]
        return any(block.zone is Zone.MARGIN and block.text.endswith((".", "!", "。")) for block in others)

    def _introduces_content(self, header: Box) -> bool:
        has_heading = any(block.tag in HEADINGS for block in self._blocks[header.start : header.end])
        return self._longest_in(header) > _SENTENCE * 1.5 or (has_heading and self._is_in_marked_content(header))

    def set_aside_labelled_boxes(self) -> None:
        """What says of itself that it is an advert, a box of other pages or a copyright line."""
        for index, block in enumerate(self._blocks):
            text = block.text
            if "©" in text and len(text) <= _PARAGRAPH and text.startswith(("©", "Copyright")):
                self._set_aside(index, index + 1, Zone.MARGIN)
            elif not block.linked and len(text) < _SENTENCE and (label := label_in(text)) and block.tag != "h1":
                if label == PartRole.ADVERT:
                    box = self._links_under(index, 1)
                    self._set_aside(index, box.end if box and box.end - index < 5 else index + 1, Zone.ADVERT)
                elif box := self._links_under(index, 0.45):
                    self._set_aside(index, box.end, Zone.ROTATING)
        self._add_up()

    def _links_under(self, label: int, most_of_page: float) -> Box | None:
        """The links and their blurbs from a label to the end of its box, or to the first block that is neither."""
        # Boxes end in order, and the innermost comes first.
        later = range(bisect_right(self._boxes, label + 1, key=_END), len(self._boxes))
        around = next((self._boxes[n] for n in later[:_BOXES_SEARCHED] if self._boxes[n].start <= label), None)
        end, opens_box = label + 1, around and around.start == label
        limit = min(around.end if around else len(self._blocks), label + _BOXES_SEARCHED)
        while end < limit and self._blocks[end].tag != "h1":
            block = self._blocks[end]
            is_item = block.linked > len(block.text) / 2
            is_next_section = block.tag == self._blocks[label].tag and block.tag in HEADINGS and not is_item
            if is_next_section or not (is_item or (opens_box and len(block.text) < _LONG_PARAGRAPH)):
                break
            end += 1
        box = Box(label, end, PartRole.NONE, self._blocks[label].element)
        is_minor = self._prose_in(box) <= most_of_page * self._sums[-1] and self._size(box) < self._sizes[-1] * 0.75
        return box if is_minor and end > label + 1 and self._link_share(box) > 0.15 else None

    def set_aside_comments(self) -> None:
        """Unless the comments are the page, as in a forum."""
        comments = _outermost([box for box in self._by_role[PartRole.COMMENTS] if not self._holds_title(box)])
        if comments and self._sums[-1] - sum(map(self._prose_in, comments)) > min(self._sums[-1] / 4, _ARTICLE):
            for box in comments:
                self._set_aside(box.start, box.end, Zone.MARGIN)
            self._add_up()

    def content_stretch(self) -> range:
        """Narrows from the page to its main part, its one article and that article's body, with the title above."""
        main = next((box for box in self._by_role[PartRole.MAIN] if self._prose_in(box) >= 0.4 * self._sums[-1]), None)
        start, end = (main.start, main.end) if main else (0, len(self._blocks))
        titles = [index for index in self._titles if start <= index < end and self.is_open[index]]
        for role in (PartRole.ARTICLE, PartRole.BODY):
            if box := self._only_one(role, start, end):
                start, end = box.start, box.end
        above = [index for index in titles if index < start]
        return range(above[-1] if above and not any(start <= index < end for index in titles) else start, end)

    def _only_one(self, role: PartRole, start: int, end: int) -> Box | None:
        total = self._sums[end] - self._sums[start]
        boxes = [box for box in _outermost(self._by_role[role]) if start <= box.start and box.end <= end]
        if max(map(self._prose_in, boxes), default=0) < _LONG_PARAGRAPH:
            return None
        *others, largest = sorted(boxes, key=self._prose_in)
        if role == PartRole.ARTICLE and self._holds_title(largest):
            bodies = self._by_role[PartRole.BODY]
            has_replies = any(box.start >= largest.end and self._prose_in(box) > _SENTENCE for box in bodies)
            has_peers = any(self._prose_in(box) > self._prose_in(largest) / 2 for box in others)
            return largest if self._prose_in(largest) > 0.3 * total and not (has_replies or has_peers) else None
        return largest if not others and total > _ARTICLE and self._prose_in(largest) > total / 2 else None

    def set_aside_link_lists(self, stretch: range) -> None:
        """Only beside prose. On a page without it, the links are the content."""
        prose = self._sums[stretch.stop] - self._sums[stretch.start]
        if prose > max(_ARTICLE, self._linked[stretch.stop] - self._linked[stretch.start]):
            for box in self._boxes:
                if box.end - box.start > 2 and self._prose_in(box) < _SENTENCE and self._link_share(box) > _MOSTLY:
                    self._set_aside(box.start, box.end, Zone.MARGIN)

    def set_aside_what_surrounds_posts(self, stretch: range) -> None:
        """In a thread, the short lines between the posts are names, ranks, dates and buttons."""
        posts = _outermost(
            [box for box in self._by_role[PartRole.BODY] if box.start in stretch and self._prose_in(box)]
        )
        total = self._sums[stretch.stop] - self._sums[stretch.start]
        if len(posts) > 1 and sum(map(self._prose_in, posts)) > _MOSTLY * total:
            in_posts = {index for post in posts for index in range(post.start, post.end)}
            for index in stretch:
                if index not in in_posts and self._blocks[index].tag not in HEADINGS:
                    self.is_open[index] &= self._weights[index] > _SENTENCE * 1.5

    def set_aside_second_copies(self, stretch: range) -> None:
        """Pages often hold a passage twice, for wide screens and for narrow ones."""
        seen, blocks = set(), self._blocks
        for index, following in pairwise(self.open_in(stretch)):
            pair = blocks[index].text, blocks[following].text
            if len(pair[0]) + len(pair[1]) > 2 * _SENTENCE and blocks[index].tag not in ("pre", "tr"):
                self.is_open[index] = pair not in seen
                seen.add(pair)

    def open_in(self, stretch: range) -> Iterator[int]:
        return compress(stretch, self.is_open[stretch.start : stretch.stop])

    def _set_aside(self, start: int, end: int, zone: Zone) -> None:
        yields = _YIELDS_TO.get(zone, _UNPLACED)
        for index in range(start, end):
            if (block := self._blocks[index]).zone in yields:
                block.zone, self.is_open[index], self._weights[index] = zone, False, 0

    def _add_up(self) -> None:
        self._sums = [0, *accumulate(self._weights)]

    def _prose_in(self, box: Box) -> float:
        return self._sums[box.end] - self._sums[box.start]

    def _longest_in(self, box: Box) -> float:
        return max(self._weights[box.start : box.end])

    def _size(self, box: Box) -> int:
        return self._sizes[box.end] - self._sizes[box.start]

    def _link_share(self, box: Box) -> float:
        return (self._linked[box.end] - self._linked[box.start]) / (self._size(box) or 1)

    def _holds_title(self, box: Box) -> bool:
        return bisect_left(self._titles, box.start) < bisect_left(self._titles, box.end)

    def _is_in_marked_content(self, box: Box) -> bool:
        place = bisect_right(self._marked, box.start, key=_START)
        return place > 0 and box.end <= self._marked[place - 1].end
