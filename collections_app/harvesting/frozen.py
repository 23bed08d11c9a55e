"""The settings that a run was started with, and what they mean for each address."""

from functools import cached_property
from typing import Any

from collections_app.harvesting.leads import Lead
from harvester.engine.blocklist import Blocklist
from harvester.engine.options import Options
from harvester.engine.patterns import SlowPattern, first_match, matches, matches_regex
from harvester.engine.rules import NO_RULES, Rules
from projects.queries.seeds import follows_links


class FrozenSettings:
    def __init__(self, settings: dict[str, Any], owner_id: int | None) -> None:
        self._settings, self._owner_id = settings, owner_id
        self._options: dict[tuple[int, int], Options] = {}
        self.seeds: list[dict[str, Any]] = settings["seeds"]
        self.max_urls: int = settings["max_urls"]
        self.dates_only: bool = settings.get("dates_only", False)
        self.blocklist = Blocklist(tuple(settings.get("blocklist", ())))

    @property
    def discovers(self) -> bool:
        return any(seed["kind"] != "static_list" or follows_links(seed) for seed in self.seeds)

    @cached_property
    def host_budget(self) -> int | None:
        return min((each["params"]["limit"] for each in self._filters if each["kind"] == "budget"), default=None)

    @property
    def _filters(self) -> list[dict[str, Any]]:
        return list(self._settings.get("filters", ()))

    def params(self, lead: Lead) -> dict[str, Any]:
        params: dict[str, Any] = self.seeds[lead.seed]["params"]
        return params

    def depth_of(self, lead: Lead) -> int:
        params = self.params(lead)
        depth = 2 if params.get("items") else params.get("depth", 0)
        return int(min(depth, self._settings.get("max_depth", depth)))

    def options_for(self, url: str, lead: Lead) -> Options:
        rule_sets = self._settings.get("rule_sets", ())
        number = next((n for n, each in enumerate(rule_sets) if matches(each["pattern"], url)), -1) if rule_sets else -1
        if (number, lead.seed) not in self._options:
            rules = Rules(**rule_sets[number]["rules"]) if number >= 0 else NO_RULES
            # A colleague's rule set must not decide what is clicked or fetched in the owner's name.
            if number >= 0 and "login_id" in self.params(lead) and rule_sets[number]["editor_id"] != self._owner_id:
                rules = Rules(**rule_sets[number]["rules"] | {"steps": [], "follow": []})
            options = Options(**self._settings["options"]).for_page(
                rules, reads_links=follows_links(self.seeds[lead.seed])
            )
            self._options[number, lead.seed] = options
        return self._options[number, lead.seed]

    def why_left_out(self, url: str, lead: Lead) -> str:
        """For an address that was found, not typed."""
        params = self.params(lead)
        if url in params.get("skip", ()):
            return "Unticked in the query's preview."
        if pattern := first_match(params.get("exclude", ()), url):
            return f"Left out by the query's pattern {pattern}."
        if params.get("include") and not first_match(params["include"], url):
            return "It matches none of the query's patterns."
        try:
            refusing = next((each["kind"] for each in self._filters if not _allows(each, url)), "")
        except SlowPattern as error:
            return str(error)
        return f"Left out by the {refusing} filter." if refusing else self.blocklist.why_blocked(url)


def _allows(url_filter: dict[str, Any], url: str) -> bool:
    if url_filter["kind"] == "budget":
        return True
    params, test = url_filter["params"], matches_regex if url_filter["kind"] == "regex_patterns" else matches
    if any(test(pattern, url) for pattern in params["deny"]):
        return False
    return any(test(pattern, url) for pattern in params["allow"]) or bool(
        params.get("default_allow", not params["allow"])
    )
