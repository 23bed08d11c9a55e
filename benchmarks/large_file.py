"""Stores a 3,000-page PDF with one changed word while every core is busy, and times another user's runs meanwhile.

usage: python -m benchmarks.large_file
"""

import os
import random
import subprocess
import sys
import tempfile
import time

from benchmarks.reading_again import summary, time_a_run
from tests.support.files import pdf
from tests.support.server import Installation
from tests.support.site import Answer, Site, article

PAGES = 3_000
LINES_A_PAGE = 50


def publish(site, word):
    chance = random.Random(1)
    lines = (" ".join(f"w{chance.randrange(50_000)}" for _ in range(11)) for _ in range(PAGES * LINES_A_PAGE))
    pages = ["\n".join(next(lines) for _ in range(LINES_A_PAGE)) for _ in range(PAGES)]
    pages[PAGES // 2] += f"\nFirms {word} report."
    return site.serve("/code.pdf", pdf(*pages), headers={"Content-Type": "application/pdf"})


def measure(owner, colleague, site):
    large = owner.job([publish(site, "should")])
    print(f"The first version, on an idle machine: {time_a_run(owner, large):.1f} s")
    site.serve("/one", lambda request: Answer(article(f"The price is ${len(site.requests)}.")))
    small = colleague.job([site.url("/one")])
    publish(site, "must")
    spinning = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(os.cpu_count())]
    try:
        began = time.monotonic()
        started = owner("POST", f"/jobs/{large['id']}/runs")
        path = f"/runs/{started['id']}"
        meanwhile = []
        while (run := owner("GET", path))["status"] != "finished":
            meanwhile.append(time_a_run(colleague, small))
    finally:
        for process in spinning:
            process.kill()
    assert (run["outcome"], run["counts"]["changed"]) == ("succeeded", 1), run
    print(f"The changed version, with every core busy: {time.monotonic() - began:.1f} s")
    print("Another user's one-page run meanwhile:", summary(meanwhile))


def main():
    with tempfile.TemporaryDirectory() as home:
        harvester = Installation(home)
        try:
            harvester.up()
            measure(harvester.client("owner"), harvester.client("colleague"), Site())
        finally:
            harvester.stop()


if __name__ == "__main__":
    main()
