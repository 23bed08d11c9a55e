"""What is stored of queries and runs is read by its kind, and never as another."""

import subprocess
import sys

import pytest

from collections_app.models import Run, Slice
from collections_app.run_settings import RunSettings
from harvester.engine.discover.details import Details
from projects.models import SavedQuery
from tests.support.people import drain, words
from tests.support.site import article

FEED = '<rss version="2.0"><channel><title>News</title><item><link>{}</link></item></channel></rss>'
SETTINGS_OF_FIRST_RELEASE = {
    "options": {
        "full_page": False,
        "all_images": False,
        "screenshots": True,
        "disable_adblocker": False,
        "render": "never",
    },
    "seeds": [
        {"kind": "static_list", "params": {"depth": 3, "scope": "folder", "skip": ["https://example.org/a"]}},
        {"kind": "search", "params": {"terms": "tides", "results": 20, "login_id": "0" * 32}},
    ],
    "max_urls": 200_000,
    "filters": [
        {"kind": "url_patterns", "params": {"allow": [], "deny": ["*.pdf"]}},
        {"kind": "budget", "params": {"by": "host", "limit": 7}},
    ],
    "max_depth": 2,
    "blocklist": ("example.net",),
    "rule_sets": [{"pattern": "example.org", "rules": {"follow": ["main a"]}, "editor_id": 1}],
}


def test_settings_of_the_first_release_are_read_and_written_as_they_were():
    settings = RunSettings.from_stored(SETTINGS_OF_FIRST_RELEASE)

    assert settings.stored() == SETTINGS_OF_FIRST_RELEASE
    assert (settings.depth_of(0), settings.host_budget) == (2, 7)
    assert settings.why_left_out("https://example.org/a.pdf", 0) == "Left out by the url_patterns filter."
    assert settings.options_for("https://example.org/", 1, owner_id=1).rules.follow == ("main a",)
    assert settings.options_for("https://example.org/", 1, owner_id=2).rules.follow == ()


@pytest.mark.parametrize(
    "stored",
    [
        {},
        {"modified": "2026-03-04T00:00:00+00:00", "stamp": ""},
        {"html": "<p>An item.</p>"},
        {"nesting": 2},
        {"page": 1, "fetch": "https://example.org/?sid=1", "like": "abc", "chain": 3},
    ],
)
def test_details_of_the_first_release_are_read_and_written_as_they_were(stored):
    assert Details.from_stored(stored).stored() == stored


@pytest.mark.parametrize("unknown", ["kind", "role"])
def test_source_of_an_unknown_kind_fails_and_is_not_read_as_a_feed(analyst, site, unknown):
    job = analyst.source("feed", url=site.serve("/feed", FEED.format(site.serve("/a", article("Text.")))))
    job.start()
    Slice.objects.update(origin=[0, "calendar", True, True, "", False])
    if unknown == "kind":
        Run.objects.update(settings=Run.objects.get().settings | {"seeds": [{"kind": "calendar", "params": {}}]})
    drain()

    run = Run.objects.get()
    assert (run.outcome, job.documents()) == ("failed", [])
    assert "of the kind “calendar”" in words(analyst.open(run.get_absolute_url()))


def test_saved_query_of_an_unknown_kind_is_listed_and_refused(analyst):
    project = analyst.project()
    query = SavedQuery.objects.create(project_id=project, name="Dates", seed={"kind": "calendar", "params": {}})

    assert "knows no query of the kind “calendar”" in words(analyst.open("/query/"))
    assert analyst.request("POST", f"/queries/{query.pk}/copy", {}).status_code == 409


def test_query_form_has_each_field_once(analyst):
    names = [field["name"] for field in analyst.open("/query/").select("main [id^=id_][name]")]

    assert {"urls", "url", "terms", "pattern", "include"} <= set(names)
    assert len(names) == len(set(names))


@pytest.mark.parametrize(
    ("arguments", "absent"), [(["--help"], "pydantic"), (["--help"], "django"), (["harvest", "--help"], "django")]
)
def test_help_imports_only_what_it_needs(arguments, absent):
    script = f"import sys; sys.modules[{absent!r}] = None; from harvester.cli import main; main({arguments!r})"

    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=False).returncode == 0
