"""Reading a stored version back from its captures."""

from uuid import UUID

from django.conf import settings

from collections_app.models import Capture, Document
from collections_app.storage import read_blob
from harvester.engine.ads import ad_blocker
from harvester.engine.compare import Source
from harvester.engine.options import Options
from harvester.engine.response import Response


def source_of(collection_id: UUID, capture: Capture) -> Source:
    body = read_blob(collection_id, capture.body_sha256)
    rendered = read_blob(collection_id, capture.rendered_sha256).decode() if capture.text_from_browser else None
    response = Response(capture.final_url, capture.http_status, capture.headers, body)
    return Source(response, Options(**capture.options), rendered)


class Evidence:
    """A document's captures. The first made the document; later ones add what it lacked."""

    def __init__(self, document: Document) -> None:
        self._collection_id = document.collection_id
        self.captures = list(document.captures.order_by("pk"))
        self.first = self.captures[0]
        self.screenshot_capture = next((each for each in self.captures if each.screenshot_sha256), None)
        self.images: list[dict[str, str]] = next((each.images for each in self.captures if each.images), [])

    def read(self, sha256: str) -> bytes:
        return read_blob(self._collection_id, sha256)

    def full_page_text(self) -> str:
        fullest = next((each for each in self.captures if each.text_from_browser), self.first)
        source = source_of(self._collection_id, fullest)
        options = source.options.model_copy(update={"full_page": True})
        return source.content(options, ad_blocker(settings.FILTER_LISTS)).text
