"""A form that is sent twice counts once."""

import pytest
from django.test import Client

from tests.support.people import seeds, values_of, words
from tests.support.threads import at_once

LOGIN = {"kind": "basic", "site": "https://example.org/", "username": "me", "password": "secret"}
# The page, its form, what is typed, and the list that grows.
FORMS = {
    "query": ("/query/", "main form", {"urls": "example.org/b", "action": "save"}, "/projects/{personal}/queries"),
    "batch": ("/query/{query}/copy/", "dialog form", {"name": "Second"}, "/jobs"),
    "run": ("/query/{query}/run/", "dialog form", {"new_collection": "Once"}, "/runs"),
    "collection": (
        "/projects/{personal}/",
        "main form[method=post]",
        {"name": "New"},
        "/projects/{personal}/collections",
    ),
    "trigger": ("/batch/{job}/triggers/new/", "main form", {}, "/jobs/{job}/triggers"),
    "project": ("/projects/", "main form[method=post]", {"name": "New"}, "/projects"),
    "project copy": ("/projects/{personal}/copy/", "main form", {}, "/projects"),
    "channel": ("/notifications/", "#new-channel", {"address": "me@example.org"}, "/channels"),
    "token": ("/account/", "form.border-top", {"name": "Script", "action": "token"}, "/tokens"),
    "login": ("/logins/", "form.card", LOGIN, "/logins"),
    "run now": ("/batch/{job}/", "form[action$='/run/']", {}, "/runs"),
    "duplicate": ("/batch/{job}/", "form[action$='/duplicate/']", {}, "/jobs"),
}


@pytest.fixture
def ids(analyst, settings):
    settings.EMAIL_HOST = "127.0.0.1"
    job = analyst.job()
    query = analyst.api("POST", f"/projects/{job.project}/queries", {"seed": seeds("https://example.org/a")[0]})
    return {"job": job.id, "personal": job.project, "query": query["id"]}


@pytest.mark.parametrize("made", FORMS)
def test_form_that_is_sent_twice_makes_one_thing_and_leads_to_the_same_page(analyst, ids, made):
    path, selector, typed, listed = FORMS[made]
    before = len(analyst.items(listed.format(**ids)))
    page = analyst.open(path.format(**ids))

    first = analyst.submit(page, selector, **typed)
    second = analyst.submit(page, selector, **typed)

    assert len(analyst.items(listed.format(**ids))) == before + 1
    assert second.path == first.path and not second.select(".is-invalid, .alert-danger")


def test_form_that_is_opened_again_or_filled_in_differently_counts_again(analyst):
    page = analyst.open("/account/")
    analyst.submit(page, "form.border-top", action="token", name="One")
    analyst.submit(page, "form.border-top", action="token", name="Two")
    analyst.submit("/account/", "form.border-top", action="token", name="Two")

    assert [token["name"] for token in analyst.items("/tokens")] == ["Two", "Two", "One", "tests"]


@pytest.mark.django_db(transaction=True)
def test_clicks_that_arrive_together_make_one_token_which_is_then_shown_once(analyst):
    values = values_of(analyst.open("/account/").select_one("form.border-top")) | {"action": "token", "name": "Script"}

    def click():
        window = Client()
        window.cookies = analyst.browser.cookies
        return window.post("/account/", values).status_code

    assert at_once(click, click, click) == [302] * 3
    assert len(analyst.items("/tokens")) == 2
    assert words(analyst.open("/account/").select_one("#new-token")).startswith("hv_")
    assert not analyst.open("/account/").select("#new-token")


def test_reloading_an_invitation_leaves_its_link_working(admin, client):
    invitation = admin.submit("/users/", "main form.card", username="newcomer")

    assert "shown only once" in words(admin.open(invitation.path))
    assert client.get(words(invitation.select_one("#invitation"))).status_code == 302
