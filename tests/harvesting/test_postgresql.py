"""What can only go wrong where several transactions write at once."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from django.db import connection

from scheduling.tasks import tick
from tests.support.people import drain, words
from tests.support.receivers import text_of
from tests.support.server import wait_for
from tests.support.site import article

pytestmark = [
    pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has one writer at a time."),
    pytest.mark.django_db(transaction=True),
]


@pytest.fixture
def threads():
    with ThreadPoolExecutor(2) as pool:

        def start(action):
            def act():
                try:
                    return action()
                finally:
                    connection.close()

            return pool.submit(act)

        yield start


@contextmanager
def held_after(threads, statement, action):
    """Run `action` in another thread, and keep it waiting in its transaction once it has sent such a statement."""
    has_sent, may_go_on = threading.Event(), threading.Event()

    def hold(execute, sql, *arguments):
        result = execute(sql, *arguments)
        if statement(sql) and not has_sent.is_set():
            has_sent.set()
            may_go_on.wait(60)
        return result

    def act():
        with connection.execute_wrapper(hold):
            return action()

    future = threads(act)
    try:
        assert has_sent.wait(30)
        yield future
    finally:
        may_go_on.set()


def someone_waits_for_a_lock():
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()")
        return cursor.fetchone()


@contextmanager
def slow_capture_overtaken(threads, slow, quick):
    """Within it, `quick` has stored a page under a higher id than the one that `slow` has yet to commit."""
    slow.start()
    with held_after(threads, lambda sql: sql.startswith('INSERT INTO "collections_app_capture"'), drain) as worker:
        quick.run()
        yield
    worker.result()


@pytest.fixture
def two_jobs(analyst, site, other_site):
    pages = ((site, "Slow"), (other_site, "Quick"))
    return [analyst.job(each.serve("/", article("Some text.", title=title))) for each, title in pages]


def test_change_that_commits_after_a_later_one_is_still_new_at_the_next_look(analyst, two_jobs, threads):
    page = f"/changes/{two_jobs[0].project}/"

    with slow_capture_overtaken(threads, *two_jobs):
        first = analyst.open(page)

    shown = [[words(link) for link in look.select(".unseen .fw-semibold")] for look in (first, analyst.open(page))]
    assert shown == [["Quick"], ["Slow"]]


def test_change_that_commits_after_a_later_one_is_in_the_next_digest(clock, analyst, two_jobs, threads, mail_server):
    analyst.mail_channel(mail_server, alerts=False, digest=True)
    clock.set("2027-03-02T06:59:58Z")

    with slow_capture_overtaken(threads, *two_jobs):
        clock.advance(seconds=2)
        tick()
    clock.advance(days=1)
    tick()

    texts = [text_of(message) for message in mail_server.messages]
    assert [("Quick" in text, "Slow" in text) for text in texts] == [(True, False), (False, True)]


@pytest.mark.parametrize("deleted", ["collection", "project"])
def test_deleting_while_a_batch_starts_a_run_does_not_deadlock(analyst, threads, deleted):
    job = analyst.job()

    def locks_batch(sql):
        return 'FROM "scheduling_batch"' in sql and "FOR NO KEY UPDATE" in sql

    with held_after(threads, locks_batch, lambda: analyst.request("POST", f"{job.path}/runs")) as start:
        deletion = threads(lambda: analyst.request("DELETE", f"/{deleted}s/{getattr(job, deleted)}"))
        wait_for(someone_waits_for_a_lock, 10)

    # The run is made, and may be gone by the time that it would be shown.
    assert deletion.result().status_code == 204 and start.result().status_code in (201, 404)
    assert analyst.items("/runs") == []


def test_deleting_a_collection_while_a_worker_saves_into_it_does_not_deadlock(analyst, site, threads):
    job = analyst.job(site.serve("/", article("Some text."), delay=1))
    job.start()
    worker = threads(drain)
    wait_for(lambda: site.requests)

    def locks_collection(sql):
        return 'FROM "collections_app_collection"' in sql and " UPDATE" in sql

    path = f"/collections/{job.collection}"
    with held_after(threads, locks_collection, lambda: analyst.request("DELETE", path)) as deletion:
        wait_for(someone_waits_for_a_lock, 10)

    assert deletion.result().status_code == 204 and worker.result() is None
