"""Which addresses a visit leads on to."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from collections_app.harvesting.findings import Finding
from collections_app.harvesting.frozen import FrozenSettings
from collections_app.harvesting.leads import PAGE, Details, Lead
from collections_app.models.runs import HARVESTED
from harvester.engine.discover.traps import same_but_for_figures, trap_in, without_session_ids
from harvester.engine.extract.links import Where
from harvester.engine.extract.reading import DOCUMENT_ENDINGS
from harvester.engine.urls import site_of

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


def candidates(finding: Finding, settings: FrozenSettings, remarks: list[str]) -> Iterator[Candidate]:
    lead = finding.lead
    if listing := finding.listing:
        nesting = finding.details.get("nesting", 0) + 1
        trap = "sources nested too deeply" * (nesting > _MOST_NESTED_SOURCES)
        yield from (
            Candidate(url, lead._replace(role=role), 0, {"nesting": nesting}, trap)
            for url, role in listing.sources.items()
        )
        listed = Lead(lead.seed, PAGE, is_typed=lead.role == "files", is_start=lead.role != "search")
        yield from (Candidate(url, listed, 0, details) for url, details in listing.pages.items())
        if not (listing.pages or listing.sources):
            remarks.append(f"{finding.url} was read, and lists nothing that matches.")
    elif finding.result in HARVESTED and finding.depth < settings.depth_of(lead):
        yield from _links(finding, settings, remarks)


def _links(finding: Finding, settings: FrozenSettings, remarks: list[str]) -> Iterator[Candidate]:
    sighting, params = finding.sighting, settings.params(finding.lead)
    read = sighting and (sighting.content or finding.history.known)
    if not (sighting and read):
        return
    scope, final_url = params.get("scope", "site"), sighting.response.url
    if finding.lead.is_typed and site_of(final_url) != site_of(finding.url) and scope != "any":
        remarks.append(
            f"{finding.url} leads to another site, {site_of(final_url)}. The page is kept, and its links are not"
            " followed."
        )
        return
    folder = in_site(final_url).partition("?")[0].rpartition("/")[0]
    within = finding.lead.within or {"site": f"{site_of(final_url)}/", "folder": f"{folder}/", "any": ""}[scope]
    lead = Lead(finding.lead.seed, PAGE, is_typed=False, is_start=False, within=within)
    chain = finding.details.get("chain", 0) + 1 if finding.details.get("like") == read.likeness else 0
    for address, url in without_session_ids(read.links).items():
        is_inside = in_site(url).startswith(within)
        step = _step(url, read.links[address], finding, params, is_inside)
        if step is None or ("login_id" in params and _SIGNS_OUT.search(url)):
            continue
        depth, details = step
        if address != url:
            remarks.append(
                "Links carried session ids, a trap that would repeat every page. They were left off the addresses."
            )
            details |= {"fetch": address}
        continues = same_but_for_figures(url, finding.url)
        details |= {"like": read.likeness, "chain": chain} if continues else {}
        yield Candidate(
            url,
            lead if is_inside else lead._replace(within=""),
            depth,
            details,
            trap_in(url, chain if continues else 0),
        )


def _step(url: str, where: str, finding: Finding, params: Details, is_inside: bool) -> tuple[int, Details] | None:
    """The depth and details of a link that is followed."""
    if not params.get("items"):
        return (finding.depth + 1, {}) if is_inside else None
    if where == Where.CONTENT and is_attachment(url):
        return 2, {}
    if finding.depth or not is_inside or where == Where.ELSEWHERE:
        return None
    if where == Where.CONTENT:
        return 1, {}
    number = finding.details.get("page", 0) + 1
    return (0, {"page": number}) if number <= params.get("next_pages", 5) else None
