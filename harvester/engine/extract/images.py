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
    """Return the addresses of all images, or `only` of those that these selectors choose."""
    base = base_url(tree, page_url)
    urls: dict[str, None] = {}
    for image in selected(tree, only, "img") if only else tree.css("img"):
        if ad_ids and _is_inside(image, ad_ids):
            continue
        source = _source_of(image)
        if source.startswith("data:"):
            urls[source] = None
        elif source:
            with suppress(InvalidUrl):
                urls[parse_url(source, base).href] = None
    return list(urls)


def _source_of(image: LexborNode) -> str:
    attributes = image.attributes
    for name in _SOURCE_ATTRIBUTES:
        if source := (attributes.get(name) or "").strip():
            return source
    srcset = (attributes.get("srcset") or "").split()
    return srcset[0].rstrip(",") if srcset else ""


def _is_inside(node: LexborNode | None, element_ids: Collection[int]) -> bool:
    while node is not None and node.mem_id not in element_ids:
        node = node.parent
    return node is not None
