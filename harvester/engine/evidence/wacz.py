"""Writes a WACZ 1.1.1 file as a stream. What must wait for the WARC's end waits on disk."""

import io
import json
import re
import sqlite3
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from datetime import UTC, datetime
from http.client import responses
from typing import IO, Any
from urllib.parse import quote

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from harvester.engine.evidence.hashes import Record
from harvester.engine.evidence.tables import json_line
from harvester.engine.evidence.zips import ZipStream
from harvester.engine.response import Response

WARC, INDEX, DOCUMENTS = "archive/data.warc.gz", "indexes/index.cdx", "evidence/documents.jsonl"
MANIFEST, MANIFEST_DIGEST = "datapackage.json", "datapackage-digest.json"
# Bodies are stored unpacked, so these would mislead a replay. The record has them as they came.
_OF_THE_TRANSFER = ("content-encoding", "transfer-encoding", "content-length")
_PRINTABLE = "".join(map(chr, range(32, 127)))

# An exported document, and what reads its files by their hash.
WithFiles = tuple[Record, Callable[[str], bytes]]


def write_wacz(
    title: str, entries: Iterable[WithFiles], more: Iterable[tuple[str, Iterable[bytes]]]
) -> Iterator[bytes]:
    output = ZipStream()
    # A database with no name is a temporary file.
    with (
        closing(sqlite3.connect("")) as index,
        tempfile.TemporaryFile() as pages,
        tempfile.TemporaryFile() as documents,
    ):
        index.execute("CREATE TABLE lines (line BLOB PRIMARY KEY) WITHOUT ROWID")
        pages.write(json_line({"format": "json-pages-1.0", "id": "pages", "title": "All Pages"}))
        yield from output.add(WARC, _warc(entries, index, pages, documents))
        yield from output.add(INDEX, (line for (line,) in index.execute("SELECT line FROM lines ORDER BY line")))
        for name, file in (("pages/pages.jsonl", pages), (DOCUMENTS, documents)):
            file.seek(0)
            yield from output.add(name, file)
    for name, chunks in more:
        yield from output.add(name, chunks)
    resources = [
        {
            "name": name.rpartition("/")[2],
            "path": name,
            "type": "file",
            "hash": f"sha256:{sha256}",
            "bytes": output.sizes[name],
        }
        for name, sha256 in output.hashes.items()
    ]
    about = {"title": title, "created": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}", "software": "Harvester"}
    manifest = {"profile": "data-package", "wacz_version": "1.1.1", **about, "resources": resources}
    yield from output.add(MANIFEST, [json.dumps(manifest, indent=2).encode()])
    yield from output.add(MANIFEST_DIGEST, [json_line({"path": MANIFEST, "hash": f"sha256:{output.hashes[MANIFEST]}"})])
    yield output.end()


def _warc(
    entries: Iterable[WithFiles], index: sqlite3.Connection, pages: IO[bytes], documents: IO[bytes]
) -> Iterator[bytes]:
    writer = WARCWriter(buffer := io.BytesIO(), warc_version="1.1")
    writer.write_record(writer.create_warcinfo_record("data.warc.gz", {"software": "Harvester"}))
    offset = buffer.tell()
    yield buffer.getvalue()
    for entry, read in entries:
        documents.write(json_line(entry))
        pages.write(json_line(_page(entry)))
        for record in (capture["record"] for capture in entry["captures"]):
            for url, media_type, sha256, http in _parts(record):
                buffer.seek(0)
                buffer.truncate()
                _write(writer, record, url, media_type, read(sha256), http)
                status = str(record["http_status"] if http else 200)
                fields = {"url": url, "mime": media_type, "status": status, "digest": f"sha256:{sha256}"}
                fields |= {"length": str(buffer.tell()), "offset": str(offset), "filename": "data.warc.gz"}
                line = f"{_key(url)} {re.sub('[^0-9]', '', record['fetched_at'])[:14]} {json.dumps(fields)}\n"
                index.execute("INSERT INTO lines VALUES (?)", [line.encode()])
                offset += buffer.tell()
                yield buffer.getvalue()


def _page(entry: Record) -> Record:
    """What scripts built replays from the rendered page, since their data is not kept."""
    record = entry["captures"][0]["record"]
    url = _address(record["final_url"])
    url = _rendered(url) if record["text_from_browser"] else url
    return {"id": entry["id"], "url": url, "ts": record["fetched_at"], "title": entry["title"] or entry["url"]}


def _parts(record: Record) -> Iterator[tuple[str, str, str, bool]]:
    """The address, type and hash of each file, and whether it has HTTP headers."""
    url, media_type = _address(record["final_url"]), Response("", 200, record["headers"], b"").media_type
    yield url, _printable(media_type), record["body_sha256"], url.startswith("http")
    if record["rendered_sha256"]:
        yield _rendered(url), "text/html; charset=utf-8", record["rendered_sha256"], False
    if record["screenshot_sha256"]:
        yield f"urn:fullPage:{url}", "image/jpeg", record["screenshot_sha256"], False
    for image in record["images"]:
        address = f"urn:sha256:{image['sha256']}" if image["url"].startswith("data:") else _address(image["url"])
        yield address, _printable(image["type"]), image["sha256"], False


def _write(writer: Any, record: Record, url: str, media_type: str, content: bytes, http: bool) -> None:
    fields, options = {"WARC-Date": record["fetched_at"]}, dict[str, Any]()
    if http:
        headers = [
            (f"{'X-Archive-Orig-' * (name.lower() in _OF_THE_TRANSFER)}{_printable(name)}", _printable(value))
            for name, value in record["headers"]
        ]
        status = f"{record['http_status']} {responses.get(record['http_status'], 'Unknown')}"
        options["http_headers"] = StatusAndHeaders(
            status, [*headers, ("Content-Length", str(len(content)))], "HTTP/1.1"
        )
        fields |= {"WARC-IP-Address": _printable(record["server_address"])} if record["server_address"] else {}
    else:
        options["warc_content_type"] = media_type or "application/octet-stream"
    kind = "response" if http else "resource"
    writer.write_record(
        writer.create_warc_record(url, kind, io.BytesIO(content), len(content), warc_headers_dict=fields, **options)
    )


def _printable(text: str) -> str:
    return quote(text, _PRINTABLE, errors="replace")


def _address(url: str) -> str:
    return _printable(url).replace(" ", "%20")


def _rendered(url: str) -> str:
    """An address of its own beside the page's, so that its relative links still lead somewhere in a replay."""
    address, _, route = url.partition("#")
    return f"{address}{'&' if '?' in address else '?'}harvester-rendered={quote(route, safe='') or 1}"


def _key(url: str) -> str:
    """As web archives sort addresses: org,example)/path?a=1&b=2"""
    parts = re.match(r"https?://(?:www\d*\.)?([^/:]+)(:\d+)?([^?#]*?)/?(?:\?([^#]*))?(?:#.*)?$", url.lower())
    if parts is None:
        return url
    host, port, path, query = parts.groups("")
    key = f"{','.join(reversed(host.split('.')))}{port}){path or '/'}"
    return f"{key}?{'&'.join(sorted(query.split('&')))}" if query else key
