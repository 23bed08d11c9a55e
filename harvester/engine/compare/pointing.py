"""Turns what a user points at in a diff into an ignored part."""

from collections.abc import Sequence
from dataclasses import dataclass

from harvester.engine.compare.anchors import Anchor, Extent, Surroundings
from harvester.engine.compare.cells import cells_of, without_cells
from harvester.engine.compare.differences import Row, align, digest_of, is_only_noise
from harvester.engine.compare.following import followed
from harvester.engine.compare.ignoring import IgnoredPart
from harvester.engine.compare.lines import Line
from harvester.engine.compare.locating import locate
from harvester.engine.compare.spots import Spot, Version
from harvester.engine.extract.outline import Zone

# Of two forms that differ in more lines, the rest is ignored only as a whole.
_MOST_ALTERNATING_LINES = 50


@dataclass
class _Pointed:
    """The line that was pointed at, and the same line in the other version if it is there."""

    line: Line
    version: Version
    counterpart: Line | None
    other_version: Version

    @property
    def places(self) -> list[str]:
        places = {self.version.place_of(self.line)}
        if self.counterpart:
            places.add(self.other_version.place_of(self.counterpart))
        return sorted(places)


def part_at(row: Row, rows: list[Row], before: Version, after: Version) -> IgnoredPart:
    """Return the part that is a row's line, or those of its cells that differ."""
    pointed = _pointed_at(row, rows, before=before, after=after)
    anchors = [_anchor(pointed, cell, exactly=False) for cell in _changed_cells(pointed) or [None]]
    if not row.after:
        anchors = [followed(anchor, after) for anchor in anchors]
    return IgnoredPart(anchors=anchors)


def both_forms(rows: list[Row], before: Version, after: Version, *, zones: Sequence[Zone]) -> IgnoredPart:
    """Return the part that allows the lines that count only the forms that they have in these two versions."""
    anchors: list[Anchor] = []
    done: set[Line | None] = set()
    for row in rows:
        if len(anchors) >= _MOST_ALTERNATING_LINES:
            break
        if row.counts and row.line not in done:
            pointed = _pointed_at(row, rows, before=before, after=after)
            done.add(pointed.counterpart)
            anchor = _anchor(pointed, None, exactly=True)
            anchors.append(anchor if row.after else followed(anchor, after))
    there = digest_of(align(before.lines, after.lines, zones))
    back = digest_of(align(after.lines, before.lines, zones))
    return IgnoredPart(anchors=anchors, alternation=[there, back])


def _pointed_at(row: Row, rows: list[Row], *, before: Version, after: Version) -> _Pointed:
    if row.before and row.after:
        return _Pointed(row.after, version=after, counterpart=row.before, other_version=before)
    version = after if row.after else before
    other = before if row.after else after
    # A line that was moved or wholly rewritten shows as one removal and one addition.
    unpaired = [each for each in rows if each.differs and not (each.before and each.after)]
    anchor = _anchor_of(version, row.line, [version.place_of(row.line)], cell=None)
    found = locate(anchor.model_copy(update={"extent": Extent.WORDS}), other)
    counterpart = found.line if found and any(each.line is found.line for each in unpaired) else None
    return _Pointed(row.line, version=version, counterpart=counterpart, other_version=other)


def _changed_cells(pointed: _Pointed) -> list[int | None]:
    if pointed.counterpart is None:
        return []
    cells = cells_of(pointed.line)
    others = cells_of(pointed.counterpart)
    if len(cells) < 2 or len(cells) != len(others):
        return []
    differing = {number for number, cell in enumerate(cells) if cell != others[number]}
    changed: list[int | None] = []
    for number in sorted(differing):
        left_out = differing - {number}
        if not is_only_noise(without_cells(pointed.line, left_out), without_cells(pointed.counterpart, left_out)):
            changed.append(number)
    return changed


def _anchor(pointed: _Pointed, cell: int | None, *, exactly: bool) -> Anchor:
    anchor = _anchor_of(pointed.version, pointed.line, pointed.places, cell=cell)
    if pointed.counterpart is None:
        return anchor.model_copy(update={"may_be_absent": True})
    spot = _spot_of(pointed.version, pointed.line, pointed.places, cell=cell)
    other = _spot_of(pointed.other_version, pointed.counterpart, pointed.places, cell=cell)
    is_whole_row = cell is None and len(cells_of(pointed.line)) > 1
    allows_only_these_forms = exactly or is_whole_row or other.text == spot.text
    if allows_only_these_forms:
        extent = Extent.FORMS
    elif other.shape == spot.shape:
        extent = Extent.FIGURES  # Other words in that place are still news.
    else:
        extent = Extent.WORDS
    return anchor.model_copy(update={"extent": extent, "forms": list(dict.fromkeys([other.text, spot.text]))})


def _anchor_of(version: Version, line: Line, places: list[str], *, cell: int | None) -> Anchor:
    column = None if cell is None else version.column_of(line, cell)
    alike = version.lookalikes(places, column)
    spot = _spot_of(version, line, places, cell=cell)
    return Anchor(
        places=places,
        column=column,
        extent=Extent.FORMS,
        forms=[spot.text],
        surroundings=Surroundings.of(spot, alike),
        has_had_lookalikes=len(alike.spots) > 1,
    )


def _spot_of(version: Version, line: Line, places: list[str], *, cell: int | None) -> Spot:
    column = None if cell is None else version.column_of(line, cell)
    return next(spot for spot in version.lookalikes(places, column).spots if spot.line is line)
