"""The records in a project archive."""

from typing import Annotated, Self
from uuid import UUID

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from collections_app.models import Capture
from harvester.engine.options import Options
from harvester.engine.urls import normalise_url
from projects.queries.seeds import Seed
from projects.schemas import Moment, Name, OptionalName, Strict

FORMAT = 1
MANIFEST, QUERIES = "manifest.json", "queries.jsonl"


def _is_normalised(url: str) -> str:
    if normalise_url(url) != url:
        raise ValueError("is not an address as Harvester stores it")
    return url


Text = Annotated[str, StringConstraints(pattern=r"^[^\x00]*$")]
Hash = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
OptionalHash = Annotated[str, StringConstraints(pattern=r"^([0-9a-f]{64})?$")]


def parts_of_collection(number: int) -> tuple[str, str, str]:
    """Its captures, the list of its files, and their bytes: one Zstandard frame each, in that order."""
    folder = f"collections/{number}"
    return f"{folder}/captures.jsonl", f"{folder}/files.jsonl", f"{folder}/files.zst"


class CollectionRecord(Strict):
    name: Name
    restricted: bool


class Manifest(Strict):
    format: int
    name: Name
    collections: list[CollectionRecord]
    sha256: dict[str, Hash]


class QueryRecord(Strict):
    name: Name
    seed: Seed


class FileRecord(Strict):
    sha256: Hash
    length: int = Field(ge=1, le=2**30)


class DocumentRecord(Strict):
    uuid: UUID
    harvested_at: Moment
    title: Text
    text: Text


class ImageRecord(Strict):
    url: Text
    sha256: Hash
    type: Text


class CaptureFields(Strict):
    kind: Capture.Kind
    fetched_at: Moment
    final_url: Text
    http_status: int = Field(ge=100, le=999)
    headers: list[tuple[Text, Text]]
    redirects: list[tuple[int, Text]]
    server_address: Text = Field(max_length=64)
    body_sha256: Hash
    rendered_sha256: OptionalHash
    screenshot_sha256: OptionalHash
    images: list[ImageRecord]
    text_from_browser: bool
    extractor_version: int = Field(ge=0, le=30_000)
    notes: Text
    run_id: UUID
    source_kind: Text = Field(max_length=10)
    source_name: OptionalName
    owner_name: Text = Field(max_length=150)
    options: Options

    @property
    def hashes(self) -> set[str]:
        hashes = {self.body_sha256, self.rendered_sha256, self.screenshot_sha256}
        return (hashes | {image.sha256 for image in self.images}) - {""}


class CaptureRecord(Strict):
    """In the order in which they were made. A capture belongs to the latest document of its page before it."""

    url: Annotated[str, AfterValidator(_is_normalised)]
    checked_at: Moment
    script_built: bool
    document: DocumentRecord | None
    capture: CaptureFields

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.document is None) == (self.capture.kind == Capture.Kind.VERSION):
            raise ValueError("a document comes with the capture of a new version, and only with that")
        if self.capture.text_from_browser and not self.capture.rendered_sha256:
            raise ValueError("the rendered page is missing")
        return self
