"""Makes one block of each row of a table, with every cell under its column."""

from selectolax.lexbor import LexborNode

from harvester.engine.extract.blocks import HEADINGS, Block, Outline, Zone, cell_of
from harvester.engine.extract.roles import PartRole

_LONGEST_CELL = 400
_MOST_BLOCKS_IN_CELL = 4
# A few bytes of markup must not make megabytes of text.
_MOST_SPANNED_COLUMNS = 100
_MOST_ADDED_CHARACTERS = 500_000
_MOST_ROWS = 65_534
_NOT_IN_DATA = frozenset({"tr", "pre"})
_ROLES_IN_DATA = (PartRole.NONE.value, PartRole.CONTROL.value)


class Tables:
    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._added_by_spans = 0
        # For each group of rows, by column: a cell that reaches down, its text, and how many more rows it covers.
        self._reaching: dict[int, dict[int, tuple[LexborNode, str, int]]] = {}

    def join_row(self, row: LexborNode, start: int) -> None:
        """Join the blocks from `start` on. A row that lays a page out is left as it is."""
        outline = self._outline
        blocks = outline.blocks[start:]
        section = row.parent or row
        cells = [cell for cell in row.iter() if cell.tag in ("td", "th")]
        in_cells: dict[int, list[Block]] = {cell.mem_id: [] for cell in cells}
        for block in blocks:
            if block.tag != "control":
                cell = block.element if block.tag == "td" else cell_of(block.element)
                in_cells.setdefault(cell.mem_id, []).append(block)
        texts = [held[0].text if len(held) == 1 else _cell_text(held) for held in in_cells.values()]
        is_data = len(texts) == len(cells) and self._holds_data(list(in_cells.values()), texts, start)
        cells, texts = self._in_columns(section, cells, texts if is_data else [""] * len(cells))
        if not (is_data and any(in_cells.values())):
            return
        joined = Block(
            "\t".join(texts).rstrip(),
            "tr",
            linked=sum([block.linked for block in blocks]),
            element=row,
            runs=[run for block in blocks for run in block.runs],
            zone=Zone.MARGIN,
            group=(section.parent or section).mem_id,
            cells=cells,
        )
        outline.blocks[start:] = [joined, *[block for block in blocks if block.tag == "control"]]
        self._point_at_row(start)

    def _holds_data(self, cells: list[list[Block]], texts: list[str], start: int) -> bool:
        if max(map(len, texts), default=0) > _LONGEST_CELL:
            return False
        for blocks in cells:
            for block in blocks:
                if block.tag in _NOT_IN_DATA:
                    return False
            if len(blocks) > 1:
                is_laid_out = len(cells) == 1 or any(block.tag in HEADINGS for block in blocks)
                if is_laid_out or len(blocks) > _MOST_BLOCKS_IN_CELL:
                    return False
        for box in reversed(self._outline.boxes):
            if box.start < start:
                break
            if box.role not in _ROLES_IN_DATA:
                return False
        return True

    def _in_columns(
        self, section: LexborNode, cells: list[LexborNode], texts: list[str]
    ) -> tuple[list[LexborNode], list[str]]:
        """Return a cell and a text for each column. A text is repeated in each row that it spans, but not sideways."""
        above = self._reaching.pop(section.mem_id, {})
        if self._added_by_spans > _MOST_ADDED_CHARACTERS:
            return cells, texts
        if above:
            self._added_by_spans += max(above) + sum(len(text) for _, text, _ in above.values())
        columns: list[tuple[LexborNode, str, int]] = []
        for cell, text in zip(cells, texts, strict=True):
            while len(columns) in above:
                columns.append(above.pop(len(columns)))
            attributes = cell.attributes
            rows = (_span(attributes["rowspan"]) or _MOST_ROWS) if "rowspan" in attributes else 1
            columns.append((cell, text, rows))
            if "colspan" in attributes:
                width = min(_span(attributes["colspan"]), _MOST_SPANNED_COLUMNS - len(columns))
                columns += [(cell, "", rows)] * (width - 1)
        for number in sorted(above):
            if number >= len(columns):
                columns += [(section, "", 1)] * (number - len(columns))
                columns.append(above[number])
        self._added_by_spans += len(columns) - len(cells)
        self._reaching[section.mem_id] = {
            number: (cell, text, rows - 1)
            for number, (cell, text, rows) in enumerate(columns[:_MOST_SPANNED_COLUMNS])
            if rows > 1
        }
        return [column[0] for column in columns], [column[1] for column in columns]

    def _point_at_row(self, row: int) -> None:
        """Make what was noted of the cells' blocks refer to the row that has taken their place."""
        outline = self._outline
        for boxes in (outline.boxes, outline.items):
            while boxes and boxes[-1].start >= row:
                boxes.pop()
        links = outline.links
        last = len(links) - 1
        while last >= 0 and links[last][0] > row:
            links[last] = (row, links[last][1])
            last -= 1


def _cell_text(blocks: list[Block]) -> str:
    """Return a cell's words, and those of its icons that say something more."""
    words = " ".join([block.text for block in blocks if block.tag != "icon"])
    for block in blocks:
        if block.tag == "icon" and block.text in words:
            block.runs = []
        elif block.runs:
            block.runs.append((" ", block.element, None))
    return " ".join([block.text for block in blocks if block.tag != "icon" or block.text not in words])


def _span(written: str | None) -> int:
    digits = (written or "").strip()[:5]
    return int(digits) if digits.isdecimal() else 1
