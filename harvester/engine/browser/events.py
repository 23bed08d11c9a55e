"""The events of Chromium's DevTools protocol, as far as Harvester reads them."""

from typing import TypedDict


class PausedRequest(TypedDict):
    url: str
    method: str
    headers: dict[str, str]


class RequestPaused(TypedDict):
    """`Fetch.requestPaused`: a request waits to be continued, answered or failed."""

    requestId: str
    resourceType: str
    request: PausedRequest
