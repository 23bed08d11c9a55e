"""The pictures that a page shows."""

from collections.abc import Collection
from contextlib import suppress

from selectolax.lexbor import LexborHTMLParser, LexborNode

from harvester.engine.extract.links import base_url
from harvester.engine.settings.rules import selected
from harvester.engine.urls import InvalidUrl, parse_url

# Lazy loaders keep the real address in a data attribute, and a placeholder in `src`.
_SOURCE_ATTRIBUTES = ("data-src", "data-lazy-src", "data-original", "src")


def image_urls(tree: LexborHTMLParser, page_url: str, ad_ids: Collection[int], only: tuple[str, ...] = ()) -> list[str]:
    """Of all images, or `only` of those that these selectors choose."""
    base = base_url(tree, page_url)
    urls: dict[str, None] = {}
    for image in selected(tree, only, "img") if only else tree.css("img"):
        if ad_ids and _is_inside(image, ad_ids):
            continue
        attributes = image.attributes
        candidates = [attributes.get(name) for name in _SOURCE_ATTRIBUTES]
        candidates += [word.rstrip(",") for word in (attributes.get("srcset") or "").split()[:1]]
        source = next((candidate.strip() for candidate in candidates if candidate and candidate.strip()), "")
        if source.startswith("data:"):
            urls[source] = None
        elif source:
            with suppress(InvalidUrl):
                urls[parse_url(source, base).href] = None
    return list(urls)


def _is_inside(node: LexborNode | None, element_ids: Collection[int]) -> bool:
    while node is not None and node.mem_id not in element_ids:
        node = node.parent
    return node is not None
