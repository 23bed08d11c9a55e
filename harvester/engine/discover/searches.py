"""Search engines: SearXNG, Brave's API, and any site's own search page."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote_plus, urlencode

from bs4 import BeautifulSoup

from harvester.engine.discover import Listing, unreadable
from harvester.engine.failures import Cause, Failure
from harvester.engine.response import Response
from harvester.engine.statuses import require_page

BRAVE_URL = "https://api.search.brave.com/res/v1/web/search"
_MOST_PAGES = 50
_BRAVE_PAGE_SIZE, _BRAVE_MOST_PAGES = 20, 10

# The addresses on one page of results, each with its date, and whether another page may follow.
_Page = tuple[list[tuple[str, object]], bool]
# `HttpClient.get`, under the run's blocklist.
Get = Callable[..., Awaitable[Response]]
ReadHtml = Callable[[str], Awaitable[tuple[str, str]]]


@dataclass(frozen=True)
class SearchEngine:
    kind: str
    url: str
    selector: str = ""
    key: str = field(default="", repr=False)


async def search(engine: SearchEngine, terms: str, wanted: int, get: Get, read_html: ReadHtml) -> Listing:
    """`read_html` gives a page's final address and its HTML, as a browser would show it."""
    listing, base = Listing(), engine.url
    for number in range(1, _MOST_PAGES + 1):
        if engine.kind == "site":
            base, html = await read_html(
                engine.url.replace("{terms}", quote_plus(terms)).replace("{page}", str(number))
            )
            results, has_more = _site_results(html, engine.selector), "{page}" in engine.url
        else:
            results, has_more = await (_brave if engine.kind == "brave" else _searxng)(engine, terms, number, get)
        before = len(listing.pages)
        for address, modified in results:
            if len(listing.pages) < wanted:
                listing.add(address, base, modified)
        # Past its last page, many an engine gives that page again.
        if not has_more or len(listing.pages) in (before, wanted):
            break
    return listing


def _site_results(html: str, selector: str) -> list[tuple[str, object]]:
    found = BeautifulSoup(html, "html.parser").select(selector)
    links = (node if node.has_attr("href") else node.select_one("a[href]") for node in found)
    return [(str(link["href"]), None) for link in links if link]


async def _searxng(engine: SearchEngine, terms: str, number: int, get: Get) -> _Page:
    endpoint = engine.url.rstrip("/").removesuffix("/search")
    response = await get(f"{endpoint}/search?{urlencode({'q': terms, 'format': 'json', 'pageno': number})}")
    if response.status == 403:
        raise unreadable(
            "SearXNG refuses to answer in JSON. Its admin must add json to search.formats in settings.yml."
        )
    require_page(response.status)
    answer = _json(response)
    if not isinstance(answer.get("results"), list):
        raise unreadable("The search engine's answer has no list of results.")
    if number == 1 and not answer["results"] and (silent := answer.get("unresponsive_engines")):
        names = ", ".join(": ".join(map(str, each)) for each in silent)
        raise Failure(Cause.SERVER_ERROR, f"SearXNG found nothing, because its engines did not answer ({names[:200]}).")
    return _results(answer["results"], "publishedDate"), True


async def _brave(engine: SearchEngine, terms: str, number: int, get: Get) -> _Page:
    # `offset` counts pages, so `count` must be the same on each.
    url = f"{engine.url}?{urlencode({'q': terms, 'count': _BRAVE_PAGE_SIZE, 'offset': number - 1})}"
    response = await get(url, {"Accept": "application/json", "X-Subscription-Token": engine.key}, only_for=url)
    if 400 <= response.status < 500 and response.body.startswith(b"{"):
        error = _json(response).get("error")
        code = str(error.get("code", "")) if isinstance(error, dict) else ""
        if code in ("QUOTA_LIMITED", "USAGE_LIMIT_EXCEEDED"):
            raise Failure(Cause.RATE_LIMITED, "The quota of the Brave Search plan is used up.", response.status)
        if response.status != 429:
            what = "the API key" if "TOKEN" in code or response.status in (401, 403) else "the search"
            raise unreadable(f"Brave Search refused {what} ({code[:60] or response.status}).")
    require_page(response.status)
    answer = _json(response)
    has_more = bool((answer.get("query") or {}).get("more_results_available")) and number < _BRAVE_MOST_PAGES
    # The first figure is for the present second. Waiting spares a refusal.
    if has_more and response.header("x-ratelimit-remaining").partition(",")[0].strip() == "0":
        await asyncio.sleep(1)
    return _results((answer.get("web") or {}).get("results") or [], "page_age"), has_more


def _results(results: list[Any], date_field: str) -> list[tuple[str, object]]:
    return [(str(result.get("url") or ""), result.get(date_field)) for result in results if isinstance(result, dict)]


def _json(response: Response) -> dict[str, Any]:
    try:
        answer = json.loads(response.body)
    except (ValueError, RecursionError):
        answer = None
    if not isinstance(answer, dict):
        raise unreadable("The search engine did not answer in JSON. Check its address.")
    return answer
