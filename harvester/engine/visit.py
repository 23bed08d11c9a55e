"""One look at one page: as little work as proves it unchanged, or else everything that the options ask for."""

import asyncio
from dataclasses import dataclass, field
from pathlib import Path

from w3lib.url import parse_data_uri

from harvester.engine.addresses import AddressGuard
from harvester.engine.ads import BUNDLED_LISTS, ad_blocker
from harvester.engine.browser.pool import BrowserPool
from harvester.engine.browser.tab import MAX_SCREENSHOT_HEIGHT, Rendering
from harvester.engine.compare import Source, adds_text
from harvester.engine.extract import Content, extract, extract_html
from harvester.engine.failures import Cause, Failure
from harvester.engine.http import HttpClient
from harvester.engine.options import Options
from harvester.engine.response import Response
from harvester.engine.script_memory import ScriptMemory
from harvester.engine.statuses import MISSING, NOT_MODIFIED, require_page
from harvester.engine.throttle import Gates
from harvester.engine.urls import host_of

MAX_IMAGES = 1_000
MAX_IMAGE_BYTES_PER_PAGE = 200 * 2**20
_ERROR_NOTICE_LENGTH = 200


@dataclass(frozen=True)
class EngineSettings:
    guard: AddressGuard
    browser: str = ""
    connections_per_host: int = 4
    filter_lists: Path = BUNDLED_LISTS


@dataclass
class Known:
    """The latest stored version, as it was last seen under the same options."""

    fingerprint: str
    body_sha256: str
    script_signature: str
    validators: dict[str, str]
    final_url: str
    surroundings: dict[str, int]


@dataclass
class Errand:
    url: str
    run: str
    options: Options
    scripts: ScriptMemory
    known: Known | None = None
    script_built: bool = False
    # The stored version was rendered with the adblocker set the other way.
    adblocker_switched: bool = False


@dataclass
class Image:
    url: str
    media_type: str
    body: bytes


