"""Exported documents as JSON Lines and as CSV."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from typing import Any

from harvester.engine.evidence.hashes import Record

COLUMNS = [
    *("position", "of", "id", "collection_id", "url", "version", "title", "author", "published_on", "language"),
    *("first_seen", "last_confirmed", "gone_at", "body_sha256", "screenshot_sha256", "chain_sha256", "text_sha256"),
    "text",
]
_STARTS_A_FORMULA = tuple("=+-@＝＋－＠'")


def json_line(record: Any) -> bytes:
    return json.dumps(record, ensure_ascii=False, default=str).encode() + b"\n"


def csv_lines(entries: Iterable[Record]) -> Iterator[bytes]:
    # With the mark, Excel reads UTF-8.
    yield "\ufeff".encode() + _csv_line(COLUMNS)
    for entry in entries:
        first, records = entry["captures"][0], [capture["record"] for capture in entry["captures"]]
        screenshot = next(filter(None, (record["screenshot_sha256"] for record in records)), "")
        row = first["record"] | entry | {"screenshot_sha256": screenshot, "chain_sha256": first["sha256"]}
        yield _csv_line(_inert("" if row[name] is None else str(row[name])) for name in COLUMNS)


def as_harvested(cell: str) -> str:
    return cell.removeprefix("'")


def _inert(text: str) -> str:
    """One that starts with an apostrophe gets another, so that the first can always be taken off."""
    return f"'{text}" if text.lstrip().startswith(_STARTS_A_FORMULA) or text.startswith(("\t", "\r")) else text


def _csv_line(cells: Iterable[str]) -> bytes:
    # All in quotes: where the separator is a semicolon, one in the text would start a cell.
    csv.writer(line := io.StringIO(), quoting=csv.QUOTE_ALL).writerow(cells)
    return line.getvalue().encode()
