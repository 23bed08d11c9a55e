"""Reads the addresses out of a list as people paste, type or save it."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from bs4 import BeautifulSoup
from w3lib.encoding import html_to_unicode

from harvester.engine.urls import InvalidUrl, normalise_url
from harvester.engine.urls.lines import (
    UnclearLine,
    addresses_in_cell,
    addresses_in_line,
    ends_as_file,
    only_mentions_sites,
    starts_as_address,
    without_markup,
)

MAX_URLS = 200_000
MAX_LIST_BYTES = 32 * 2**20
MAX_PROBLEMS = 20

_SEPARATORS = "\t;,|"
_SAMPLE_LINES = 200
_SAMPLE_WIDTH = 10_000
_WRAPPING = " \t\"'<>“”‘’\u00a0"
# Soft hyphens, zero-width spaces and marks of direction, which come along unseen when an address is copied.
_INVISIBLE = re.compile(r"[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_COMMENT = re.compile(r"\s*#(?![,;\t|]|\d)")
# Markdown's code fences and rules, and the line under a table's header.
_LAYOUT = re.compile(r"\s*(?:```\w*\s*|[|:+ ]*[-=_*]{3}[-=_*|:+ ]*)")
# One word with a slash in it is no title, but an address gone wrong.
_MISTYPED = re.compile(r"(?![\d/]+$)[^\s/]*/\S*")
_HAS_SCHEME = re.compile(r"https?://", re.IGNORECASE)
_NEEDS_NO_QUOTES = re.compile(r"https?://[\w.:\[\]-]+/(?:(?!https?:)[\w./?=&%#~+@:-])*(?<![.:])")
_URL_HEADING = re.compile(r"\b(?:urls?|uri|links?|address(?:es)?|web ?sites?)\b", re.IGNORECASE)

Row = tuple[int, list[str]]


@dataclass
class UrlList:
    urls: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    # The lines that were passed over: titles and headers, and comments that hold an address.
    headings: list[str] = field(default_factory=list)


class _Score(NamedTuple):
    """Compared as a tuple, so a header outweighs any number of rows."""

    has_header: bool
    split_rows: int


_NO_TABLE = _Score(has_header=False, split_rows=0)


class _Unusable(Exception):
    pass


def read_url_file(content: bytes, name: str = "") -> UrlList:
    if len(content) > MAX_LIST_BYTES:
        return UrlList(problems=[f"The file is larger than {MAX_LIST_BYTES // 2**20} MB."])
    text = html_to_unicode(None, content)[1]
    if "\x00" in text or text.startswith(("%PDF", "{\\rtf")):
        return UrlList(problems=["This is not a text file. Save it as CSV or plain text, and try again."])
    return read_url_list(text, is_table=name.lower().endswith((".csv", ".tsv")))


def read_url_list(text: str, *, is_table: bool = False) -> UrlList:
    """Return every address once, in order. A line that cannot be used is reported by its number."""
    found = UrlList()
    urls: dict[str, None] = {}
    # Some systems save "ü" as two characters, which would name another page.
    text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    try:
        for number, typed in _candidates(text, is_table, found):
            try:
                urls[normalise_url(typed)] = None
            except InvalidUrl as error:
                _report(found, number, typed, problem=str(error))
            if len(urls) > MAX_URLS:
                raise _Unusable(f"A list holds at most {MAX_URLS:,} addresses. Split it into several.")
    except (_Unusable, csv.Error) as error:
        found.problems.append(str(error))
    found.urls = list(urls)
    return found


def write_url_list(urls: list[str]) -> str:
    """Return a text that `read_url_list` reads back as exactly these addresses."""
    return "\n".join(url if _NEEDS_NO_QUOTES.fullmatch(url) else f'"{url}"' for url in urls)


def _candidates(text: str, is_table: bool, found: UrlList) -> Iterator[tuple[int, str]]:
    if re.match(r"\s*<(?:!doctype|html|meta|dl)\b", text, re.IGNORECASE):
        return _bookmarks(text, found)
    lines = []
    for line in io.StringIO(text, newline=None):
        is_comment = _COMMENT.match(line)
        if is_comment and _HAS_SCHEME.search(line):
            found.headings.append(_shorten(line.strip()))
        if is_comment or _LAYOUT.fullmatch(line.strip()):
            lines.append("")
        else:
            lines.append(without_markup(line.rstrip("\n")))
    if separator := _separator(lines, is_table):
        return _table(_rows(lines, separator), separator, found)
    return _plain_lines(lines, found)


def _bookmarks(html: str, found: UrlList) -> Iterator[tuple[int, str]]:
    for link in BeautifulSoup(html, "html.parser").find_all("a", href=True):
        address = str(link["href"]).strip()
        if _HAS_SCHEME.match(address):
            yield link.sourceline or 1, address
        else:
            found.headings.append(_shorten(address))


def _plain_lines(lines: list[str], found: UrlList) -> Iterator[tuple[int, str]]:
    started = False
    for number, untrimmed in enumerate(lines, 1):
        line = untrimmed.strip()
        if not any(map(str.isalnum, line)):
            continue
        try:
            urls = [] if not started and only_mentions_sites(line) else addresses_in_line(line)
        except UnclearLine as error:
            started = True
            _report(found, number, line, problem=str(error))
            continue
        if urls:
            started = True
            yield from ((number, url) for url in urls)
        elif started or _MISTYPED.fullmatch(line):
            _report(found, number, line, problem="is not a valid web address")
        else:
            found.headings.append(line)


def _report(found: UrlList, number: int, text: str, *, problem: str) -> None:
    found.problems.append(f"Line {number}: “{_shorten(text)}” {problem}.")
    if len(found.problems) >= MAX_PROBLEMS:
        raise _Unusable(f"Reading stopped at line {number}, after {MAX_PROBLEMS} problems.")


def _rows(lines: list[str], separator: str) -> list[Row]:
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
    rows = []
    number = 1
    for cells in reader:
        if any("\n" in cell and re.search(r"\n\W*https?://", cell) for cell in cells):
            raise _Unusable(f"Line {number}: a quotation mark is not closed, or one cell holds several lines.")
        if any(cell.strip() for cell in cells):
            rows.append((number, [_clean(cell) for cell in cells]))
        number = reader.line_num + 1
    return rows


def _separator(lines: list[str], is_table: bool) -> str | None:
    """Return what separates columns, if there are any. Commas and semicolons also occur inside addresses."""
    sample = [line[:_SAMPLE_WIDTH] for line in lines if line.strip()][:_SAMPLE_LINES]
    best = None
    best_score = _NO_TABLE
    for separator in _SEPARATORS:
        score = _score(sample, separator, is_table)
        if score > best_score:
            best = separator
            best_score = score
    return best


def _score(sample: list[str], separator: str, is_table: bool) -> _Score:
    """Return how well the lines read as a table with this separator."""
    rows = list(csv.reader((f"{line}\n" for line in sample), delimiter=separator, skipinitialspace=True))
    data = [cells for cells in rows if any(map(_is_url, cells))]
    split = [cells for cells in data if len(cells) > 1]
    if not split:
        return _NO_TABLE
    first = rows.index(data[0])
    has_full_row_above = first > 0 and len(rows[first - 1]) >= len(split[0])
    # A title such as "Sources, March" has a space after its comma, and the addresses below it have none.
    is_titled = [index for index, line in enumerate(sample) if f"{separator} " in line] == [0]
    is_mostly_split = len(split) * 2 > len(data)
    looks_like_table = is_mostly_split and not is_titled
    would_be_header = is_table or looks_like_table or any(map(_URL_HEADING.search, rows[0]))
    if has_full_row_above and would_be_header:
        return _Score(has_header=True, split_rows=len(split))
    if is_mostly_split and _are_columns(split, separator, is_table):
        return _Score(has_header=False, split_rows=len(split))
    return _NO_TABLE


def _are_columns(rows: list[list[str]], separator: str, is_table: bool) -> bool:
    """Say whether rows with no header hold an address and other cells, and not just addresses."""
    others = [cell for cells in rows for cell in cells if not _is_url(cell)]
    if not others or any(_HAS_SCHEME.search(cell) for cell in others):
        return False
    if separator == "\t" or any(not _is_url(cells[0]) for cells in rows):
        return True
    if any(" " in cell for cell in others):
        # Unless the separator is inside a file's name, as in "Report, final draft.pdf".
        return not any(ends_as_file(cells[-1]) and not ends_as_file(cells[0]) for cells in rows)
    if any(re.search(r"[/=&%_]", cell) and not re.fullmatch(r"[\d/]{6,10}", cell) for cell in others):
        return False
    if is_table or not any(others):
        return True
    if len(rows) == 1 or all("=" in cells[0] for cells in rows):
        return False
    if all(not cell or cell.isalpha() for cell in others):
        return True
    raise _Unusable(
        f"It is unclear whether “{separator}” separates columns or is part of addresses such as "
        f"“{_shorten(separator.join(rows[0]))}”. Add a header row, or put each address in double quotes."
    )


def _table(rows: list[Row], separator: str, found: UrlList) -> Iterator[tuple[int, str]]:
    first = _first_data_row(rows)
    header = rows[first - 1][1] if first else []
    found.headings += [" ".join(cells).strip() for _, cells in rows[:first]]
    columns = _url_columns(header, rows[first:])
    for number, cells in rows[first:]:
        if cells == header:
            continue
        chosen = [cell for column, cell in enumerate(cells) if cell and column in columns]
        if not header:
            # Nothing says that the other columns are notes.
            chosen += [cell for cell in cells if _HAS_SCHEME.match(cell) and cell not in chosen]
        if not chosen:
            _report(found, number, " ".join(cells).strip(), problem="has no address")
        elif separator != "\t" and _may_be_cut(cells, header, columns[-1]):
            _report(
                found, number, separator.join(cells), problem="has too many cells. Put double quotes around its address"
            )
        else:
            for cell in chosen:
                try:
                    yield from ((number, url) for url in addresses_in_cell(cell))
                except UnclearLine as error:
                    _report(found, number, cell, problem=str(error))


def _first_data_row(rows: list[Row]) -> int:
    """Return the index of the row after the header. That row's address may be missing or mistyped."""
    first = next((index for index, (_, cells) in enumerate(rows) if any(map(_is_url, cells))), None)
    if first is None:
        raise _Unusable("No column of this table holds web addresses.")
    columns = [column for column, cell in enumerate(rows[first][1]) if _is_url(cell)]
    for index in reversed(range(first)):
        cells = rows[index][1]
        if any(_URL_HEADING.fullmatch(cells[column]) for column in columns if column < len(cells)):
            is_title = len([cell for cell in cells if cell]) == 1
            return first if is_title else index + 1
    return first


