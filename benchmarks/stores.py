"""Fills the store in HARVESTER_HOME with batches that have each run twice, through the code that records real runs.

usage: python -m benchmarks.stores BATCHES
"""

import os
import random
import sys

import django

PAGES_PER_BATCH, BATCHES_PER_COLLECTION = 20, 50


def fill(count):
    from django.db import transaction

    from collections_app.harvesting import run_end
    from collections_app.harvesting.origin import Address, Origin
    from collections_app.harvesting.results.classify import classify
    from collections_app.harvesting.results.rows import Recording
    from collections_app.harvesting.stored_pages import StoredPage, load_stored_pages
    from harvester.engine.ads import ad_blocker
    from harvester.engine.extract import extract
    from harvester.engine.net.response import Response
    from harvester.engine.settings.options import Options
    from harvester.engine.visit.result import VisitResult
    from projects.models import User
    from projects.workspaces import create_project
    from scheduling import after_run, housekeeping
    from scheduling.alerts.create import alert
    from scheduling.batches import editing, start_runs
    from scheduling.batches.config import BatchDefinition
    from scheduling.schedules.conditions import CONDITIONS
    from scheduling.triggers.editing import add_trigger
    from tests.support.people import seeds
    from tests.support.site import article

    chance, user, options = random.Random(1), User.objects.get(username="analyst"), Options(render="never")
    project = create_project(user, "Wide")
    yearly = CONDITIONS.validate_python({"kind": "interval", "params": {"every": "365d"}})

    def finding(url, page):
        words = " ".join(f"word{int(chance.paretovariate(0.4))}" for _ in range(150))
        response = Response(
            url, 200, [("Content-Type", "text/html")], article(f"Of {url}: {words}.", url[-20:]).encode()
        )
        visit = VisitResult(response, content=extract(response, options, ad_blocker()), is_changed=bool(page.page_id))
        return classify(Address(url, Origin(0)), page, options, visit)

    large = project.collections.create(name="Half of all")
    for number in range(count):
        with transaction.atomic():
            if number % (2 * BATCHES_PER_COLLECTION) == 0:
                small = project.collections.create(name=f"Collection {number}")
            urls = [f"https://site{number}.invalid/page{page}" for page in range(PAGES_PER_BATCH)]
            target = large if number % 2 else small
            job = BatchDefinition(
                name=f"Batch {number}",
                collection_id=target.pk,
                labels={"n": str(number % 7)},
                config={"seeds": seeds(*urls)},
            )
            batch = editing.create_batch(user, job)
            add_trigger(user, batch, "", yearly)
            alert([user], batch, "site_recovered", f"“{batch}” harvests again.")
            for _ in range(2):
                run = run_end.lock(start_runs.run_now(user, batch))
                pages = load_stored_pages(run, dict.fromkeys(urls, options))
                recording = Recording(run, [finding(url, pages.get(url) or StoredPage()) for url in urls])
                recording.pack.write()
                recording.write(run)
                run_end.conclude(run)
                after_run.settle(run)
    housekeeping.tidy()


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "harvester.settings"
    django.setup()
    fill(int(sys.argv[1]))
