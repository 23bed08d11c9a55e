"""A collection's hash chain: what a capture's record holds, and adding to the chain."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

from collections_app import bulk
from collections_app.models import Capture, Collection, Link
from harvester.engine.evidence.hashes import Record, next_link, record_hash, text_hash

_AS_STORED = (
    *("kind", "version", "final_url", "http_status", "headers", "redirects", "server_address", "notes"),
    *("body_sha256", "rendered_sha256", "screenshot_sha256", "images", "text_from_browser", "extractor_version"),
    *("source_kind", "source_name", "owner_name", "rules"),
)
LINK_FIELDS = ("number", "record_sha256", "sha256", "deletion", "stamp")


def in_utc(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"


def record_from(capture: Mapping[str, Any], url: str, title_and_text: tuple[str, str] | None) -> Record:
    """Only the capture that made a version speaks for its title and text."""
    record = {name: capture[name] for name in _AS_STORED} | {
        "url": url,
        "fetched_at": in_utc(capture["fetched_at"]),
        "run_id": str(capture["run_id"]),
        "source_id": str(capture["source_id"]),
        # Without those that are off, so that a new option alters no old record.
        "options": {name: value for name, value in capture["options"].items() if value},
    }
    return record | (
        {"title": title_and_text[0], "text_sha256": text_hash(title_and_text[1])} if title_and_text else {}
    )


def record_of(capture: Capture) -> Record:
    document = capture.document if capture.kind == Capture.Kind.VERSION else None
    return record_from(vars(capture), capture.page.url, (document.title, document.text) if document else None)


def extend(collection: Collection, records: Iterable[tuple[int | None, Record]]) -> None:
    """Each record comes with its capture's id; one with none is a deletion. `collection` must be locked."""
    rows = []
    for capture_id, record in records:
        sha256 = record_hash(record)
        collection.chain_length += 1
        collection.chain_head = next_link(collection.chain_head, sha256)
        collection.document_count += "text_sha256" in record
        place = {"collection_id": collection.pk, "number": collection.chain_length, "sha256": collection.chain_head}
        deletion = None if capture_id else record
        rows.append(place | {"record_sha256": sha256, "capture_id": capture_id, "deletion": deletion, "stamp": ""})
    if rows:
        bulk.insert(Link, rows)
        collection.save(update_fields=["chain_length", "chain_head", "document_count"])


def links_of(collection: Collection, *related: str) -> Iterator[list[Link]]:
    """Up to the head that `collection` was read with, a few at a time."""
    links = collection.links.filter(number__lte=collection.chain_length).order_by("number")
    links, last = links.select_related(*related) if related else links, -1
    while chunk := list(links.filter(number__gt=last)[: bulk.ROWS_PER_READ]):
        yield chunk
        last = chunk[-1].number


def exported_links(collection: Collection) -> Iterator[Record]:
    for chunk in links_of(collection):
        for link in chunk:
            yield {name: getattr(link, name) for name in LINK_FIELDS} | {"has_capture": link.capture_id is not None}
