"""Blocks as the reader view shows them: headings, paragraphs, lists, tables and code, with their links.

Nothing of the page's own markup gets through. The template writes its own tags around text.
"""

import re
from dataclasses import dataclass, field
from itertools import groupby

from selectolax.lexbor import LexborNode

from harvester.engine.extract.outline import HEADINGS, Block, TextRun, cell_of
from harvester.engine.urls import InvalidUrl, parse_url

_STYLES = {"b": "strong", "strong": "strong", "i": "em", "em": "em", "code": "code", "kbd": "code", "tt": "code"}


@dataclass
class Span:
    text: str
    href: str = ""
    style: str = ""


@dataclass
class Part:
    """A heading, paragraph, list or table. Each item is a list of cells. Only a table's rows have more than one."""

    kind: str
    items: list[list[list[Span]]] = field(default_factory=list)


def parts_of(blocks: list[Block], page_url: str) -> list[Part]:
    parts = []
    for (kind, _), group in groupby(enumerate(blocks), lambda numbered: _part_key(*numbered)):
        parts.append(Part(kind, [_cells(block, page_url) for _, block in group]))
    return parts


def _part_key(number: int, block: Block) -> tuple[str, int]:
    """Return a block's kind of part, and a number. Neighbours with the same pair form one list or table."""
    element = block.element
    parent = block.element.parent
    if block.tag in HEADINGS:
        return ("heading" if block.tag in ("h1", "h2") else "subheading"), number
    if block.tag == "tr":
        return "table", 0
    if parent is not None and _opens_list_item(block, parent):
        element = parent
        parent = element.parent
    if element.tag == "li" and parent is not None:
        return ("numbers" if parent.tag == "ol" else "bullets"), parent.mem_id
    is_quoted = "blockquote" in (block.tag, parent.tag if parent else "")
    return {"pre": "code", "dt": "term"}.get(block.tag, "quote" if is_quoted else "paragraph"), number


def _opens_list_item(block: Block, parent: LexborNode) -> bool:
    return block.tag == "p" and parent.tag == "li" and next(parent.iter()) == block.element


def _cells(block: Block, page_url: str) -> list[list[Span]]:
    if not block.runs:
        return [[Span(block.text)]]
    if block.tag != "tr":
        return [[_span(run, page_url) for run in block.runs]]
    cells = [cell for cell in block.element.iter() if cell.tag in ("td", "th")]
    return [[_span(run, page_url, cell) for run in block.runs if cell_of(run[1]) == cell] for cell in cells]


def _span(run: TextRun, page_url: str, cell: LexborNode | None = None) -> Span:
    text, element, link = run
    around = (element.tag, element.parent.tag if element.parent else "")
    cell_style = "strong" if cell and cell.tag == "th" else ""
    style = next((_STYLES[tag] for tag in around if tag in _STYLES), cell_style)
    try:
        href = parse_url(link.attributes["href"] or "", page_url).href if link else ""
    except InvalidUrl:
        href = ""
    return Span(re.sub(r"\s+", " ", text), href, style)
