"""The two Celery tasks. Neither takes an argument: each looks in the database for what there is to do."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from celery.worker import state
from django.db import InterfaceError, OperationalError, connection

from collections_app import heartbeats
from collections_app.evidence.stamping import stamp_in_background
from collections_app.harvesting.frontier import claims
from collections_app.harvesting.worker import recovery
from collections_app.harvesting.worker.processes import WORKER_PROCESSES
from collections_app.models import Heartbeat, Run
from harvester.celery import app, wake_workers
from harvester.common import bulk
from projects.channels.sending import MESSAGES
from projects.models import Channel
from scheduling.after_run import settle, settle_finished_runs
from scheduling.alerts.digests import post_due_digests
from scheduling.clock import start_over
from scheduling.destinations.shipping import SHIPMENTS
from scheduling.housekeeping import tidy_in_background
from scheduling.models import Destination, Monitor
from scheduling.monitoring.deadline_checks import attend_monitors
from scheduling.triggers.firing import fire_due_triggers

LINGER_SECONDS = 20

logger = logging.getLogger(__name__)


@app.task(name="tick")
def tick() -> None:
    """Sent by Beat every second, to a consumer that never harvests."""
    with _outlasting_the_database():
        # One that fails must not keep the others from their turn.
        for duty, *condition in _DUTIES:
            try:
                if not condition or bulk.any_row(*condition):
                    duty()
            except (OperationalError, InterfaceError):
                raise
            except Exception:
                logger.exception("The scheduler met an error.")


def _stay_in_touch() -> None:
    quiet = heartbeats.silent_parts(heartbeats.BEAT_EVERY)
    if Heartbeat.Part.SCHEDULER in quiet:
        if heartbeats.has_clock_gone_back():
            start_over()
        heartbeats.beat(Heartbeat.Part.SCHEDULER)
    if Heartbeat.Part.WORKER in quiet or (claims.has_free_slices() and claims.waiting().exists()):
        wake_workers()


# Some have a table, and rows in it, without which there is nothing to do. That keeps an idle scheduler idle.
_DUTIES: list[tuple[Any, ...]] = [
    (fire_due_triggers,),
    (recovery.attend,),
    (settle_finished_runs, Run, "awaits_settling"),
    (attend_monitors, Monitor, "due_at IS NOT NULL"),
    (_stay_in_touch,),
    (post_due_digests, Channel, "digest_due_at IS NOT NULL"),
    (MESSAGES.send_in_background, Channel, "next_try_at IS NOT NULL"),
    (SHIPMENTS.send_in_background, Destination, "next_try_at IS NOT NULL"),
    (stamp_in_background,),
    (tidy_in_background,),
]


@contextmanager
def _outlasting_the_database() -> Iterator[None]:
    try:
        yield
    except (OperationalError, InterfaceError) as error:
        logger.warning("The database cannot be used, and is tried again: %s", " ".join(str(error).split()))
        connection.close()


@app.task(name="harvest")
def harvest() -> None:
    from collections_app.harvesting.worker.loop import work  # The scheduler's process has no use for the engine.

    with _outlasting_the_database():
        if not WORKER_PROCESSES.at_work():  # Otherwise they speak for themselves, so that it shows when they hang.
            heartbeats.beat(Heartbeat.Part.WORKER)
        if claims.waiting().exists():
            WORKER_PROCESSES.fill(
                lambda carry_on: work(after_run=settle, carry_on=carry_on, linger_seconds=LINGER_SECONDS)
            )
    # The next machine is woken in turn, and this one must not take the messages that are meant for those with room.
    if WORKER_PROCESSES.is_full():
        wake_workers()
    while WORKER_PROCESSES.is_full() and state.should_stop is None and state.should_terminate is None:
        time.sleep(0.25)  # This also paces a worker that keeps dying at its start.
