"""Decides each request of one page load, and knows when the network has gone quiet."""

import asyncio
import base64
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress

from frostwork.encoding import detect_encoding
from playwright.async_api import CDPSession, Error, Request
from playwright.async_api import Response as BrowserResponse
from w3lib.encoding import http_content_type_encoding

from harvester.engine.ads import AdBlocker
from harvester.engine.browser.events import RequestPaused
from harvester.engine.failures import Cause, Failure
from harvester.engine.net.logins import Login
from harvester.engine.net.response import Response
from harvester.engine.net.throttle import Gates
from harvester.engine.urls import host_of
from harvester.engine.urls.blocklist import Blocklist

_FILTER_TYPES = {"XHR": "xmlhttprequest", "Fetch": "xmlhttprequest", "Document": "subdocument"}
_DATA = ("xhr", "fetch")
_BUILDS_TEXT = (*_DATA, "script", "document")
_ONLY_PAINTS = ("Image", "Font")
_NEVER_NEEDED = ("Media", "Ping", "CSPViolationReport", "Prefetch")
_BLOCKED = {"errorReason": "BlockedByClient"}
_HEADERS_NOT_REPLAYED = (
    "content-encoding",
    "content-length",
    "transfer-encoding",
    "content-type",
    "content-disposition",
)
# A long poll never ends, and must not keep one of the host's connections from everything else.
_LONGEST_TURN_SECONDS = 10


class Traffic:
    def __init__(
        self,
        page: Response,
        cdp: CDPSession,
        gates: Gates,
        ads: AdBlocker | None,
        login: Login | None,
        *,
        blocklist: Blocklist,
        paints: bool,
    ) -> None:
        self._blocklist = blocklist
        self._login = login
        self._page = page
        self._cdp = cdp
        self._gates = gates
        self._ads = ads
        self._paints = paints
        self._served = False
        self._pending: set[Request] = set()
        self._turned_down: set[str] = set()
        self._turns: defaultdict[str, list[Callable[[], None]]] = defaultdict(list)
        self._deciding: set[asyncio.Task] = set()
        self.quiet = asyncio.Event()
        self.quiet.set()
        self.started = 0
        self.scripts = 0
        self.loaded_data = False
        self.status = page.status
        # Why the last document that the page led to was not asked for.
        self.refusal: Failure | None = None
        self._failed: list[str] = []

    @property
    def missing(self) -> list[str]:
        """Scripts, frames and data that the page asked for and did not get."""
        return self._failed + [request.url for request in self._pending if request.resource_type in _BUILDS_TEXT]

    def close(self) -> None:
        for task in self._deciding:
            task.cancel()
        for url in list(self._turns):
            while self._turns[url]:
                self._end_turn(url)

    def on_paused(self, event: RequestPaused) -> None:
        task = asyncio.create_task(self._decide(event))
        self._deciding.add(task)
        task.add_done_callback(self._deciding.discard)

    def on_request(self, request: Request) -> None:
        if self._served and request.resource_type not in ("eventsource", "media"):
            self.started += 1
            self._pending.add(request)
            self.quiet.clear()

    def on_response(self, response: BrowserResponse) -> None:
        request = response.request
        if host := host_of(request.url):
            self._gates[host].answered(response.status, response.headers.get("retry-after", ""))
        if request.is_navigation_request() and request.frame.parent_frame is None:
            self.status = response.status
            self._pending &= {request}  # The page that asked for the others is gone.
        if response.status >= 500 or response.status == 429:
            self.on_failed(request)
        elif response.status >= 400:
            self.on_finished(request)

    def on_failed(self, request: Request) -> None:
        was_wanted = request.url.partition("#")[0] not in self._turned_down and request.failure != "net::ERR_ABORTED"
        is_missed = was_wanted and request.resource_type in _BUILDS_TEXT
        if is_missed and request in self._pending:
            self._failed.append(request.url)
        self.on_finished(request)

    def on_finished(self, request: Request) -> None:
        self._end_turn(request.url.partition("#")[0])
        self._pending.discard(request)
        if not self._pending:
            self.quiet.set()

    async def _decide(self, event: RequestPaused) -> None:
        url = event["request"]["url"]
        kind = event["resourceType"]
        handle: dict[str, object] = {"requestId": event["requestId"]}
        if kind == "Script":
            self.scripts += 1
        with suppress(Error):  # The page may have dropped the request, or closed.
            if kind == "Document" and not self._served:
                self._served = True
                await self._cdp.send("Fetch.fulfillRequest", handle | _replay(self._page))
            elif not self._is_wanted(url, kind):
                self._turned_down.add(url)
                await self._cdp.send("Fetch.failRequest", handle | _BLOCKED)
            elif await self._take_turn(url, kind):
                if kind in ("XHR", "Fetch", "EventSource", "Document"):
                    self.loaded_data = True
                # Given here, a header goes with this one request, and not on to where it redirects.
                added = self._login.headers_for(url) if self._login else {}
                if added:
                    handle["headers"] = _header_entries((event["request"]["headers"] | added).items())
                await self._cdp.send("Fetch.continueRequest", handle)
            else:
                await self._cdp.send("Fetch.failRequest", handle | _BLOCKED)

    def _is_wanted(self, url: str, kind: str) -> bool:
        if self._would_leak_cookies(url):
            return False
        if not self._served or kind in _NEVER_NEEDED:
            return False
        if kind in _ONLY_PAINTS and not self._paints:
            return False
        filter_type = _FILTER_TYPES.get(kind, kind.lower())
        return not (self._ads and self._ads.blocks_request(url, self._page.url, filter_type))

    def _would_leak_cookies(self, url: str) -> bool:
        # Cookies know neither ports nor schemes, so the browser would hand a login's to any other service on its host.
        login = self._login
        if not login or not login.cookies:
            return False
        is_other_service = host_of(url) == host_of(self._page.url) and not login.covers(url)
        return is_other_service and login.covers(self._page.url)

    async def _take_turn(self, url: str, kind: str) -> bool:
        gate = self._gates[host_of(url)]
        try:
            self._blocklist.require_allowed(url)
            await gate.acquire()
        except Failure as failure:
            if failure.cause == Cause.EXCLUDED:
                self._turned_down.add(url)
            if kind == "Document":
                self.refusal = failure
            return False

        def release() -> None:
            timer.cancel()
            self._turns[url].remove(release)
            gate.release()

        timer = asyncio.get_running_loop().call_later(_LONGEST_TURN_SECONDS, release)
        self._turns[url].append(release)
        return True

    def _end_turn(self, url: str) -> None:
        if turns := self._turns.get(url):
            turns[0]()


def _replay(page: Response) -> dict[str, object]:
    """Return the answer that we already hold, so that source, text and screenshot all come from one fetch."""
    # What w3lib decodes with, but under the name that browsers know.
    encoding = detect_encoding(page.body, http_content_type_encoding(page.header("content-type")), url=page.url)
    headers = [(name, value) for name, value in page.headers if name.lower() not in _HEADERS_NOT_REPLAYED]
    headers.append(("Content-Type", f"text/html; charset={encoding}"))
    return {
        "responseCode": 200,
        "responseHeaders": _header_entries(headers),
        "body": base64.b64encode(page.body).decode(),
    }


def _header_entries(headers: Iterable[tuple[str, str]]) -> list[dict[str, str]]:
    return [{"name": name, "value": value} for name, value in headers]
