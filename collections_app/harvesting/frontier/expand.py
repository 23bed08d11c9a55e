"""Lets a run grow: what its visits found joins the frontier, each address once and within the budgets."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable

from collections_app.harvesting.findings import Finding, NotHarvested, PageChecked, failed
from collections_app.harvesting.frontier.links import FoundAddress, candidates, in_site, is_attachment
from collections_app.harvesting.frontier.slices import enqueue
from collections_app.harvesting.origin import PAGE, Address, AddressGroup, Origin
from collections_app.models import Found, Result, Run
from harvester.common import bulk
from harvester.engine.discover.details import Details
from harvester.engine.failures import Cause, Failure
from harvester.engine.urls import host_of
from harvester.engine.urls.blocklist import Blocklist

_MOST_REMARKS = 10
_KEYS_PER_QUERY = 5_000
# In place of the steps that are left from an address.
_LEFT_OUT = -1


def found_key(what: str) -> int:
    return int.from_bytes(hashlib.blake2b(what.encode(), digest_size=8).digest(), signed=True)


def address_key(url: str, role: str = PAGE, seed: int = 0) -> int:
    """Return an address's key in `Found`. Two queries may read one source, but a page is visited once."""
    return found_key(in_site(url) if role == PAGE else f"{role} {seed} {url}")


class Expansion:
    """For one transaction, with the run locked."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._settings = run.frozen_settings
        self._blocklist = Blocklist(self._settings.blocklist)
        self._remarks: list[str] = []
        # For each key that the run has met, how many links on from there it will go.
        self._steps_left: dict[int, int] = {}
        self._keys_to_save: set[int] = set()

    def without_repeats(self, findings: list[Finding]) -> list[Finding]:
        """Leave out the pages that turn out to lie off the site, or that the run has under another address."""
        aliases = {id(each): self._aliases(each) for each in findings if isinstance(each, PageChecked)}
        self._look_up(key for keys in aliases.values() for key in keys)
        kept: list[Finding] = []
        for finding in sorted(findings, key=lambda finding: len(finding.address.url)):
            reason = self._why_not_kept(finding, aliases[id(finding)]) if isinstance(finding, PageChecked) else ""
            if reason:
                address = Address(finding.address.url, finding.address.origin)
                kept.append(NotHarvested(address=address, result=Result.EXCLUDED, detail=reason))
            else:
                kept.append(finding)
        return kept

    def grow(self, findings: list[Finding]) -> list[NotHarvested]:
        """Add to the frontier what the findings lead on to. Return what was found and left out."""
        found = [each for finding in findings for each in candidates(finding, self._settings, self._remarks)]
        keys = [address_key(address.url, address.origin.role, address.origin.seed) for address, _ in found]
        self._look_up(keys)
        groups: defaultdict[tuple[Origin, int], dict[str, Details]] = defaultdict(dict)
        left_out = []
        for key, candidate in zip(keys, found, strict=True):
            url, origin, depth, details = candidate.address
            steps_left = self._steps_from(candidate.address)
            if key in self._steps_left:
                if _LEFT_OUT < self._steps_left[key] < steps_left:
                    self._note(key, steps_left)
                    groups[origin._replace(is_for_links=True), depth][url] = details
            elif reason := self._why_refused(candidate):
                self._steps_left[key] = _LEFT_OUT
                self._keys_to_save.add(key)
                address = Address(url, origin._replace(is_start=False))
                left_out.append(failed(address, Failure(Cause.EXCLUDED, reason)))
            elif origin.role == PAGE and self._settings.dates_only:
                address = Address(url, origin._replace(is_start=False), details=details)
                left_out.append(NotHarvested(address=address, result=Result.EXCLUDED))
            elif origin.role != PAGE or self._spend(candidate.address):
                self._note(key, steps_left)
                groups[origin, depth][url] = details
        self._save(groups, len(left_out))
        return left_out

    def _steps_from(self, address: Address) -> int:
        return self._settings.depth_of(address.origin.seed) - address.depth

    def _aliases(self, checked: PageChecked) -> dict[int, str]:
        """Return the further keys under which the run may have met this page, each with what that would mean."""
        address = checked.address
        seen = checked.visit.seen
        response = checked.visit.response
        aliases: dict[int, str] = {}
        if seen is None or address.origin.is_for_links:
            return aliases
        if response.redirects and in_site(response.url) != in_site(address.url):
            aliases[address_key(response.url)] = f"It leads to {response.url}, which is harvested under that address."
        if self._settings.depth_of(address.origin.seed):
            path = in_site(address.url).partition("?")[0]
            key = found_key(f"{path} {seen.fingerprint}")
            aliases[key] = "A trap of repeating addresses: it is the same as another with this path."
        return aliases

    def _why_not_kept(self, checked: PageChecked, aliases: dict[int, str]) -> str:
        """Return why a page is not kept, or nothing. Its aliases count as met from now on."""
        address = checked.address
        reason = _why_astray(address, checked.visit.response.url)
        may_be_repeat = checked.result == Result.NEW and not address.origin.is_start
        for key, meaning in aliases.items():
            if may_be_repeat and key in self._steps_left:
                reason = reason or meaning
            self._note(key, self._steps_from(address))
        return reason

    def _why_refused(self, candidate: FoundAddress) -> str:
        address = candidate.address
        if candidate.trap:
            self._remarks.append(f"The crawl met a trap at {address.url}: {candidate.trap}.")
            return f"A trap: {candidate.trap}."
        if address.origin.role != PAGE:
            return ""
        reason = self._settings.why_left_out(address.url, address.origin.seed)
        return reason or self._blocklist.why_blocked(address.url)

    def _spend(self, address: Address) -> bool:
        """Count a page against each budget, or return False if one is used up."""
        spent = self._run.spent
        settings = self._settings
        host = host_of(address.url)
        seed = address.origin.seed
        budgets = {
            "run": (settings.max_urls, "in a run"),
            f"query {seed}": (settings.seeds[seed].params.max_pages, "from a query"),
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

    def _note(self, key: int, steps_left: int) -> None:
        self._steps_left[key] = max(steps_left, self._steps_left.get(key, 0))
        self._keys_to_save.add(key)

    def _save(self, groups: dict[tuple[Origin, int], dict[str, Details]], left_out: int) -> None:
        run = self._run
        rows = [{"run_id": run.pk, "key": key, "steps_left": self._steps_left[key]} for key in self._keys_to_save]
        bulk.insert(Found, rows, unique=("run_id", "key"))
        enqueue(
            AddressGroup(run.pk, origin, depth=depth, addresses=addresses)
            for (origin, depth), addresses in groups.items()
        )
        run.total += left_out
        for (origin, _), addresses in groups.items():
            if origin.role == PAGE and not origin.is_for_links:
                run.total += len(addresses)
        run.remarks = list(dict.fromkeys(run.remarks + self._remarks))[:_MOST_REMARKS]
        run.save(update_fields=["total", "spent", "remarks"])


def _why_astray(address: Address, final_url: str) -> str:
    if is_attachment(address.url) or in_site(final_url).startswith(address.origin.within):
        return ""
    return f"It leads out of the crawl, to {final_url}."
