"""Where pages come from. A seed is a query as data: the same in the API, in a saved query and in a batch."""

from collections.abc import Callable
from typing import Annotated, Any, Literal
from urllib.parse import quote
from uuid import UUID

from pydantic import AfterValidator, Field, StrictInt, StringConstraints, TypeAdapter, ValidationError

from harvester.engine.url_lists import MAX_URLS
from harvester.engine.urls import InvalidUrl, host_of, normalise_address, normalise_url
from projects.schemas import Line, Name, Strict, optional, quiet

KINDS = {"static_list": "URL list", "sitemap": "Sitemap", "feed": "Feed", "search": "Search", "files": "Files"}

SeedData = dict[str, Any]


def _address(normalise: Callable[[str], str]) -> AfterValidator:
    def validate(typed: str) -> str:
        try:
            return normalise(typed)
        except InvalidUrl as error:
            raise ValueError(f"the address {error}") from None

    return AfterValidator(validate)


Url = Annotated[str, _address(normalise_url), Field(examples=["https://example.org/news"])]
Address = Annotated[str, _address(normalise_address), Field(examples=["https://example.org/files/"])]
Pattern = Annotated[Line, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]
Patterns = Annotated[list[Pattern], Field(max_length=1000)]


class Params(Strict):
    include: Patterns = quiet([], "If any is given, a page that is found must match one of these address patterns.")
    exclude: Patterns = quiet([], "Pages that are found and match one of these are left out.")
    skip: Annotated[list[Address], Field(max_length=10_000)] = quiet([], "Addresses that were unticked in a preview.")
    max_pages: Annotated[StrictInt, Field(ge=1, le=MAX_URLS)] | None = optional()
    login_id: Annotated[str, AfterValidator(lambda text: str(UUID(text)))] | None = optional(
        "One of the caller's logins."
    )


class StaticListParams(Params):
    urls: list[Url] = Field(min_length=1, max_length=MAX_URLS)
    depth: StrictInt = Field(0, ge=0, le=10**6, description="How many links away from a start page to go.")
    scope: Literal["site", "folder", "any"] = quiet("site", "Where links may lead, seen from their start page.")
    items: bool = quiet(False, "Instead of a depth: the links in the content, their attachments, and next pages.")
    next_pages: Annotated[StrictInt, Field(ge=0, le=1000)] = quiet(5, "How many next pages `items` follows.")


class UrlParams(Params):
    url: Url


class SearchParams(Params):
    terms: Annotated[Line, StringConstraints(strip_whitespace=True, min_length=1, max_length=400)]
    engine: Name | None = optional("The name of an engine that an admin has set up. By default, the first.")
    results: StrictInt = Field(20, ge=1, le=1000)


class FilesParams(Params):
    url: Address
    pattern: Pattern = Field("*", examples=["prices_*.csv"])


class _Seed(Strict):
    name: Name | None = optional()

    def stored(self) -> SeedData:
        return self.model_dump(exclude={"name"})


class StaticListSeed(_Seed):
    kind: Literal["static_list"]
    params: StaticListParams


class UrlSeed(_Seed):
    kind: Literal["sitemap", "feed"]
    params: UrlParams


class SearchSeed(_Seed):
    kind: Literal["search"]
    params: SearchParams


class FilesSeed(_Seed):
    kind: Literal["files"]
    params: FilesParams


Seed = Annotated[StaticListSeed | UrlSeed | SearchSeed | FilesSeed, Field(discriminator="kind")]
SEEDS: TypeAdapter[Seed] = TypeAdapter(Seed)


def url_list_seed(urls: list[str], **params: Any) -> SeedData:
    return {"kind": "static_list", "params": {"urls": urls, "depth": 0, **params}}


def starting_addresses(seed: SeedData) -> list[str]:
    params = seed["params"]
    if seed["kind"] == "search":
        engine = quote(params.get("engine", "default").lower(), safe="")[:200]
        return [f"search://{engine}/{quote(params['terms'], safe='')}"]
    return list(params["urls"]) if seed["kind"] == "static_list" else [params["url"]]


def follows_links(seed: SeedData) -> bool:
    return bool(seed["params"].get("depth") or seed["params"].get("items"))


def is_readable_seed(seed: Any) -> bool:
    """Say whether a stored seed is still a valid one. Of a long list, only the first address is looked at."""
    try:
        params = seed["params"]
        shortened = params | {"urls": params["urls"][:1]} if "urls" in params else params
        SEEDS.validate_python(seed | {"params": shortened})
    except (ValidationError, KeyError, TypeError):
        return False
    return True


def login_of(seed: SeedData) -> str | None:
    login_id: str | None = seed.get("params", {}).get("login_id")
    return login_id


def without_login(seed: SeedData) -> SeedData:
    return seed | {"params": {name: value for name, value in seed["params"].items() if name != "login_id"}}


def describe_seed(seed: SeedData) -> str:
    kind, params = seed["kind"], seed["params"]
    if kind == "search":
        return f"Search for “{params['terms']}”"
    if kind != "static_list":
        return f"{params['pattern']} in {params['url']}" if kind == "files" else f"{KINDS[kind]} of {params['url']}"
    first, *others = params["urls"]
    following = (
        ", with the items listed" if params.get("items") else f", to depth {params['depth']}" * bool(params["depth"])
    )
    return f"{first}{f' and {len(others):,} more' * bool(others)}{following}"


def name_for_seed(seed: SeedData) -> str:
    if seed["kind"] == "search":
        return str(seed["params"]["terms"])[:150]
    first, *others = dict.fromkeys(map(host_of, starting_addresses(seed)))
    return f"{first[:150]} and {len(others):,} more" if others else first[:150]
