"""Reads one source of pages. One that cannot be read is a failure with a cause, never an empty list."""

from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from harvester.engine.discover import Listing, absolute, unreadable
from harvester.engine.discover.feeds import read_feed
from harvester.engine.discover.folders import read_directory_listing
from harvester.engine.discover.searches import SearchEngine, search
from harvester.engine.discover.sitemaps import read_sitemap
from harvester.engine.errands import Errand
from harvester.engine.failures import Cause, Failure
from harvester.engine.response import Response
from harvester.engine.statuses import failure_for
from harvester.engine.visit import Visitor

_USUAL_SITEMAPS = ("sitemap.xml", "sitemap_index.xml", "sitemap.xml.gz")


async def read_source(
    visitor: Visitor, errand: Errand, role: str, params: dict[str, Any], engine: SearchEngine | None
) -> Listing:
    """`params` are the seed's."""

    async def read_html(url: str) -> tuple[str, str]:
        sighting = await visitor.visit(replace(errand, url=url, options=errand.options.for_listing()))
        if sighting.content is None:
            raise failure_for(sighting.response.status)
        return sighting.response.url, sighting.rendered or sighting.response.text()

    if role == "search":
        if engine is None:
            raise unreadable("Its search engine is no longer set up. An admin can add it under Admin › Search engines.")
        get = partial(visitor.http.get, blocklist=errand.blocklist)
        return await search(engine, params["terms"], params["results"], get=get, read_html=read_html)
    if role == "files" and not errand.url.startswith("http"):
        return await visitor.folders.list(errand.url, params["pattern"], errand.login)
    if role == "files":
        url, html = await read_html(errand.url)
        return read_directory_listing(html, url, params["pattern"])
    if role == "sitemap" and urlsplit(errand.url)[2:4] == ("/", ""):
        return await _sitemaps_of_site(visitor, errand)
    response = await _fetch(visitor, errand, errand.url)
    return read_sitemap(response) if role == "sitemap" else read_feed(response)


async def _fetch(visitor: Visitor, errand: Errand, url: str) -> Response:
    errand = replace(errand, url=url)
    return await visitor.signed_in(errand, lambda: visitor.fetch_source(errand))


async def _sitemaps_of_site(visitor: Visitor, errand: Errand) -> Listing:
    named = [absolute(address, errand.url) for address in (await visitor.robots.of(errand)).sitemaps]
    if any(named):
        return Listing(sources=dict.fromkeys(filter(None, named), "sitemap"))
    for name in _USUAL_SITEMAPS:
        try:
            return read_sitemap(await _fetch(visitor, errand, errand.url + name))
        except Failure as failure:
            if failure.cause not in (Cause.NOT_FOUND, Cause.BAD_SOURCE, Cause.EXCLUDED):
                raise
    raise unreadable(f"The site names no sitemap in its robots.txt, and has none at /{_USUAL_SITEMAPS[0]}.")
