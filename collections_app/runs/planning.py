"""Creates runs: freezes their settings, and puts their starting addresses into the frontier."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID, uuid4

from django.db import transaction
from django.utils import timezone

from collections_app import bulk
from collections_app.harvesting import frontier
from collections_app.harvesting.frozen import FrozenSettings
from collections_app.harvesting.leads import PAGE, Group, Lead
from collections_app.harvesting.spreading import address_key
from collections_app.models import Collection, Found, Run, SourceKind, Status
from harvester.engine.url_lists import MAX_URLS
from harvester.engine.urls import host_of
from projects.models import Project, RuleSet, User
from projects.queries.seeds import SeedData, starting_addresses


@dataclass
class RunPlan:
    # Whose rule sets and blocklist apply.
    project_id: UUID
    collection_id: UUID
    source_kind: SourceKind
    source_id: UUID
    source_name: str
    owner: User | None
    seeds: list[SeedData]
    options: dict[str, Any]
    filters: list[dict[str, Any]] = field(default_factory=list)
    max_urls: int | None = None
    max_depth: int | None = None
    max_age: timedelta | None = None
    retry_until: datetime | None = None
    # Sources are read, and the pages that they list are logged with their dates but not fetched.
    dates_only: bool = False
    run_id: UUID = field(default_factory=uuid4)


def start_run(plan: RunPlan) -> Run:
    start_runs([plan])
    return Run.objects.get(pk=plan.run_id)


@transaction.atomic
def start_runs(plans: Sequence[RunPlan]) -> None:
    """The caller has checked that each owner may write to the collection, and wakes the workers afterwards."""
    now, of_project = timezone.now(), _project_settings({plan.project_id for plan in plans})
    rows, groups, found = [], list[Group](), dict[tuple[UUID, int], int]()
    held = set(Collection.objects.filter(on_hold=True).values_list("pk", flat=True))
    for plan in plans:
        stored = _settings(plan) | of_project[plan.project_id]
        if plan.collection_id in held:
            stored["options"] = plan.options | {"screenshots": True}
        settings = FrozenSettings(stored, None)
        starts = _starts(plan, settings)
        groups += starts
        pages = [(group.lead, url) for group in starts if group.lead.role == PAGE for url in group.addresses]
        spent = Counter({"run": len(pages)})
        if settings.discovers:
            spent.update(name for lead, url in pages for name in (f"query {lead.seed}", f"host {host_of(url)}"))
            for group in starts:
                keys = ((plan.run_id, address_key(url, group.lead.role, group.lead.seed)) for url in group.addresses)
                found |= dict.fromkeys(keys, settings.depth_of(group.lead))
        rows.append(_row(plan, now) | {"settings": stored, "total": len(pages), "spent": spent})
    bulk.insert(Run, rows)
    bulk.insert(Found, [{"run_id": run_id, "key": key, "steps_left": steps} for (run_id, key), steps in found.items()])
    frontier.enqueue(groups)


def _starts(plan: RunPlan, settings: FrozenSettings) -> list[Group]:
    """A page that several queries name goes to the one that follows its links furthest."""
    leads = [Lead(n, PAGE if seed["kind"] == "static_list" else seed["kind"]) for n, seed in enumerate(plan.seeds)]
    groups, taken = [], set[str]()
    for lead in sorted(leads, key=lambda lead: ("login_id" not in settings.params(lead), -settings.depth_of(lead))):
        params, addresses = settings.params(lead), starting_addresses(plan.seeds[lead.seed])
        if lead.role == PAGE:
            skipped = set(params.get("skip", ()))
            room = min(settings.max_urls - len(taken), params.get("max_pages", MAX_URLS))
            addresses = [url for url in dict.fromkeys(addresses) if url not in taken and url not in skipped][:room]
            taken.update(addresses)
        groups.append(Group(plan.run_id, lead, 0, {url: {} for url in addresses}))
    return groups


def _settings(plan: RunPlan) -> dict[str, Any]:
    typed = sum(len(seed["params"].get("urls", ())) for seed in plan.seeds)
    settings = {
        "options": plan.options,
        "seeds": [seed | {"params": {k: v for k, v in seed["params"].items() if k != "urls"}} for seed in plan.seeds],
        "max_urls": plan.max_urls or max(MAX_URLS, typed),
        "filters": plan.filters,
        "max_depth": plan.max_depth,
        "dates_only": plan.dates_only or None,
    }
    return {name: value for name, value in settings.items() if value not in (None, [])}


def _project_settings(project_ids: set[UUID]) -> defaultdict[UUID, dict[str, Any]]:
    settings: defaultdict[UUID, dict[str, Any]] = defaultdict(dict)
    for project_id, blocklist in Project.objects.filter(pk__in=project_ids).values_list("pk", "blocklist"):
        settings[project_id] |= {"blocklist": blocklist} if blocklist else {}
    for rule_set in RuleSet.objects.filter(project__in=project_ids):
        frozen = {"pattern": rule_set.pattern, "rules": rule_set.rules, "editor_id": rule_set.editor_id}
        settings[rule_set.project_id].setdefault("rule_sets", []).append(frozen)
    return settings


def _row(plan: RunPlan, now: datetime) -> bulk.Row:
    return {
        "id": plan.run_id,
        "created_at": now,
        "collection_id": plan.collection_id,
        "source_kind": plan.source_kind.value,
        "source_id": plan.source_id,
        "source_name": plan.source_name,
        "owner_id": plan.owner.pk if plan.owner else None,
        "owner_name": plan.owner.username if plan.owner else "",
        "status": Status.PENDING.value,
        "cause": "",
        "message": "",
        "remarks": [],
        "tally": {},
        "deliveries": 0,
        "level": 0,
        "awaits_settling": False,
        # Ahead of the runs that have had a turn.
        "served_at": now - timedelta(days=1),
        "ends_at": now + plan.max_age if plan.max_age else None,
        "retry_until": plan.retry_until,
    }