@dataclass
class Sighting:
    response: Response
    # None if the page is missing, or the answer alone proves that it is the known version.
    content: Content | None = None
    script_signature: str = ""
    rendered: str | None = None
    text_from_browser: bool = False
    script_built: bool = False
    rendered_as_before: str | None = None
    screenshot: bytes | None = None
    images: list[Image] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Visitor:
    """Create it inside the event loop that it will run in."""

    def __init__(self, settings: EngineSettings) -> None:
        self.gates = Gates(settings.connections_per_host)
        self.ads = ad_blocker(settings.filter_lists)
        self.browser = BrowserPool(settings.browser, settings.guard, self.gates)
        self._http = HttpClient(settings.guard, self.gates)

    async def close(self) -> None:
        await self.browser.close()
        await self._http.close()

    async def visit(self, errand: Errand) -> Sighting:
        try:
            return await self._visit(errand)
        finally:
            errand.scripts.stand_down()

    async def _visit(self, errand: Errand) -> Sighting:
        known = errand.known
        if known is None or self._must_render(errand):
            response = await self._http.get(errand.url)
        else:
            response = await self._http.get(errand.url, known.validators, only_for=known.final_url)
            not_modified = response.status == NOT_MODIFIED and bool(known.validators)
            if not_modified or (response.status == 200 and response.sha256 == known.body_sha256):
                if await self._is_plain(errand, known.script_signature):
                    return Sighting(response, script_signature=known.script_signature)
                if not_modified:
                    response = await self._http.get(errand.url)
        if response.status in MISSING:
            return Sighting(response)
        self._require_no_challenge(errand, response)
        require_page(response.status)
        return await self._read(errand, response)

    def _require_no_challenge(self, errand: Errand, response: Response) -> None:
        """Bot defences also answer with statuses that would pass for a server's trouble."""
        is_marked = response.header("cf-mitigated") or response.header("x-amzn-waf-action")
        wall = extract(response, errand.options, self.ads).wall if response.status > 200 and response.is_html else None
        if is_marked or (wall and wall.cause == Cause.BLOCKED):
            what = wall.what if wall else "a challenge for robots"
            raise Failure(Cause.BLOCKED, f"The site answered {response.status} with {what}.", response.status)

    async def _read(self, errand: Errand, response: Response) -> Sighting:
        options = errand.options
        content = extract(response, options, self.ads)
        sighting = Sighting(response, content, content.script_signature)

        def is_news() -> bool:
            return errand.known is None or errand.known.fingerprint != content.fingerprint

        if response.is_html:
            is_shell = (content.is_empty or content.wall) and content.script_signature
            if (
                self._must_render(errand)
                or is_shell
                or (options.screenshots and is_news() and not (content.is_empty or content.wall))
                or not await self._is_plain(errand, content.script_signature)
            ):
                content = sighting.content = await self._render(errand, sighting, content)
        if content.wall:
            raise Failure(content.wall.cause, f"The site answered with {content.wall.what}.", response.status)
        if content.is_empty:
            hint = " It may need the browser, and rendering is set to Never." * (options.render == "never")
            hint += " Harvest Full Page would keep its menus and footer." * bool(content.surroundings)
            raise Failure(Cause.BAD_ANSWER, f"The page is empty.{hint}", response.status)
        if options.all_images and is_news():
            await self._fetch_images(errand, sighting, content.image_urls)
        return sighting

    @staticmethod
    def _must_render(errand: Errand) -> bool:
        return errand.options.render == "always" or (errand.options.render == "auto" and errand.script_built)

    async def _is_plain(self, errand: Errand, signature: str) -> bool:
        if errand.options.render == "never" or not signature:
            return True
        return bool(await errand.scripts.is_plain(_verdict_key(errand, signature), errand.run))

    async def _render(self, errand: Errand, sighting: Sighting, plain: Content) -> Content:
        options, response = errand.options, sighting.response
        ads = self.ads if options.blocks_ads else None
        key = _verdict_key(errand, plain.script_signature)
        try:
            rendering = await self.browser.render(errand.run, response, ads, screenshot=options.screenshots)
        except Failure:
            errand.scripts.learn(key, errand.run, plain=False, lasting=False)
            if plain.wall:
                return plain
            raise
        content = extract_html(rendering.html, rendering.url, options, self.ads, response.asked_for)
        sighting.script_built = content.fingerprint != plain.fingerprint and (
            plain.is_empty or errand.script_built or adds_text(Source(response, options, rendering.html), self.ads)
        )
        lasting = sighting.script_built or not (rendering.loaded_data or rendering.missing)
        errand.scripts.learn(key, errand.run, plain=not sighting.script_built, lasting=lasting)

        sighting.text_from_browser = self._must_render(errand) or (sighting.script_built and options.render == "auto")
        if sighting.text_from_browser and not content.wall:
            _require_built(errand, plain, content, rendering)
            if errand.adblocker_switched:
                as_before = await self.browser.render(errand.run, response, None if ads else self.ads, screenshot=False)
                sighting.rendered_as_before = as_before.html
        if sighting.text_from_browser or options.screenshots:
            sighting.rendered, sighting.screenshot = rendering.html, rendering.screenshot
        if rendering.screenshot_is_cut:
            sighting.notes.append(f"The screenshot is cut: it holds at most {MAX_SCREENSHOT_HEIGHT:,} px of height.")
        if sighting.text_from_browser or (content.wall and plain.wall):
            return content
        plain.image_urls = content.image_urls
        return plain

    async def _fetch_images(self, errand: Errand, sighting: Sighting, urls: list[str]) -> None:
        page_url = sighting.response.url
        if errand.options.blocks_ads:
            urls = [
                url for url in urls if url.startswith("data:") or not self.ads.blocks_request(url, page_url, "image")
            ]
        room, few_at_a_time = MAX_IMAGE_BYTES_PER_PAGE, asyncio.Semaphore(8)

        async def fetch(url: str) -> Image | None:
            nonlocal room
            async with few_at_a_time:
                image = await self._fetch_image(url, page_url) if room > 0 else None
            room -= len(image.body) if image else 0
            return image

        sighting.images = [image for image in await asyncio.gather(*map(fetch, urls[:MAX_IMAGES])) if image]
        if lacking := len(urls) - len(sighting.images):
            sighting.notes.append(f"{lacking} of {len(urls)} images could not be stored.")

    async def _fetch_image(self, url: str, page_url: str) -> Image | None:
        try:
            if url.startswith("data:"):
                inline = parse_data_uri(url)
                return Image(f"data:{inline.media_type}", inline.media_type, inline.data)
            origin = "/".join(page_url.split("/")[:3]) + "/"
            response = await self._http.get(url, {"Accept": "image/*,*/*;q=0.8", "Referer": origin})
            require_page(response.status)
        except (Failure, ValueError):
            return None
        return Image(url, response.media_type, response.body) if response.body and not response.is_html else None


def _verdict_key(errand: Errand, signature: str) -> str:
    return f"{signature}{errand.options.full_page:d}{errand.options.blocks_ads:d}"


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
        raise Failure(Cause.SERVER_ERROR, f"The page could not load its content from {needed[0][:200]}.")
