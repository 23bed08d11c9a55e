"""Turns an answer into the title and text that are stored and compared."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import unquote, urlsplit

from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from harvester.engine.ads import AdBlocker
from harvester.engine.extract.boilerplate import main_content
from harvester.engine.extract.images import image_urls
from harvester.engine.extract.signature import active_features, script_signature
from harvester.engine.extract.text import drop_unseen, text_of
from harvester.engine.options import Options
from harvester.engine.response import Response

# Raise this with any change to what is extracted. Stored pages are then compared from their sources again.
EXTRACTOR_VERSION = 1
MAX_TITLE_LENGTH = 500

_TEXT_TYPE_ENDINGS = ("/json", "+json", "/xml", "+xml", "/javascript")


@dataclass
class Content:
    title: str
    text: str
    # Stands in for the text of a file or a page of pictures.
    substance: str = ""
    # Empty when nothing on the page could make a browser show other text.
    script_signature: str = ""
    image_urls: list[str] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        return not (self.text or self.substance)

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(f"{self.title}\n{self.text}\n{self.substance}".encode()).hexdigest()


def extract(response: Response, options: Options, ads: AdBlocker) -> Content:
    if response.is_html:
        return extract_html(response.text(), response.url, options, ads)
    name = unquote(urlsplit(response.url).path.rpartition("/")[2]).replace("\x00", "")[:MAX_TITLE_LENGTH]
    if response.media_type.startswith("text/") or response.media_type.endswith(_TEXT_TYPE_ENDINGS):
        return Content(name, "\n".join(response.text().replace("\x00", "").splitlines()).strip())
    return Content(name, "", substance=response.sha256 if response.body else "")


def extract_html(html: str, url: str, options: Options, ads: AdBlocker) -> Content:
    tree = LexborHTMLParser(html, scripting=True)
    title_node = tree.css_first("title:not(svg title)")
    title = " ".join(title_node.text().split())[:MAX_TITLE_LENGTH] if title_node else ""
    if options.blocks_ads:
        _drop_ads(tree, ads.hiding_selectors(html, url))
    features = active_features(tree, url)
    images = image_urls(tree, url) if options.all_images else []
    if tree.body is None:
        return Content(title, "", script_signature=script_signature(features, None, url))
    drop_unseen(tree.body)
    content = tree.body if options.full_page else main_content(tree.body)
    signature = script_signature(features, content, url)
    text = text_of(content)
    if not text and not options.full_page:
        return extract_html(html, url, options.model_copy(update={"full_page": True}), ads)
    pictures = "" if text else " ".join(src for src in image_urls(tree, url) if not src.startswith("data:"))
    return Content(title, text, pictures, signature, images)


def _drop_ads(tree: LexborHTMLParser, selectors: list[str]) -> None:
    for selector in selectors:
        # Lists also hold selectors that only a browser extension understands.
        with suppress(SelectolaxError):
            for node in tree.css(selector):
                if node.tag not in ("html", "body"):
                    node.decompose(recursive=False)
