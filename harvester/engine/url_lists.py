"""Reads the addresses out of a list as people paste, type or save it."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from bs4 import BeautifulSoup
from w3lib.encoding import html_to_unicode

from harvester.engine.urls import InvalidUrl, normalise_url

MAX_URLS = 200_000
MAX_LIST_BYTES = 32 * 2**20
MAX_PROBLEMS = 20

_SEPARATORS = "\t;,|"
_SAMPLE_LINES = 200
_WRAPPING = " \t\"'<>“”‘’\u00a0\u200b\ufeff"
_FILE_NAME = r"(?:csv|tsv|txt|xlsx?|docx?|pdf|html?|json|xml)"
# Anything that was meant as an address, also a mistyped one: it is never passed over as a title.
_MEANT_AS_URL = re.compile(
    rf"""[a-z]+:/|https?[:;/]|www\.|(?:javascript|mailto|data):\S|localhost\b|\[[0-9a-f:]+\]|(?:\d+\.){{3}}\d+
    |(?://)?(?:[\w-]+\.)+(?!{_FILE_NAME}$)[^\W\d_][\w-]+(?:[/:?\#]\S*)?$""",
    re.IGNORECASE | re.VERBOSE,
)
_HAS_SCHEME = re.compile(r"https?://", re.IGNORECASE)
_BETWEEN_WORDS = re.compile(r"[,;|]*(?:\s+|$)|[,;|]+(?=\"?(?:https?://|www\.))", re.IGNORECASE)
_URL_HEADING = re.compile(r"\b(?:urls?|uri|links?|address(?:es)?|web ?sites?)\b", re.IGNORECASE)

Row = tuple[int, list[str]]


@dataclass
class UrlList:
    urls: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    headings: list[str] = field(default_factory=list)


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
    """Every address once, in order. A line that cannot be used is reported by its number."""
    found = UrlList()
    urls: dict[str, None] = {}
    # Some systems save "ü" as two characters, which would name another page.
    text = unicodedata.normalize("NFC", text.removeprefix("\ufeff"))
    try:
        for number, typed in _candidates(text, is_table, found):
            try:
                urls[normalise_url(typed)] = None
            except InvalidUrl as error:
                found.problems.append(f"Line {number}: “{_shorten(typed)}” {error}.")
            if len(urls) > MAX_URLS:
                raise _Unusable(f"A list holds at most {MAX_URLS:,} addresses. Split it into several.")
            if len(found.problems) >= MAX_PROBLEMS:
                raise _Unusable(f"Reading stopped at line {number}, after {MAX_PROBLEMS} problems.")
    except (_Unusable, csv.Error) as error:
        found.problems.append(str(error))
    found.urls = list(urls)
    return found


def write_url_list(urls: list[str]) -> str:
    """Text that `read_url_list` reads back as exactly these addresses."""
    return "\n".join(f'"{url}"' if re.search(r"[,;|]", url) else url for url in urls)


def _candidates(text: str, is_table: bool, found: UrlList) -> Iterator[tuple[int, str]]:
    if re.match(r"\s*<(?:!doctype|html|meta|dl)\b", text, re.IGNORECASE):
        return _bookmarks(text)
    lines = [line.rstrip("\n") for line in io.StringIO(text, newline=None)]
    lines = ["" if re.match(r"\s*(?:#(?![,;\t|])|```)", line) else line for line in lines]
    if separator := _separator(lines, is_table):
        return _table(_rows(lines, separator), found)
    return _plain_lines(lines, found)


def _bookmarks(html: str) -> Iterator[tuple[int, str]]:
    for link in BeautifulSoup(html, "html.parser").find_all("a", href=re.compile("^https?://", re.IGNORECASE)):
        yield link.sourceline or 1, str(link["href"])


def _plain_lines(lines: list[str], found: UrlList) -> Iterator[tuple[int, str]]:
    started = False
    for number, line in enumerate(lines, 1):
        line = line.strip()
        if re.fullmatch(r'"[^"]+"', line) and _is_url(line):
            words = [line[1:-1].strip()]
        else:
            words = [_clean(word) for word in _BETWEEN_WORDS.split(line) if _clean(word)]
        urls = [word for word in words if _HAS_SCHEME.match(word)] or [word for word in words if _is_url(word)]
        if len(words) > len(urls) == 1 and words[0] == urls[0] and not _is_labelled(line, words):
            found.problems.append(f"Line {number}: “{_shorten(line)}” has a space. If it belongs there, write %20.")
        elif len(urls) < len(words) and urls and not _HAS_SCHEME.match(urls[0]) and not started and words[0] != urls[0]:
            found.headings.append(line)  # A title that mentions a site, such as "Pages of example.org".
        elif urls:
            started = True
            yield from ((number, url) for url in urls)
        elif words and started:
            found.problems.append(f"Line {number}: “{_shorten(line)}” is not a valid web address.")
        elif words:
            found.headings.append(line)


