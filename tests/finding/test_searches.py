"""Against stand-ins that answer as each service does."""

import json
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.support.people import words
from tests.support.site import Answer, article

JSON = {"Content-Type": "application/json"}
TERMS = "tax & duty #1"


def asked(request):
    return dict(parse_qsl(urlsplit(request.path).query))


def searxng(request, pages):
    results = [{"url": url} for url in pages(int(asked(request)["pageno"]))]
    return Answer(json.dumps({"results": results, "unresponsive_engines": []}), headers=JSON)


def brave(request, pages):
    number = int(asked(request)["offset"]) + 1
    web = {"web": {"results": [{"url": url} for url in pages(number)]}} if pages(number) else {}
    return Answer(json.dumps({"query": {"more_results_available": bool(pages(number + 1))}, **web}), headers=JSON)


def own_search(request, pages):
    links = "".join(f'<li class=hit><a href="{url}">Hit</a>' for url in pages(int(asked(request)["p"])))
    return Answer(article(f"Results.</p><ul>{links}</ul><p>"))


def set_up(admin, server, kind):
    path = {"searxng": "/", "brave": "/search", "site": "/search?q={terms}&p={page}"}[kind]
    engine = {"name": "Engine", "kind": kind, "url": server.url(path), "selector": ".hit a", "key": "hidden-key"}
    admin.api("POST", "/search_engines", engine)


ENGINES = [("searxng", searxng), ("brave", brave), ("site", own_search)]


@pytest.mark.parametrize(("kind", "answer"), ENGINES)
@pytest.mark.parametrize(("there_are", "wanted", "expected"), [(5, 3, 3), (5, 20, 5), (0, 20, 0)])
def test_results_are_paged_through(analyst, admin, site, other_site, kind, answer, there_are, wanted, expected):
    urls = [site.serve(f"/{n}", article(f"Result {n}.")) for n in range(there_are)]
    other_site.serve("/search?*", lambda request: answer(request, lambda n: urls[2 * n - 2 : 2 * n]))
    set_up(admin, other_site, kind)
    job = analyst.source("search", terms=TERMS, results=wanted)
    assert job.run()["outcome"] == "succeeded" and job.paths() == [f"/{n}" for n in range(expected)]
    assert {asked(request)["q"] for request in other_site.requests if "?" in request.path} == {TERMS}
    assert "hidden-key" not in str(site.requests) + str(admin.open("/search-engines/"))


@pytest.mark.parametrize(
    ("kind", "status", "body", "said"),
    [
        ("searxng", 403, "Forbidden", "search.formats"),
        ("searxng", 200, '{"results": [], "unresponsive_engines": [["bing", "timeout"]]}', "bing: timeout"),
        ("searxng", 200, "<html>Welcome</html>", "did not answer in JSON"),
        ("brave", 422, '{"error": {"code": "SUBSCRIPTION_TOKEN_INVALID"}}', "refused the API key"),
        ("brave", 429, '{"error": {"code": "QUOTA_LIMITED"}}', "quota"),
    ],
)
def test_refusal_is_named(analyst, admin, site, kind, status, body, said):
    site.serve("/search?*", body, status, JSON)
    set_up(admin, site, kind)
    run = analyst.source("search", terms=TERMS).run()
    assert run["outcome"] == "failed" and said in str(run)


def test_without_an_engine_the_form_says_how_to_add_one(analyst):
    assert "Search engines" in words(analyst.submit("/query/", kind="search", terms=TERMS, action="save").main)
    assert analyst.items("/jobs") == [] and "None yet" in words(analyst.open("/query/"))
