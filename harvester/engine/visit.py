"""One look at one page: as little work as proves it unchanged, or else everything that the options ask for."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from harvester.engine.addresses import AddressGuard
from harvester.engine.ads import BUNDLED_LISTS, ad_blocker
from harvester.engine.affects import Affects
from harvester.engine.browser.pool import BrowserPool
from harvester.engine.browser.tab import MAX_SCREENSHOT_HEIGHT, Rendering, Wishes
from harvester.engine.compare import Source, adds_text
from harvester.engine.discover.folders import RemoteFolders
from harvester.engine.discover.robots import Robots
from harvester.engine.errands import Errand, Sighting
from harvester.engine.extract import Content, extract, extract_html
from harvester.engine.failures import Cause, Failure
from harvester.engine.http import HttpClient
from harvester.engine.options import Options
from harvester.engine.pictures import Pictures
from harvester.engine.response import Response
from harvester.engine.script_twins import Scripts, ScriptTwins
from harvester.engine.statuses import MISSING, NOT_MODIFIED, failure_for, require_page
from harvester.engine.throttle import Gates
from harvester.engine.urls import host_of

Result = TypeVar("Result")

_ERROR_NOTICE_LENGTH = 200
_MOST_RENEWALS = 20


@dataclass(frozen=True)
class EngineSettings:
    guard: AddressGuard
    browser: str = ""
    connections_per_host: int = 4
    filter_lists: Path = BUNDLED_LISTS


class Visitor:
    """Create it inside the event loop that it will run in, and attend to its `gates`."""

    def __init__(self, settings: EngineSettings) -> None:
        self.gates = Gates(settings.connections_per_host, are_shared=True)
        self.ads = ad_blocker(settings.filter_lists)
        self.browser = BrowserPool(settings.browser, settings.guard, self.gates)
        self.http = HttpClient(settings.guard, self.gates)
        self._twins = ScriptTwins(self.http, self.ads)
        self.robots = Robots(self.http, self.gates)
        self.folders = RemoteFolders(self.http, settings.guard, self.gates)

    async def close(self) -> None:
        await self.browser.close()
        await self.http.close()

    async def visit(self, errand: Errand) -> Sighting:
        try:
            if errand.obeys_robots:
                await self.robots.require_allowed(errand)
            return await self.signed_in(errand, lambda: self._visit(errand))
        finally:
            errand.scripts.stand_down()
            self._twins.stand_down()

    async def signed_in(self, errand: Errand, attempt: Callable[[], Awaitable[Result]]) -> Result:
        """Signs in by form where the errand's login can, at first and once more if the site turns it away."""
        login = errand.login
        if login is None or not login.covers(errand.url):
            return await attempt()
        if login.kind == "form" and not login.cookies:
            await self._renew(errand, 0)
        for may_renew in (login.kind == "form" and login.renewals < _MOST_RENEWALS, False):
            renewals = login.renewals
            try:
                return await attempt()
            except Failure as failure:
                if not failure.asks_for_login:
                    raise
                refusal = Failure(
                    Cause.LOGIN_REFUSED, f"{failure.detail} The login has expired or is wrong.", failure.http_status
                )
            if not may_renew:
                break
            errand.scripts.stand_down()
            await self._renew(errand, renewals)
        raise refusal

    async def _renew(self, errand: Errand, renewals_seen: int) -> None:
        """Once for all the pages that were turned away together: a wrong password must not lock the account."""
        assert errand.login
        async with errand.login.renewing:
            if errand.login.refusal:
                raise Failure(Cause.LOGIN_REFUSED, errand.login.refusal)
            if errand.login.renewals == renewals_seen:
                # The browser signs in past the gate, so the host's pause is sat out first.
                async with self.gates[host_of(errand.login.site)]:
                    pass
                await self.browser.sign_in(errand.login)
                errand.login.renewals += 1
        errand.has_just_signed_in = True

    async def fetch_source(self, errand: Errand) -> Response:
        response = await self.http.get(errand.url, login=errand.login, blocklist=errand.blocklist)
        self._require_no_wall(errand, response, whatever_the_status=True)
        require_page(response.status)
        return response

    async def _visit(self, errand: Errand) -> Sighting:
        known = errand.known
        has_old_session = errand.has_session_of_earlier_run
        pictures = Pictures(self.http, self.ads, errand)
        # Images that come late are kept in a capture, and a capture needs the page itself.
        has_late_images = await pictures.retry_lacking()
        if known is None or has_late_images or self._must_render(errand):
            response = await self._fetch(errand, {})
        else:
            response = await self._fetch(errand, known.validators)
            not_modified = response.status == NOT_MODIFIED and bool(known.validators)
            if not_modified or (response.status == 200 and response.sha256 == known.body_sha256):
                if await self._is_plain(errand, known.script_signature, response):
                    return Sighting(
                        response, script_signature=known.script_signature, lacking_images=known.lacking_images
                    )
                if not_modified:
                    response = await self._fetch(errand, {})
        if response.status in MISSING:
            if known and has_old_session:
                # Some sites hide their pages from those who are not signed in.
                raise Failure(Cause.BLOCKED, failure_for(response.status).detail, response.status, asks_for_login=True)
            return Sighting(response)
        self._require_no_wall(errand, response, whatever_the_status=False)
        require_page(response.status)
        return await self._read(errand, response, pictures)

    async def _fetch(self, errand: Errand, validators: dict[str, str]) -> Response:
        url = errand.url
        details = errand.details
        if details.html is not None:
            return Response(url, 200, [("Content-Type", "text/html; charset=utf-8")], details.html.encode())
        if details.stamp is None:
            only_for = errand.known.final_url if errand.known else None
            return await self.http.get(url, validators, only_for, login=errand.login, blocklist=errand.blocklist)
        if validators.get("If-None-Match") == details.stamp:
            return Response(url, NOT_MODIFIED, [], b"")
        response = await self.folders.get(url, errand.login)
        return replace(response, headers=[*response.headers, ("ETag", details.stamp)])

    def _require_no_wall(self, errand: Errand, response: Response, *, whatever_the_status: bool) -> None:
        """Bot defences also answer with statuses that would pass for a server's trouble."""
        is_marked = response.header("cf-mitigated") or response.header("x-amzn-waf-action")
        is_read = response.is_html and (response.status > 200 or whatever_the_status)
        content = extract(response, errand.options, self.ads, has_login=errand.has_login) if is_read else None
        wall = content.wall if content else None
        if is_marked or (wall and wall.cause == Cause.BLOCKED):
            what = wall.what if wall else "a challenge for robots"
            detail = f"The site answered {response.status} with {what}."
            raise Failure(Cause.BLOCKED, detail, response.status, asks_for_login=bool(wall and wall.is_sign_in))
        if content and whatever_the_status:
            _require_session(errand, content, response.status)

    async def _read(self, errand: Errand, response: Response, pictures: Pictures) -> Sighting:
        options = errand.options
        # The host's next requests go out first, so that they are under way while this page is read.
        await asyncio.sleep(0.001)
        content = extract(response, options, self.ads, has_login=errand.has_login)
        sighting = Sighting(response, content, content.script_signature)

        def is_news() -> bool:
            return errand.known is None or errand.known.fingerprint != content.fingerprint

        if response.is_html and errand.url.startswith("http") and errand.details.html is None:
            is_shell = (content.is_empty or content.wall) and content.script_signature
            if (
                self._must_render(errand)
                or is_shell
                or (options.screenshots and is_news() and not (content.is_empty or content.wall))
                or not await self._is_plain(errand, content.script_signature, response, content.script_sources)
            ):
                content = sighting.content = await self._render(errand, sighting, content)
        if wall := content.wall:
            raise Failure(
                wall.cause, f"The site answered with {wall.what}.", response.status, asks_for_login=wall.is_sign_in
            )
        if is_news():
            _require_session(errand, content, response.status)
        if content.is_empty:
            hint = " It may need the browser, and rendering is set to Never." * (options.render == "never")
            hint += " Harvest Full Page would keep its menus and footer." * bool(content.surroundings)
            raise Failure(Cause.BAD_ANSWER, f"The page is empty.{hint}", response.status)
        sighting.notes += content.notes
        if not is_news():
            pictures.add_late(sighting)
        elif content.image_urls:
            await pictures.collect(sighting, content.image_urls)
        return sighting

    @staticmethod
    def _must_render(errand: Errand) -> bool:
        options = errand.options
        return options.render == "always" or (
            options.render == "auto" and (errand.script_built or bool(options.rules.steps))
        )

    async def _is_plain(self, errand: Errand, signature: str, response: Response, sources: Sequence[str] = ()) -> bool:
        if errand.options.render == "never" or not signature or not errand.details.is_web_page:
            return True
        key = _verdict_key(errand, signature, host_of(response.url))
        verdict = await errand.scripts.is_plain(key, errand.run)
        if verdict is None and sources and not errand.login:
            scripts = Scripts(response.url, sources, errand.blocklist)
            if verdict := await self._twins.vouch_for(_verdict_key(errand, signature, ""), errand.run, scripts):
                errand.scripts.learn(key, errand.run, plain=True, lasting=True)
        return bool(verdict)

    def _wishes(self, errand: Errand, options: Options, *, screenshot: bool) -> Wishes:
        steps = () if options.render == "never" else options.rules.steps
        return Wishes(
            self.ads if options.blocks_ads else None, screenshot, steps, login=errand.login, blocklist=errand.blocklist
        )

    async def _render(self, errand: Errand, sighting: Sighting, plain: Content) -> Content:
        options, response = errand.options, sighting.response
        key = _verdict_key(errand, plain.script_signature, host_of(response.url))
        try:
            wishes = self._wishes(errand, options, screenshot=options.screenshots)
            rendering = await self.browser.render(errand.session, response, wishes)
        except Failure:
            errand.scripts.learn(key, errand.run, plain=False, lasting=False)
            if plain.wall:
                return plain
            raise
        content = extract_html(
            rendering.html, rendering.url, options, self.ads, asked_for=response.asked_for, has_login=errand.has_login
        )
        sighting.script_built = (
            not wishes.steps
            and content.fingerprint != plain.fingerprint
            and (
                plain.is_empty or errand.script_built or adds_text(Source(response, options, rendering.html), self.ads)
            )
        )
        sighting.script_built |= bool(content.links.keys() - plain.links.keys()) and not plain.links
        lasting = sighting.script_built or not (rendering.loaded_data or rendering.missing)
        errand.scripts.learn(key, errand.run, plain=not sighting.script_built, lasting=lasting)
        if plain.script_sources and not errand.login:
            # Scripts that fetch data or further scripts may get other ones from another site.
            is_plain = lasting and rendering.scripts <= len(plain.script_sources) and not sighting.script_built
            scripts = Scripts(response.url, plain.script_sources, errand.blocklist)
            self._twins.learn(_verdict_key(errand, plain.script_signature, ""), errand.run, scripts, plain=is_plain)
        sighting.text_from_browser = self._must_render(errand) or (sighting.script_built and options.render == "auto")
        if sighting.text_from_browser and not content.wall:
            _require_built(errand, plain, content, rendering)
            if errand.rendered_with:
                as_before = self._wishes(errand, errand.rendered_with, screenshot=False)
                sighting.rendered_as_before = (await self.browser.render(errand.session, response, as_before)).html
        if sighting.text_from_browser or options.screenshots:
            sighting.rendered, sighting.screenshot = rendering.html, rendering.screenshot
        if rendering.hid_dialog:
            sighting.notes.append("A cookie dialog was hidden for the screenshot, and not answered.")
        if rendering.screenshot_is_cut:
            sighting.notes.append(f"The screenshot is cut: it holds at most {MAX_SCREENSHOT_HEIGHT:,} px of height.")
        if sighting.text_from_browser or (content.wall and plain.wall):
            return content
        plain.image_urls = content.image_urls
        return plain