def _is_labelled(line: str, words: list[str]) -> bool:
    """Whether the words after an address are a note on it, and not the rest of it."""
    is_set_off = re.match(r"\S+(?:[,;|]\s|\s\s|\t|\s[-–—#(|\"“])", line)
    reads_as_title = words[1][0].isupper() and "." in words[0] and not re.search(rf"/|\.{_FILE_NAME}$", words[-1])
    return bool(is_set_off or reads_as_title)


def _rows(lines: list[str], separator: str) -> list[Row]:
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
    rows, number = [], 1
    for cells in reader:
        if any("\n" in cell and re.search(r"\n\W*https?://", cell) for cell in cells):
            raise _Unusable(f"Line {number}: a quotation mark is not closed, or one cell holds several lines.")
        if any(cell.strip() for cell in cells):
            rows.append((number, [_clean(cell) for cell in cells]))
        number = reader.line_num + 1
    return rows


def _separator(lines: list[str], is_table: bool) -> str | None:
    """What separates columns, if there are any. Commas and semicolons also occur inside addresses."""
    sample = [line for line in lines if line.strip()][:_SAMPLE_LINES]
    best, best_score = None, (0, 0)
    for separator in _SEPARATORS:
        rows = list(csv.reader((f"{line}\n" for line in sample), delimiter=separator, skipinitialspace=True))
        data = [cells for cells in rows if any(map(_is_url, cells))]
        split = [cells for cells in data if len(cells) > 1]
        if not split:
            continue
        headed = any(len(cells) >= len(split[0]) for cells in rows[: rows.index(data[0])][-1:])
        if headed and (is_table or len(split) * 2 > len(data) or any(map(_URL_HEADING.search, rows[0]))):
            score = (2, len(split))
        elif len(split) * 2 > len(data) and _are_columns(split, separator, is_table):
            score = (1, len(split))
        else:
            continue
        if score > best_score:
            best, best_score = separator, score
    return best


def _are_columns(rows: list[list[str]], separator: str, is_table: bool) -> bool:
    """Whether rows with no header hold an address and other cells, and not just addresses."""
    others = [cell for cells in rows for cell in cells if not _is_url(cell)]
    if not others or any(_HAS_SCHEME.search(cell) for cell in others):
        return False
    if separator == "\t" or any(not _is_url(cells[0]) for cells in rows) or any(" " in cell for cell in others):
        return True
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


def _table(rows: list[Row], found: UrlList) -> Iterator[tuple[int, str]]:
    first = next((index for index, (_, cells) in enumerate(rows) if any(map(_is_url, cells))), None)
    if first is None:
        raise _Unusable("No column of this table holds web addresses.")
    header = rows[first - 1][1] if first else []
    found.headings += [" ".join(cells).strip() for _, cells in rows[:first]]
    columns = _url_columns(header, rows[first:])
    for number, cells in rows[first:]:
        if cells == header:
            continue
        urls = [cells[column] for column in columns if column < len(cells) and cells[column]]
        if not urls:
            found.problems.append(f"Line {number}: “{_shorten(' '.join(cells).strip())}” has no address.")
        yield from ((number, url) for url in urls)


def _url_columns(header: list[str], rows: list[Row]) -> list[int]:
    def holding(test: re.Pattern[str]) -> list[int]:
        counts = Counter(index for _, cells in rows for index, cell in enumerate(cells) if test.match(cell))
        return sorted(index for index, count in counts.items() if count * 2 > max(counts.values()))

    columns = holding(_MEANT_AS_URL)
    named = [index for index in columns if index < len(header) and _URL_HEADING.search(header[index].replace("_", " "))]
    columns = named or columns
    columns = [index for index in holding(_HAS_SCHEME) if index in columns] or columns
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
    return bool(_MEANT_AS_URL.match(_clean(cell)))


def _shorten(text: str) -> str:
    text = re.sub(r"(?<=//)[^/@\s]*@", "…@", text)
    return text if len(text) <= 80 else f"{text[:79]}…"
