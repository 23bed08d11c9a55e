from urllib.parse import urlsplit

import feedparser
import pytest
from bs4 import BeautifulSoup
from django.test import Client

from collections_app.models import PrivateFeed
from scheduling.reports import post_due_reports
from scheduling.tasks import tick
from tests.reviewing.conftest import publish
from tests.support.people import errors_beside, words


def mark(person, document, state, comment):
    person.api("PUT", f"/documents/{document}/review", {"state": state})
    person.api("POST", f"/documents/{document}/comments", {"text": comment})


def read(url):
    address = urlsplit(url)
    return Client().get(f"{address.path}?{address.query}")


def test_weeks_report_holds_exactly_the_important_changes_with_their_comments(clock, site, analyst, colleague, job):
    mark(analyst, job.edits["birds"], "important", "Last week's.")
    clock.advance(days=8)
    publish(site, dogs=12, cats=22, birds=32)
    edits = {line["url"].rpartition("/")[2]: line["document_id"] for line in job.run()["log"]}
    mark(analyst, edits["dogs"], "important", "Tell <legal>.")
    mark(colleague, edits["dogs"], "important", "Told.")
    mark(colleague, edits["cats"], "reviewed", "Harmless.")

    file = BeautifulSoup(analyst.browser.get("/changes/report/?download=html").getvalue(), "html.parser")
    (entry,) = file.select("article")
    assert (words(entry.h2), entry.find("del").text, entry.ins.text) == ("dogs", "11", "12")
    assert [words(each).split(" UTC ")[1] for each in file.select("blockquote")] == ["Tell <legal>.", "Told."]
    text = analyst.request("GET", "/report?format=text").getvalue().decode()
    assert "[-21-][+22+]" in text and "Harmless." in text and "Changes: 3." in text and "Last week's." not in text
    assert "before the first day" in errors_beside(analyst.open("/changes/report/?last=2020-01-01"), "last")


def test_scheduled_report_mails_each_mark_once_and_only_what_its_reader_may_read(
    clock, analyst, colleague, job, mail_server
):
    def week_passes():
        clock.advance(days=7)
        tick()
        return [message.get_body(("plain",)).get_content() for message in mail_server.messages]

    colleague.mail_channel(mail_server, alerts=False)
    colleague.submit("/changes/report/", "#schedule-report")
    mark(analyst, job.edits["dogs"], "important", "Tell legal.")
    (first,) = week_passes()
    assert "Tell legal." in first and "cats" not in first
    assert week_passes() == [first]
    mark(analyst, job.edits["cats"], "important", "Found late.")
    _, second = week_passes()
    assert "Found late." in second and "dogs" not in second
    mark(analyst, job.edits["birds"], "important", "Hidden.")
    analyst.api("PATCH", f"/collections/{job.collection}", {"restricted": True})
    assert len(week_passes()) == 2


def test_daily_report_holds_the_changes_since_the_last(clock, site, analyst, job, mail_server):
    channel = analyst.mail_channel(mail_server, alerts=False)
    analyst.api("POST", "/report_schedules", {"channel_id": channel, "every": "day", "project_id": job.project})
    publish(site, cats=22)
    job.run()
    for _ in range(2):
        clock.advance(days=1)
        tick()
    (text,) = [message.get_body(("plain",)).get_content() for message in mail_server.messages]
    assert "Changes: 1." in text and "[-21-][+22+]" in text


def test_feed_parses_and_has_one_entry_for_each_change(analyst, job, monkeypatch):
    mark(analyst, job.edits["dogs"], "important", "A <b>bell\x07</b>.")
    url = analyst.api("POST", f"/projects/{job.project}/feeds", {})["url"]
    feed = feedparser.parse(read(url).content)
    assert not feed.bozo and feed.version == "atom10"
    assert [each.id for each in feed.entries] == [f"urn:uuid:{each['id']}" for each in analyst.items("/changes")]
    assert url.split("/")[-1].removesuffix(".atom") not in str(PrivateFeed.objects.values().get())

    page = analyst.submit("/changes/report/", "#new-feed", which="important", project=job.project)
    (entry,) = feedparser.parse(read(words(page.find(id="feed-url"))).content).entries
    assert "<del>10</del><ins>11</ins>" in entry.summary and "&lt;b&gt;bell" in entry.summary

    monkeypatch.setattr("harvester.web.changes.atom.ENTRIES_PER_PAGE", 4)
    first = feedparser.parse(read(url).content)
    (older,) = [link.href for link in first.feed.links if link.rel == "next"]
    assert first.entries + feedparser.parse(read(older).content).entries == feed.entries


@pytest.mark.parametrize("loss", ["membership", "account", "feed"])
def test_feed_stops_when_its_maker_loses_access(analyst, colleague, admin, job, loss):
    feed = colleague.api("POST", f"/projects/{job.project}/feeds", {})
    assert read(feed["url"]).status_code == 200
    if loss == "membership":
        analyst.api("DELETE", f"/projects/{job.project}/members/colleague")
    elif loss == "account":
        admin.api("PATCH", "/users/colleague", {"active": False})
    else:
        colleague.api("DELETE", f"/feeds/{feed['id']}")
    assert read(feed["url"]).status_code == 404


def test_feed_leaves_out_a_collection_that_is_restricted_later(analyst, colleague, job):
    url = colleague.api("POST", f"/projects/{job.project}/feeds", {})["url"]
    analyst.api("PATCH", f"/collections/{job.collection}", {"restricted": True})
    assert feedparser.parse(read(url).content).entries == []


def test_waiting_report_that_may_be_read_only_in_part_leads_to_the_rest(
    clock, site, analyst, colleague, job, mail_server
):
    channel = colleague.mail_channel(mail_server, alerts=False)
    colleague.api("POST", "/report_schedules", {"channel_id": channel, "every": "day"})
    analyst.job(site.url("/dogs"), collection=analyst.collection("Open", job.project)).run()
    publish(site, cats=22)
    job.run()
    clock.advance(days=1)
    post_due_reports()
    analyst.api("PATCH", f"/collections/{job.collection}", {"restricted": True})

    tick()

    (text,) = [message.get_body(("plain",)).get_content() for message in mail_server.messages]
    assert "/changes/" in text and "cats" not in text