def _verdict_key(errand: Errand, signature: str, scope: str) -> str:
    options = errand.options
    login = errand.login.id if errand.login else ""
    return f"{signature}{scope}{options.key(Affects.READING, Affects.RENDERING)}{login}"


def _require_session(errand: Errand, content: Content, status: int) -> None:
    """Doubt a form login's session on any page with a password field, until signing in anew shows the same."""
    login = errand.login
    if login is None or login.kind != "form" or login.always_shows_form or not content.has_password_field:
        return
    if not errand.has_just_signed_in:
        raise Failure(Cause.BLOCKED, "The site answered with a sign-in form.", status, asks_for_login=True)
    login.always_shows_form = True


def _require_built(errand: Errand, plain: Content, rendered: Content, rendering: Rendering) -> None:
    """A page whose data did not come shows its shell or an error notice, and neither is a version of it."""
    is_bare = len(rendered.text) < len(plain.text) + _ERROR_NOTICE_LENGTH
    is_as_known = errand.known is not None and errand.known.fingerprint == rendered.fingerprint
    site = host_of(rendering.url).removeprefix("www.")
    needed = [url for url in rendering.missing if f".{host_of(url)}".endswith(f".{site}") or not plain.text]
    if (
        needed
        and is_bare
        and not is_as_known
        and (errand.script_built or plain.text != rendered.text or not plain.text)
    ):
        raise Failure(
            Cause.SERVER_ERROR, f"The page could not load its content from {needed[0].partition('?')[0][:200]}."
        )
