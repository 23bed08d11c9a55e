"""Where two screenshots differ."""

import io
import re
from dataclasses import dataclass

from PIL import Image, ImageChops

_CELL = 16
# Of 255. Below it lies what JPEG does to the same picture.
_VISIBLE_DIFFERENCE = 48


@dataclass
class Marked:
    width: int
    height: int
    # Left, top, width and height.
    boxes: list[tuple[int, int, int, int]]


def changed_regions(first: bytes, second: bytes) -> tuple[Marked, Marked]:
    one, other = (Image.open(io.BytesIO(each), formats=["JPEG"]).convert("RGB") for each in (first, second))
    return _marked(one, other), _marked(other, one)


def _marked(picture: Image.Image, other: Image.Image) -> Marked:
    """What an insertion only pushed down still matches when the two are lined up at their feet."""
    width, height = picture.size
    masks = [_differing_cells(picture, other, top) for top in {0, other.height - height}]
    cells = ImageChops.darker(masks[0], masks[-1])
    marks, boxes = cells.tobytes(), []
    for row in range(cells.height):
        for run in re.finditer(rb"\xff(?:\x00{0,2}\xff)*", marks[row * cells.width : (row + 1) * cells.width]):
            boxes.append((run.start() * _CELL, row * _CELL, len(run[0]) * _CELL, _CELL))
    return Marked(width, height, boxes)


def _differing_cells(picture: Image.Image, other: Image.Image, top: int) -> Image.Image:
    red, green, blue = ImageChops.difference(picture, other.crop((0, top, picture.width, top + picture.height))).split()
    pixels = ImageChops.lighter(red, ImageChops.lighter(green, blue)).point(lambda v: 255 * (v > _VISIBLE_DIFFERENCE))
    return pixels.reduce(_CELL).point(lambda value: 255 * (value > 1))
