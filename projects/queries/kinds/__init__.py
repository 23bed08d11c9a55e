"""The kinds of query. The form, the command's flags and the API's schema all follow from this list."""

from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter, ValidationError

from harvester.common.kinds import Kinds, UnknownKind
from projects.queries.kinds import feed, files, search, sitemap, static_list
from projects.queries.kinds.unknown import UnknownSeed
from projects.queries.seeds import Params, Seed, StoredSeed

KINDS = Kinds[Seed](
    "query",
    static_list.StaticListSeed,
    sitemap.SitemapSeed,
    feed.FeedSeed,
    search.SearchSeed,
    files.FilesSeed,
)

if TYPE_CHECKING:
    AnySeed = Seed
else:
    AnySeed = KINDS.union

SEEDS: TypeAdapter[Seed] = TypeAdapter(AnySeed)


def read_seed(stored: StoredSeed) -> Seed:
    """Return a stored seed with its type. It was validated when it was saved, and a long list is slow to check."""
    try:
        kind = KINDS.named(stored["kind"])
    except UnknownKind as error:
        return UnknownSeed(kind=stored["kind"], params=Params(), problem=str(error))
    return kind.unchecked(stored["params"])


def is_readable_seed(stored: Any) -> bool:
    """Say whether a stored seed is still a valid one. Of a long list, only the first address is looked at."""
    try:
        params = stored["params"]
        shortened = params | {"urls": params["urls"][:1]} if "urls" in params else params
        SEEDS.validate_python(stored | {"params": shortened})
    except (ValidationError, KeyError, TypeError):
        return False
    return True
