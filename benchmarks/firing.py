"""Measures how late triggers fire: when idle, with every worker busy, and when thousands are due at once.

usage: python -m benchmarks.firing [--batches N] [--seconds N]
"""

import argparse
import os
import tempfile
import time
from datetime import UTC, datetime, timedelta
from statistics import quantiles

from tests.support.server import Api, Installation, wait_for
from tests.support.site import Site, article

TRIGGERS = 20
_HEAVY_PAGE = article("</p><p>".join(f"Paragraph <b>{number}</b> of a long page." for number in range(5000)))


def lateness(api: Api, site: Site, seconds: int) -> list[float]:
    job = api.job([site.serve("/", article("Text."))], starting_criteria=[{"kind": "exclusive"}])
    triggers = []
    for _ in range(TRIGGERS):
        body = {"condition": {"kind": "interval", "params": {"every": "1s"}}}
        triggers.append(api("POST", f"/jobs/{job['id']}/triggers", body)["id"])
        time.sleep(1 / TRIGGERS)  # Spread over the second, so that some always just miss a tick.
    time.sleep(seconds)
    api("PUT", f"/jobs/{job['id']}/suspend")
    firings = [firing for trigger in triggers for firing in api.everything(f"/triggers/{trigger}/executions")]
    times = [[datetime.fromisoformat(firing[name]) for name in ("executed_at", "scheduled_at")] for firing in firings]
    return [(executed - scheduled).total_seconds() for executed, scheduled in times]


def report(name: str, delays: list[float]) -> None:
    percentiles = quantiles(delays, n=100)
    print(f"{name}: {len(delays)} firings, median {percentiles[49]:.2f} s, p99 {percentiles[98]:.2f} s", flush=True)


def keep_workers_busy(api: Api) -> list[str]:
    runs = []
    for host in ("127.0.0.1", "localhost"):
        heavy = Site(host)
        job = api.job([heavy.serve(f"/{number}", _HEAVY_PAGE) for number in range(20_000)])
        runs.append(api("POST", f"/jobs/{job['id']}/runs")["id"])
    return runs


def all_at_once(harvester: Installation, site: Site, count: int) -> float:
    """Seconds from the slot until another process can see a run of every batch."""
    os.environ.update(harvester.environment, DJANGO_SETTINGS_MODULE="harvester.settings")
    import django

    django.setup()
    from collections_app.models import Run
    from scheduling.models import Batch, BatchQuery, Trigger

    model = Batch.objects.earliest("created_at")
    shared = {"project": model.project, "collection": model.collection, "owner": model.owner, "config": model.config}
    batches = Batch.objects.bulk_create(Batch(name=f"Batch {number}", **shared) for number in range(count))
    BatchQuery.objects.bulk_create(
        BatchQuery(batch=batch, seed={"kind": "static_list", "params": {"urls": [site.serve(f"/{batch.pk}", "Text.")]}})
        for batch in batches
    )
    due = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=5 + count // 2000)
    daily = {"kind": "schedule", "params": {"expression": f"{due:%S %M %H} * * * *"}, "next_fire_at": due}
    Trigger.objects.bulk_create(Trigger(batch=batch, **daily) for batch in batches)
    wait_for(lambda: Run.objects.filter(created_at__gte=due).count() == count, 120)
    return (datetime.now(UTC) - due).total_seconds()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batches", type=int, default=10_000)
    parser.add_argument("--seconds", type=int, default=30)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        harvester, site = Installation(home), Site()
        try:
            harvester.up()
            api = harvester.client()
            report("Idle", lateness(api, site, arguments.seconds))
            runs = keep_workers_busy(api)
            report("Every worker busy", lateness(api, site, arguments.seconds))
            for run in runs:
                api("PUT", f"/runs/{run}/stop")  # Refused if it ended early, and so kept no worker busy.
            print(f"{arguments.batches:,} due at once: {all_at_once(harvester, site, arguments.batches):.2f} s")
        finally:
            harvester.stop()


if __name__ == "__main__":
    main()
