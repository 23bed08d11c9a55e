"""What a run adds."""

import hashlib
import time
from email.utils import formatdate

import pytest

from collections_app.harvesting import stored_pages
from collections_app.models import Capture
from collections_app.storage import Pack
from tests.support.people import drain, words
from tests.support.site import Answer, article

MONDAY, FRIDAY = "The vote is on Monday.", "The vote is on Friday."


@pytest.fixture
def job(site, analyst):
    return analyst.job(site.serve("/news", article(MONDAY), etag=True))


def test_new_page_is_added(job, site, analyst):
    run = job.run()
    (document,) = job.documents()
    assert (run["outcome"], run["counts"]["new"], run["log"][0]["document_id"]) == ("succeeded", 1, document["id"])
    assert (document["url"], document["title"], document["text"]) == (site.url("/news"), "News", MONDAY)
    assert document["sha256"] == hashlib.sha256(article(MONDAY).encode()).hexdigest()
    assert analyst.request("GET", f"/documents/{document['id']}/source").content == article(MONDAY).encode()


def test_unchanged_page_is_not_added_and_its_check_is_recorded(job, site, analyst):
    job.run()
    (line,) = job.run()["log"]
    (document,) = job.documents()
    assert (line["result"], line["http_status"], line["document_id"]) == ("unchanged", 304, document["id"])
    assert "Unchanged" in words(analyst.open(f"/documents/{document['id']}/").select_one(".timeline"))


def test_changed_page_is_added_unmarked_and_the_original_stays(job, site, analyst):
    job.run()
    (original,) = job.documents()
    site.serve("/news", article(FRIDAY), etag=True)
    assert job.result() == "changed"
    first, second = job.documents()
    assert first == original
    assert (second["title"], second["text"]) == ("News", FRIDAY)
    assert "Version 2" in words(analyst.open(f"/documents/{first['id']}/").select_one(".timeline"))


def test_page_that_goes_a_b_a_has_three_documents(job, site):
    for text in (MONDAY, FRIDAY, MONDAY):
        site.serve("/news", article(text), etag=True)
        job.run()
    assert job.texts() == [MONDAY, FRIDAY, MONDAY]


def test_markup_white_space_and_boilerplate_are_no_change(job, site):
    job.run()
    site.serve("/news", article("The  vote is\n on <b class=x>Monday</b>.<input type=hidden value=9f>", footer="2028"))
    assert job.result() == "unchanged"


@pytest.mark.parametrize("status", [404, 410])
def test_page_is_noted_as_gone_once_and_back_once_and_nothing_is_removed(site, analyst, status):
    url = site.serve_in_turn(
        "/a", Answer(article(MONDAY)), Answer("No", status), Answer("No", status), Answer(article(MONDAY))
    )
    job = analyst.job(url, site.serve("/b", article("Another page.")))
    runs = [job.run() for _ in range(4)]
    lines = [line for run in runs for line in run["log"] if line["url"] == url]
    assert [line["result"] for line in lines] == ["new", "gone", "gone", "unchanged"]
    assert "back" in lines[3]["detail"]
    assert {run["outcome"] for run in runs} == {"succeeded"}
    assert sorted(job.texts()) == ["Another page.", MONDAY]
    kept = Capture.objects.filter(page__url=url).order_by("pk")
    assert [(each.kind, each.http_status, bool(each.document)) for each in kept] == [
        ("version", 200, True),
        ("gone", status, False),
        ("back", 200, True),
    ]


@pytest.mark.parametrize(
    "answer",
    [
        Answer(article("Our fault."), 500),
        Answer(article("Go away."), 403),
        Answer(""),
        Answer("<html><head><title>News</title></head><body> </body></html>"),
        Answer("", 204),
        Answer(article(FRIDAY), headers={"Content-Length": "9999"}),
    ],
)
def test_error_or_empty_answer_is_neither_a_document_nor_the_baseline(job, site, answer):
    job.run()
    site.answers["/news"] = answer
    assert job.result() in ("failed", "blocked")
    site.serve("/news", article(MONDAY))
    assert job.result() == "unchanged"
    assert job.texts() == [MONDAY]


