"""Making, changing and deleting batches."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.db import transaction

from collections_app.collections import create_collection, require_write_access
from collections_app.models import Collection, Run
from collections_app.runs.control import stop_because
from projects import audit
from projects.access import require_analyst
from projects.errors import Conflict, Invalid, NotFound
from projects.models import SavedQuery, User
from projects.workspaces import personal_project
from scheduling.batches import ownership
from scheduling.batches.access import lock_for_editor
from scheduling.batches.config import Config, Exclusive, JobIn, NamedSeed, Rules
from scheduling.models import Batch, BatchQuery
from scheduling.triggers import arming


@transaction.atomic
def copy_into_new_batch(user: User, query: SavedQuery, name: str) -> Batch:
    require_analyst(user, query.project)
    rules = Rules(starting_criteria=[Exclusive(kind="exclusive")])
    batch = Batch.objects.create(project=query.project, name=name, owner=user, config=rules.stored())
    batch.queries.create(name=query.name, seed=query.seed)
    audit.record(user, "batch.created", batch)
    return batch


@transaction.atomic
def copy_into_batch(user: User, query: SavedQuery, batch: Batch) -> None:
    batch = lock_for_editor(user, batch)
    batch.queries.create(name=query.name, seed=query.seed)
    audit.record(user, "batch.edited", batch, f"Added the query “{query}”.")


@transaction.atomic
def create_job(user: User, job: JobIn) -> Batch:
    if job.collection_id:
        collection = _target(user, job.collection_id)
    else:
        collection = create_collection(user, personal_project(user), job.name)
    batch = Batch.objects.create(
        project=collection.project,
        collection=collection,
        name=job.name,
        owner=user,
        labels=job.labels,
        config=job.config.stored(),
    )
    _add_seeds(batch, job.config.seeds)
    audit.record(user, "batch.created", batch)
    return batch


def as_job(batch: Batch) -> JobIn:
    seeds = [NamedSeed(name=query.name or None, **query.seed) for query in batch.queries.all()]
    config = Config(seeds=seeds, **batch.config)
    return JobIn(name=batch.name, collection_id=batch.collection_id, labels=batch.labels, config=config)


def replace_job(user: User, batch: Batch, job: JobIn) -> None:
    """`batch` must be locked for this editor."""
    if job.collection_id is None and batch.collection_id:
        raise Invalid("collection_id", "cannot be removed; name another collection")
    target = _target(user, job.collection_id) if job.collection_id else None
    has_new_seeds = job.config.seeds != as_job(batch).config.seeds
    if has_new_seeds:
        batch.queries.all().delete()
        _add_seeds(batch, job.config.seeds)
    changes = {"name": job.name, "collection": target, "labels": job.labels, "config": job.config.stored()}
    change(user, batch, changes, queries_changed=has_new_seeds)


def change(user: User, batch: Batch, values: Mapping[str, Any], *, queries_changed: bool = False) -> None:
    """`batch` must be locked for this editor."""
    changed = [name for name, value in values.items() if getattr(batch, name) != value]
    was_on_hold = batch.is_on_hold
    for name in changed:
        setattr(batch, name, values[name])
    if "collection" in changed and batch.collection:
        require_write_access(user, batch.collection)
        batch.project = batch.collection.project
    batch.save()
    if "collection" in changed:
        ownership.require_owner_can_follow(batch)
    if was_on_hold and not batch.is_on_hold:
        arming.arm_all(batch)
    if changed := changed + ["queries"] * queries_changed:
        audit.record(user, "batch.edited", batch, f"Changed: {', '.join(changed)}.")


@transaction.atomic
def suspend(user: User, batch: Batch) -> None:
    _set_suspended(user, batch, True, "batch.suspended")


@transaction.atomic
def reschedule(user: User, batch: Batch) -> None:
    """From now on: the slots that passed meanwhile are not made up for."""
    _set_suspended(user, batch, False, "batch.rescheduled")


def delete_batch(user: User, batch: Batch) -> None:
    """Its documents and runs stay."""
    with transaction.atomic():
        batch = lock_for_editor(user, batch)
        audit.record(user, "batch.deleted", batch)
        batch_id = batch.pk
        batch.delete()
    # Afterwards: a worker locks a run before its batch, so we must not hold the batch while we wait for the run.
    for run in Run.objects.active().filter(source_id=batch_id):
        with suppress(Conflict):
            stop_because(run, f"{user} deleted the batch.")


def _set_suspended(user: User, batch: Batch, suspended: bool, action: str) -> None:
    batch = lock_for_editor(user, batch)
    batch.suspended, batch.paused_at, batch.pause_cause, batch.pause_message = suspended, None, "", ""
    batch.save()
    arming.arm_all(batch)
    audit.record(user, action, batch)


def _target(user: User, collection_id: UUID) -> Collection:
    collection = Collection.objects.visible_to(user).filter(pk=collection_id).first()
    if collection is None:
        raise NotFound("collection_id: there is no such collection")
    require_write_access(user, collection)
    return collection


def _add_seeds(batch: Batch, seeds: list[NamedSeed]) -> None:
    BatchQuery.objects.bulk_create(
        BatchQuery(batch=batch, name=seed.name or "", seed=seed.model_dump(exclude={"name"})) for seed in seeds
    )
