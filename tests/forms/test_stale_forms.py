"""Two people have one form open, and save in turn."""

import pytest

from tests.support.people import seeds, values_of, words

A, B = "https://example.org/a", "https://example.org/b"
CLASH = "While you had this form open"


@pytest.fixture
def job(analyst):
    return analyst.job(A)


@pytest.fixture
def colleague(analyst, job, join):
    return join(analyst, job.project, "manager")


def query_page(job):
    return job.owner.open(job.page).select_one("a[href*='/queries/']")["href"]


def schedule(job):
    return [trigger["condition"]["params"] for trigger in job.owner.items(f"{job.path}/triggers")]


def test_edits_to_different_parts_of_a_batchs_query_are_both_kept(job, analyst, colleague):
    stale = colleague.open(query_page(job))
    analyst.submit(query_page(job), urls=f"{A}\r\n{B}")

    colleague.submit(stale, name="Renamed", exclude="*.pdf")

    (seed,) = job["config"]["seeds"]
    assert (seed["name"], seed["params"]["urls"], seed["params"]["exclude"]) == ("Renamed", [A, B], ["*.pdf"])


def test_renaming_a_collection_does_not_lift_the_restriction_that_a_colleague_has_just_set(job, analyst, colleague):
    settings = f"/collections/{job.collection}/settings/"
    stale = colleague.open(settings)
    analyst.submit(settings, restricted="on", members=[analyst.user.pk])

    colleague.submit(stale, name="Renamed")

    collection = analyst.api("GET", f"/collections/{job.collection}")
    assert (collection["name"], collection["restricted"], collection["members"]) == ("Renamed", True, ["analyst"])


def test_renaming_a_trigger_keeps_the_time_that_was_changed_meanwhile(job, analyst, colleague):
    trigger = job.trigger("interval", every="1h")["id"]
    stale = colleague.open(f"/triggers/{trigger}/edit/")
    analyst.api("PATCH", f"/triggers/{trigger}", {"condition": {"params": {"every": "5m"}}})

    colleague.submit(stale, name="Often")

    assert (analyst.api("GET", f"/triggers/{trigger}")["name"], schedule(job)) == ("Often", [{"every": "5m"}])


def test_switching_monitoring_on_keeps_the_deadline_that_was_chosen_meanwhile(job, analyst, colleague):
    stale = colleague.open(f"{job.page}schedule/")
    deadline = {"kind": "delay", "params": {"delay": "20m"}}
    analyst.api("PUT", f"{job.path}/monitoring", {"enabled": False, "deadline": deadline})

    colleague.submit(stale, enabled="on")

    monitoring = analyst.api("GET", f"{job.path}/monitoring")
    assert (monitoring["enabled"], monitoring["deadline"]) == (True, deadline)


def test_clash_is_shown_with_what_was_typed_and_saving_again_decides_it(job, analyst, colleague):
    job.trigger("interval", every="1h")
    stale = colleague.open(f"{job.page}edit/")
    analyst.submit(f"{job.page}edit/", every="5", unit="m")

    shown = colleague.submit(stale, every="2", name="Renamed")

    assert f"{CLASH}, someone set Every to “5”" in words(shown) and "Unit to “minutes”" in words(shown)
    assert (job["name"], schedule(job)) == ("Job", [{"every": "5m"}])
    assert values_of(shown.select_one("main form"))["every"] == "2"
    colleague.submit(shown)
    assert (job["name"], schedule(job)) == ("Renamed", [{"every": "2h"}])


def test_the_same_edit_by_both_is_no_clash(job, analyst, colleague):
    stale = colleague.open(f"/projects/{job.project}/rename/")
    analyst.submit(f"/projects/{job.project}/rename/", name="Energy")

    assert CLASH not in words(colleague.submit(stale, name="Energy"))


