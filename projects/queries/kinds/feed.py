"""The items of an RSS, Atom or JSON feed."""

from typing import Annotated, Literal

from harvester.common.kinds import Shown
from projects.queries.seeds import FindEngine, Params, ReadSource, SourceFlag, SourceSeed, Url


class FeedParams(Params):
    url: Annotated[
        Url,
        Shown("Address", "An RSS, Atom or JSON feed, or a page that names one."),
        SourceFlag("The items of an RSS, Atom or JSON feed.", metavar="URL"),
    ]


class FeedSeed(SourceSeed):
    label = "Feed"
    lists_dates = True

    kind: Literal["feed"]
    params: FeedParams

    def starting_addresses(self) -> list[str]:
        return [self.params.url]

    def describe(self) -> str:
        return f"Feed of {self.params.url}"

    def reader(self, find_engine: FindEngine) -> ReadSource:
        return lambda source: source.read_feed()
