"""Measures reading a collection again after a rule set is saved, and how long a one-page run takes meanwhile.

usage: python -m benchmarks.reading_again [--pages N]
"""

import argparse
import statistics
import tempfile
import time
from datetime import datetime
from typing import Any

from tests.support.server import Api, Installation
from tests.support.site import Answer, Site, article


def page(path: str) -> str:
    paragraphs = "</p><p>".join(f"Paragraph {n} of {path} says what the harbour board decided. " * 4 for n in range(25))
    return article(f"{paragraphs}</p><p class=addendum>Subscribe to our zeppelin letter.")


def time_a_run(api: Api, job: dict[str, Any]) -> float:
    run = api.run(job)
    return (datetime.fromisoformat(run["finished_at"]) - datetime.fromisoformat(run["created_at"])).total_seconds()


def summary(seconds: list[float]) -> str:
    return f"median {statistics.median(seconds):.2f} s, longest {max(seconds):.2f} s, of {len(seconds)} runs"


def measure(api: Api, site: Site, pages: int) -> None:
    site.serve("/page?*", lambda request: Answer(page(request.path)))
    # It changes each time, so that every run has a version to store.
    site.serve("/one", lambda request: Answer(article(f"The price is ${len(site.requests)}.")))
    large = api.job([site.url(f"/page?n={n}") for n in range(pages)], options={"render": "never"})
    api.run(large, seconds=1800)
    collection = f"/collections/{large['collection_id']}"
    small = api.job([site.url("/one")], options={"render": "never"})
    api("PATCH", f"/jobs/{small['id']}", {"collection_id": large["collection_id"]})
    print("A one-page run into the same collection, before:", summary([time_a_run(api, small) for _ in range(10)]))

    began = time.monotonic()
    rule_set = {"name": "No offers", "pattern": "*", "rules": {"drop": [".addendum"]}}
    api("POST", f"/projects/{large['project_id']}/rule_sets", rule_set)
    print(f"Saving the rule set: {time.monotonic() - began:.2f} s")
    meanwhile = []
    figures = set()
    while (progress := api("GET", f"{collection}/reading"))["is_active"]:
        figures.add(progress["done"])
        meanwhile.append(time_a_run(api, small))
    print(f"Read again: {progress['changed']:,} pages in {time.monotonic() - began:.1f} s")
    print(f"Progress showed {len(figures)} different figures.")
    print("A one-page run meanwhile:", summary(meanwhile))
    print("Still found by the dropped word:", api("GET", f"{collection}/documents?q=zeppelin")["total"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=10_000)
    pages = parser.parse_args().pages
    with tempfile.TemporaryDirectory() as home:
        harvester = Installation(home)
        try:
            harvester.up()
            measure(harvester.client(), Site(), pages)
        finally:
            harvester.stop()


if __name__ == "__main__":
    main()
