import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.people import words
from tests.support.site import article

TEXTS = {
    "cafe": "The Café closes at noon on Fridays.",
    "tokyo": "東京都の天気は晴れ。新型iPhone発売",
    "china": "中华人民共和国国务院发布通知",
    "code": "Call os.path.join with <tag> or a/b.html",
    "long": "the word " * 9000 + "the final clause stands here",
}


@pytest.fixture
def job(site, analyst):
    job = analyst.job(*(site.serve(f"/{name}", article(text.replace("<", "&lt;"))) for name, text in TEXTS.items()))
    job.run()
    return job


def found(job, scope=None, **query):
    answer = job.owner.script.get(f"/v1/{scope or 'collections/' + job.collection}/documents", query)
    return sorted(document["url"].rpartition("/")[2] for document in answer.json()["items"])


def test_words_and_phrases_are_found_in_any_script(job):
    expected = {
        "cafe": ["NOON cafe", '"closes at noon"', "“closes at noon” café", "ｎｏｏｎ"],
        "tokyo": ["東京", "れ", "の天気", "iphone発売", "新型iPhone", "東京 晴れ", "晴れ。"],
        "china": ["国务院", "人民", "知"],
        "code": ["os.path.join", "tag", "b.html"],
        "long": ['"the final clause"', "word clause"],
    }
    assert {query: found(job, q=query) for queries in expected.values() for query in queries} == {
        query: [name] for name, queries in expected.items() for query in queries
    }
    assert [found(job, q=query) for query in ('"noon at closes"', "京東", "noon 東京", "clos", "!!!")] == [[]] * 5


def test_snippet_marks_the_match(job):
    for query, marked in (("cafe noon", ["Café", "noon"]), ("天気", ["天気"]), ('"final clause"', ["final clause"])):
        snippet = job.owner.open(f"/collections/{job.collection}/?q={query}").select_one(".snippet")
        assert [mark.text for mark in snippet.select("mark")] == marked and len(snippet.text) < 250


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.text("\"'*:()&|!<>-^\\\x00 aN東é", max_size=12)
    | st.sampled_from(["NEAR(a b)", "a OR", "words:a", "http://", "a " * 999])
)
def test_whatever_is_typed_is_never_an_error(job, typed):
    for path in (f"/collections/{job.collection}/", f"/projects/{job.project}/search/"):
        assert (
            job.owner.browser.get(path, {"q": typed, "site": typed, "since": typed, "show": "when"}).status_code == 200
        )
    assert job.owner.script.get(f"/v1/collections/{job.collection}/documents", {"q": typed}).status_code == 200


def test_filters_by_site_batch_date_and_version_across_a_project(clock, site, other_site, analyst):
    first = analyst.job(site.serve("/a", article("Vote one.")))
    second = analyst.job(other_site.serve("/b", article("Vote two.")))
    colleague = analyst.job(site.url("/a"), collection=first.collection)
    for job in (first, colleague, second):
        job.run()
    clock.advance(days=2)
    site.serve("/a", article("Vote three."))
    first.run()

    def in_project(**query):
        return found(first, f"projects/{first.project}", q="vote", **query)

    assert (in_project(), in_project(versions="latest"), in_project(site="LOCALHOST")) == (
        ["a", "a", "b"],
        ["a", "b"],
        ["b"],
    )
    assert (in_project(job_id=first.id), in_project(job_id=colleague.id)) == (["a", "a"], ["a"])
    assert in_project(created_before="2027-03-02T00:00:00Z") == ["a", "b"]
    assert found(first, url=site.url("/a")) == ["a", "a"] and found(first, url=site.url("/")) == []
    page = analyst.open(f"/projects/{first.project}/search/?q=vote&since=2027-03-03&until=2027-03-03&batch={first.id}")
    assert [words(each) for each in page.select(".snippet")] == ["Vote three."]


def test_search_tells_when_a_phrase_appeared_and_when_it_went(site, analyst):
    job = analyst.job(site.url("/"))
    for text in ("Calm.", "Strike called.", "Strike called again.", "Calm.", "Strike called."):
        site.serve("/", article(text))
        job.run()
    (page,) = analyst.items(f'/projects/{job.project}/appearances?q="strike called"')
    assert [(span["appeared"]["version"], span["went"] and span["went"]["version"]) for span in page["spans"]] == [
        (2, 4),
        (5, None),
    ]
    rows = analyst.open(f"/collections/{job.collection}/?q=strike&show=when").select("tbody tr")
    assert "in version 4" in words(rows[0]) and "Still there" in words(rows[1])
