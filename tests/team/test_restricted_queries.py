"""Restricted work leaves nothing in view under Saved queries."""

import pytest

from tests.support.people import seeds, words

URL, DIALOG = "https://example.org/takeover", "dialog form"


@pytest.fixture
def team(analyst, join):
    project = analyst.project()
    insider, colleague = (join(analyst, project, "analyst", name) for name in ("insider", "colleague"))
    restricted = analyst.collection("Restricted", project)
    analyst.api("PATCH", f"/collections/{restricted}", {"restricted": True, "members": ["insider"]})
    return project, restricted, insider, colleague


def sees_it(person, project):
    by_page = "takeover" in words(person.open("/query/")).lower()
    assert by_page == bool(person.items(f"/projects/{project}/queries"))
    return by_page


def into_existing_batch(insider, restricted):
    job = insider.job(collection=restricted)
    dialog = insider.submit("/query/", name="Takeover", urls=URL, action="copy")
    insider.submit(dialog, DIALOG, choice="existing", batch=job.id)


def into_new_batch(insider, restricted):
    insider.submit(insider.submit("/query/", name="Takeover", urls=URL, action="copy"), DIALOG)
    insider.submit(f"/batch/{insider.items('/jobs')[0]['id']}/edit/", collection=restricted)


def run_once(insider, restricted):
    insider.submit(insider.submit("/query/", name="Takeover", urls=URL, action="run"), DIALOG, collection=restricted)


@pytest.mark.parametrize("use", [into_existing_batch, into_new_batch, run_once])
def test_query_is_as_hidden_as_the_collection_that_it_went_into(team, analyst, use):
    project, restricted, insider, colleague = team

    use(insider, restricted)

    query = insider.items(f"/projects/{project}/queries")[0]["id"]
    assert [sees_it(person, project) for person in (colleague, insider, analyst)] == [False, True, True]
    assert colleague.request("GET", f"/queries/{query}").status_code == 404
    analyst.api("PATCH", f"/collections/{restricted}", {"restricted": False})
    assert sees_it(colleague, project)


@pytest.mark.parametrize("was_restricted", [True, False])
def test_deleting_the_collection_neither_reveals_nor_hides_the_query(team, analyst, was_restricted):
    project, restricted, insider, colleague = team
    run_once(insider, restricted)
    analyst.api("PATCH", f"/collections/{restricted}", {"restricted": was_restricted})

    analyst.api("DELETE", f"/collections/{restricted}")

    assert (sees_it(colleague, project), sees_it(insider, project)) == (not was_restricted, True)


def test_shared_query_stays_in_view_when_someone_else_uses_it_in_restricted_work(team, analyst):
    project, restricted, insider, colleague = team
    query = analyst.api("POST", f"/projects/{project}/queries", {"seed": seeds(URL)[0]})["id"]

    insider.api("POST", f"/queries/{query}/runs", {"collection_id": restricted})

    assert sees_it(colleague, project)
    assert restricted not in str(colleague.open(f"/query/{query}/run/"))
