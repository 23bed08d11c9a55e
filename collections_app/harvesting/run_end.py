"""How a run ends. Each function here needs the run locked."""

from datetime import timedelta

from django.utils import timezone

from collections_app.collections import may_write
from collections_app.evidence.stamping import request_stamp_of
from collections_app.models import Collection, Outcome, Result, Run, SourceKind, Status
from collections_app.models.runs import FOLD_AFTER, HARVESTED, TROUBLED
from harvester.engine.failures import Cause

OUR_OWN_FAULTS = (Cause.NO_BROWSER, Cause.STORAGE)
# Trying a refused password again and again would lock the account.
_NOT_PASSING = (Cause.LOGIN_REFUSED, Cause.EXCLUDED)
SHORTEST_RETRY_WAIT, LONGEST_RETRY_WAIT = timedelta(seconds=2), timedelta(minutes=2)


def lock(run: Run) -> Run | None:
    """The run as it now stands, held until the transaction ends. None if it has been deleted."""
    # In two statements, so that the collection comes first, as it does for whoever deletes it.
    collection = Collection.objects.select_for_update(no_key=True).filter(pk=run.collection_id).first()
    locked = Run.objects.select_for_update(of=("self",), no_key=True).select_related("owner").filter(pk=run.pk).first()
    if collection is None or locked is None:
        return None
    locked.collection = collection
    return locked


def end_unless_permitted(run: Run) -> bool:
    """Whether the run had to end, because its owner may no longer write to its collection."""
    if run.source_kind in (SourceKind.COMMAND, SourceKind.PREVIEW) or may_write(run.owner, run.collection):
        return False
    message = f"{run.owner_name} may no longer harvest into “{run.collection}”, so nothing further was stored."
    finish(run, Outcome.FAILED, message, Cause.NO_ACCESS)
    return True


def conclude(run: Run, remark: str = "") -> None:
    """Judge a run that has nothing left to visit."""
    counts, remarks = run.counts, " ".join([*run.remarks, remark]).strip()
    problems = run.log.filter(result__in=(*TROUBLED, Result.GONE)).order_by("-is_start", "pk")
    has_problems = any(counts[result] for result in (*TROUBLED, Result.GONE))
    line = problems.filter(cause__in=OUR_OWN_FAULTS).first() if has_problems else None
    if line is None and any(counts[result] for result in HARVESTED):
        troubled = problems.filter(result__in=TROUBLED, is_start=True).count() if has_problems else 0
        trouble = f"{troubled:,} of {run.total:,} pages could not be harvested. " if troubled else ""
        finish(run, Outcome.PARTIAL if troubled else Outcome.SUCCEEDED, f"{trouble}{remarks}".strip())
    elif line := line or problems.first() or run.log.filter(is_start=True).first():
        others = f" {count:,} more had trouble too." if (count := problems.count() - 1) > 0 else ""
        fail(run, Cause(line.cause), f"{line.url}: {line.detail}{others}")
    elif remark:
        fail(run, Cause.UNREACHABLE, f"No page answered in time. {remark}")
    else:
        finish(run, Outcome.SUCCEEDED, remarks or "There was no page to harvest.")


def fail(run: Run, cause: Cause, message: str) -> None:
    """A run that was given time to outlast an outage waits, holding no worker, and tries again."""
    now = timezone.now()
    if (
        cause in _NOT_PASSING
        or run.retry_until is None
        or now >= run.retry_until
        or (run.ends_at and now >= run.ends_at)
    ):
        finish(run, Outcome.FAILED, message, cause)
        return
    wait = min(max((now - (run.started_at or now)) / 2, SHORTEST_RETRY_WAIT), LONGEST_RETRY_WAIT)
    run.retry_at, run.cause, run.message = min(now + wait, run.retry_until), cause, message
    run.save(update_fields=["retry_at", "cause", "message"])


def finish(run: Run, outcome: Outcome, message: str = "", cause: str = "") -> None:
    now = timezone.now()
    ending = {
        "status": Status.FINISHED,
        "outcome": outcome,
        "finished_at": now,
        "cause": cause,
        "message": message,
        "retry_at": None,
        "fold_at": now + FOLD_AFTER,
        "awaits_settling": True,
    }
    for name, value in ending.items():
        setattr(run, name, value)
    run.save(update_fields=list(ending))
    run.slices.all().delete()
    run.found.all().delete()
    request_stamp_of(run.collection_id)
