import pytest
from django.test import Client

from projects.accounts.users import setup_link
from projects.models import ApiToken, User
from tests.support.people import Person, errors_beside, words

PASSWORD = "correct horse battery"


def sign_in(name, password=PASSWORD, address="127.0.0.1", **more):
    return Client(REMOTE_ADDR=address).post("/sign-in/", {"username": name, "password": password, **more})


def test_setup_link_creates_the_admin_once(db, client):
    link, account = setup_link(), {"username": "first", "password1": PASSWORD, "password2": PASSWORD}
    assert client.post("/setup/guess/", account).status_code == 404
    assert client.post(link, account).status_code == 302 and User.objects.get().is_admin
    assert Client().post(link, account | {"username": "second"}).status_code == 404


def test_invited_user_sets_a_password_with_a_link_that_works_once(admin, client):
    link = words(admin.submit("/users/", "main form.card", username="newcomer").select_one("#invitation"))
    assert "already a user" in errors_beside(admin.submit("/users/", "main form.card", username="NEWCOMER"), "username")
    form = client.get(link)["Location"]
    client.post(form, {"new_password1": PASSWORD, "new_password2": PASSWORD})
    assert client.get("/account/").status_code == 200
    assert b"no longer works" in Client().get(link, follow=True).content


def test_time_zone_is_detected_at_the_first_sign_in_only(analyst):
    for zone in ("Not/AZone", "Asia/Tokyo", "Europe/Paris"):
        sign_in("analyst", detected_timezone=zone)
    assert analyst.api("GET", "/me")["timezone"] == "Asia/Tokyo"
    analyst.submit("/account/", action="profile", timezone="Europe/Paris")
    assert analyst.api("GET", "/me")["timezone"] == "Europe/Paris"


def test_password_is_changed_only_with_the_old_one(analyst):
    new = {"action": "password", "new_password1": "another long phrase", "new_password2": "another long phrase"}
    assert "incorrectly" in errors_beside(analyst.post("/account/", old_password="wrong", **new), "old_password")
    assert analyst.post("/account/", old_password=PASSWORD, **new).path == "/account/"
    assert (sign_in("analyst").status_code, sign_in("analyst", "another long phrase").status_code) == (200, 302)


def test_token_is_shown_once_stored_hashed_and_revocable(analyst):
    secret = words(analyst.post("/account/", action="token", name="Script").select_one("#new-token"))
    script = Client(headers={"Authorization": f"Bearer {secret}"})
    assert script.get("/v1/me").json()["username"] == "analyst"
    assert secret not in str(analyst.open("/account/")) + str(list(ApiToken.objects.values()))
    analyst.press("/account/", "Revoke")
    assert script.get("/v1/me").status_code == 401


def test_sign_in_is_rate_limited_without_locking_out_other_addresses(analyst, clock):
    assert [sign_in("analyst", "guess").status_code for _ in range(6)] == [200] * 5 + [429]
    assert (sign_in("analyst").status_code, sign_in("analyst", address="127.0.0.2").status_code) == (429, 302)
    clock.advance(minutes=16)
    assert sign_in("analyst").status_code == 302


@pytest.mark.parametrize("change", [("PATCH", {"active": False}), ("PATCH", {"admin": False}), ("DELETE", None)])
def test_admin_cannot_lock_themselves_out(admin, change):
    assert admin.request(change[0], "/users/admin", change[1]).status_code == 409


def test_session_does_not_open_the_api_and_forms_need_their_csrf_token(analyst):
    assert analyst.browser.get("/v1/jobs").status_code == 401
    strict = Client(enforce_csrf_checks=True)
    strict.force_login(analyst.user)
    assert strict.post("/projects/", {"name": "Forged"}).status_code == 403


def test_audit_log_says_who_did_what_and_when(analyst, admin, join):
    job = analyst.job(name="News")
    colleague = join(analyst, job.project, "analyst")
    colleague.api("PATCH", job.path, {"name": "Renamed"})
    colleague.api("PUT", f"{job.path}/suspend")
    analyst.api("PUT", f"{job.path}/owner", {"username": None})
    analyst.request("GET", f"/projects/{job.project}/export")
    colleague.api("DELETE", job.path)
    assert [(entry["actor"], entry["action"]) for entry in analyst.items("/audit_logs")[::-1]] == [
        *(
            ("analyst", action)
            for action in ("token.created", "collection.created", "batch.created", "project.member_set")
        ),
        (colleague.name, "batch.edited"),
        (colleague.name, "batch.suspended"),
        ("analyst", "batch.ownership_removed"),
        ("analyst", "project.exported"),
        (colleague.name, "batch.deleted"),
    ]
    assert [entry["action"] for entry in colleague.items("/audit_logs")] == ["token.created"]
    assert "Batch: deleted “Renamed”" in words(analyst.open(f"/projects/{job.project}/audit/"))
    analyst.api("DELETE", f"/projects/{job.project}")
    assert admin.items("/audit_logs")[0]["action"] == "project.deleted"


def link_works(link):
    return b"no longer works" not in Client().get(link, follow=True).content


def test_new_password_link_voids_the_one_before(admin):
    first = admin.api("POST", "/users", {"username": "newcomer"})["link"]
    second = admin.api("POST", "/users/newcomer/invitations")["link"]

    assert (link_works(first), link_works(second)) == (False, True)


def test_sessions_and_links_stay_dead_when_a_deactivated_user_is_activated_again(admin, analyst):
    link = admin.api("POST", "/users/analyst/invitations")["link"]

    for active in (False, True):
        admin.api("PATCH", "/users/analyst", {"active": active})

    assert (analyst.open("/account/").path, link_works(link)) == ("/sign-in/", False)
    assert sign_in("analyst").status_code == 302


def test_letter_case_never_matters_in_a_users_name(admin):
    Person("Éva.K")
    project = admin.project()

    assert sign_in("éva.k").status_code == 302 and sign_in("évaxk").status_code == 200
    assert admin.request("POST", "/users", {"username": "éVA.k"}).status_code == 422
    assert admin.api("PUT", f"/projects/{project}/members/ÉVA.K", {"role": "viewer"})["username"] == "Éva.K"
    admin.api("DELETE", f"/projects/{project}/members/éva.k")


@pytest.mark.parametrize("typed", ["Project: member set", "member set Energy", "Project: member set “Energy” analyst"])
def test_audit_log_is_searched_by_the_words_that_it_shows(admin, analyst, typed):
    admin.api("PUT", f"/projects/{admin.project('Energy')}/members/analyst", {"role": "viewer"})

    (row,) = admin.open(f"/audit/?q={typed}").select("tbody tr")

    assert "Project: member set “Energy” analyst: viewer." in words(row)
