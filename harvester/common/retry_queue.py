"""At least once: a thing leaves its queue only after it has been accepted. Channels and destinations both work so."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Any

from django.db import DatabaseError, transaction
from django.db.models import Count, F, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from harvester.common.background import MOST_THREADS, in_background

# Tries in a row, which take about a minute.
FAILING_AFTER = 6
LONGEST_WAIT = timedelta(minutes=5)
# While one thing is sent, no other scheduler takes the queue.
_HOLD = timedelta(seconds=40)
_PER_TURN = 500

logger = logging.getLogger(__name__)


class NotSent(Exception):
    """The text is shown to users, and holds no secret."""


class Refused(NotSent):
    """The receiver answered with an error that does not ask for patience. The thing itself may be the cause."""


@dataclass(frozen=True)
class Outbox:
    """Sends what waits for the receivers of one model.

    A receiver is a `Retried`, and `queue` names its relation to what waits for it.
    """

    receivers: Any
    queue: str
    order: str
    # Gives the function that sends a thing. That returns True if it sent only a part, and saved the rest in the thing.
    connect: Callable[[Any], AbstractContextManager[Callable[[Any], bool | None]]]
    # Called when a receiver has come to keep failing, and when it has stopped.
    report: Callable[[Any, bool], None]
    counter: str = ""
    # Otherwise a thing that fails goes to the back, so that it holds up no other.
    keeps_order: bool = False

    def due(self) -> QuerySet:
        now = timezone.now()
        # One that lies further ahead than any wait was set before the clock went back.
        waiting: QuerySet = self.receivers.objects.exclude(next_try_at=None)
        return waiting.exclude(next_try_at__gt=now, next_try_at__lte=now + 2 * LONGEST_WAIT).order_by("next_try_at")

    def send_in_background(self) -> None:
        for pk in self.due().values_list("pk", flat=True)[: MOST_THREADS // 2]:
            in_background(f"send {pk}", partial(self.send, pk))

    def send(self, pk: Any) -> None:
        if not self.due().filter(pk=pk).update(next_try_at=timezone.now() + _HOLD):
            return
        row = self.receivers.objects.filter(pk=pk)
        receiver = row.first()
        if receiver is None:
            return
        queue = getattr(receiver, self.queue)
        order = [self.order] if self.keeps_order else ["refusals", self.order]
        thing = None
        try:
            with self.connect(receiver) as send:
                for thing in queue.order_by(*order)[:_PER_TURN]:
                    while send(thing):
                        row.update(next_try_at=timezone.now() + _HOLD)
                    self._note_sent(receiver, thing)
        except DatabaseError:
            raise
        except NotSent as error:
            self._note_failure(receiver, thing, str(error))
            return
        except Exception:
            logger.exception("Sending to %s raised an error.", pk)
            self._note_failure(receiver, thing, "Harvester met a fault of its own.")
            return
        with transaction.atomic():
            # Locked first: whoever adds to the queue updates this row in the same transaction.
            if row.select_for_update().exists():
                row.update(next_try_at=timezone.now() if queue.exists() else None)

    @transaction.atomic
    def _note_sent(self, receiver: Any, thing: Any) -> None:
        now = timezone.now()
        counted = {self.counter: F(self.counter) + 1} if self.counter else {}
        self.receivers.objects.filter(pk=receiver.pk).update(
            failures=0, last_error="", last_sent_at=now, next_try_at=now + _HOLD, **counted
        )
        type(thing).objects.filter(pk=thing.pk).delete()
        if receiver.keeps_failing:
            self.report(receiver, False)
        receiver.failures = 0

    @transaction.atomic
    def _note_failure(self, receiver: Any, thing: Any, reason: str) -> None:
        receiver.failures += 1
        receiver.last_error = reason
        wait = min(timedelta(seconds=2 ** min(receiver.failures, 20)), LONGEST_WAIT)
        row = self.receivers.objects.filter(pk=receiver.pk)
        if row.update(failures=receiver.failures, last_error=reason, next_try_at=timezone.now() + wait):
            if thing:
                type(thing).objects.filter(pk=thing.pk).update(refusals=F("refusals") + 1)
            if receiver.failures == FAILING_AFTER:
                self.report(receiver, True)


def wake(receivers: QuerySet) -> None:
    """Make receivers due. Call it in the transaction that adds to their queues.

    One that is waiting to try again keeps waiting.
    """
    receivers.update(next_try_at=Coalesce("next_try_at", timezone.now()))


def try_now(receivers: QuerySet) -> None:
    receivers.filter(failures__gt=0).update(next_try_at=timezone.now())


def with_backlog(receivers: QuerySet, queue: str) -> QuerySet:
    relation: Any = receivers.model._meta.get_field(queue)
    waiting = relation.related_model.objects.filter(**{relation.field.name: OuterRef("pk")})
    count = waiting.values(relation.field.name).annotate(count=Count("pk")).values("count")
    counted: QuerySet = receivers.annotate(backlog=Coalesce(Subquery(count), 0))
    return counted
