from tests.support.people import words


def test_ticked_batches_are_handed_to_a_colleague_and_each_refusal_is_named(analyst, join):
    collection = analyst.collection(project=(project := analyst.project()))
    jobs = [analyst.job(name=f"Batch {n}", collection=collection) for n in range(3)]
    colleague = join(analyst, project, "analyst")
    assert "Given up: 2 of 2" in words(
        analyst.post("/batch/act/", action="give-up", batch=[job.id for job in jobs[:2]])
    )
    answer = words(colleague.post("/batch/act/", action="take", batch=[job.id for job in jobs]))
    assert "Taken over: 2 of 3" in answer and "“Batch 2” already has an owner" in answer
    assert len(colleague.open("/batch/?state=mine").select("tbody tr")) == 2
    assert "Only admins" in words(
        colleague.post("/batch/act/", action="reassign", username="analyst", batch=jobs[0].id)
    )


def test_deleting_many_asks_first_and_touches_no_strangers_batch(analyst, admin):
    own, other = analyst.job(name="Own"), admin.job(name="Other")
    question = analyst.post("/batch/act/", action="delete", batch=[own.id, other.id, "nonsense"])
    assert "Delete 1 batch?" in words(question) and own["name"] == "Own"
    analyst.post("/batch/act/", action="delete", confirmed="", batch=[own.id, other.id])
    assert [job["name"] for job in admin.items("/jobs")] == ["Other"]


def test_duplicate_has_the_schedule_but_is_suspended_and_has_no_one_elses_login(analyst, join):
    login = analyst.api(
        "POST", "/logins", {"kind": "basic", "site": "https://example.org/", "username": "me", "password": "x"}
    )
    job = analyst.source("static_list", urls=["https://example.org/"], login_id=login["id"])
    job.trigger("interval", every="1h")
    colleague = join(analyst, job.project, "analyst")
    assert colleague.press(job.page, "Duplicate").path.endswith("/edit/")
    (copy,) = colleague.items(f"/jobs?owner={colleague.name}")
    assert (copy["name"], copy["state"]) == ("Copy of Job", "disabled") and "login_id" not in copy["config"]["seeds"][
        0
    ]["params"]
    assert colleague.api("PUT", f"/jobs/{copy['id']}/reschedule")["next_run_at"]
