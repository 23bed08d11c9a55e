"""Search engines: SearXNG, Brave's API, and any site's own search page."""

import asyncio
import json
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote_plus, urlencode

from bs4 import BeautifulSoup

from harvester.engine.discover import SourceList, unreadable
from harvester.engine.failures import Cause, Failure
from harvester.engine.net.response import Response
from harvester.engine.net.statuses import require_page

BRAVE_URL = "https://api.search.brave.com/res/v1/web/search"
_MOST_PAGES = 50
_BRAVE_PAGE_SIZE = 20
_BRAVE_MOST_PAGES = 10

# `HttpClient.get`, under the run's blocklist.
Get = Callable[..., Awaitable[Response]]
# Gives a page's final address and its HTML, as a browser would show it.
ReadHtml = Callable[[str], Awaitable[tuple[str, str]]]


@dataclass(frozen=True)
class SearchHit:
    address: str
    # Its date, in whatever form the engine gave it.
    modified: object = None


@dataclass(frozen=True)
class ResultsPage:
    results: list[SearchHit]
    # What relative addresses are read against.
    base: str
    has_more: bool


@dataclass(frozen=True)
class SearchClient(ABC):
    url: str

    @abstractmethod
    async def results_page(self, terms: str, number: int, *, get: Get, read_html: ReadHtml) -> ResultsPage:
        """Ask for one page of results. The first has the number 1."""


async def search(engine: SearchClient, terms: str, wanted: int, get: Get, read_html: ReadHtml) -> SourceList:
    """Return up to `wanted` results, from as many pages as that takes."""
    listing = SourceList()
    for number in range(1, _MOST_PAGES + 1):
        page = await engine.results_page(terms, number, get=get, read_html=read_html)
        before = len(listing.pages)
        for result in page.results:
            if len(listing.pages) < wanted:
                listing.add(result.address, page.base, result.modified)
        # Past its last page, many an engine gives that page again.
        if not page.has_more or len(listing.pages) in (before, wanted):
            break
    return listing


@dataclass(frozen=True)
class SiteSearch(SearchClient):
    selector: str

    async def results_page(self, terms: str, number: int, *, get: Get, read_html: ReadHtml) -> ResultsPage:
        base, html = await read_html(self.url.replace("{terms}", quote_plus(terms)).replace("{page}", str(number)))
        found = BeautifulSoup(html, "html.parser").select(self.selector)
        links = (node if node.has_attr("href") else node.select_one("a[href]") for node in found)
        results = [SearchHit(str(link["href"])) for link in links if link]
        return ResultsPage(results, base=base, has_more="{page}" in self.url)


class SearxngSearch(SearchClient):
    async def results_page(self, terms: str, number: int, *, get: Get, read_html: ReadHtml) -> ResultsPage:
        endpoint = self.url.rstrip("/").removesuffix("/search")
        response = await get(f"{endpoint}/search?{urlencode({'q': terms, 'format': 'json', 'pageno': number})}")
        if response.status == 403:
            raise unreadable(
                "SearXNG refuses to answer in JSON. Its admin must add json to search.formats in settings.yml."
            )
        require_page(response.status)
        answer = _json(response)
        if not isinstance(answer.get("results"), list):
            raise unreadable("The search engine's answer has no list of results.")
        found_nothing = number == 1 and not answer["results"]
        silent = answer.get("unresponsive_engines")
        if found_nothing and silent:
            names = ", ".join(": ".join(map(str, each)) for each in silent)
            detail = f"SearXNG found nothing, because its engines did not answer ({names[:200]})."
            raise Failure(Cause.SERVER_ERROR, detail)
        return ResultsPage(_results(answer["results"], "publishedDate"), base=self.url, has_more=True)


@dataclass(frozen=True)
class BraveSearch(SearchClient):
    key: str = field(repr=False)

    async def results_page(self, terms: str, number: int, *, get: Get, read_html: ReadHtml) -> ResultsPage:
        # `offset` counts pages, so `count` must be the same on each.
        url = f"{self.url}?{urlencode({'q': terms, 'count': _BRAVE_PAGE_SIZE, 'offset': number - 1})}"
        response = await get(url, {"Accept": "application/json", "X-Subscription-Token": self.key}, only_for=url)
        _raise_brave_refusal(response)
        require_page(response.status)
        answer = _json(response)
        has_more = bool((answer.get("query") or {}).get("more_results_available")) and number < _BRAVE_MOST_PAGES
        # The first figure is for the present second. Waiting spares a refusal.
        requests_left = response.header("x-ratelimit-remaining").partition(",")[0].strip()
        if has_more and requests_left == "0":
            await asyncio.sleep(1)
        results = (answer.get("web") or {}).get("results") or []
        return ResultsPage(_results(results, "page_age"), base=self.url, has_more=has_more)


@dataclass(frozen=True)
class UnusableSearch(SearchClient):
    """Fails each search, so that the run's log gives the reason."""

    reason: str

    async def results_page(self, terms: str, number: int, *, get: Get, read_html: ReadHtml) -> ResultsPage:
        raise unreadable(self.reason)


def _raise_brave_refusal(response: Response) -> None:
    """Raise a failure that says why Brave refused a search, if it did and its answer tells."""
    if not (400 <= response.status < 500 and response.body.startswith(b"{")):
        return
    error = _json(response).get("error")
    code = str(error.get("code", "")) if isinstance(error, dict) else ""
    if code in ("QUOTA_LIMITED", "USAGE_LIMIT_EXCEEDED"):
        raise Failure(Cause.RATE_LIMITED, "The quota of the Brave Search plan is used up.", response.status)
    if response.status != 429:
        is_about_key = "TOKEN" in code or response.status in (401, 403)
        what = "the API key" if is_about_key else "the search"
        raise unreadable(f"Brave Search refused {what} ({code[:60] or response.status}).")


def _results(found: list[object], date_field: str) -> list[SearchHit]:
    return [SearchHit(str(each.get("url") or ""), each.get(date_field)) for each in found if isinstance(each, dict)]


def _json(response: Response) -> dict[str, Any]:
    try:
        answer = json.loads(response.body)
    except (ValueError, RecursionError):
        answer = None
    if not isinstance(answer, dict):
        raise unreadable("The search engine did not answer in JSON. Check its address.")
    return answer
