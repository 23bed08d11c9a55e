"""Commits what a worker has found for one run, if the worker, the run and its owner are all still entitled to."""

import logging
from collections.abc import Sequence
from functools import partial

from django.db import DatabaseError, InterfaceError, OperationalError, transaction

from collections_app.harvesting import leases, run_end
from collections_app.harvesting.findings import Finding, PageChecked, failed
from collections_app.harvesting.frontier.slices import advance
from collections_app.harvesting.origin import Origin
from collections_app.harvesting.results.rows import Recording, Visited
from collections_app.models import Lease, Run, Slice
from collections_app.models.runs import WORKABLE
from harvester.engine.failures import Cause, Failure

logger = logging.getLogger(__name__)


def commit(lease: Lease, slices: list[Slice], findings: Sequence[Finding]) -> Run | None:
    """Store the findings of some slices of one run. Return the run if it has thereby ended."""
    try:
        return _commit(lease, slices, findings)
    except (OperationalError, InterfaceError):
        raise  # The database is away, which passes. The slices return to the frontier.
    except (OSError, DatabaseError) as error:
        logger.error("Pages could not be stored: %s", error, exc_info=not isinstance(error, OSError))
        reason = error.strerror if isinstance(error, OSError) and error.strerror else "the database refused it"
        failure = Failure(Cause.STORAGE, f"The page could not be stored: {reason}.")
        # If not even the log can be written, the error goes on up, and the slices return to the frontier.
        return _commit(lease, slices, [_without_files(finding, failure) for finding in findings])


def _without_files(finding: Finding, failure: Failure) -> Finding:
    if isinstance(finding, PageChecked) and (finding.capture or finding.repairs):
        return failed(finding.address, failure, finding.page.page_id)
    return finding


def _commit(lease: Lease, slices: list[Slice], findings: Sequence[Finding]) -> Run | None:
    recording = Recording(slices[0].run, findings, meanwhile=partial(leases.renew, lease))
    done: set[Visited] = set()
    is_pack_in_use = False
    try:
        recording.pack.write()
        with transaction.atomic():
            leases.renew(lease)
            run = run_end.lock(slices[0].run)
            if run is None or run.status not in WORKABLE:
                return None
            if not run_end.end_unless_permitted(run):
                done = recording.write(run)
                _shorten(slices, done)
                if not advance(run):
                    run_end.conclude(run)
            # Also if the COMMIT then fails, since it may have gone through all the same.
            is_pack_in_use = bool(done) and recording.pack.is_needed
    finally:
        if not is_pack_in_use:
            recording.pack.discard()
    for shortened in slices:
        shortened.urls = _left_in(shortened, done)
    return None if run.is_active else run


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
    origin = Origin(*held.origin)
    return [url for url in held.urls if (url, origin) not in done]
