"""Lets a run grow: what its visits found joins the frontier, each address once and within the budgets."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from collections_app import bulk
from collections_app.harvesting import frontier
from collections_app.harvesting.findings import Finding, failed
from collections_app.harvesting.following import Candidate, candidates, in_site, is_attachment
from collections_app.harvesting.history import History
from collections_app.harvesting.leads import PAGE, Group, Lead
from collections_app.models import Found, Result, Run
from collections_app.models.runs import HARVESTED
from harvester.engine.blocklist import Blocklist
from harvester.engine.details import Details
from harvester.engine.failures import Cause, Failure
from harvester.engine.urls import host_of

_MOST_REMARKS = 10
_KEYS_PER_QUERY = 5_000


def found_key(what: str) -> int:
    return int.from_bytes(hashlib.blake2b(what.encode(), digest_size=8).digest(), signed=True)


def address_key(url: str, role: str = PAGE, seed: int = 0) -> int:
    """Two queries may read one source with different patterns, but a page is visited once."""
    return found_key(in_site(url) if role == PAGE else f"{role} {seed} {url}")


class Spread:
    """For one transaction, with the run locked."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._settings = run.frozen_settings
        self._blocklist = Blocklist(self._settings.blocklist)
        self._remarks: list[str] = []
        self._steps_left: dict[int, int] = {}
        self._news: dict[int, int] = {}

    def without_repeats(self, findings: list[Finding]) -> list[Finding]:
        """A link may turn out to lead off the site, or to a page that the run has under another address."""
        aliases = {id(finding): list(self._aliases(finding)) for finding in findings}
        self._look_up(key for keys in aliases.values() for key, _ in keys)
        judged = []
        for finding in sorted(findings, key=lambda finding: len(finding.url)):
            reason = self._why_astray(finding)
            for key, sameness in aliases[id(finding)]:
                if key in self._steps_left and finding.result == Result.NEW and not finding.lead.is_start:
                    reason = reason or sameness
                self._note(key, self._settings.depth_of(finding.lead.seed) - finding.depth)
            excluded = Finding(finding.url, History(), Result.EXCLUDED, reason, lead=finding.lead)
            judged.append(excluded if reason else finding)
        return judged

    def grow(self, findings: list[Finding]) -> list[Finding]:
        """Returns what was found and left out."""
        found = [each for finding in findings for each in candidates(finding, self._settings, self._remarks)]
        keys = [address_key(each.url, each.lead.role, each.lead.seed) for each in found]
        self._look_up(keys)
        groups: defaultdict[tuple[Lead, int], dict[str, Details]] = defaultdict(dict)
        left_out = []
        for key, candidate in zip(keys, found, strict=True):
            url, lead, depth, details, _ = candidate
            steps_left = self._settings.depth_of(lead.seed) - depth
            before = self._steps_left.get(key)
            if before is not None:
                if 0 <= before < steps_left:
                    self._note(key, steps_left)
                    groups[lead._replace(is_for_links=True), depth][url] = details
            elif reason := self._why_refused(candidate):
                self._note(key, -1, exactly=True)
                left_out.append(
                    replace(failed(url, History(), Failure(Cause.EXCLUDED, reason)), lead=lead._replace(is_start=False))
                )
            elif lead.role == PAGE and self._settings.dates_only:
                left_out.append(
                    Finding(url, History(), Result.EXCLUDED, lead=lead._replace(is_start=False), details=details)
                )
            elif lead.role != PAGE or self._spend(candidate):
                self._note(key, steps_left)
                groups[lead, depth][url] = details
        self._save(
            [Group(self._run.pk, lead, depth, addresses) for (lead, depth), addresses in groups.items()], len(left_out)
        )
        return left_out

    def _aliases(self, finding: Finding) -> Iterable[tuple[int, str]]:
        sighting = finding.sighting
        if sighting is None or finding.result not in HARVESTED or finding.lead.is_for_links:
            return
        final_url = sighting.response.url
        if sighting.response.redirects and in_site(final_url) != in_site(finding.url):
            yield address_key(final_url), f"It leads to {final_url}, which is harvested under that address."
        if (read := sighting.content or finding.history.known) and self._settings.depth_of(finding.lead.seed):
            path = in_site(finding.url).partition("?")[0]
            yield (
                found_key(f"{path} {read.fingerprint}"),
                "A trap of repeating addresses: it is the same as another with this path.",
            )

    def _why_astray(self, finding: Finding) -> str:
        if finding.sighting is None or not finding.lead.within or is_attachment(finding.url):
            return ""
        final_url = finding.sighting.response.url
        return (
            "" if in_site(final_url).startswith(finding.lead.within) else f"It leads out of the crawl, to {final_url}."
        )

    def _why_refused(self, candidate: Candidate) -> str:
        if candidate.trap:
            self._remarks.append(f"The crawl met a trap at {candidate.url}: {candidate.trap}.")
            return f"A trap: {candidate.trap}."
        if candidate.lead.role != PAGE:
            return ""
        reason = self._settings.why_left_out(candidate.url, candidate.lead.seed)
        return reason or self._blocklist.why_blocked(candidate.url)

    def _spend(self, candidate: Candidate) -> bool:
        spent = self._run.spent
        settings = self._settings
        host = host_of(candidate.url)
        budgets = {
            "run": (settings.max_urls, "in a run"),
            f"query {candidate.lead.seed}": (settings.seeds[candidate.lead.seed].params.max_pages, "from a query"),
            f"host {host}": (settings.host_budget, f"on {host}"),
        }
        for name, (limit, where) in budgets.items():
            if limit and spent.get(name, 0) >= limit:
                self._remarks.append(
                    f"The budget of {limit:,} pages {where} was used up, so further pages were left out."
                )
                return False
        spent.update({name: spent.get(name, 0) + 1 for name, (limit, _) in budgets.items() if limit})
        return True

    def _look_up(self, keys: Iterable[int]) -> None:
        wanted = list(set(keys) - self._steps_left.keys())
        for start in range(0, len(wanted), _KEYS_PER_QUERY):
            rows = Found.objects.filter(run=self._run, key__in=wanted[start : start + _KEYS_PER_QUERY])
            self._steps_left.update(rows.values_list("key", "steps_left"))

    def _note(self, key: int, steps_left: int, *, exactly: bool = False) -> None:
        self._steps_left[key] = self._news[key] = (
            steps_left if exactly else max(steps_left, self._steps_left.get(key, 0))
        )

    def _save(self, groups: list[Group], left_out: int) -> None:
        run = self._run
        rows = [{"run_id": run.pk, "key": key, "steps_left": steps} for key, steps in self._news.items()]
        bulk.insert(Found, rows, unique=("run_id", "key"))
        frontier.enqueue(groups)
        run.total += left_out + sum(
            len(each.addresses) for each in groups if each.lead.role == PAGE and not each.lead.is_for_links
        )
        run.remarks = list(dict.fromkeys(run.remarks + self._remarks))[:_MOST_REMARKS]
        run.save(update_fields=["total", "spent", "remarks"])
