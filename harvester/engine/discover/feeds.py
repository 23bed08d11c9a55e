"""RSS, Atom and JSON feeds."""

import hashlib
import html
import io
import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import feedparser
from bs4 import BeautifulSoup

from harvester.engine.discover import SourceList, absolute, listed_time, unreadable
from harvester.engine.discover.details import Details
from harvester.engine.net.response import Response

_ADVERTISED = 'link[rel~="alternate"]:is([type*="rss"], [type*="atom"], [type*="feed+json"])[href]'


@dataclass
class _Item:
    link: str
    id: str
    title: str
    html: str
    modified: object


def read_feed(response: Response) -> SourceList:
    text = response.text().lstrip()
    if text.startswith("{"):
        return _listing_of(_json_items(text), response)
    if "<!ENTITY" in text:
        raise unreadable("The feed declares XML entities, which are not supported.")
    # As a stream: given a string or bytes, feedparser would open it if it named a file or an address.
    parsed = feedparser.parse(
        io.BytesIO(response.body), response_headers={"content-type": response.header("content-type")}
    )
    if not parsed.get("version"):
        return _advertised_feed(response)
    is_malformed = parsed.bozo and "SAX" in type(parsed.bozo_exception).__name__
    if is_malformed and not parsed.entries:
        raise unreadable(f"The feed is not valid XML: {parsed.bozo_exception}.")
    return _listing_of([_xml_item(entry) for entry in parsed.entries], response)


def _listing_of(items: list[_Item], response: Response) -> SourceList:
    listing = SourceList()
    for item in items:
        if absolute(item.link, response.url):
            listing.add(item.link, response.url, item.modified)
        elif item.title or item.html:
            # With no page of its own, the item is the page.
            details = Details(modified_at=listed_time(item.modified), html=_page_of(item))
            listing.pages[f"{response.asked_for}#!item-{_name_of(item)}"] = details
    return listing


def _name_of(item: _Item) -> str:
    """Return a name for an item that is the same at the next reading."""
    identity = item.id or f"{item.title}{item.modified or item.html}"
    return hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:16]


def _page_of(item: _Item) -> str:
    title = html.escape(item.title)
    return _storable(f"<title>{title}</title><main><h1>{title}</h1>{item.html}</main>")


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode().replace("\x00", "")


def _advertised_feed(response: Response) -> SourceList:
    url = ""
    if response.is_html:
        link = BeautifulSoup(response.text()[:200_000], "html.parser").select_one(_ADVERTISED)
        if link is not None:
            url = absolute(str(link["href"]), response.url)
    if not url:
        raise unreadable("This is not a feed, and names none." if response.body else "The feed is empty.")
    return SourceList(sources=[url])


def _xml_item(entry: Any) -> _Item:
    moment = dict.get(entry, "updated_parsed") or entry.get("published_parsed")
    content = entry.content[0].value if entry.get("content") else entry.get("summary", "")
    link = entry.get("link", "")
    if entry.get("guidislink") and "://" not in link:
        link = ""
    modified = datetime(*moment[:6], tzinfo=UTC) if moment else None  # type: ignore[misc]
    return _Item(link=link, id=entry.get("id", ""), title=entry.get("title", ""), html=content, modified=modified)


def _json_items(text: str) -> list[_Item]:
    try:
        return [_json_item(item) for item in json.loads(text)["items"]]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise unreadable("This is not a JSON feed: it has no list of items.") from None


def _json_item(item: Mapping[str, object]) -> _Item:
    content = item.get("content_html") or html.escape(str(item.get("content_text") or ""))
    return _Item(
        link=str(item.get("url") or item.get("external_url") or ""),
        id=str(item.get("id") or ""),
        title=str(item.get("title") or ""),
        html=str(content),
        modified=item.get("date_modified") or item.get("date_published"),
    )
