"""The two Celery tasks. Neither takes an argument: each looks in the database for what there is to do."""

from collections_app import heartbeats
from collections_app.evidence.stamping import stamp_in_background
from collections_app.harvesting import frontier, upkeep
from collections_app.harvesting.crew import CREW
from collections_app.models import Heartbeat
from harvester.celery import app, wake_workers
from projects.outbox.sending import MESSAGES
from scheduling.alerts.digests import post_due_digests
from scheduling.batches.settling import settle, settle_finished_runs
from scheduling.destinations.shipping import SHIPMENTS
from scheduling.housekeeping import tidy_in_background
from scheduling.monitoring.judging import attend_monitors
from scheduling.triggers.firing import fire_due_triggers

LINGER_SECONDS = 20


@app.task(name="tick")
def tick() -> None:
    """Sent by Beat every second, to a consumer that never harvests."""
    fire_due_triggers()
    upkeep.attend()
    settle_finished_runs()
    attend_monitors()
    post_due_digests()
    MESSAGES.send_in_background()
    SHIPMENTS.send_in_background()
    stamp_in_background()
    tidy_in_background()
    quiet = heartbeats.silent_parts(heartbeats.BEAT_EVERY)
    if Heartbeat.Part.SCHEDULER in quiet:
        heartbeats.beat(Heartbeat.Part.SCHEDULER)
    if Heartbeat.Part.WORKER in quiet or frontier.waiting().exists():
        wake_workers()


@app.task(name="harvest")
def harvest() -> None:
    from collections_app.harvesting.worker import work  # The scheduler's process has no use for the engine.

    if not CREW.at_work():  # Otherwise they speak for themselves, so that it shows when they hang.
        heartbeats.beat(Heartbeat.Part.WORKER)
    if frontier.waiting().exists():
        CREW.fill(lambda carry_on: work(on_run_end=settle, carry_on=carry_on, linger_seconds=LINGER_SECONDS))
