"""Which addresses a visit leads on to."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, assert_never

from collections_app.harvesting.findings import Finding
from collections_app.harvesting.leads import PAGE, Lead
from collections_app.models.runs import HARVESTED
from collections_app.run_settings import RunSettings
from harvester.engine.details import NO_DETAILS, Details
from harvester.engine.discover import Listing
from harvester.engine.discover.traps import same_but_for_figures, trap_in, without_session_ids
from harvester.engine.extract.links import Where
from harvester.engine.extract.reading import DOCUMENT_ENDINGS
from harvester.engine.urls import site_of
from projects.queries.seeds import Following, Scope

_MOST_NESTED_SOURCES = 5
_SIGNS_OUT = re.compile(r"(?:log|sign)[-_]?(?:out|off)|abmelden|deconnexion", re.IGNORECASE)


class Candidate(NamedTuple):
    url: str
    lead: Lead
    depth: int
    details: Details
    # The trap that it leads into.
    trap: str = ""


def in_site(url: str) -> str:
    """Without what makes no difference to which page it is."""
    return url.partition("://")[2].removeprefix("www.")


def is_attachment(url: str) -> bool:
    return url.partition("?")[0].lower().endswith(DOCUMENT_ENDINGS)


def candidates(finding: Finding, settings: RunSettings, remarks: list[str]) -> Iterator[Candidate]:
    if listing := finding.listing:
        yield from _listed(finding, listing, settings)
        if not (listing.pages or listing.sources):
            remarks.append(f"{finding.url} was read, and lists nothing that matches.")
    elif finding.result in HARVESTED and finding.depth < settings.depth_of(finding.lead.seed):
        yield from _links(finding, settings, remarks)


def _listed(finding: Finding, listing: Listing, settings: RunSettings) -> Iterator[Candidate]:
    nested = Details(nesting=finding.details.nesting + 1)
    trap = "sources nested too deeply" if nested.nesting > _MOST_NESTED_SOURCES else ""
    for url in dict.fromkeys(listing.sources):
        yield Candidate(url, finding.lead, depth=0, details=nested, trap=trap)
    seed = settings.seeds[finding.lead.seed]
    lead = Lead(finding.lead.seed, PAGE, is_typed=seed.lists_typed_pages, is_start=seed.lists_starting_pages)
    for url, details in listing.pages.items():
        yield Candidate(url, lead, depth=0, details=details)


def _links(finding: Finding, settings: RunSettings, remarks: list[str]) -> Iterator[Candidate]:
    sighting = finding.sighting
    read = sighting and (sighting.content or finding.history.known)
    if not (sighting and read):
        return
    seed = settings.seeds[finding.lead.seed]
    following = seed.following
    final_url = sighting.response.url
    if finding.lead.is_typed and site_of(final_url) != site_of(finding.url) and following.scope != "any":
        remarks.append(
            f"{finding.url} leads to another site, {site_of(final_url)}. The page is kept, and its links are not"
            " followed."
        )
        return
    within = finding.lead.within or _start_of_scope(following.scope, final_url)
    lead = Lead(finding.lead.seed, PAGE, is_typed=False, is_start=False, within=within)
    chain_length = finding.details.chain_length + 1 if finding.details.referrer_likeness == read.likeness else 0
    for address, url in without_session_ids(read.links).items():
        is_inside = in_site(url).startswith(within)
        step = _step(url, read.links[address], finding, following=following, is_inside=is_inside)
        if step is None or (seed.params.login_id and _SIGNS_OUT.search(url)):
            continue
        depth, details = step
        if address != url:
            remarks.append(
                "Links carried session ids, a trap that would repeat every page. They were left off the addresses."
            )
            details = replace(details, fetch_url=address)
        if same_but_for_figures(url, finding.url):
            details = replace(details, referrer_likeness=read.likeness, chain_length=chain_length)
        yield Candidate(
            url,
            lead if is_inside else lead._replace(within=""),
            depth=depth,
            details=details,
            trap=trap_in(url, details.chain_length),
        )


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


def _step(
    url: str, where: str, finding: Finding, *, following: Following, is_inside: bool
) -> tuple[int, Details] | None:
    """Return the depth and details of a link, or None if it is not followed."""
    if not following.items:
        return (finding.depth + 1, NO_DETAILS) if is_inside else None
    if where == Where.CONTENT and is_attachment(url):
        return 2, NO_DETAILS
    if finding.depth or not is_inside or where == Where.ELSEWHERE:
        return None
    if where == Where.CONTENT:
        return 1, NO_DETAILS
    number = finding.details.next_page_number + 1
    return (0, Details(next_page_number=number)) if number <= following.next_pages else None
