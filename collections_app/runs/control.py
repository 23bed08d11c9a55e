"""Starting, pausing, resuming and stopping runs."""

from django.db import transaction

from collections_app.collections import require_write_access
from collections_app.harvesting import run_end
from collections_app.models import Collection, Outcome, Run, SourceKind, Status
from collections_app.models.runs import WORKABLE
from collections_app.run_settings import RunSettings
from collections_app.runs.planning import RunPlan, start_run
from harvester.celery import wake_workers
from harvester.common.errors import Conflict
from harvester.engine.settings.options import Options
from projects.models import SavedQuery, User
from projects.queries.kinds import read_seed
from projects.queries.seeds import Seed
from projects.saved_queries import note_use, require_usable
from projects.workspaces import built_in_project


def run_query_once(user: User, query: SavedQuery, collection: Collection, options: Options) -> Run:
    require_write_access(user, collection)
    seed = read_seed(query.seed)
    require_usable(user, seed)
    note_use(user, query, batch_id=None, collection_id=collection.pk)
    plan = RunPlan(
        project_id=collection.project_id,
        collection_id=collection.pk,
        source_kind=SourceKind.QUERY,
        source_id=query.pk,
        source_name=query.name,
        owner=user,
        settings=RunSettings(seeds=[seed], options=options),
    )
    run = start_run(plan)
    transaction.on_commit(wake_workers)
    return run


def run_from_command_line(collection_name: str, seeds: list[Seed], options: Options) -> Run:
    """Start a run that the caller works through itself: no worker takes it."""
    project = built_in_project("command_line")
    for seed in seeds:
        require_usable(None, seed)
    with transaction.atomic():
        collection = project.collections.filter(name=collection_name).order_by("created_at").first()
        if collection is None:
            collection = project.collections.create(name=collection_name)
    plan = RunPlan(
        project_id=project.pk,
        collection_id=collection.pk,
        source_kind=SourceKind.COMMAND,
        # All commands that fill one collection count as one source, and so share their validators.
        source_id=collection.pk,
        source_name=project.name,
        owner=None,
        settings=RunSettings(seeds=seeds, options=options),
    )
    return start_run(plan)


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
    run_end.finish(_lock_active(run, "stopped"), Outcome.STOPPED, reason)


def _lock_active(run: Run, action: str) -> Run:
    locked = run_end.lock(run)
    if locked is None or not locked.is_active:
        raise Conflict(f"This run has finished, so it cannot be {action}.")
    return locked
