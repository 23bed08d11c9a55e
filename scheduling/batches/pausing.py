"""Pausing a batch that cannot go on, and telling its owner of one that waits for someone."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.db import InterfaceError, OperationalError, transaction
from django.utils import timezone
from pydantic import ValidationError

from collections_app.models import Run, Status
from harvester.common.schemas import describe_errors
from harvester.engine.failures import Cause
from scheduling.alerts.create import alert, those_responsible
from scheduling.batches import next_fire
from scheduling.batches.access import lock
from scheduling.batches.concerns import Concern, concern_tests
from scheduling.batches.explaining import Facts, explain
from scheduling.models import Batch, Monitor, OpenRun

logger = logging.getLogger(__name__)


def pause(batch: Batch, cause: Cause, message: str) -> None:
    """Stop the batch's triggers until someone reschedules it. The batch must be locked."""
    batch.paused_at = timezone.now()
    batch.pause_cause = cause
    batch.pause_message = message
    batch.save(update_fields=["paused_at", "pause_cause", "pause_message"])
    next_fire.arm_all(batch)


@contextmanager
def pausing_on_error(batch_id: UUID, task: str) -> Iterator[None]:
    """Do something for one batch in a transaction. If it fails, pause that batch alone, and tell its owner.

    `task` ends the sentence "Harvester could not …".
    """
    try:
        with transaction.atomic():
            yield
    except (OperationalError, InterfaceError):
        raise  # The database is away, which passes, and is no fault of this batch.
    except ValidationError as error:
        problem = describe_errors(error.errors())
        _pause_and_tell(batch_id, Cause.BAD_SETTINGS, f"Its stored settings cannot be read ({problem}).")
    except Exception:
        logger.exception("Could not %s, for the batch %s.", task, batch_id)
        _pause_and_tell(batch_id, Cause.INTERNAL, f"Harvester could not {task}.")


@transaction.atomic
def _pause_and_tell(batch_id: UUID, cause: Cause, reason: str) -> None:
    batch = lock(batch_id)
    # Its monitor may be what fails, and would be tried again at every tick. Reschedule wakes it.
    if batch and batch.paused_at:
        Monitor.objects.filter(batch=batch).update(due_at=None)
    elif batch:
        pause(batch, cause, reason)
        message = f"“{batch}” is paused. {reason} {cause.remedy} Then choose Reschedule."
        alert(those_responsible(batch), batch, kind="batch_paused", message=message)


def note_held_up(batch: Batch, paused_run_id: UUID) -> None:
    """Record that a paused run keeps the batch from running, and tell its owner once for each such run."""
    if Batch.objects.filter(pk=batch.pk).exclude(held_up_by=paused_run_id).update(held_up_by=paused_run_id):
        _tell_of_waiting(batch, Concern.HELD_UP)


def report_chains_held_up() -> None:
    """Tell the owners of batches that a paused run holds up.

    An `on_finish` trigger has no firing that could be refused, so its paused run is looked for now and then.
    """
    held_up = Batch.objects.filter(concern_tests()[Concern.HELD_UP])
    for link in OpenRun.objects.filter(run__status=Status.PAUSED, batch__in=held_up):
        with transaction.atomic():
            batch = lock(link.batch_id)
            if batch and not Run.objects.filter(pk__in=[batch.held_up_by], status=Status.PAUSED).exists():
                note_held_up(batch, link.run_id)


def report_ended_chain(batch: Batch) -> None:
    """Tell the owner if nothing will start the batch again, now that its run has been stopped."""
    if Batch.objects.filter(concern_tests()[Concern.CHAIN_ENDED], pk=batch.pk).exists():
        _tell_of_waiting(batch, Concern.CHAIN_ENDED)


def _tell_of_waiting(batch: Batch, concern: Concern) -> None:
    why = explain(concern, Facts(batch))
    alert(
        those_responsible(batch),
        batch,
        kind="batch_waiting",
        message=f"“{batch}” does not run. {why.cause} {why.remedy}",
    )
