"""What a page says about itself: title, author, date and language."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import chain
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from harvester.engine.extract.outline import Outline, Zone
from harvester.engine.extract.roles import PartRole

MAX_TITLE_LENGTH, MAX_AUTHOR_LENGTH = 500, 200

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


def read_metadata(tree: LexborHTMLParser, outline: Outline) -> Metadata:
    tags = {}
    for attributes in [node.attributes for node in tree.tags("meta")]:
        name = attributes.get("name") or attributes.get("property") or attributes.get("itemprop")
        tags[(name or attributes.get("http-equiv") or "").lower()] = attributes.get("content") or ""
    linked_data = [node for node in tree.tags("script") if node.attrs.get("type") == "application/ld+json"]
    records = [record for node in linked_data for record in _articles_in(node.text())]
    root, element = tree.root, tree.css_first(":is(head,body)>title")
    title = element.text() if element else ""
    heading = (block.text for block in outline.blocks if block.tag == "h1")
    authors = chain((_name(each.get("author")) for each in records), map(tags.get, _AUTHOR_TAGS), _bylines(outline))
    dates = chain((each.get("datePublished") for each in records), map(tags.get, _DATE_TAGS), outline.times[:1])
    languages = [root.attributes.get("lang") if root else "", tags.get("content-language"), tags.get("og:locale")]
    language = _LANGUAGE.match(_first(iter(languages)))
    return Metadata(
        _first(chain([title, tags.get("og:title")], heading))[:MAX_TITLE_LENGTH],
        _BY.sub("", _first(author for author in authors if author and "://" not in author))[:MAX_AUTHOR_LENGTH],
        next(filter(None, map(_date, dates)), None),
        language[0].replace("_", "-") if language else "",
    )


def _first(texts: Iterator[str | None]) -> str:
    found = next((text for text in texts if text and not text.isspace()), "")
    # JSON can spell characters that no database stores.
    return " ".join(found.encode(errors="replace").decode().replace("\x00", "").split())


def _articles_in(linked_data: str) -> list[dict[str, Any]]:
    if '"author"' not in linked_data and '"datePublished"' not in linked_data:
        return []
    try:
        data = json.loads(linked_data, strict=False)
    except (ValueError, RecursionError):
        return []
    records = data.get("@graph", [data]) if isinstance(data, dict) else data
    return [record for record in records if isinstance(record, dict)] if isinstance(records, list) else []


def _name(author: Any) -> str:
    people = author if isinstance(author, list) else [author]
    names = (person.get("name") if isinstance(person, dict) else person for person in people)
    return ", ".join(name for name in names if isinstance(name, str))


def _bylines(outline: Outline) -> Iterator[str]:
    for box in [box for box in outline.boxes if box.role in _BYLINE_ROLES]:
        block = outline.blocks[box.start]
        is_byline = box.role == PartRole.AUTHOR or _BY.match(block.text)
        if is_byline and len(block.text) < 80 and block.zone in (Zone.CONTENT, Zone.MARGIN):
            yield re.split(r" [|·•–—] | on |, \d", block.text)[0]


def _date(text: Any) -> date | None:
    if isinstance(text, str) and (match := _DATE.match(text.strip())):
        with suppress(ValueError):
            return date(*map(int, match.groups()))
    return None