def test_collection_stores_a_version_once_but_each_batch_has_its_deliveries(job, site, analyst):
    colleague = analyst.job(site.url("/news"), collection=job.collection)
    assert [each.run()["deliveries"] for each in (job, colleague, job, colleague)] == [1, 1, 0, 0]
    site.serve("/news", article(FRIDAY), etag=True)
    first, second = colleague.run(), job.run()
    assert (first["counts"]["changed"], second["counts"]["unchanged"]) == (1, 1)
    assert (first["deliveries"], second["deliveries"]) == (1, 1)
    assert job.texts() == [MONDAY, FRIDAY]


def test_own_validator_is_not_trusted_once_a_colleague_has_stored_another_version(job, site, analyst):
    job.run()
    site.serve("/news", article(FRIDAY), etag=True)
    analyst.job(site.url("/news"), collection=job.collection).run()
    site.serve("/news", article(MONDAY), etag=True)
    assert job.result() == "changed"


def test_overlapping_runs_never_add_one_version_twice(job):
    for _ in range(4):
        job.start()
    drain()
    assert [run["outcome"] for run in job.runs()] == ["succeeded"] * 4
    assert job.texts() == [MONDAY]


def test_change_is_found_although_storing_it_failed_once(job, site, monkeypatch):
    job.run()
    site.serve("/news", article(FRIDAY), etag=True)
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", lambda _: (_ for _ in ()).throw(OSError(28, "No space left on device")))
        run = job.run()
    assert (run["outcome"], run["counts"]["failed"]) == ("failed", 1)
    assert "No space left on device" in run["message"]
    assert job.result() == "changed"


def test_change_behind_a_stuck_etag_is_found_in_the_end(job, site):
    site.serve("/news", article(MONDAY), etag='"stuck"')
    job.run()
    site.serve("/news", article(FRIDAY), etag='"stuck"')
    assert [job.result() for _ in range(10)] == ["unchanged"] * 9 + ["changed"]


@pytest.mark.parametrize(("age", "is_sent"), [(3600, True), (0, False)])
def test_modification_time_is_a_validator_unless_it_is_now(job, site, clock, age, is_sent):
    site.serve(
        "/news",
        lambda _: Answer(article(MONDAY), headers={"Last-Modified": formatdate(time.time() - age, usegmt=True)}),
    )
    job.run()
    job.run()
    assert ("If-Modified-Since" in site.requests[-1].headers) == is_sent


def test_new_extractor_does_not_make_a_page_look_changed(job, monkeypatch):
    job.run()
    monkeypatch.setattr(stored_pages, "EXTRACTOR_VERSION", 999)
    monkeypatch.setattr("harvester.engine.extract.outline._FURNITURE", {})
    monkeypatch.setattr("harvester.engine.extract.zones._ZONE_OF", {})
    assert job.result() == "unchanged"


def test_page_whose_stored_source_is_lost_is_stored_again(job, site, settings, tmp_path):
    job.run()
    settings.STORAGE_URL = str(tmp_path)
    site.serve("/news", article(FRIDAY))
    (line,) = job.run()["log"]
    assert line["result"] == "changed" and "missing" in line["detail"]


def test_same_bytes_are_stored_once(site, analyst, monkeypatch):
    written = []
    register = Pack.register
    monkeypatch.setattr(Pack, "register", lambda pack: (written.extend(pack._rows), register(pack)))
    job = analyst.job(site.serve("/a", article(MONDAY)))
    job.run()
    analyst.job(site.serve("/b", article(MONDAY)), collection=job.collection).run()
    assert (len(job.documents()), len(written)) == (2, 1)


def test_files_are_kept_and_compared(site, analyst):
    def serve(version):
        return (
            site.serve("/prices.csv", f"a;b\r\n1;{version}\r\n", headers={"Content-Type": "text/csv"}),
            site.serve("/scan.bin", bytes([0, version]), headers={"Content-Type": "application/octet-stream"}),
        )

    job = analyst.job(*serve(1))
    assert job.run()["counts"]["new"] == job.run()["counts"]["unchanged"] == 2
    serve(2)
    assert job.run()["counts"]["changed"] == 2
    assert sorted((each["title"], each["text"]) for each in job.documents())[1:3] == [
        ("prices.csv", "a;b\n1;2"),
        ("scan.bin", ""),
    ]
