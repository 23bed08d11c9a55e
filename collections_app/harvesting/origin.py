"""How an address came to be in a run's frontier."""

from typing import NamedTuple
from uuid import UUID

from harvester.engine.discover.details import NO_DETAILS, Details

PAGE = "page"


class Origin(NamedTuple):
    """Shared by the addresses of one slice."""

    seed: int
    # `PAGE`, or for a source the kind of its seed.
    role: str = PAGE
    is_typed: bool = True
    # It was typed, or a source listed it, and it is no mere link or search result.
    is_start: bool = True
    # The start of the addresses that its links may lead to, without scheme and "www.".
    within: str = ""
    # Already logged, and visited again only because another query follows its links further.
    is_for_links: bool = False


class Address(NamedTuple):
    """One address in a run's frontier."""

    url: str
    origin: Origin
    # How many links lie between it and a start page.
    depth: int = 0
    details: Details = NO_DETAILS


class AddressGroup(NamedTuple):
    run_id: UUID
    origin: Origin
    depth: int
    addresses: dict[str, Details]
