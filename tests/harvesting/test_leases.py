"""A worker's death is no failure."""

import pytest

from collections_app.harvesting import leases
from collections_app.harvesting.findings import failed
from collections_app.harvesting.frontier import claims
from collections_app.harvesting.origin import Address, Origin
from collections_app.harvesting.results import commit
from collections_app.harvesting.worker import recovery
from harvester.engine.failures import Cause, Failure
from tests.support.people import drain
from tests.support.site import Answer, article


def claim():
    lease = leases.open_lease(None)
    return lease, claims.claim(lease, claims.ClaimLimits(slices=4))


@pytest.fixture
def die(clock):
    """Take work as a worker does, and fall silent."""

    def die():
        held = claim()
        clock.advance(seconds=20)
        recovery.attend()
        return held

    return die


@pytest.fixture
def job(site, analyst):
    job = analyst.job(*(site.serve(f"/{n}", article(f"Page {n}.")) for n in range(3)))
    job.start()
    return job


def test_run_resumes_after_deaths_and_nothing_is_paused(job, die):
    die()
    die()
    drain()
    (run,) = job.runs()
    assert (run["outcome"], run["counts"]["new"], job.owner.alerts()) == ("succeeded", 3, [])


def test_only_the_page_that_kills_three_times_is_given_up(job, die, site):
    die()
    die()
    assert [each.urls for each in die()[1]] == [[site.url("/0")]]
    drain()
    (line,) = job.owner.items(f"/runs/{job.runs()[0]['id']}/logs?result=failed")
    assert (line["url"], sorted(job.texts())) == (site.url("/0"), ["Page 1.", "Page 2."])
    assert "died 3 times" in line["detail"]


def test_worker_that_was_taken_for_dead_cannot_write(job, die):
    lease, slices = die()
    late = failed(Address(slices[0].urls[0], Origin(0)), Failure(Cause.UNREACHABLE, "Late."))
    with pytest.raises(leases.LeaseLost):
        commit.commit(lease, slices, [late])
    assert job.runs()[0]["counts"]["failed"] == 0


def test_one_worker_at_a_time_holds_a_host(job, site, other_site, analyst):
    claim()
    analyst.job(site.url("/0"), other_site.url("/")).start()
    assert [each.host for each in claim()[1]] == ["localhost"]


def test_visit_that_a_sleep_interrupted_is_made_again(clock, analyst, site):
    def fall_asleep(request):
        clock.advance(minutes=5)
        site.serve("/", article("Awake."))
        return Answer("What came while the machine was asleep.", 400)

    assert analyst.job(site.serve("/", fall_asleep)).result() == "new"
