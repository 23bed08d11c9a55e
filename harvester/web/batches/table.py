"""What the Batch table and Health show of each batch, in a number of queries that does not grow with their rows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import F, OuterRef, Q, Subquery, Window
from django.db.models.functions import RowNumber

from collections_app.models import Collection, Run
from harvester.common.retry_queue import FAILING_AFTER
from harvester.engine.failures import Cause
from projects.models import User
from scheduling.batches.concerns import Concern, Health, concerns_of, with_state
from scheduling.batches.explaining import Explanation, Facts, explain
from scheduling.models import Batch, BatchQuerySet, Delivery, Destination, State, Trigger

RECENT_RUNS = 10
RECENT_DELIVERIES = 10
_MENDED_BY_RESCHEDULE = {Concern.PAUSED, Concern.SUSPENDED, Concern.CHAIN_ENDED, Concern.CHAIN_NOT_BEGUN}
_MAY_PASS_WITH_A_RUN = {Concern.MISSED, Concern.FAILED, Concern.PAUSED, Concern.PARTIAL}
# The table shows these by the last run and its strip.
_PLAIN_FROM_THE_RUNS = {Concern.FAILED, Concern.PARTIAL}


@dataclass
class BatchRow(Facts):
    may_edit: bool = False
    concerns: Sequence[Concern] = ()
    triggers: Sequence[Trigger] = ()

    @property
    def troubles(self) -> list[Explanation]:
        """Return what keeps it from being healthy, worst first."""
        return [explain(concern, self) for concern in self.concerns if concern.health]

    @property
    def healths(self) -> list[Health]:
        return list(dict.fromkeys(concern.health for concern in self.concerns if concern.health)) or ["healthy"]

    @property
    def why_stopped(self) -> Explanation | None:
        """Return the concern that decides its state."""
        return next((explain(each, self) for each in self.concerns if each.state == self.batch.state), None)

    @property
    def stopped_though_scheduled(self) -> Explanation | None:
        """Return the concern that the pages show in place of the state Scheduled, which would promise too much."""
        if self.batch.state != State.SCHEDULED:
            return None
        return next((explain(each, self) for each in self.concerns if each.health == "stopped"), None)

    @property
    def other_troubles(self) -> list[Explanation]:
        """Return the troubles that neither its status nor its last run shows."""
        shown = self.why_stopped or self.stopped_though_scheduled
        others = [each for each in self.troubles if each != shown and each.concern.state != self.batch.state]
        return [each for each in others if each.concern not in _PLAIN_FROM_THE_RUNS]

    @property
    def can_be_rescheduled(self) -> bool:
        return not _MENDED_BY_RESCHEDULE.isdisjoint(self.concerns)

    @property
    def is_worth_running_now(self) -> bool:
        return self.batch.owner_has_access and not _MAY_PASS_WITH_A_RUN.isdisjoint(self.concerns)


def rows_for(user: User, batches: Sequence[Batch]) -> list[BatchRow]:
    """Return a row for each batch that still exists. Their state is dear to work out, so it is done for these alone."""
    ids = [batch.pk for batch in batches]
    shown = Batch.objects.filter(pk__in=ids)
    whole = with_state(shown).select_related("project", "collection", "owner").in_bulk()
    editable = set(shown.editable_by(user).values_list("pk", flat=True))
    concerns = concerns_of(shown)
    runs = _recent_runs(user, shown)
    deliveries = _recent_deliveries(ids)
    failing = {each.batch_id: each for each in Destination.objects.filter(batch__in=ids, failures__gte=FAILING_AFTER)}
    triggers = defaultdict(list)
    for trigger in Trigger.objects.filter(batch__in=ids, enabled=True).order_by("created_at"):
        triggers[trigger.batch_id].append(trigger)
    return [
        BatchRow(
            batch=whole[pk],
            runs=runs[pk],
            deliveries=deliveries[pk],
            failing_destination=failing.get(pk),
            may_edit=pk in editable,
            concerns=concerns.get(pk, ()),
            triggers=triggers[pk],
        )
        for pk in ids
        if pk in whole
    ]


def _recent_runs(user: User, batches: BatchQuerySet) -> defaultdict[UUID, list[Run]]:
    # From the time of each one's tenth run on, so that a long history is never read.
    times = Run.objects.filter(source_id=OuterRef("pk")).order_by("-created_at").values("created_at")
    starts = batches.annotate(since=Subquery(times[RECENT_RUNS - 1 : RECENT_RUNS])).values_list("pk", "since")
    recent = [Q(source_id=pk, created_at__gte=since) if since else Q(source_id=pk) for pk, since in starts]
    found = Run.objects.filter(Q(*recent, _connector=Q.OR)) if recent else Run.objects.none()
    visible = set(Collection.objects.visible_to(user).values_list("pk", flat=True))
    runs = defaultdict(list)
    for run in found.defer("settings").order_by("-created_at"):
        if run.collection_id in visible:
            runs[run.source_id].append(run)
    return runs


def _recent_deliveries(batch_ids: list[UUID]) -> defaultdict[UUID, list[Delivery]]:
    newest_first = Window(RowNumber(), partition_by=F("batch"), order_by="-expected_at")
    judged = Delivery.objects.filter(batch__in=batch_ids).exclude(status=Delivery.Status.PENDING)
    deliveries: defaultdict[UUID, list[Delivery]] = defaultdict(list)
    for delivery in judged.annotate(place=newest_first).filter(place__lte=RECENT_DELIVERIES).order_by("-expected_at"):
        deliveries[delivery.batch_id].append(delivery)
    return deliveries


def paused_together(user: User) -> list[tuple[Cause, list[Batch]]]:
    """Return the causes that have paused more than one of the batches that `user` could reschedule."""
    by_cause = defaultdict(list)
    for batch in Batch.objects.editable_by(user).exclude(paused_at=None).order_by("name"):
        by_cause[Cause(batch.pause_cause)].append(batch)
    return [(cause, batches) for cause, batches in by_cause.items() if len(batches) > 1]
