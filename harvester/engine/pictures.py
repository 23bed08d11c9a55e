"""Fetches the images that are stored with a page."""

import asyncio

from w3lib.url import parse_data_uri

from harvester.engine.ads import AdBlocker
from harvester.engine.errands import Errand, Image, Sighting
from harvester.engine.failures import Failure
from harvester.engine.http import HttpClient
from harvester.engine.statuses import require_page
from harvester.engine.urls import origin_of

MAX_IMAGES = 1_000
MAX_IMAGE_BYTES_PER_PAGE = 200 * 2**20


async def fetch_images(http: HttpClient, ads: AdBlocker, errand: Errand, sighting: Sighting, urls: list[str]) -> None:
    page_url = sighting.response.url
    if errand.options.blocks_ads:
        urls = [url for url in urls if url.startswith("data:") or not ads.blocks_request(url, page_url, "image")]
    room, few_at_a_time = MAX_IMAGE_BYTES_PER_PAGE, asyncio.Semaphore(8)

    async def fetch(url: str) -> Image | None:
        nonlocal room
        async with few_at_a_time:
            image = await _fetch_image(http, errand, url, page_url) if room > 0 else None
        room -= len(image.body) if image else 0
        return image

    sighting.images = [image for image in await asyncio.gather(*map(fetch, urls[:MAX_IMAGES])) if image]
    if lacking := len(urls) - len(sighting.images):
        sighting.notes.append(f"{lacking} of {len(urls)} images could not be stored.")


async def _fetch_image(http: HttpClient, errand: Errand, url: str, page_url: str) -> Image | None:
    try:
        if url.startswith("data:"):
            inline = parse_data_uri(url)
            return Image(f"data:{inline.media_type}", inline.media_type, inline.data)
        headers = {"Accept": "image/*,*/*;q=0.8", "Referer": f"{origin_of(page_url)}/"}
        response = await http.get(url, headers, login=errand.login)
        require_page(response.status)
    except (Failure, ValueError):
        return None
    return Image(url, response.media_type, response.body) if response.body and not response.is_html else None
