"""How a run scales: with more workers where latency is the bottleneck, and in memory with more addresses.

usage: python -m benchmarks.workers DATA_FOLDER [--memory]
"""

import argparse
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil

from benchmarks.speed import WORKLOADS, test_web, time_ours
from tests.support.server import Installation
from tests.support.site import Answer, Site, article

LATENCY_MS, HOSTS, HOSTS_PER_WORKER = 500, 20, 5


def pages_per_second(urls, workers):
    """Each worker is started as on a machine of its own."""
    with tempfile.TemporaryDirectory() as home:
        harvester = Installation(home, HARVESTER_HOSTS_PER_WORKER=str(HOSTS_PER_WORKER))
        api = harvester.client()
        try:
            for _ in range(workers - 1):
                harvester.start("worker", "--workers", 1)
            harvester.up("--workers", 1)
            return len(urls) / time_ours(api, api.job(urls, options={"render": "never"}), "new", set(urls))
        finally:
            harvester.stop()


def memory(harvester):
    total = 0
    for process in [psutil.Process(harvester.processes[0].pid), *harvester.descendants()]:
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total / 2**20


def peak_memory(count):
    site = Site()
    site.serve(
        "/page?*", lambda request: site.requests.clear() or Answer(article(f"The text of {request.path}. " * 50))
    )
    with tempfile.TemporaryDirectory() as home:
        harvester = Installation(home)
        api = harvester.client()
        try:
            harvester.up()
            idle = peak = memory(harvester)
            job = api.job([site.url(f"/page?n={n}") for n in range(count)], options={"render": "never"})
            run, started = api("POST", f"/jobs/{job['id']}/runs"), time.monotonic()
            while api("GET", f"/runs/{run['id']}")["status"] != "finished":
                peak = max(peak, memory(harvester))
                time.sleep(0.5)
            print(
                f"{count:,} addresses: {time.monotonic() - started:.0f} s, {idle:.0f} MB before, {peak:.0f} MB at most"
            )
        finally:
            harvester.stop()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds testweb/")
    parser.add_argument("--memory", action="store_true")
    arguments = parser.parse_args()
    if arguments.memory:
        for count in (10_000, 100_000):
            peak_memory(count)
        return
    with test_web(arguments.data, HOSTS, LATENCY_MS) as web:
        one, four = (pages_per_second(web.urls(replace(WORKLOADS["first"], pages=1_800)), count) for count in (1, 4))
    print(f"One worker: {one:.1f} pages a second. Four: {four:.1f}, or {four / one:.2f} times as many.")


if __name__ == "__main__":
    main()
