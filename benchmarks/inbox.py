"""Times the inbox with 20,000 changes and with 200,000, on SQLite. One user sees them all.

usage: python -m benchmarks.inbox

A real harvest makes ten collections with 400 changes in all, of which some are the same edit. SQL then copies
those rows. Each figure is the median CPU time of nine requests, with nothing cached. SQLite runs in this process,
so its work is counted, and other programs' is not.
"""

import os
import statistics
import tempfile
import time

import django

SIZES = (20_000, 200_000)
COLLECTIONS = 10
PAGES = 20
PATHS = ("/changes/", "/changes/?review=all", "/changes/?review=important", "/changes/?mine=on")


def harvest(person):
    from tests.support.site import Site, article

    site = Site()
    for _ in range(COLLECTIONS):
        urls = [site.url(f"/{page}") for page in range(PAGES)]
        job = person.job(*urls, collection=person.collection(project=person.project()), render="never")
        for fee in (10, 20):
            for page in range(PAGES):
                site.serve(f"/{page}", article(f"The fee is {fee + max(page, 4)} euros.", title=f"Rule {page}"))
            job.run()
    site.stop()


def copy_rows(model, first_ids, copies, **expressions):
    """Copy the first rows of a table once for each `n` in `copies`, with some columns replaced by SQL."""
    from django.db import connection

    columns = [field.column for field in model._meta.concrete_fields]
    values = [expressions.get(column, f'"{column}"') for column in columns]
    table = model._meta.db_table
    with connection.cursor() as cursor:
        cursor.execute(
            "WITH RECURSIVE copies(n)"
            f" AS (SELECT {copies[0]} UNION ALL SELECT n + 1 FROM copies WHERE n < {copies[-1]})"
            f" INSERT INTO {table} ({', '.join(columns)}) SELECT {', '.join(values)}"
            f" FROM copies CROSS JOIN {table} WHERE {model._meta.pk.column} <= {first_ids}"
        )


def grow(size, real):
    """Add copies of the real changes, as further pages, until there are `size`."""
    from django.db import transaction

    from collections_app.models import Capture, CaptureFile, Change, Document, Page, Review

    copies = range(Review.objects.count() // real, size // real)

    def shifted(*columns):
        return {column: f"{column} + n * {real}" for column in columns}

    new_uuid = "lower(hex(randomblob(16)))"
    with transaction.atomic():
        copy_rows(Page, real, copies, url="url || '?' || n", **shifted("id"))
        copy_rows(Document, real, copies, uuid=new_uuid, **shifted("id", "page_id"))
        copy_rows(Change, real, copies, **shifted("document_id"))
        copy_rows(Capture, real, copies, **shifted("id", "page_id", "document_id"))
        copy_rows(CaptureFile, real, copies, **shifted("id", "capture_id"))
        copy_rows(Review, real, copies, uuid=new_uuid, likeness="substr(likeness, 8) || n", **shifted("capture_id"))


def timed(person, path):
    from django.core.cache import cache

    took = []
    for _ in range(9):
        cache.clear()
        start = time.process_time()
        assert person.browser.get(path).status_code == 200
        took.append(time.process_time() - start)
    return statistics.median(took) * 1000


def measure(person):
    from django.db.models import F

    from collections_app.models import Review

    Review.objects.update(state="new")
    times = {"/changes/ with nothing reviewed": timed(person, "/changes/")}
    # The hard case: what is still new lies behind all that is done.
    Review.objects.filter(pk__gt=2_000).update(state="reviewed")
    Review.objects.alias(place=F("pk") % 97).filter(place=0).update(state="important", assignee=person.name)
    return times | {path: timed(person, path) for path in PATHS}


def main():
    from django.core.management import call_command
    from django.test.utils import setup_test_environment

    from collections_app.models import Review
    from tests.support.people import Person

    setup_test_environment()
    call_command("migrate", verbosity=0)
    person = Person("analyst")
    harvest(person)
    real = Review.objects.count()
    results = []
    for size in SIZES:
        grow(size, real)
        assert Review.objects.count() == size
        results.append(measure(person))
    small, large = results
    for name in small:
        print(f"{name:35} {small[name]:6.0f} ms {large[name]:6.0f} ms {large[name] / small[name]:5.2f} times")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(
            HARVESTER_HOME=home, HARVESTER_ALLOW_NETWORKS="127.0.0.1/32", DJANGO_SETTINGS_MODULE="harvester.settings"
        )
        os.environ.pop("HARVESTER_DATABASE_URL", None)
        django.setup()
        main()
