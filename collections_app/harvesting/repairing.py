"""What a fetch can do for a version whose stored files are lost or damaged."""

import hashlib

from collections_app.models import Capture, Document
from harvester.engine.ads import AdBlocker
from harvester.engine.errands import Sighting
from harvester.engine.extract import extract, extract_html


def files_fetched_again(sighting: Sighting, captures: list[Capture]) -> dict[str, bytes]:
    """Return, by hash, the files of `captures` that this fetch has brought byte for byte."""
    named = {file.sha256 for capture in captures for file in capture.files}
    renderings = [html.encode() for html in (sighting.rendered, sighting.rendered_as_before) if html]
    fetched = [sighting.response.body, sighting.screenshot, *renderings, *(image.body for image in sighting.images)]
    by_hash = {hashlib.sha256(content).hexdigest(): content for content in fetched if content is not None}
    return {sha256: content for sha256, content in by_hash.items() if sha256 in named}


def has_stored_text(sighting: Sighting, captures: list[Capture], ads: AdBlocker) -> bool:
    """Return whether the fetch gives the version's title and text, when it is read as the version was."""
    first = next(capture for capture in captures if capture.kind == Capture.Kind.VERSION)
    rendered = sighting.rendered_as_before or sighting.rendered
    if first.text_from_browser and rendered:
        content = extract_html(rendered, sighting.response.url, first.page_options, ads)
    else:
        content = extract(sighting.response, first.page_options, ads)
    stored = Document.objects.filter(captures=first).values_list("title", "text").first()
    # Two files without text say nothing of each other.
    return bool(content.text) and stored == (content.metadata.title, content.text)
