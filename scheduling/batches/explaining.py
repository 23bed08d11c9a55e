"""Each concern in words: its cause, its remedy, and the page on which it is mended."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, assert_never

from django.urls import reverse

from collections_app.models import Run, Status
from scheduling.batches.concerns import Concern
from scheduling.models import Batch, Delivery, Destination


@dataclass
class Facts:
    """A batch with its recent past, newest first."""

    batch: Batch
    runs: Sequence[Run] = ()
    deliveries: Sequence[Delivery] = ()
    failing_destination: Destination | None = None


class Shortcut(NamedTuple):
    label: str
    url: str


@dataclass
class Explanation:
    concern: Concern
    cause: str
    remedy: str
    # For those who may edit the batch.
    shortcut: Shortcut | None = None


def explain(concern: Concern, facts: Facts) -> Explanation:
    batch = facts.batch
    edit_url = reverse("batch-edit", args=[batch.pk])
    match concern:
        case Concern.MISSED | Concern.LATE:
            return _explain_delivery(concern, facts)
        case Concern.FAILED | Concern.PARTIAL | Concern.RETRYING:
            return _explain_run(concern, facts)
        case Concern.PAUSED:
            return Explanation(concern, batch.pause_message, f"{batch.pause_remedy} Then choose Reschedule.")
        case Concern.NO_OWNER:
            take = Shortcut("Take it over", f"{edit_url}#ownership")
            return Explanation(concern, batch.halt_reason, "It waits until someone takes it.", shortcut=take)
        case Concern.NO_ACCESS:
            return Explanation(concern, batch.halt_reason, "Restore the access, or have an admin reassign it.")
        case Concern.NO_TARGET:
            return Explanation(
                concern, "It has no target collection.", "", shortcut=Shortcut("Give it a target", edit_url)
            )
        case Concern.HELD_UP:
            paused = next((run for run in facts.runs if run.status == Status.PAUSED), None)
            cause = "No run can start while a paused run is in the way."
            return Explanation(concern, cause, "Resume or stop that run.", shortcut=_shortcut_to(paused))
        case Concern.CHAIN_ENDED:
            cause = "It runs when its last run finishes, but that one was stopped, or none is under way."
            return Explanation(concern, cause, "Choose Reschedule to start it again.")
        case Concern.CHAIN_NOT_BEGUN:
            cause = "It runs when its last run finishes, and waits for a first one."
            return Explanation(concern, cause, "Choose Reschedule or Run now.")
        case Concern.NO_LOGIN | Concern.NO_ENGINE:
            return _explain_query(concern, batch)
        case Concern.OVERDUE:
            cause = "A run is due, and no scheduler or worker has taken it."
            return Explanation(concern, cause, "Ask an admin to check that Harvester is running.")
        case Concern.BACKLOG:
            failing = facts.failing_destination
            cause = f"Documents cannot be sent to {failing}. {failing.last_error}" if failing else ""
            mend = Shortcut("Destinations", reverse("batch-destinations", args=[batch.pk]))
            return Explanation(concern, cause, "Mend the destination. What waits is then sent.", shortcut=mend)
        case Concern.UNWATCHED:
            cause = "Monitoring is on, but its deadline expects no delivery, so a quiet source would go unnoticed."
            return Explanation(concern, cause, "Its Schedule step says what is missing.", shortcut=_deadline_of(batch))
        case Concern.SUSPENDED:
            return Explanation(concern, "It is suspended.", "Choose Reschedule to start it again.")
        case Concern.SCHEDULE_GONE | Concern.RUN_BY_SCRIPT:
            return Explanation(
                concern, "No trigger will start it.", "", shortcut=Shortcut("Give it a schedule", edit_url)
            )
        case _:
            assert_never(concern)


def _explain_query(concern: Concern, batch: Batch) -> Explanation:
    if concern is Concern.NO_LOGIN:
        cause = "A query cannot be harvested: it signs in with a login that the batch's owner does not have."
        remedy = "The owner needs to enter a login, and choose it in the query."
    else:
        cause = "A query cannot be harvested: its search engine is not set up."
        remedy = "Choose another engine in the query, or have an admin add it."
    return Explanation(concern, cause, remedy, shortcut=_queries_of(batch))


def _explain_delivery(concern: Concern, facts: Facts) -> Explanation:
    delivery = next((each for each in facts.deliveries if each.status == concern.health), None)
    if concern is Concern.LATE:
        remedy = "Nothing, unless it happens often: then allow a later deadline."
    elif delivery and delivery.fault == Delivery.Fault.HARVESTER:
        remedy = "Get the batch running again."
    else:
        remedy = "Ask the source, or allow it a later deadline."
    return Explanation(concern, delivery.detail if delivery else "", remedy, shortcut=_deadline_of(facts.batch))


def _explain_run(concern: Concern, facts: Facts) -> Explanation:
    if concern is Concern.RETRYING:
        run = next((each for each in facts.runs if each.is_active and each.cause), None)
        remedy = "The run keeps trying, in case this passes. Suspend ends it."
    else:
        run = next((each for each in facts.runs if each.outcome == facts.batch.last_outcome), None)
        remedy = "See the run's log for the pages that were not harvested."
        if concern is Concern.FAILED:
            remedy = f"{run.remedy if run else ''} Then run it again.".strip()
    return Explanation(concern, run.message if run else "", remedy, shortcut=_shortcut_to(run))


def _shortcut_to(run: Run | None) -> Shortcut | None:
    return Shortcut("See the run", run.get_absolute_url()) if run else None


def _queries_of(batch: Batch) -> Shortcut:
    return Shortcut("See its queries", f"{batch.get_absolute_url()}#queries")


def _deadline_of(batch: Batch) -> Shortcut:
    return Shortcut("Change the deadline", reverse("batch-schedule", args=[batch.pk]))
