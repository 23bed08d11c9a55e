"""Which addresses a visit leads on to."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, assert_never

from collections_app.harvesting.findings import Finding, PageChecked, SourceRead
from collections_app.harvesting.origin import PAGE, Address, Origin
from collections_app.run_settings import RunSettings
from harvester.engine.discover import SourceList
from harvester.engine.discover.details import NO_DETAILS, Details
from harvester.engine.discover.traps import same_but_for_figures, trap_in, without_session_ids
from harvester.engine.extract.links import Where
from harvester.engine.extract.reading import DOCUMENT_ENDINGS
from harvester.engine.urls import site_of
from harvester.engine.visit.result import VisitResult
from projects.queries.seeds import Following, Scope, Seed

_MOST_NESTED_SOURCES = 5
_SIGNS_OUT = re.compile(r"(?:log|sign)[-_]?(?:out|off)|abmelden|deconnexion", re.IGNORECASE)


class FoundAddress(NamedTuple):
    address: Address
    # The trap that it leads into, if any.
    trap: str = ""


def in_site(url: str) -> str:
    """Without what makes no difference to which page it is."""
    return url.partition("://")[2].removeprefix("www.")


def is_attachment(url: str) -> bool:
    return url.partition("?")[0].lower().endswith(DOCUMENT_ENDINGS)


def candidates(finding: Finding, settings: RunSettings, remarks: list[str]) -> Iterator[FoundAddress]:
    """Yield the addresses that a finding leads on to, and add to `remarks` what the run should say of them."""
    address = finding.address
    if isinstance(finding, SourceRead):
        yield from _listed(address, finding.listing, settings)
        if not (finding.listing.pages or finding.listing.sources):
            remarks.append(f"{address.url} was read, and lists nothing that matches.")
    elif isinstance(finding, PageChecked) and address.depth < settings.depth_of(address.origin.seed):
        yield from _links(address, finding.visit, settings.seeds[address.origin.seed], remarks)


def _listed(source: Address, listing: SourceList, settings: RunSettings) -> Iterator[FoundAddress]:
    nested = Details(nesting=source.details.nesting + 1)
    trap = "sources nested too deeply" if nested.nesting > _MOST_NESTED_SOURCES else ""
    for url in dict.fromkeys(listing.sources):
        yield FoundAddress(Address(url, source.origin, details=nested), trap)
    seed = settings.seeds[source.origin.seed]
    origin = Origin(source.origin.seed, PAGE, is_typed=seed.lists_typed_pages, is_start=seed.lists_starting_pages)
    for url, details in listing.pages.items():
        yield FoundAddress(Address(url, origin, details=details))


def _links(page: Address, visit: VisitResult, seed: Seed, remarks: list[str]) -> Iterator[FoundAddress]:
    seen = visit.seen
    if seen is None:
        return
    following = seed.following
    final_url = visit.response.url
    has_left_its_site = page.origin.is_typed and site_of(final_url) != site_of(page.url)
    if has_left_its_site and following.scope != "any":
        remarks.append(
            f"{page.url} leads to another site, {site_of(final_url)}. The page is kept, and its links are not followed."
        )
        return
    within = page.origin.within or _start_of_scope(following.scope, final_url)
    inside = Origin(page.origin.seed, PAGE, is_typed=False, is_start=False, within=within)
    outside = inside._replace(within="")
    chain_length = page.details.chain_length + 1 if page.details.referrer_likeness == seen.likeness else 0
    for as_written, url in without_session_ids(seen.links).items():
        is_inside = in_site(url).startswith(within)
        step = _step(url, seen.links[as_written], page, following=following, is_inside=is_inside)
        if step is None or (seed.params.login_id and _SIGNS_OUT.search(url)):
            continue
        depth, details = step
        if as_written != url:
            remarks.append(
                "Links carried session ids, a trap that would repeat every page. They were left off the addresses."
            )
            details = replace(details, fetch_url=as_written)
        if same_but_for_figures(url, page.url):
            details = replace(details, referrer_likeness=seen.likeness, chain_length=chain_length)
        address = Address(url, inside if is_inside else outside, depth=depth, details=details)
        yield FoundAddress(address, trap_in(url, details.chain_length))


def _start_of_scope(scope: Scope, start_url: str) -> str:
    """Return how the addresses within the scope begin, without scheme and "www."."""
    match scope:
        case "site":
            return f"{site_of(start_url)}/"
        case "folder":
            folder = in_site(start_url).partition("?")[0].rpartition("/")[0]
            return f"{folder}/"
        case "any":
            return ""
        case _:
            assert_never(scope)


def _step(url: str, where: str, page: Address, *, following: Following, is_inside: bool) -> tuple[int, Details] | None:
    """Return the depth and details of a link, or None if it is not followed."""
    if not following.items:
        return (page.depth + 1, NO_DETAILS) if is_inside else None
    if where == Where.CONTENT and is_attachment(url):
        return 2, NO_DETAILS
    if page.depth or not is_inside or where == Where.ELSEWHERE:
        return None
    if where == Where.CONTENT:
        return 1, NO_DETAILS
    number = page.details.next_page_number + 1
    return (0, Details(next_page_number=number)) if number <= following.next_pages else None
