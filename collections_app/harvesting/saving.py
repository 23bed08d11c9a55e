"""Saves what a worker has found for one run, if the worker, the run and its owner are all still entitled to."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from django.db import DatabaseError, InterfaceError, OperationalError, transaction

from collections_app.harvesting import frontier, outcomes
from collections_app.harvesting.findings import Finding, failed
from collections_app.harvesting.leads import Lead
from collections_app.harvesting.recording import Recording, Visited
from collections_app.models import Lease, Run, Slice
from collections_app.models.runs import WORKABLE
from harvester.engine.failures import Cause, Failure

logger = logging.getLogger(__name__)

OnRunEnd = Callable[[Run], None]


def save(lease: Lease, slices: list[Slice], findings: list[Finding], on_run_end: OnRunEnd) -> None:
    """`slices` are those of one run that the findings came from."""
    try:
        _save(lease, slices, findings, on_run_end)
    except (OperationalError, InterfaceError):
        raise  # The database is away, which passes. The slices return to the frontier.
    except (OSError, DatabaseError) as error:
        logger.error("Pages could not be stored: %s", error, exc_info=not isinstance(error, OSError))
        reason = error.strerror if isinstance(error, OSError) and error.strerror else "the database refused it"
        failure = Failure(Cause.STORAGE, f"The page could not be stored: {reason}.")
        # If not even the log can be written, the error goes on up, and the slices return to the frontier.
        findings = [
            replace(failed(each.url, each.history, failure), lead=each.lead, depth=each.depth, details=each.details)
            if each.capture or each.repairs
            else each
            for each in findings
        ]
        _save(lease, slices, findings, on_run_end)


def _save(lease: Lease, slices: list[Slice], findings: list[Finding], on_run_end: OnRunEnd) -> None:
    recording = Recording(slices[0].run, findings, meanwhile=partial(frontier.renew, lease))
    done = set[Visited]()
    is_in_use = False
    try:
        recording.pack.write()
        with transaction.atomic():
            frontier.renew(lease)
            run = outcomes.lock(slices[0].run)
            if run is None or run.status not in WORKABLE:
                return
            if not outcomes.end_unless_permitted(run):
                done = recording.commit(run)
                _shorten(slices, done)
                if not frontier.advance(run):
                    outcomes.conclude(run)
            if not run.is_active:
                on_run_end(run)
            # Also if the COMMIT then fails, since it may have gone through all the same.
            is_in_use = bool(done) and recording.pack.is_needed
    finally:
        if not is_in_use:
            recording.pack.discard()
    for shortened in slices:
        shortened.urls = _left_in(shortened, done)


def _shorten(slices: list[Slice], done: set[Visited]) -> None:
    emptied = []
    for each in slices:
        if left := _left_in(each, done):
            Slice.objects.filter(pk=each.pk).update(urls=left)
        else:
            emptied.append(each.pk)
    if emptied:
        Slice.objects.filter(pk__in=emptied).delete()


def _left_in(held: Slice, done: set[Visited]) -> list[str]:
    lead = Lead(*held.lead)
    return [url for url in held.urls if (url, lead) not in done]