def test_saved_query_that_both_changed_is_not_overwritten_unseen(job, analyst, colleague):
    query = analyst.api("POST", f"/projects/{job.project}/queries", {"seed": seeds(A)[0]})["id"]
    stale = colleague.open(f"/query/{query}/")
    analyst.submit(f"/query/{query}/", urls=B, action="save")

    shown = colleague.submit(stale, urls="https://example.org/c", action="save")

    assert CLASH in words(shown) and analyst.api("GET", f"/queries/{query}")["seed"]["params"]["urls"] == [B]


def test_channels_topic_that_was_changed_in_another_window_stays(analyst, settings):
    settings.EMAIL_HOST = "127.0.0.1"
    channel = analyst.api("POST", "/channels", {"kind": "email", "address": "me@example.org"})["id"]
    stale = analyst.open("/notifications/")
    analyst.api("PATCH", f"/channels/{channel}", {"digest": True})

    analyst.submit(stale, f"form[action='/channels/{channel}/']", alerts=None)

    assert [(each["alerts"], each["digest"]) for each in analyst.items("/channels")] == [(False, True)]


def test_edits_to_different_parts_of_a_rule_set_are_both_kept(job, analyst, colleague):
    rule_set = analyst.api("POST", f"/projects/{job.project}/rule_sets", {"name": "Plain", "pattern": "*"})["id"]
    stale = colleague.open(f"/rule-sets/{rule_set}/")
    analyst.submit(f"/rule-sets/{rule_set}/", drop=".advert")

    colleague.submit(stale, content="main")

    rules = analyst.api("GET", f"/rule_sets/{rule_set}")["rules"]
    assert (rules["content"], rules["drop"]) == (["main"], [".advert"])


def test_blocklist_that_both_changed_is_not_overwritten_unseen(job, analyst, colleague):
    page = f"/projects/{job.project}/rules/"
    stale = colleague.open(page)
    analyst.submit(page, patterns="example.com", action="blocklist")

    assert CLASH in words(colleague.submit(stale, patterns="example.net", action="blocklist"))
    assert analyst.api("GET", f"/projects/{job.project}/blocklist")["patterns"] == ["example.com"]


def job_with_queries(analyst, *names):
    return analyst.job(config={"seeds": named_seeds(*names)})


def named_seeds(*names):
    return [seeds(f"https://example.org/{name}")[0] | {"name": name} for name in names]


def query_names(job):
    return [seed["name"] for seed in job["config"]["seeds"]]


def test_open_query_form_still_saves_after_a_script_has_added_and_reordered_seeds(analyst):
    job = job_with_queries(analyst, "a", "b")
    form = analyst.open(analyst.open(job.page).select_one("a[href*='/queries/']")["href"])
    analyst.api("PATCH", job.path, {"config": {"seeds": named_seeds("new", "b", "a")}})

    analyst.submit(form, name="Renamed")
    dialog = analyst.submit("/query/", name="Joined", urls="https://example.org/joined", action="copy")
    analyst.submit(dialog, "dialog form", choice="existing", batch=job.id)

    assert query_names(job) == ["new", "b", "Renamed", "Joined"]


def test_query_marked_delete_goes_although_a_script_has_changed_the_seeds_meanwhile(analyst):
    job = job_with_queries(analyst, "a", "b")
    form = analyst.open(f"{job.page}edit/")
    analyst.api("PATCH", job.path, {"config": {"seeds": named_seeds("a", "b", "new")}})

    analyst.submit(form, **{form.select_one("input[name^=delete_]")["name"]: "on"})

    assert query_names(job) == ["b", "new"]


def test_query_marked_delete_is_not_mistaken_for_another_with_the_same_addresses(analyst):
    twins = [seeds("https://example.org/")[0] | {"name": name} for name in ("a", "b")]
    job = analyst.job(config={"seeds": twins})
    form = analyst.open(f"{job.page}edit/")
    analyst.api("PATCH", job.path, {"config": {"seeds": twins[::-1]}})

    analyst.submit(form, **{form.select_one("input[name^=delete_]")["name"]: "on"})

    assert query_names(job) == ["b"]
