"""Starts runs of batches, by hand or by trigger, unless something refuses."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from uuid import UUID

from django.db import connection, transaction
from django.db.models import Count, Q, TextField
from django.db.models.functions import Cast

from collections_app.models import Run, SourceKind, Status
from collections_app.run_settings import RunSettings
from collections_app.runs.planning import RunPlan, start_runs
from harvester.celery import wake_workers
from harvester.common import bulk
from harvester.common.errors import Conflict
from projects.models import User
from projects.queries.kinds import read_seed
from projects.queries.seeds import StoredSeed
from scheduling.batches.access import lock_for_editor
from scheduling.batches.config import MOST_ACTIVE_RUNS, BatchSettings, read_settings, readable_parts
from scheduling.batches.ownership import report_halts
from scheduling.batches.pausing import note_held_up
from scheduling.models import Batch, BatchQuery, OpenRun

_LABELS_LOCK = 0x48617276


@dataclass
class Start:
    batch_id: UUID
    trigger_id: UUID | None = None
    started_by: User | None = None
    retry_until: datetime | None = None
    # One of these is set by `start_batches`.
    run_id: UUID | None = None
    refusal: str = ""


@transaction.atomic
def run_now(user: User, batch: Batch) -> Run:
    """Start one run, also while the batch is suspended or paused. The schedule stays as it was."""
    start = Start(lock_for_editor(user, batch).pk, started_by=user)
    require_readable(batch)
    start_batches([start])
    if start.run_id is None:
        raise Conflict(f"“{batch}” was not started. {start.refusal}")
    transaction.on_commit(wake_workers)
    return Run.objects.get(pk=start.run_id)


def require_readable(batch: Batch) -> None:
    """Refuse a batch whose stored settings are no longer valid."""
    queries_are_readable = all(query.is_readable for query in batch.queries.all())
    if not queries_are_readable or readable_parts(batch.config) != batch.config:
        raise Conflict(f"The stored settings of “{batch}” cannot be read. Edit it and its queries, and save them.")


def start_batches(starts: Sequence[Start]) -> None:
    """Start a run for each of `starts`, or set its refusal. The batches must be locked."""
    ids = {start.batch_id for start in starts}
    found = Batch.objects.filter(pk__in=ids).with_owner_access()
    # As text, a config that many batches share is parsed only once.
    batches = {batch.pk: batch for batch in found.defer("config").annotate(config_json=Cast("config", TextField()))}
    owners = User.objects.in_bulk({batch.owner_id for batch in batches.values() if batch.owner_id})
    seeds: defaultdict[UUID, list[StoredSeed]] = defaultdict(list)
    keys: defaultdict[UUID, list[str]] = defaultdict(list)
    for batch_id, seed, key in BatchQuery.objects.filter(batch__in=ids).values_list("batch", "seed", "key"):
        seeds[batch_id].append(seed)
        keys[batch_id].append(str(key))
    active = _ActiveRuns(ids)
    plans = []
    links = []
    for start in starts:
        batch = batches[start.batch_id]
        owner = owners.get(batch.owner_id)
        rules = read_settings(batch.config_json)  # type: ignore[attr-defined]
        if not batch.owner_has_access:
            start.refusal = batch.halt_reason
        elif batch.collection_id is None:
            start.refusal = "It has no target collection yet. Edit it to choose one."
        elif refusal := active.refusal(batch, rules):
            start.refusal = refusal
            if paused_run_id := active.paused_in_the_way(batch, rules):
                start.refusal += " A paused run is in the way."
                note_held_up(batch, paused_run_id)
        else:
            plan = RunPlan(
                project_id=batch.project_id,
                collection_id=batch.collection_id,
                source_kind=SourceKind.BATCH,
                source_id=batch.pk,
                source_name=batch.name,
                owner=owner,
                settings=_run_settings(rules, seeds[batch.pk]),
                max_age=rules.max_age,
                retry_until=start.retry_until,
            )
            start.run_id = plan.run_id
            active.add(batch)
            plans.append(plan)
            links.append(_open_run_row(start, keys[batch.pk]))
    start_runs(plans)
    bulk.insert(OpenRun, links)
    # Those that have lost their owner's access, or got it back, since the managers were last told.
    unreported = [pk for pk, batch in batches.items() if batch.halt_reported == batch.owner_has_access]
    if unreported:
        report_halts(Batch.objects.filter(pk__in=unreported))


def _run_settings(rules: BatchSettings, seeds: list[StoredSeed]) -> RunSettings:
    return RunSettings(
        seeds=[read_seed(stored) for stored in seeds],
        options=rules.options,
        filters=rules.filters,
        max_depth=rules.max_depth,
        max_urls=rules.max_urls,
    )


def _open_run_row(start: Start, query_keys: list[str]) -> bulk.Row:
    return {
        "run_id": start.run_id,
        "batch_id": start.batch_id,
        "trigger_id": start.trigger_id,
        "started_by_id": start.started_by.pk if start.started_by else None,
        "query_keys": query_keys,
    }


class _ActiveRuns:
    """Counts pending, running and paused runs, those that are about to be made included."""

    def __init__(self, batch_ids: set[UUID]) -> None:
        runs = Run.objects.active().filter(source_id__in=batch_ids)
        self._per_batch = Counter(dict(runs.values_list("source_id").annotate(Count("pk"))))
        self._about_to_start: list[Batch] = []

    def add(self, batch: Batch) -> None:
        self._per_batch[batch.pk] += 1
        if batch.labels:
            self._about_to_start.append(batch)

    def refusal(self, batch: Batch, rules: BatchSettings) -> str:
        for criterion in rules.starting_criteria:
            by_labels = criterion.params.by == "labels"
            limit = criterion.params.limit
            active = self._sharing_labels(batch) if by_labels else self._per_batch[batch.pk]
            if active >= limit:
                runs = "A run" if limit == 1 else f"{limit} runs"
                whose = "with the same labels" if by_labels else "of it"
                verb = "is" if limit == 1 else "are"
                return f"{runs} {whose} {verb} still active, and it is exclusive."
        if self._per_batch[batch.pk] >= MOST_ACTIVE_RUNS:
            return f"{MOST_ACTIVE_RUNS} runs of it are already active."
        return ""

    def paused_in_the_way(self, batch: Batch, rules: BatchSettings) -> UUID | None:
        """Return a paused run that counts against the batch. Nothing will end that by itself."""
        goes_by_labels = any(criterion.params.by == "labels" for criterion in rules.starting_criteria)
        for link in self._paused:
            if link.batch_id == batch.pk or (goes_by_labels and _counts_against(link.batch, batch)):
                return link.run_id
        return None

    @cached_property
    def _paused(self) -> list[OpenRun]:
        return list(OpenRun.objects.filter(run__status=Status.PAUSED).select_related("batch").order_by("pk"))

    def _sharing_labels(self, batch: Batch) -> int:
        if connection.vendor == "postgresql":  # SQLite has one writer anyway.
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_LABELS_LOCK])
        nearby = Q(batch__project=batch.project_id) | Q(batch__owner=batch.owner_id)
        links = OpenRun.objects.filter(nearby, run__in=Run.objects.active()).select_related("batch")
        others = [link.batch for link in links] + self._about_to_start
        return sum(1 for other in others if _counts_against(other, batch))


def _counts_against(other: Batch, batch: Batch) -> bool:
    """Say whether a run of `other` counts as one with the labels of `batch`.

    It does only within one project or one owner's batches, so that a stranger's labels can hold nothing up.
    """
    is_nearby = other.project_id == batch.project_id or other.owner_id == batch.owner_id
    return is_nearby and batch.labels.items() <= other.labels.items()
