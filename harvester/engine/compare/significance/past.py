"""Recognises, from a page's earlier changes, lines that keep changing by themselves."""

import hashlib
from collections.abc import Sequence

from harvester.engine.compare.differences import Row
from harvester.engine.compare.lines import Line
from harvester.engine.verdicts import Trace

CHANGES_REMEMBERED = 10
_MOST_TRACES = 40
_HABIT = 3


def traces_of(edits: list[Row]) -> list[Trace]:
    edited = [row for row in edits if not row.is_moved]
    return [_trace(row) for row in edited[:_MOST_TRACES]]


class Past:
    def __init__(self, changes: Sequence[Sequence[Trace]]) -> None:
        self._changes = changes

    def has_come_and_gone(self, row: Row) -> bool:
        """Tell whether this very line has come and gone before, as a widget does that loads only now and then."""
        if row.before and row.after:
            return False
        text = _hash(row.line)
        traces = {(trace.went, trace.came) for change in self._changes for trace in change}
        return traces >= {("", text), (text, "")}

    def changes_every_time(self, row: Row) -> bool:
        """Tell whether each of the last changes has edited this one line."""
        now = _trace(row)
        # Where the comparison is with an earlier version, the newest change is the one that is being judged.
        is_remembered = bool(self._changes) and any(each.came == now.came for each in self._changes[0])
        text = now.came if is_remembered else now.went
        for change in self._changes[:_HABIT]:
            earlier = next((each for each in change if each.place == now.place and each.came == text), None)
            if not text or earlier is None:
                return False
            text = earlier.went
        return len(self._changes) >= _HABIT

    def rotates(self, row: Row) -> bool:
        """Tell whether a line has returned to one of several texts that it shows in turn."""
        now = _trace(row)
        texts = {text for change in self._changes for each in change if each.place == now.place for text in each[1:]}
        return self.changes_every_time(row) and len(texts - {""}) >= _HABIT and now.came in texts - {""}


def _trace(row: Row) -> Trace:
    return Trace(_short_hash(row.line.place), went=_hash(row.before), came=_hash(row.after))


def _hash(line: Line | None) -> str:
    return _short_hash(line.masked.text) if line else ""


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]
