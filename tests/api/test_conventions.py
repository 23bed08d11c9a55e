"""What holds across the API: bodies, errors, patches and lists."""

import pytest
from django.test import Client

from tests.support.people import seeds

JOB = {
    "name": "Regulators",
    "labels": {"desk": "energy"},
    "config": {
        "seeds": [{"kind": "static_list", "params": {"urls": ["https://example.org/news"], "depth": 0}}],
        "options": {
            "full_page": False,
            "all_images": False,
            "screenshots": True,
            "disable_adblocker": False,
            "render": "auto",
        },
        "filters": [
            {"kind": "regex_patterns", "params": {"allow": [".*/news/.*"], "deny": [], "default_allow": False}}
        ],
        "starting_criteria": [{"kind": "exclusive", "params": {"by": "job_id", "limit": 1}}],
        "stopping_criteria": [{"kind": "max_urls", "params": {"limit": 5000}}],
    },
}


def with_config(**changes):
    return JOB | {"config": JOB["config"] | changes}


def test_job_comes_back_as_it_was_sent_and_shows_in_the_batch_table(analyst):
    answer = analyst.request("POST", "/jobs?create_run=true", JOB)
    job = answer.json()
    assert answer.status_code == 201 and job.items() >= JOB.items()
    assert (job["owner"], job["state"], job["next_run_at"]) == ("analyst", "unscheduled", None)
    assert analyst.api("GET", f"/runs/{job['run_id']}")["job_id"] == job["id"] and job["last_run_at"].endswith("Z")
    assert analyst.api("GET", f"/projects/{job['project_id']}")["name"] == "analyst’s project"
    assert "Regulators" in analyst.open("/batch/").tbody.text


@pytest.mark.parametrize(
    ("body", "detail"),
    [
        ({"name": "No config"}, "config: is required"),
        (JOB | {"colour": "red"}, "colour: is not a known field"),
        (JOB | {"name": "a\x00b"}, "name: must be one line"),
        (with_config(seeds=[]), "config.seeds: List should have at least 1 item"),
        (
            with_config(seeds=seeds("https://example.org/", "ftp://x")),
            "config.seeds.0.params.urls.1: the address must start",
        ),
        (with_config(seeds=[{"kind": "magic", "params": {}}]), "config.seeds.0.kind"),
        (with_config(options={"render": "sometimes"}), "config.options.render"),
        (with_config(options={"screenshot": True}), "config.options.screenshot: is not a known field"),
        (with_config(filters=[{"kind": "regex_patterns", "params": {"allow": ["("]}}]), "not a regular expression"),
        (with_config(stopping_criteria=[{"kind": "max_age", "params": {"duration": "soon"}}]), "such as 90s"),
        ([], "body"),
    ],
)
def test_invalid_job_is_a_problem_that_names_the_field_and_the_cause(analyst, body, detail):
    answer = analyst.request("POST", "/jobs", body)
    assert (answer.status_code, answer["Content-Type"]) == (422, "application/problem+json")
    assert detail in answer.json()["detail"] and analyst.items("/projects") == []


@pytest.mark.parametrize(
    ("kind", "params", "detail"),
    [
        ("interval", {"every": "0s"}, "every: must be at least 1s"),
        ("time_of_day", {"time": "24:00"}, "time: must be a time"),
        ("time_of_day", {"time": "07:30", "timezone": "Mars/Olympus"}, "timezone: must be an IANA"),
        ("schedule", {"expression": "0 61 * * * *"}, "expression: the minute must be from 0 to 59"),
        ("whenever", {}, "whenever"),
    ],
)
def test_invalid_trigger_is_refused(analyst, kind, params, detail):
    answer = analyst.request("POST", f"{analyst.job().path}/triggers", {"condition": {"kind": kind, "params": params}})
    assert answer.status_code == 422 and detail in answer.json()["detail"]


def test_every_error_is_a_problem(analyst):
    answers = [
        Client().get("/v1/jobs"),
        analyst.request("GET", "/jobs/not-an-id"),
        analyst.request("DELETE", "/jobs"),
        analyst.request("POST", "/jobs", "{broken"),
        analyst.request("GET", "/jobs?per_page=101"),
        analyst.request("GET", "/jobs?page=forged"),
    ]
    assert [answer.json()["status"] for answer in answers] == [401, 404, 405, 422, 422, 422]
    assert {answer["Content-Type"] for answer in answers} == {"application/problem+json"}


