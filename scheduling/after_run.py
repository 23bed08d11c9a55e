"""What follows when a run ends: deliveries, destinations, pauses, alerts, and triggers that waited."""

import logging

from django.db import InterfaceError, OperationalError, transaction

from collections_app.models import Outcome, Run, SourceKind
from collections_app.models.runs import TROUBLED
from collections_app.present.tasks import request_after_run
from harvester.engine.failures import Cause
from harvester.engine.urls import host_of
from scheduling.alerts import telling
from scheduling.alerts.conditions import Notify
from scheduling.alerts.create import alert
from scheduling.batches import next_fire
from scheduling.batches.access import lock
from scheduling.batches.config import notify_of
from scheduling.batches.ownership import report_halts
from scheduling.batches.pausing import pause, pausing_on_error, report_ended_chain
from scheduling.destinations.shipping import queue_documents
from scheduling.models import Batch, OpenRun
from scheduling.monitoring import expecting, history

ALERT_AFTER_PARTIAL_RUNS = 3

logger = logging.getLogger(__name__)


def settle_finished_runs() -> None:
    """Settle the runs that ended away from a worker, or whose worker died before it had settled them."""
    for run in Run.objects.filter(awaits_settling=True).order_by("finished_at"):
        settle(run)


@transaction.atomic
def settle(run: Run) -> None:
    """Act on the end of a run of any kind, once."""
    if not Run.objects.filter(pk=run.pk, awaits_settling=True).update(awaits_settling=False):
        return
    request_after_run(run)
    batch = lock(run.source_id) if run.source_kind == SourceKind.BATCH else None
    link = OpenRun.objects.filter(run=run).first()
    if batch and link:
        _settle_for_batch(batch, run, link)
        return
    try:
        with transaction.atomic():
            first_harvests = [] if _has_run_before(run) else range(len(run.frozen_settings.seeds))
            telling.queue(run, None, Notify(), first_harvests=first_harvests)
    except (OperationalError, InterfaceError):
        raise
    except Exception:
        logger.exception("The run %s could not be matched against saved searches.", run.pk)


def _settle_for_batch(batch: Batch, run: Run, link: OpenRun) -> None:
    link.delete()
    # Each on its own, so that a failure in one stops no other.
    first_harvests: list[int] = []
    with pausing_on_error(batch.pk, "record what its last run delivered"):
        publications, first_harvests = history.record(batch, run, link.query_keys)
        expecting.credit(batch, run, publications)
    with pausing_on_error(batch.pk, "tell what its last run found"):
        if run.deliveries and not _has_run_before(run):
            # Also in a new target, all that it meets is new.
            first_harvests = list(range(len(link.query_keys)))
        telling.queue(run, batch, notify_of(batch.config), first_harvests=first_harvests)
    with pausing_on_error(batch.pk, "queue its last run's documents for its destinations"):
        queue_documents(batch, run)
    with pausing_on_error(batch.pk, "act on the outcome of its last run"):
        batch.refresh_from_db()
        _act_on_outcome(batch, run, link)


def _act_on_outcome(batch: Batch, run: Run, link: OpenRun) -> None:
    if run.outcome == Outcome.STOPPED:
        report_ended_chain(batch)
        return
    if run.outcome and batch.last_outcome != run.outcome:
        batch.last_outcome = run.outcome
        batch.save(update_fields=["last_outcome"])
    if run.cause == Cause.NO_ACCESS:
        report_halts(Batch.objects.filter(pk=batch.pk))
    elif run.outcome != Outcome.FAILED:
        _track_troubled_sites(batch, run)
    elif link.trigger_id:
        _report_failure(batch, run)
    elif link.started_by:
        message = f"Run now of “{batch}” failed. {run.message} {run.remedy}"
        alert([link.started_by], batch, kind="run_failed", message=message, run=run, watchers=False)
    next_fire.arm_after_run(batch, run)


def _has_run_before(run: Run) -> bool:
    earlier = Run.objects.filter(source_id=run.source_id, collection=run.collection_id, deliveries__gt=0)
    return earlier.exclude(pk=run.pk).exists()


def _report_failure(batch: Batch, run: Run) -> None:
    if batch.paused_at:
        return
    if batch.suspended:
        kind = "run_failed"
        message = f"A run of “{batch}” failed. {run.message} {run.remedy}"
    else:
        pause(batch, Cause(run.cause), run.message)
        kind = "batch_paused"
        message = f"“{batch}” is paused, because its run failed. {run.message} {run.remedy} Then choose Reschedule."
    alert([batch.owner], batch, kind=kind, message=message, run=run)


def _track_troubled_sites(batch: Batch, run: Run) -> None:
    if run.outcome == Outcome.PARTIAL:
        lines = run.log.filter(result__in=TROUBLED, is_start=True).order_by("-pk")
    else:
        lines = run.log.none()
    troubled = {host_of(url): f"{url}: {detail}" for url, detail in lines.values_list("url", "detail")}
    signed_out = set(map(host_of, lines.filter(cause=Cause.LOGIN_REFUSED).values_list("url", flat=True)))
    streaks = dict(batch.troubles.values_list("host", "runs_in_a_row"))
    for host in streaks.keys() - troubled.keys():
        batch.troubles.filter(host=host).delete()
        visited = map(host_of, run.log.filter(url__contains=host).values_list("url", flat=True))
        if streaks[host] >= ALERT_AFTER_PARTIAL_RUNS and host in visited:
            alert([batch.owner], batch, kind="site_recovered", message=f"“{batch}” harvests {host} again.", run=run)
    for host, example in troubled.items():
        before = streaks.get(host, 0)
        in_a_row = before + 1
        if host in signed_out:
            # An expired login will not mend itself, so the owner is told at once.
            in_a_row = max(in_a_row, ALERT_AFTER_PARTIAL_RUNS)
        batch.troubles.update_or_create(host=host, defaults={"runs_in_a_row": in_a_row})
        if before < ALERT_AFTER_PARTIAL_RUNS <= in_a_row:
            message = f"“{batch}” keeps having trouble with {host}. {example} The schedule goes on."
            alert([batch.owner], batch, kind="site_failing", message=message, run=run)