def _may_be_cut(cells: list[str], header: list[str], column: int) -> bool:
    """Say whether the row is longer than its header because its address holds the separator."""
    if not header or not any(cells[max(len(header), column + 1) :]):
        return False
    return column == len(header) - 1 or bool(re.fullmatch(r"\S*[/=&%_.\d]\S*", cells[column + 1]))


def _url_columns(header: list[str], rows: list[Row]) -> list[int]:
    def columns_with(test: Callable[[str], object]) -> list[int]:
        counts = Counter(index for _, cells in rows for index, cell in enumerate(cells) if test(cell))
        return sorted(index for index, count in counts.items() if count * 2 > max(counts.values()))

    columns = columns_with(_is_url)
    named = [index for index in columns if index < len(header) and _URL_HEADING.search(header[index].replace("_", " "))]
    columns = named or columns
    columns = [index for index in columns_with(_HAS_SCHEME.match) if index in columns] or columns
    if len(columns) > 1 and len(header) > columns[-1]:
        if exact := [index for index in columns if header[index].lower() == "url"]:
            return exact
        names = " and ".join(f"“{header[index]}”" for index in columns)
        raise _Unusable(f"The columns {names} all hold addresses. Name the one to harvest “URL”.")
    return columns


def _clean(cell: str) -> str:
    cleaned = cell.strip(_WRAPPING.replace("'", ""))
    return cleaned.strip(_WRAPPING) if cleaned.startswith("'") else cleaned


def _is_url(cell: str) -> bool:
    return starts_as_address(_clean(cell))


def _shorten(text: str) -> str:
    text = re.sub(r"(?<=//)[^/@\s]*@", "…@", text)
    return text if len(text) <= 80 else f"{text[:79]}…"