def test_yaml_is_read_as_the_same_json_would_be(analyst):
    def send(method, path, text):
        return getattr(analyst.script, method)(f"/v1{path}", text, content_type="application/yaml")

    text = "name: 2027-01-02\nlabels: {country: no}\n"
    text += "config:\n  seeds:\n  - {kind: static_list, params: {urls: [example.org]}}"
    job = send("post", "/jobs", text).json()
    assert (job["name"], job["labels"]) == ("2027-01-02", {"country": "no"})
    assert send("patch", f"/jobs/{job['id']}", "config: {options: {full_page: true}}").json()["config"]["options"][
        "full_page"
    ]
    trigger = send(
        "post", f"/jobs/{job['id']}/triggers", "condition: {kind: time_of_day, params: {time: 17:30}}"
    ).json()
    assert trigger["condition"]["params"] == {"time": "17:30", "timezone": "UTC"}
    assert "aliases" in send("post", "/jobs", "a: &a [1]\nb: [*a, *a]").json()["detail"]


def test_patch_keeps_what_it_leaves_out(analyst):
    path = f"/jobs/{analyst.api('POST', '/jobs', JOB)['id']}"
    job = analyst.api(
        "PATCH", path, {"labels": {"desk": None, "team": "a"}, "config": {"options": {"full_page": True}}}
    )
    assert (job["name"], job["labels"]) == ("Regulators", {"team": "a"})
    assert job["config"] == JOB["config"] | {"options": JOB["config"]["options"] | {"full_page": True}}
    for patch in ({"name": None}, {"state": "paused"}, {"config": {"seeds": []}}, {"collection_id": None}):
        assert analyst.request("PATCH", path, patch).status_code == 422


def test_trigger_is_patched_and_deleted(clock, analyst):
    trigger = analyst.job().trigger("interval", every="1h")
    path = f"/triggers/{trigger['id']}"
    assert analyst.api("PATCH", path, {"name": "New"})["next_fire_at"] == trigger["next_fire_at"]
    assert analyst.api("PATCH", path, {"condition": {"params": {"every": "2h"}}})["next_fire_at"][11:16] == "14:00"
    daily = {"kind": "schedule", "params": {"expression": "@daily"}}
    assert analyst.api("PATCH", path, {"condition": daily})["condition"] == daily
    assert [analyst.request(method, path).status_code for method in ("DELETE", "GET")] == [204, 404]


def test_lists_page_newest_first_and_new_rows_shift_nothing(analyst):
    made = [analyst.project(f"Project {n}") for n in range(23)]
    first = analyst.api("GET", "/projects")
    assert (len(first["items"]), first["total"]) == (10, 23)
    analyst.project("Meanwhile")
    rest = analyst.api("GET", f"/projects?per_page=13&page={first['next_page']}")
    assert [item["id"] for item in first["items"] + rest["items"]] == made[::-1] and rest["next_page"] is None


def test_lists_filter_by_status_labels_and_dates(analyst):
    energy, water = analyst.job(labels={"desk": "energy", "2027": "true"}), analyst.job(labels={"desk": "water"})
    stopped, pending = energy.start(), water.start()
    analyst.api("PUT", f"/runs/{stopped}/stop")
    analyst.api("PUT", f"{water.path}/suspend")

    def ids(path):
        return [item["id"] for item in analyst.items(path)]

    assert ids("/jobs?labels=desk=energy&labels=2027=true") == ids("/jobs?labels=2027") == [energy.id]
    assert ids("/jobs?state=disabled") == ids(f"/jobs?created_after={energy['created_at']}") == [water.id]
    assert ids("/runs?status=pending") == ids("/runs?labels=desk=water") == [pending]
    assert ids("/runs?outcome=stopped") == ids(f"/runs?created_before={water.runs()[0]['created_at']}") == [stopped]


def test_saved_query_is_copied_and_run_through_the_api(analyst):
    project = analyst.project()
    query = f"/queries/{analyst.api('POST', f'/projects/{project}/queries', {'seed': seeds('example.org')[0]})['id']}"
    job = analyst.api("POST", f"{query}/copy", {})
    assert len(analyst.api("POST", f"{query}/copy", {"job_id": job["id"]})["config"]["seeds"]) == 2
    assert (
        analyst.api("POST", f"{query}/runs", {"collection_id": analyst.collection(project=project)})["job_id"] is None
    )
