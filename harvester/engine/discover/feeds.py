"""RSS, Atom and JSON feeds."""

import hashlib
import html
import io
import json
from collections.abc import Iterator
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
        items = list(_json_items(text))
    elif "<!ENTITY" in text:
        raise unreadable("The feed declares XML entities, which are not supported.")
    else:
        # As a stream: given a string or bytes, feedparser would open it if it named a file or an address.
        parsed = feedparser.parse(
            io.BytesIO(response.body), response_headers={"content-type": response.header("content-type")}
        )
        if not parsed.get("version"):
            return _advertised_feed(response)
        if parsed.bozo and not parsed.entries and "SAX" in type(parsed.bozo_exception).__name__:
            raise unreadable(f"The feed is not valid XML: {parsed.bozo_exception}.")
        items = list(map(_xml_item, parsed.entries))
    listing = SourceList()
    for item in items:
        if absolute(item.link, response.url):
            listing.add(item.link, response.url, item.modified)
        elif item.title or item.html:
            # With no page of its own, the item is the page. Its name must be the same at the next reading.
            name = hashlib.sha256(
                (item.id or f"{item.title}{item.modified or item.html}").encode(errors="replace")
            ).hexdigest()[:16]
            title = html.escape(item.title)
            page = f"<title>{title}</title><main><h1>{title}</h1>{item.html}</main>"
            details = Details(modified_at=listed_time(item.modified), html=_storable(page))
            listing.pages[f"{response.asked_for}#!item-{name}"] = details
    return listing


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode().replace("\x00", "")


def _advertised_feed(response: Response) -> SourceList:
    link = BeautifulSoup(response.text()[:200_000], "html.parser").select_one(_ADVERTISED) if response.is_html else None
    if link is None or not (url := absolute(str(link["href"]), response.url)):
        raise unreadable("This is not a feed, and names none." if response.body else "The feed is empty.")
    return SourceList(sources=[url])


def _xml_item(entry: Any) -> _Item:
    moment = dict.get(entry, "updated_parsed") or entry.get("published_parsed")
    content = entry.content[0].value if entry.get("content") else entry.get("summary", "")
    link = entry.get("link", "") if not entry.get("guidislink") or "://" in entry.get("link", "") else ""
    modified = datetime(*moment[:6], tzinfo=UTC) if moment else None  # type: ignore[misc]
    return _Item(link, entry.get("id", ""), entry.get("title", ""), content, modified)


def _json_items(text: str) -> Iterator[_Item]:
    try:
        for item in json.loads(text)["items"]:
            content = item.get("content_html") or html.escape(str(item.get("content_text") or ""))
            fields = (item.get("url") or item.get("external_url"), item.get("id"), item.get("title"), content)
            link, item_id, title, content = (str(value or "") for value in fields)
            yield _Item(link, item_id, title, content, item.get("date_modified") or item.get("date_published"))
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise unreadable("This is not a JSON feed: it has no list of items.") from None
