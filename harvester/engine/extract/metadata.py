"""What a page says about itself: title, author, date and language."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import chain

from pydantic import JsonValue
from selectolax.lexbor import LexborHTMLParser, LexborNode

from harvester.engine.extract.blocks import DESCRIPTIONS
from harvester.engine.extract.characters import visible
from harvester.engine.extract.outline import Outline, Zone
from harvester.engine.extract.reading import Reading
from harvester.engine.extract.roles import PartRole
from harvester.engine.extract.traces import Trace

MAX_TITLE_LENGTH = 500
MAX_AUTHOR_LENGTH = 200

_AUTHOR_TAGS = ("author", "article:author", "dc.creator", "citation_author")
_DATE_TAGS = ("article:published_time", "datepublished", "date", "dc.date", "dcterms.created", "citation_date")
_BYLINE_ROLES = (PartRole.AUTHOR.value, PartRole.DETAILS.value)
_DATE = re.compile(r"(\d{4})[-/](\d\d?)[-/](\d\d?)")
_LANGUAGE = re.compile(r"[a-zA-Z]{2,3}(?:[-_][a-zA-Z0-9]{2,8})?\b")
_BY = re.compile(r"^(?:(?:written|posted) )?(?:by|von|par|por|di|door):? ", re.IGNORECASE)


@dataclass(frozen=True)
class Metadata:
    title: str = ""
    author: str = ""
    published_on: date | None = None
    language: str = ""


def title_of(tree: LexborHTMLParser, outline: Outline) -> str:
    return _title(tree, _meta_tags(tree.tags("meta")), outline)


def read_metadata(reading: Reading) -> Metadata:
    tree = reading.tree
    outline = reading.outline
    in_head = [node for node in tree.head.iter() if node.tag == "meta"] if tree.head else []
    tags = _meta_tags(in_head if len(in_head) == reading.traces.count(Trace.META) else tree.tags("meta"))
    scripts = reading.scripts if Trace.LINKED_DATA in reading.traces else []
    linked_data = [node for node in scripts if node.attrs.get("type") == "application/ld+json"]
    articles = [article for node in linked_data for article in _articles_in(node.text())]
    return Metadata(
        title=_title(tree, tags, outline),
        author=_author(articles, tags, outline),
        published_on=_published_on(articles, tags, outline),
        language=_language(tree, tags),
    )


def _meta_tags(nodes: list[LexborNode]) -> dict[str, str]:
    tags = {}
    for node in nodes:
        attributes = node.attributes
        name = attributes.get("name") or attributes.get("property") or attributes.get("itemprop")
        tags[(name or attributes.get("http-equiv") or "").lower()] = attributes.get("content") or ""
    return tags


def _title(tree: LexborHTMLParser, tags: dict[str, str], outline: Outline) -> str:
    element = tree.css_first(":is(head,body)>title")
    title = element.text() if element else ""
    headings = (block.text for block in outline.blocks if block.tag == "h1")
    return _first(chain([title, tags.get("og:title")], headings))[:MAX_TITLE_LENGTH]


def _author(articles: list[dict[str, JsonValue]], tags: dict[str, str], outline: Outline) -> str:
    in_articles = (_name(article.get("author")) for article in articles)
    candidates = chain(in_articles, map(tags.get, _AUTHOR_TAGS), _bylines(outline))
    author = _first(name for name in candidates if name and "://" not in name)
    return _BY.sub("", author)[:MAX_AUTHOR_LENGTH]


def _published_on(articles: list[dict[str, JsonValue]], tags: dict[str, str], outline: Outline) -> date | None:
    in_articles = (article.get("datePublished") for article in articles)
    for text in chain(in_articles, map(tags.get, _DATE_TAGS), outline.times[:1]):
        if found := _date(text):
            return found
    return None


def _language(tree: LexborHTMLParser, tags: dict[str, str]) -> str:
    root = tree.root
    declared = root.attributes.get("lang") if root else ""
    language = _LANGUAGE.match(_first([declared, tags.get("content-language"), tags.get("og:locale")]))
    return language[0].replace("_", "-") if language else ""


def _first(texts: Iterable[str | None]) -> str:
    found = next((text for text in texts if text and not text.isspace()), "")
    # JSON can spell characters that no database stores.
    return " ".join(visible(found).encode(errors="replace").decode().replace("\x00", "").split())


def _articles_in(linked_data: str) -> list[dict[str, JsonValue]]:
    if '"author"' not in linked_data and '"datePublished"' not in linked_data:
        return []
    try:
        data = json.loads(linked_data, strict=False)
    except (ValueError, RecursionError):
        return []
    records = data.get("@graph", [data]) if isinstance(data, dict) else data
    return [record for record in records if isinstance(record, dict)] if isinstance(records, list) else []


def _name(author: JsonValue) -> str:
    people = author if isinstance(author, list) else [author]
    names = (person.get("name") if isinstance(person, dict) else person for person in people)
    return ", ".join(name for name in names if isinstance(name, str))


def _bylines(outline: Outline) -> Iterator[str]:
    for box in [box for box in outline.boxes if box.role in _BYLINE_ROLES]:
        block = next((each for each in outline.blocks[box.start : box.end] if each.tag not in DESCRIPTIONS), None)
        if block is None:
            continue
        is_byline = box.role == PartRole.AUTHOR or _BY.match(block.text)
        if is_byline and len(block.text) < 80 and block.zone in (Zone.CONTENT, Zone.MARGIN):
            yield re.split(r" [|·•–—] | on |, \d", block.text)[0]


def _date(text: object) -> date | None:
    if isinstance(text, str) and (match := _DATE.match(text.strip())):
        with suppress(ValueError):
            return date(*map(int, match.groups()))
    return None
