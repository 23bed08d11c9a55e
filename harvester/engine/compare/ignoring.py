"""Parts of a page that a user has chosen to ignore, and how they are recognised in later versions."""

import re
from collections.abc import Sequence

from pydantic import BaseModel, ConfigDict

from harvester.engine.compare.lines import Line
from harvester.engine.extract.figures import FIGURES


class IgnoredPart(BaseModel):
    """A line belongs to it if it has one of `texts`, or stands in one of `places` and passes a second test."""

    model_config = ConfigDict(extra="forbid")

    texts: list[str] = []
    places: list[str] = []
    # The second tests. The same words around other figures; the only line in that place; between the same two lines.
    shapes: list[str] = []
    is_alone: bool = False
    between: tuple[str, str] | None = None

    @classmethod
    def around(cls, changed: Sequence[tuple[Line, list[Line]]]) -> "IgnoredPart":
        """From the old and the new form of a line, each with all the lines of its version."""
        shapes = {_shape(line) for line, _ in changed}
        # Where only figures moved, only figures are ignored: other words in that place are still news.
        if len(shapes) == 1 and len(changed) > 1:
            return cls(places=sorted({line.place for line, _ in changed}), shapes=sorted(shapes))
        return cls(
            places=sorted({line.place for line, _ in changed}),
            shapes=sorted(shapes),
            is_alone=all(_is_alone(line, lines) for line, lines in changed),
            between=_between(*changed[-1]),
        )

    def holds(self, line: Line, lines: list[Line]) -> bool:
        if line.masked.text in self.texts:
            return True
        return line.place in self.places and (
            _shape(line) in self.shapes
            or (self.is_alone and _is_alone(line, lines))
            or _between(line, lines) == self.between
        )


def _shape(line: Line) -> str:
    return re.sub(r"[-+]?#\s*", "#", FIGURES.sub("#", line.masked.text))


def _is_alone(line: Line, lines: list[Line]) -> bool:
    return not any(other.kind == line.kind and other is not line and other.place == line.place for other in lines)


def _between(line: Line, lines: list[Line]) -> tuple[str, str]:
    index = lines.index(line)
    return _shape(lines[index - 1])[:200] if index else "", _shape(lines[index + 1])[:200] if lines[index + 1 :] else ""
