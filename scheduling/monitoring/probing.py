"""Before a batch's first run: the dates in its sitemaps, feeds and file listings. No page is fetched."""

from datetime import timedelta
from uuid import uuid4, uuid5

from django.db import transaction
from django.utils import timezone

from collections_app.models import Collection, Run, SourceKind
from collections_app.run_settings import RunSettings
from collections_app.runs.planning import RunPlan, start_run
from harvester.celery import wake_workers
from harvester.engine.settings.options import Options
from projects.models import INCOMING, User
from projects.queries.kinds import read_seed
from projects.workspaces import built_in_project
from scheduling.models import Batch, BatchQuery
from scheduling.monitoring.history import PublishingHistory, from_lines, learn

_FRESH_FOR = timedelta(minutes=10)


def can_be_probed(batch: Batch) -> bool:
    return any(not query.looked_at for query in _dated_queries(batch))


def _dated_queries(batch: Batch) -> list[BatchQuery]:
    return [query for query in batch.queries.all() if query.is_readable and read_seed(query.seed).lists_dates]


@transaction.atomic
def probe_of(user: User, batch: Batch) -> Run:
    """Return a run that reads the dates in the batch's listings. A recent one is used again.

    It runs with the rights and logins of `user`, who must be an editor of the batch.
    """
    stored_seeds = [query.seed for query in _dated_queries(batch)]
    source_id = uuid5(batch.pk, f"{user.pk} {stored_seeds}")
    if recent := Run.objects.filter(source_id=source_id, created_at__gt=timezone.now() - _FRESH_FOR).first():
        return recent
    scratch = Collection.objects.create(project=built_in_project(INCOMING), name="Dates")
    seeds = [read_seed(stored) for stored in stored_seeds]
    plan = RunPlan(
        project_id=batch.project_id,
        collection_id=scratch.pk,
        source_kind=SourceKind.PREVIEW,
        source_id=source_id,
        source_name="Dates",
        owner=user,
        settings=RunSettings(seeds=seeds, options=Options(), dates_only=True),
    )
    transaction.on_commit(wake_workers)
    return start_run(plan)


def history_from(probe: Run, zone: str) -> PublishingHistory:
    lines = probe.log.filter(cause="").values_list("seed", "url", "result", "modified_at")
    shared_key = str(uuid4())
    keys = [shared_key for _ in probe.frozen_settings.seeds]
    return learn(from_lines(lines, keys, looked_at={}, seen_at=probe.created_at), zone)
