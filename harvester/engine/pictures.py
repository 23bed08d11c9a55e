"""Fetches the images that are stored with a page."""

import asyncio
from collections.abc import Sequence

from w3lib.url import parse_data_uri

from harvester.engine.ads import AdBlocker
from harvester.engine.errands import Errand, Image, Sighting
from harvester.engine.failures import Failure
from harvester.engine.http import HttpClient
from harvester.engine.statuses import require_page
from harvester.engine.urls import origin_of

MAX_IMAGES = 1_000
MAX_IMAGE_BYTES_PER_PAGE = 200 * 2**20


class Pictures:
    """The images of one visit. Each address is asked for once."""

    def __init__(self, http: HttpClient, ads: AdBlocker, errand: Errand) -> None:
        self._http = http
        self._ads = ads
        self._errand = errand
        self._room = MAX_IMAGE_BYTES_PER_PAGE
        # None for one that failed.
        self._tried: dict[str, Image | None] = {}

    async def retry_lacking(self) -> bool:
        """Ask again for the images that the known version lacks. Return whether any has come."""
        known = self._errand.known
        if known is None or not known.lacking_images:
            return False
        await self._fetch(known.lacking_images, known.final_url)
        return any(self._tried.values())

    async def collect(self, sighting: Sighting, urls: list[str]) -> None:
        """Give a page that may be a new version all of its images."""
        page_url = sighting.response.url
        if self._errand.options.blocks_ads:
            urls = [url for url in urls if not self._is_ad(url, page_url)]
        await self._fetch(urls[:MAX_IMAGES], page_url)
        self._hand_over(sighting, urls)
        if lacking := len(urls) - len(sighting.images):
            sighting.notes.append(f"{lacking} of {len(urls)} images could not be stored.")

    def add_late(self, sighting: Sighting) -> None:
        """Give a page that is as it was known only what `retry_lacking` brought."""
        self._hand_over(sighting, list(self._tried))

    def _hand_over(self, sighting: Sighting, urls: list[str]) -> None:
        tried = [url for url in urls if url in self._tried]
        sighting.images = [image for url in tried if (image := self._tried[url])]
        sighting.lacking_images = [url for url in tried if self._tried[url] is None and not url.startswith("data:")]

    def _is_ad(self, url: str, page_url: str) -> bool:
        return not url.startswith("data:") and self._ads.blocks_request(url, page_url, "image")

    async def _fetch(self, urls: Sequence[str], page_url: str) -> None:
        few_at_a_time = asyncio.Semaphore(8)

        async def fetch(url: str) -> None:
            async with few_at_a_time:
                if self._room > 0:
                    image = await self._fetch_one(url, page_url)
                    self._tried[url] = image
                    self._room -= len(image.body) if image else 0

        await asyncio.gather(*(fetch(url) for url in urls if url not in self._tried))

    async def _fetch_one(self, url: str, page_url: str) -> Image | None:
        try:
            if url.startswith("data:"):
                inline = parse_data_uri(url)
                return Image(f"data:{inline.media_type}", inline.media_type, inline.data)
            headers = {"Accept": "image/*,*/*;q=0.8", "Referer": f"{origin_of(page_url)}/"}
            response = await self._http.get(url, headers, login=self._errand.login, blocklist=self._errand.blocklist)
            require_page(response.status)
        except (Failure, ValueError):
            return None
        return Image(url, response.media_type, response.body) if response.body and not response.is_html else None
