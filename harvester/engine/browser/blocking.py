"""Applies a blocklist where no `Traffic` does: to WebSockets, and while signing in."""

from contextlib import suppress
from dataclasses import replace

from playwright.async_api import Error, Page, WebSocketRoute

from harvester.engine.browser.events import RequestPaused
from harvester.engine.net.logins import Login
from harvester.engine.urls.blocklist import Blocklist


async def block_sockets(page: Page, blocklist: Blocklist) -> None:
    def is_blocked(url: str) -> bool:
        return bool(blocklist.why_blocked(url.replace("ws", "http", 1)))

    async def refuse(socket: WebSocketRoute) -> None:
        with suppress(Error):
            await socket.close()

    await page.route_web_socket(is_blocked, refuse)


async def block_while_signing_in(page: Page, login: Login) -> None:
    """Block all but the form and its sending, which a blocklist may name only to keep crawls away from them."""
    blocklist = replace(login.blocklist, spared=login.secret["sign_in_url"])
    await block_sockets(page, blocklist)
    # Not `page.route`, which is not asked where a redirect leads.
    cdp = await page.context.new_cdp_session(page)

    async def decide(event: RequestPaused) -> None:
        handle = {"requestId": event["requestId"]}
        request = event["request"]
        sends_form = request["method"] == "POST" and login.covers(request["url"])
        with suppress(Error):  # The page may have dropped the request, or closed.
            if blocklist.why_blocked(request["url"]) and not sends_form:
                await cdp.send("Fetch.failRequest", handle | {"errorReason": "BlockedByClient"})
            else:
                await cdp.send("Fetch.continueRequest", handle)

    cdp.on("Fetch.requestPaused", decide)
    await cdp.send("Fetch.enable")
