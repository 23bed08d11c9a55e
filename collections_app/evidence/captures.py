"""Storing captures together with the rows of their files, and their reviews."""

from typing import NamedTuple

from collections_app.models import Capture, CaptureFile
from collections_app.new_reviews import open_reviews
from harvester.common import bulk
from harvester.engine.evidence.records import RecordedFile


class NewCapture(NamedTuple):
    row: bulk.Row
    files: list[RecordedFile]


def add_captures(captures: list[NewCapture]) -> list[int]:
    """Store captures, and return their ids in the same order."""
    # Ids rise in the order of the rows, but the database need not return them so.
    ids = sorted(pk for (pk,) in bulk.insert(Capture, [capture.row for capture in captures], returning=("id",)))
    files = [
        {
            "capture_id": pk,
            "role": file.role.value,
            "sha256": file.sha256,
            "url": file.url,
            "media_type": file.media_type,
        }
        for pk, capture in zip(ids, captures, strict=True)
        for file in capture.files
    ]
    bulk.insert(CaptureFile, files)
    open_reviews({pk: capture.row for pk, capture in zip(ids, captures, strict=True)})
    return ids
