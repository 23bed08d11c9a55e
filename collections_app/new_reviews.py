"""Putting changes into the inbox, as they are stored."""

import hashlib
from uuid import uuid4

from collections_app.models import Capture, Change, Review, ReviewState
from harvester.common import bulk
from harvester.engine.verdicts import Significance


def open_reviews(captures: dict[int, bulk.Row]) -> None:
    """Give each of these captures that is a change its review. The `Change` rows must be stored already."""
    edited = [row["document_id"] for row in captures.values() if _is_later_version(row)]
    changes = Change.objects.only("digests", "flips", "significance").in_bulk(edited)
    rows = []
    for pk, capture in captures.items():
        if capture["kind"] == Capture.Kind.ADDITION:
            continue
        change = changes.get(capture["document_id"]) if _is_later_version(capture) else None
        rows.append(
            {
                "capture_id": pk,
                "uuid": uuid4(),
                "collection_id": capture["collection_id"],
                "significance": change.significance if change else Significance.MAJOR.value,
                "likeness": _likeness(change) if change else None,
                "state": ReviewState.NEW.value,
                "marked_by": "",
            }
        )
    bulk.insert(Review, rows)


def _is_later_version(capture: bulk.Row) -> bool:
    return bool(capture["kind"] == Capture.Kind.VERSION and capture["version"] > 1)


def _likeness(change: Change) -> str | None:
    if not change.digests:
        return None
    # With the flips, a page that goes A, B, A, B has a row for each time.
    went, came = change.digests
    return hashlib.sha256(f"{went} {came} {change.flips}".encode()).hexdigest()[:32]
