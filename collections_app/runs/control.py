"""Starting, pausing, resuming and stopping runs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID, uuid4

from django.db import transaction
from django.utils import timezone

from collections_app import bulk
from collections_app.collections import require_write_access
from collections_app.harvesting import frontier, outcomes
from collections_app.models import Collection, Outcome, Run, SourceKind, Status
from collections_app.models.runs import WORKABLE
from harvester.celery import wake_workers
from harvester.engine.options import Options
from projects.errors import Conflict
from projects.models import SavedQuery, User
from projects.queries.seeds import starting_urls, url_list_seed
from projects.workspaces import built_in_project


@dataclass
class RunPlan:
    collection_id: UUID
    source_kind: SourceKind
    source_id: UUID
    source_name: str
    owner: User | None
    seeds: list[dict[str, Any]]
    options: dict[str, Any]
    max_urls: int | None = None
    max_age: timedelta | None = None
    retry_until: datetime | None = None
    run_id: UUID = field(default_factory=uuid4)


@transaction.atomic
def start_runs(plans: Sequence[RunPlan]) -> None:
    """The caller has checked that each owner may write to the collection, and wakes the workers afterwards."""
    now, rows, frontiers = timezone.now(), [], []
    for plan in plans:
        urls = starting_urls(plan.seeds)[: plan.max_urls]
        frontiers.append((plan.run_id, urls))
        rows.append(
            {
                "id": plan.run_id,
                "created_at": now,
                "collection_id": plan.collection_id,
                "source_kind": plan.source_kind.value,
                "source_id": plan.source_id,
                "source_name": plan.source_name,
                "owner_id": plan.owner.pk if plan.owner else None,
                "owner_name": plan.owner.username if plan.owner else "",
                "settings": {"options": plan.options},
                "status": Status.PENDING.value,
                "cause": "",
                "message": "",
                "total": len(urls),
                "tally": {},
                "deliveries": 0,
                # Ahead of the runs that have had a turn.
                "served_at": now - timedelta(days=1),
                "ends_at": now + plan.max_age if plan.max_age else None,
                "retry_until": plan.retry_until,
            }
        )
    bulk.insert(Run, rows)
    frontier.enqueue(frontiers)


def start_run(plan: RunPlan) -> Run:
    start_runs([plan])
    return Run.objects.get(pk=plan.run_id)


def run_query_once(user: User, query: SavedQuery, collection: Collection, options: Options) -> Run:
    require_write_access(user, collection)
    run = start_run(
        RunPlan(collection.pk, SourceKind.QUERY, query.pk, query.name, user, [query.seed], options.model_dump())
    )
    transaction.on_commit(wake_workers)
    return run


def run_from_command_line(collection_name: str, urls: list[str], options: Options) -> Run:
    """The caller works through this run itself: no worker takes it."""
    project = built_in_project("command_line")
    with transaction.atomic():
        collection = project.collections.filter(name=collection_name).order_by("created_at").first()
        collection = collection or project.collections.create(name=collection_name)
    seeds = [url_list_seed(urls)]
    # All commands that fill one collection count as one source, and so share their validators.
    return start_run(
        RunPlan(collection.pk, SourceKind.COMMAND, collection.pk, project.name, None, seeds, options.model_dump())
    )


def pause(user: User, run: Run) -> None:
    require_write_access(user, run.collection)
    if not Run.objects.filter(pk=run.pk).active().update(status=Status.PAUSED):
        raise Conflict("This run has finished, so it cannot be paused.")


@transaction.atomic
def resume(user: User, run: Run) -> None:
    require_write_access(user, run.collection)
    run = _lock_active(run, "resumed")
    if run.status not in WORKABLE:
        run.status = Status.RUNNING if run.started_at else Status.PENDING
        run.save(update_fields=["status"])
        transaction.on_commit(wake_workers)


def stop(user: User, run: Run) -> None:
    require_write_access(user, run.collection)
    stop_because(run, f"Stopped by {user}.")


@transaction.atomic
def stop_because(run: Run, reason: str) -> None:
    outcomes.finish(_lock_active(run, "stopped"), Outcome.STOPPED, reason)


def _lock_active(run: Run, action: str) -> Run:
    locked = outcomes.lock(run)
    if locked is None or not locked.is_active:
        raise Conflict(f"This run has finished, so it cannot be {action}.")
    return locked
