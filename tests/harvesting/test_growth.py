from django.core.cache import cache
from django.db import connection
from django.test.utils import CaptureQueriesContext

from collections_app.models import LogLine
from scheduling.housekeeping import tidy
from tests.support.people import words
from tests.support.site import article


def test_old_checks_become_spans_and_documents_and_history_stay(clock, analyst, site, monkeypatch):
    monkeypatch.setattr("collections_app.runs.folding.LOGS_KEPT", 1)
    monkeypatch.setattr("collections_app.runs.folding.RUNS_KEPT", 2)
    job = analyst.job(site.url("/"), render="never")

    def story():
        document = job.documents()[0]
        events = analyst.api("GET", f"/documents/{document['id']}/history")["events"]
        confirmed = analyst.api("GET", f"/documents/{document['id']}/evidence")["last_confirmed"]
        return job.texts(), [(each["kind"], each["count"], each["at"], each["until"]) for each in events], confirmed

    for text in ["Monday"] * 6 + ["Friday"] * 6:
        site.serve("/", article(f"The vote is on {text}."))
        job.run()
        clock.advance(days=1)
    before = story()
    for days in (0, 30):
        clock.advance(days=days)
        tidy()
        assert story() == before
    assert (len(job.runs()), LogLine.objects.count()) == (4, 3)
    assert "in 5 checks" in words(analyst.open(f"/documents/{job.documents()[0]['id']}/history/"))


def test_lists_ask_no_more_queries_for_more_rows(analyst, site):
    project = analyst.project()
    paths = [f"/{tab}/" for tab in ("batch", "health", "runs", "collections", "alerts", "changes", "projects", "audit")]
    paths += ["/metrics", *(f"/v1/{name}" for name in ("jobs", "runs", "health", "alerts"))]
    paths += [each.format(project) for each in ("/changes/?project={}", "/projects/{}/", "/projects/{}/search/?q=text")]
    paths += [f"/v1/projects/{project}/{part}" for part in ("collections", "documents", "changes")]

    def queries_after_adding(count):
        for _ in range(count):
            url = site.serve(f"/{len(site.answers)}", article("The text."))
            job = analyst.job(url, collection=analyst.collection(project=project), render="never")
            job.trigger("interval", every="1h")
            job.run()
            analyst.job(site.url("/missing"), collection=analyst.collection()).run()
        counts = {}
        for path in paths:
            cache.clear()
            with CaptureQueriesContext(connection) as queries:
                assert (analyst.script if "/v1" in path or "metrics" in path else analyst.browser).get(
                    path
                ).status_code == 200
            counts[path] = len(queries)
        return counts

    few = queries_after_adding(2)
    assert {path: count for path, count in queries_after_adding(4).items() if count > few[path]} == {}


def test_long_lists_page_through_everything_in_order(analyst, site):
    project = analyst.project()
    for size in (260, 30):
        urls = [site.serve(f"/{size}/{n}", article(f"An {'odd' if n % 2 else 'even'} page.")) for n in range(size)]
        analyst.job(*urls, collection=analyst.collection(project=project), render="never").run()
    for query, total in (("", 290), ("&q=odd", 145)):
        found, cursor = [], ""
        while cursor is not None:
            page = analyst.api("GET", f"/projects/{project}/documents?per_page=7{query}&page={cursor}")
            found, cursor = found + page["items"], page["next_page"]
        times = [each["harvested_at"] for each in found]
        assert len({each["id"] for each in found}) == page["total"] == total and times == sorted(times, reverse=True)
        shown = analyst.open(f"/projects/{project}/search/?{query}").select("tbody input")
        assert [box["value"] for box in shown] == [each["id"] for each in found[:50]]
