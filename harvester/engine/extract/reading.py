"""A page or file as blocks in zones: what the stored text, the comparison and the reader all start from."""

import re
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote, urlsplit

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from harvester.engine.ads import AdBlocker, PageAds
from harvester.engine.extract.nesting import require_readable
from harvester.engine.extract.outline import Block, Box, Outline, Zone, outline_of
from harvester.engine.extract.roles import PartRole
from harvester.engine.extract.zones import assign_zones
from harvester.engine.settings.options import Options
from harvester.engine.settings.rules import selected

_ALWAYS_COMPARED = (Zone.CONTENT, Zone.MARGIN, Zone.SIDEBAR)
_FURNITURE = (Zone.NAVIGATION, Zone.FOOTER)
DOCUMENT_ENDINGS = (".pdf", ".doc", ".docx", ".xls", ".xlsx", ".csv", ".ppt", ".pptx", ".odt", ".ods", ".zip")
_GENERATED_NAME = re.compile(r"[0-9a-f]{8}|\d{10}")


@dataclass
class Reading:
    tree: LexborHTMLParser
    ads: PageAds
    outline: Outline
    stretch: range
    options: Options
    # A rule set names the content, and the page has no such part.
    misses_content: bool = False

    @cached_property
    def marked_boxes(self) -> list[Box]:
        """Those within the content whose names set them apart from it."""
        blocks = self.outline.blocks
        return [
            box
            for box in self.outline.boxes
            if box.role >= PartRole.AUTHOR and blocks[box.start].zone is not Zone.CONTENT
        ]

    def kept(self) -> list[Block]:
        """The blocks that make the stored text. Where none is content, whatever there is."""
        blocks, keeps_ads = self.outline.blocks, self.options.disable_adblocker
        if not self.options.full_page:
            zones = (Zone.CONTENT, Zone.ADVERT) if keeps_ads else (Zone.CONTENT,)
            if content := [block for block in blocks[self.stretch.start : self.stretch.stop] if block.zone in zones]:
                return content
            return [block for block in blocks if block.zone is Zone.MARGIN]
        return [block for block in blocks if keeps_ads or block.zone is not Zone.ADVERT]

    def linked_documents(self) -> list[tuple[int, str]]:
        """The names of the files that the content links to, by block. A new edition often keeps the old label."""
        found = []
        zones = compared_zones(self.options)
        for index, href in self.outline.links:
            if (
                index in self.stretch
                and self.outline.blocks[index].zone in zones
                and "." in href
                and (path := href.partition("?")[0].lower()).endswith(DOCUMENT_ENDINGS)
            ):
                name = unquote(path.rpartition("/")[2]).replace("\x00", "")
                found += [] if _GENERATED_NAME.search(name) else [(index, name)]
        return list(dict.fromkeys(found))


def compared_zones(options: Options) -> tuple[Zone, ...]:
    return _ALWAYS_COMPARED + _FURNITURE if options.full_page else _ALWAYS_COMPARED


def read_html(
    html: str, url: str, options: Options, blocker: AdBlocker, *, in_detail: bool = False, to_compare: bool = False
) -> Reading:
    require_readable(source := html.encode(errors="ignore"))
    tree = LexborHTMLParser(source, scripting=True, options=LexborDocumentOptions.WO_EVENTS)
    ads, in_detail, rules = blocker.ads_in(tree, url), in_detail or options.full_page, options.rules
    if tree.body is None:
        return Reading(tree, ads, Outline(), range(0), options)
    # All are chosen before any goes, since a selector may count siblings.
    chosen = [] if options.full_page else selected(tree, rules.content)
    for node in selected(tree, (() if options.full_page else rules.drop) + (rules.ignore if to_compare else ())):
        if node.tag not in ("html", "body"):
            node.decompose(recursive=False)
    if chosen:
        outline = outline_of(_outermost_attached(chosen), blocker, ads, in_detail=in_detail, with_hidden=True)
        adverts = {index for box in outline.boxes if box.role == PartRole.ADVERT for index in range(box.start, box.end)}
        for index, block in enumerate(outline.blocks):
            block.zone = Zone.ADVERT if index in adverts else Zone.CONTENT
        return Reading(tree, ads, outline, range(len(outline.blocks)), options)
    outline = outline_of([tree.body], blocker, ads, in_detail=in_detail)
    if not any(block.zone is Zone.MARGIN for block in outline.blocks):
        # Some pages send all their content hidden, for a script to uncover.
        uncovered = outline_of([tree.body], blocker, ads, in_detail=in_detail, with_hidden=True)
        if sum(len(block.text) for block in uncovered.blocks if block.zone is Zone.MARGIN) > 500:
            outline = uncovered
    return Reading(tree, ads, outline, assign_zones(outline), options, bool(rules.content) and not options.full_page)


def _outermost_attached(nodes: list[LexborNode]) -> list[LexborNode]:
    ids, found = {node.mem_id for node in nodes}, []
    for node in nodes:
        above = node.parent
        while above is not None and above.mem_id not in ids and above.tag != "html":
            above = above.parent
        if node.tag == "html" or (above is not None and above.mem_id not in ids):
            found.append(node)
    return found


def file_name(url: str) -> str:
    return unquote(urlsplit(url).path.rpartition("/")[2]).replace("\x00", "")
