"""The pages of a sitemap, or of a site's sitemaps."""

from typing import Annotated, Literal

from harvester.common.kinds import Shown
from projects.queries.seeds import FindEngine, Params, ReadSource, SourceFlag, SourceSeed, Url


class SitemapParams(Params):
    url: Annotated[
        Url,
        Shown("Address", "The sitemap's address, or just the site's."),
        SourceFlag("The pages of a sitemap, or of a site's sitemaps.", metavar="URL"),
    ]


class SitemapSeed(SourceSeed):
    label = "Sitemap"
    lists_dates = True

    kind: Literal["sitemap"]
    params: SitemapParams

    def starting_addresses(self) -> list[str]:
        return [self.params.url]

    def describe(self) -> str:
        return f"Sitemap of {self.params.url}"

    def reader(self, find_engine: FindEngine) -> ReadSource:
        return lambda source: source.read_sitemap()
