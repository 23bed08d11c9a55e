from pathlib import Path

import pytest

from collections_app.harvesting.worker.loop import work
from collections_app.models import Collection, Document
from scheduling.tasks import tick
from tests.support.people import words
from tests.support.site import article


@pytest.fixture
def job(clock, analyst, site):
    job = analyst.job(site.serve("/", article("Unusual words.")), name="News")
    job.trigger("interval", every="1h")
    job.run()
    return job


def test_deleting_a_collection_says_what_goes_and_its_batch_stops(job, analyst, clock, settings):
    files = Path(settings.STORAGE_URL, job.collection)
    question = analyst.open(f"/collections/{job.collection}/delete/")
    assert "Its 1 document" in words(question) and "News" in words(question.select_one("main li")) and files.exists()
    analyst.submit(question)
    clock.advance(hours=2)
    tick()
    assert (job["state"], job["collection_id"], job.runs()) == ("unscheduled", None, [])
    assert [alert["kind"] for alert in analyst.alerts()] == ["target_deleted"]
    assert not (Document.objects.exists() or files.exists())
    analyst.submit(f"{job.page}edit/", new_collection="Again")
    assert job["state"] == "scheduled"


def test_batches_of_a_restricted_collection_go_with_it(job, analyst):
    analyst.api("PATCH", f"/collections/{job.collection}", {"restricted": True})
    assert "so they go too" in words(analyst.open(f"/collections/{job.collection}/delete/"))
    analyst.api("DELETE", f"/collections/{job.collection}")
    assert analyst.items("/jobs") == []


def test_project_deleted_in_mid_run_leaves_nothing(job, analyst, admin, site):
    analyst.job(
        *(site.serve(f"/{n}", article("Text."), delay=0.05) for n in range(60)), collection=job.collection
    ).start()

    def carry_on():
        if Document.objects.count() > 1:
            question = analyst.open(f"/projects/{job.project}/delete/")
            assert "2 batches" in words(question)
            analyst.submit(question)
        return True

    work(carry_on=carry_on)
    assert admin.items("/projects") == admin.items("/jobs") == admin.items("/runs") == []
    assert not Collection.objects.exists()


def test_deleting_a_user_keeps_their_work_and_leaves_their_batches_ownerless(job, analyst, admin):
    question = admin.open(f"/users/{analyst.user.pk}/delete/")
    assert "will stop" in words(question)
    admin.submit(question)
    (document,) = admin.items(f"/collections/{job.collection}/documents")
    assert admin.api("GET", f"/documents/{document['id']}")["origin"]["owner"] == "analyst"
    assert (admin.api("GET", job.path)["state"], [alert["kind"] for alert in admin.alerts()]) == (
        "no_owner",
        ["no_owner"],
    )
