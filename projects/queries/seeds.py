"""Where pages come from. A seed is a query as data: the same in the API, in a saved query and in a batch."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, StrictInt

from harvester.engine.url_lists import MAX_URLS
from harvester.engine.urls import InvalidUrl, host_of, normalise_url
from projects.schemas import Strict


def _url(typed: str) -> str:
    try:
        return normalise_url(typed)
    except InvalidUrl as error:
        raise ValueError(f"the address {error}") from None


def _no_links(depth: int) -> int:
    if depth:
        raise ValueError("must be 0: following links is not supported")
    return depth


class StaticListParams(Strict):
    urls: list[Annotated[str, AfterValidator(_url), Field(examples=["https://example.org/news"])]] = Field(
        min_length=1, max_length=MAX_URLS
    )
    depth: Annotated[StrictInt, AfterValidator(_no_links), Field(examples=[0])] = 0


class Seed(Strict):
    kind: Literal["static_list"]
    params: StaticListParams


def url_list_seed(urls: list[str]) -> dict[str, Any]:
    return {"kind": "static_list", "params": {"urls": urls, "depth": 0}}


def starting_urls(seeds: Iterable[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys(url for seed in seeds for url in seed["params"]["urls"]))


def describe_seed(seed: dict[str, Any]) -> str:
    first, *others = seed["params"]["urls"]
    return f"{first} and {len(others):,} more" if others else str(first)


def name_for_seed(seed: dict[str, Any]) -> str:
    first, *others = dict.fromkeys(map(host_of, seed["params"]["urls"]))
    return f"{first[:150]} and {len(others):,} more" if others else first[:150]
