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
    one = _open_jpeg(first)
    other = _open_jpeg(second)
    return _marked(one, other), _marked(other, one)


def _open_jpeg(data: bytes) -> Image.Image:
    return Image.open(io.BytesIO(data), formats=["JPEG"]).convert("RGB")


def _marked(picture: Image.Image, other: Image.Image) -> Marked:
    """Return the boxes in which `picture` differs from `other`.

    The two are also lined up at their bottom edges, so that what an insertion only pushed down still matches.
    """
    width, height = picture.size
    masks = [_differing_cells(picture, other, top) for top in {0, other.height - height}]
    cells = ImageChops.darker(masks[0], masks[-1])
    marks = cells.tobytes()
    boxes = []
    for row in range(cells.height):
        for run in re.finditer(rb"\xff(?:\x00{0,2}\xff)*", marks[row * cells.width : (row + 1) * cells.width]):
            boxes.append((run.start() * _CELL, row * _CELL, len(run[0]) * _CELL, _CELL))
    return Marked(width, height, boxes)


def _differing_cells(picture: Image.Image, other: Image.Image, top: int) -> Image.Image:
    red, green, blue = ImageChops.difference(picture, other.crop((0, top, picture.width, top + picture.height))).split()
    strongest = ImageChops.lighter(red, ImageChops.lighter(green, blue))
    pixels = strongest.point(lambda value: 255 if value > _VISIBLE_DIFFERENCE else 0)
    return pixels.reduce(_CELL).point(lambda value: 255 if value > 1 else 0)
