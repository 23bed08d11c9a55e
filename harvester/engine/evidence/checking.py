"""Checks an exported file against the hashes in it. It needs no store."""

import base64
import csv
import gzip
import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from harvester.engine.evidence import tables, wacz
from harvester.engine.evidence.hashes import ChainCheck, Record, files_of, name_of, next_link, record_hash, text_hash
from harvester.engine.evidence.timestamps import stamp_problems

_UNREADABLE = (ValueError, KeyError, TypeError, IndexError, EOFError, RecursionError, csv.Error, zlib.error)


class ExportCheck:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.documents = 0
        # Known only for a WACZ.
        self._files: set[str] | None = None
        self._links: set[str] | None = None

    def problems(self) -> Iterator[str]:
        with self._path.open("rb") as file:
            start = file.read(20).removeprefix("\ufeff".encode())
            file.seek(0)
            try:
                if start.startswith(b"PK"):
                    yield from self._wacz(zipfile.ZipFile(file))
                elif start.startswith(b"{"):
                    yield from self._counted(self._json_entries(file))
                elif b"position" in start:
                    yield from self._counted(_csv_entries(file))
                else:
                    yield "This is no JSON Lines, CSV or WACZ export of Harvester's, or it is empty."
            except (*_UNREADABLE, zipfile.BadZipFile) as error:
                yield f"The file cannot be read as an export: {error}"

    def _counted(self, entries: Iterable[tuple[Record | None, list[str]]]) -> Iterator[str]:
        position = total = 0
        for entry, problems in entries:
            yield from problems
            self.documents += 1
            position += 1
            if entry:
                if int(entry["position"]) != position:
                    yield f"Document {position} of the export is missing or out of order, before {entry['url']}."
                position, total = int(entry["position"]), int(entry["of"])
        if position < total:
            yield f"The export ends early: document {position + 1} of {total} is missing."

    def _json_entries(self, lines: Iterable[bytes]) -> Iterator[tuple[Record | None, list[str]]]:
        for number, line in enumerate(filter(bytes.strip, lines), 1):
            try:
                entry = json.loads(line)
                yield entry, list(self._entry_problems(entry))
            except _UNREADABLE:
                yield None, [f"Document {number} of the export cannot be read."]

    def _entry_problems(self, entry: Record) -> Iterator[str]:
        first = entry["captures"][0]
        stated = {name: entry[name] for name in ("url", "version", "title")}
        stated |= {"text_sha256": text_hash(entry["text"]), "fetched_at": entry["first_seen"]}
        for name, value in stated.items():
            if first["record"][name] != value:
                yield f"{name_of(first['number'], first['record'])}: its {name.removesuffix('_sha256')} was changed."
        for capture in entry["captures"]:
            record, link = capture["record"], capture["sha256"]
            if next_link(capture["previous"], record_hash(record)) != link:
                yield f"{name_of(capture['number'], record)} was changed."
            elif self._links is not None and link not in self._links:
                yield f"{name_of(capture['number'], record)} is not in the chain."
            for what, sha256 in files_of(record):
                if self._files is not None and sha256 not in self._files:
                    yield f"{name_of(capture['number'], record)}: its {what} is changed or missing."

    def _wacz(self, archive: zipfile.ZipFile) -> Iterator[str]:
        # The hashes cover more than these sums do, and reading on past one lets us name the record.
        for part in archive.infolist():
            del part.CRC
        listed = [json.loads(archive.read(wacz.MANIFEST_DIGEST)), *json.loads(archive.read(wacz.MANIFEST))["resources"]]
        for each in listed:
            if f"sha256:{hashlib.file_digest(archive.open(each['path']), 'sha256').hexdigest()}" != each["hash"]:  # type: ignore[arg-type]
                yield f"{each['path']} does not match the manifest."
        self._files, self._links = set(_intact_files(archive)), set()
        for name in archive.namelist():
            if name.startswith("evidence/chain-"):
                yield from _chain_problems(map(json.loads, archive.open(name)), self._links)
        yield from self._counted(self._json_entries(archive.open(wacz.DOCUMENTS)))


def _chain_problems(lines: Iterator[Record], links: set[str]) -> Iterator[str]:
    about, chain = next(lines, {}), ChainCheck()
    for link in lines:
        yield from chain.add(
            link["number"], link["record_sha256"], link["sha256"], link["deletion"], link["has_capture"]
        )
        links.add(link["sha256"])
        if link["stamp"]:
            yield from stamp_problems(link["number"], base64.b64decode(link["stamp"]), link["sha256"])
    yield from chain.end(about["length"], about["head"])


def _intact_files(archive: zipfile.ZipFile) -> Iterator[str]:
    """Each WARC record is unpacked on its own, so that a damaged one does not take the rest with it."""
    indexed = (json.loads(line.split(b" ", 2)[2]) for line in archive.open(wacz.INDEX))
    places = sorted((int(each["offset"]), int(each["length"]), each["digest"]) for each in indexed)
    intact, damaged, position = set[str](), set[str](), 0
    with archive.open(wacz.WARC) as warc:
        for offset, length, digest in places:
            warc.read(max(offset - position, 0))
            found, position = "", offset + length
            with suppress(*_UNREADABLE, gzip.BadGzipFile):
                head, _, content = gzip.decompress(warc.read(length))[:-4].partition(b"\r\n\r\n")
                is_http = b"\r\nWARC-Type: response" in head
                found = hashlib.sha256(content.partition(b"\r\n\r\n")[2] if is_http else content).hexdigest()
            (intact if digest == f"sha256:{found}" else damaged).add(digest.removeprefix("sha256:"))
    yield from intact - damaged


def _csv_entries(file: IO[bytes]) -> Iterator[tuple[Record | None, list[str]]]:
    csv.field_size_limit(2**30)
    for row in csv.DictReader(io.TextIOWrapper(file, "utf-8-sig", "replace", newline=""), restval=""):
        is_intact = text_hash(tables.as_harvested(row["text"])) == row["text_sha256"]
        name = f"Document {row['position']} ({row['url']}, version {row['version']})"
        yield row, [] if is_intact else [f"{name}: its text was changed."]
