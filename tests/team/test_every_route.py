"""Every page and API route, tried by everyone. A route without a row here fails."""

import io
import re
from urllib.parse import urlsplit

import pytest
from django.db import transaction
from django.test import Client
from django.urls import get_resolver, resolve
from PIL import Image

from harvester.api import api
from scheduling.models import BatchQuery
from tests.support.people import Person, seeds
from tests.support.site import article

PEOPLE = ["anonymous", "outsider", "viewer", "analyst", "manager", "admin"]
# What each of PEOPLE gets: ok, asked to sign in, forbidden, or not found.
EVERYONE, USERS, ADMINS = "ok ok ok ok ok ok", "in ok ok ok ok ok", "in no no no no ok"
VIEWERS, ANALYSTS, MANAGERS = "in -- ok ok ok ok", "in -- no ok ok ok", "in -- no no ok ok"
ONLY_THE_MANAGER = "in -- -- -- ok --"
NO_ONE = "-- -- -- -- -- --"

NAME, SEED = {"name": "Name"}, seeds("https://example.org/")[0]
CONDITION = {"condition": {"kind": "interval", "params": {"every": "1h"}}}
LOGIN = {"kind": "basic", "site": "https://example.org/", "username": "me", "password": "Secret"}
ENGINE = {"name": "Engine", "kind": "searxng", "url": "https://example.org/"}
FOLDER, CHANNEL = {"kind": "folder", "params": {"path": "out"}}, {"kind": "email", "address": "me@example.org"}

PAGES = {
    "GET /": USERS,
    "GET /healthz": EVERYONE,
    "GET /.well-known/docs": EVERYONE,
    "GET /.well-known/openapi.json": EVERYONE,
    "GET POST /sign-in/": EVERYONE,
    "GET POST /password/guess/guess/": EVERYONE,
    "GET POST /setup/guess/": NO_ONE,
    "POST /sign-out/": "in in in in in in",
    "GET POST /account/": USERS,
    "POST /account/tokens/{token}/revoke/": ONLY_THE_MANAGER,
    "GET POST /query/": USERS,
    "GET /query/{query}/": VIEWERS,
    "POST /query/{query}/": ANALYSTS,
    "GET POST /query/{query}/delete/": ANALYSTS,
    **{f"GET POST /query/{{query}}/{step}/": VIEWERS for step in ("run", "copy")},
    **{
        f"GET /{tab}/": USERS
        for tab in ("batch", "runs", "collections", "alerts", "alerts/bell", "audit", "changes", "health")
    },
    **{f"POST /{step}/": USERS for step in ("batch/reschedule-all", "batch/act", "batch/preview", "alerts/read")},
    "GET /batch/{job}/": VIEWERS,
    "POST /batch/{job}/watch/": VIEWERS,
    **{f"GET POST /batch/{{job}}/{step}/": ANALYSTS for step in ("edit", "delete", "triggers/new")},
    **{f"POST /batch/{{job}}/{step}/": ANALYSTS for step in ("suspend", "reschedule", "run", "duplicate")},
    "GET POST /batch/{job}/reassign/": ADMINS,
    "GET /triggers/{trigger}/": VIEWERS,
    **{f"GET POST /triggers/{{trigger}}/{step}/": ANALYSTS for step in ("edit", "delete")},
    **{f"POST /triggers/{{trigger}}/{step}/": ANALYSTS for step in ("enable", "disable")},
    "GET /runs/{run}/": VIEWERS,
    **{f"POST /runs/{{active_run}}/{step}/": ANALYSTS for step in ("pause", "resume", "stop")},
    "GET /collections/{collection}/": VIEWERS,
    **{f"GET POST /collections/{{collection}}/{step}/": MANAGERS for step in ("settings", "delete")},
    **{
        f"GET /documents/{{document}}/{file}": VIEWERS
        for file in ("", "diff/", "history/", "source", "screenshot", "images/{image}")
    },
    "POST /documents/{document}/ignore/": ANALYSTS,
    "POST /ignore-rules/{rule}/undo/": ANALYSTS,
    "GET /changes/{project}/": VIEWERS,
    "GET /projects/{project}/search/": VIEWERS,
    "GET POST /projects/": USERS,
    "GET POST /projects/import/": USERS,
    "GET /projects/{project}/": VIEWERS,
    "POST /projects/{project}/": ANALYSTS,
    "GET /projects/{project}/audit/": MANAGERS,
    **{
        f"GET POST /projects/{{project}}/{step}/": MANAGERS
        for step in ("rename", "copy", "export", "delete", "members")
    },
    **{
        f"GET POST /projects/{{project}}/members/{{user}}/{step}/": MANAGERS for step in ("remove", "viewer", "analyst")
    },
    "POST /query/preview/": USERS,
    "POST /query/{query}/preview/": ANALYSTS,
    "POST /previews/{preview}/": ONLY_THE_MANAGER,
    "GET POST /batch/{job}/queries/{number}/": ANALYSTS,
    "GET POST /logins/": USERS,
    "GET POST /logins/{login}/": ONLY_THE_MANAGER,
    "GET POST /logins/{login}/delete/": ONLY_THE_MANAGER,
    "GET POST /search-engines/": ADMINS,
    "GET POST /search-engines/{engine}/remove/": ADMINS,
    **{f"GET /projects/{{project}}/rules/{step}": VIEWERS for step in ("", "export/")},
    **{f"POST /projects/{{project}}/rules/{step}": ANALYSTS for step in ("", "new/", "try/")},
    **{f"GET POST /rule-sets/{{rule_set}}/{step}": ANALYSTS for step in ("", "delete/")},
    "GET /documents/{document}/rules/": ANALYSTS,
    "GET POST /documents/{document}/gold/": ANALYSTS,
    "GET /collections/{collection}/gold/": VIEWERS,
    "GET /collections/{collection}/export/": VIEWERS,
    "GET /projects/{project}/search/export/": VIEWERS,
    "GET POST /collections/{collection}/evidence/": VIEWERS,
    "POST /collections/{collection}/hold/": MANAGERS,
    "GET POST /documents/{document}/delete-page/": MANAGERS,
    **{f"GET /batch/{{job}}/{step}/": VIEWERS for step in ("schedule", "destinations")},
    **{
        f"POST /batch/{{job}}/{step}/": ANALYSTS
        for step in ("schedule", "schedule/adopt", "schedule/probe", "destinations")
    },
    "POST /destinations/{destination}/retry/": ANALYSTS,
    **{f"GET POST /destinations/{{destination}}/{step}/": ANALYSTS for step in ("edit", "remove")},
    "GET POST /notifications/": USERS,
    "POST /channels/{channel}/": ONLY_THE_MANAGER,
    "POST /projects/{project}/saved-searches/": VIEWERS,
    "POST /saved-searches/{search}/remove/": ONLY_THE_MANAGER,
    "GET /metrics": "in in in in in in",  # It takes tokens only.
    "GET /owners/": ADMINS,
    "GET POST /users/": ADMINS,
    **{f"POST /users/{{user}}/{step}/": ADMINS for step in ("invite", "status")},
    **{f"GET POST /users/{{user}}/{step}/": ADMINS for step in ("hand-over", "deactivate", "delete")},
}
API = {
    **{
        f"GET /{name}": USERS
        for name in ("projects", "jobs", "runs", "alerts", "audit_logs", "me", "tokens", "flapping_pages")
    },
    "POST /projects": (USERS, NAME),
    "POST /projects/import": ("in 422 422 422 422 422", NAME),
    **{f"GET /projects/{{project}}{part}": VIEWERS for part in ("", "/members", "/collections", "/queries")},
    **{f"GET /projects/{{project}}/{part}": VIEWERS for part in ("documents", "appearances", "changes")},
    "PUT /projects/{project}/changes/seen": VIEWERS,
    "PATCH DELETE /projects/{project}": (MANAGERS, NAME),
    "POST /projects/{project}/copy": (MANAGERS, NAME),
    "GET /projects/{project}/export": MANAGERS,
    "PUT DELETE /projects/{project}/members/viewer": (MANAGERS, {"role": "analyst"}),
    "POST /projects/{project}/collections": (ANALYSTS, NAME),
    "POST /projects/{project}/queries": (ANALYSTS, {"seed": SEED}),
    "GET /queries/{query}": VIEWERS,
    "PATCH DELETE /queries/{query}": (ANALYSTS, NAME),
    "POST /queries/{query}/copy": (ANALYSTS, NAME),
    "POST /queries/{query}/runs": (ANALYSTS, {"collection_id": "{collection}"}),
    **{f"GET /collections/{{collection}}{part}": VIEWERS for part in ("", "/documents", "/appearances")},
    "PATCH DELETE /collections/{collection}": (MANAGERS, NAME),
    **{f"GET /documents/{{document}}{file}": VIEWERS for file in ("", "/source", "/screenshot", "/images/{image}")},
    **{f"GET /documents/{{document}}/{part}": VIEWERS for part in ("diff", "history", "ignore_rules")},
    "POST /documents/{document}/ignore_rules": ANALYSTS,
    "DELETE /ignore_rules/{rule}": ANALYSTS,
    "POST /jobs": (ANALYSTS, NAME | {"collection_id": "{collection}", "config": {"seeds": [SEED]}}),
    **{f"GET /jobs/{{job}}{part}": VIEWERS for part in ("", "/runs", "/triggers")},
    "PATCH DELETE /jobs/{job}": (ANALYSTS, NAME),
    **{f"PUT /jobs/{{job}}/{step}": ANALYSTS for step in ("suspend", "reschedule")},
    "POST /jobs/{job}/copy": (ANALYSTS, NAME),
    "PUT /jobs/{job}/owner": ("in -- no no no ok", {"username": "second-admin"}),
    "PUT DELETE /jobs/{job}/watch": VIEWERS,
    "POST /jobs/{job}/runs": ANALYSTS,
    "POST /jobs/{job}/triggers": (ANALYSTS, CONDITION),
    **{f"GET /triggers/{{trigger}}{part}": VIEWERS for part in ("", "/executions")},
    "PATCH DELETE /triggers/{trigger}": (ANALYSTS, NAME),
    **{f"PUT /triggers/{{trigger}}/{step}": ANALYSTS for step in ("enable", "disable")},
    "POST /schedules/preview": (USERS, CONDITION),
    **{f"GET /runs/{{run}}{part}": VIEWERS for part in ("", "/logs")},
    **{f"PUT /runs/{{active_run}}/{step}": ANALYSTS for step in ("pause", "resume", "stop")},
    "PUT /alerts/{alert}/read": ONLY_THE_MANAGER,
    "POST /projects/{project}/previews": (ANALYSTS, {"seed": SEED}),
    "GET /previews/{preview}": ONLY_THE_MANAGER,
    "GET POST /logins": (USERS, LOGIN),
    "PUT DELETE /logins/{login}": (ONLY_THE_MANAGER, LOGIN),
    "GET /search_engines": USERS,
    "POST /search_engines": (ADMINS, ENGINE | NAME),
    "DELETE /search_engines/{engine}": ADMINS,
    **{f"GET /projects/{{project}}/{part}": VIEWERS for part in ("rule_sets", "blocklist")},
    "POST /projects/{project}/rule_sets": (ANALYSTS, NAME | {"pattern": "*"}),
    "PUT /projects/{project}/blocklist": (ANALYSTS, {"patterns": []}),
    "GET /rule_sets/{rule_set}": VIEWERS,
    "PATCH DELETE /rule_sets/{rule_set}": (ANALYSTS, NAME),
    "GET /documents/{document}/gold": VIEWERS,
    "PUT /documents/{document}/gold": (ANALYSTS, {"blocks": [0]}),
    "GET /collections/{collection}/gold": VIEWERS,
    **{f"GET /collections/{{collection}}/{part}": VIEWERS for part in ("export", "verify")},
    "GET /projects/{project}/documents/export": VIEWERS,
    "GET /documents/{document}/evidence": VIEWERS,
    "DELETE /documents/{document}/page": ("in -- no no 409 409", {}),  # A run is at work.
    **{
        f"GET /jobs/{{job}}/{part}": VIEWERS
        for part in ("monitoring", "deliveries", "inferred_schedule", "destinations")
    },
    "PUT /jobs/{job}/monitoring": (ANALYSTS, {"enabled": True}),
    "POST /schedules/infer": (USERS, {"times": []}),
    "POST /jobs/{job}/destinations": (ANALYSTS, FOLDER),
    "GET /destinations/{destination}": VIEWERS,
    "PUT /destinations/{destination}/retry": ANALYSTS,
    "PATCH DELETE /destinations/{destination}": (ANALYSTS, {"params": {"path": "elsewhere"}}),
    **{f"GET /{name}": USERS for name in ("health", "saved_searches")},
    "GET POST /channels": (USERS, CHANNEL),
    "PATCH DELETE /channels/{channel}": (ONLY_THE_MANAGER, {"digest": True}),
    "PUT /channels/{channel}/test": ONLY_THE_MANAGER,
    "POST /projects/{project}/saved_searches": (VIEWERS, {"words": "quay"}),
    "DELETE /saved_searches/{search}": ONLY_THE_MANAGER,
    "PATCH /me": (USERS, {"timezone": "UTC"}),
    "POST /tokens": (USERS, NAME),
    "DELETE /tokens/{token}": ONLY_THE_MANAGER,
    "GET POST /users": (ADMINS, {"username": "newcomer"}),
    "PATCH DELETE /users/viewer": (ADMINS, {"active": False}),
    "POST /users/viewer/invitations": ADMINS,
    "GET /users/manager/duties": ADMINS,
    "PUT /users/manager/jobs/owner": (ADMINS, {"username": "analyst"}),
}


def rows():
    for prefix, table in (("", PAGES), ("/v1", API)):
        for key, row in table.items():
            *methods, path = key.split()
            expected, body = row if isinstance(row, tuple) else (row, {})
            yield from ((method, prefix + path, expected.split(), body) for method in methods)


@pytest.fixture
def world(db, site, join, admin, settings, tmp_path):
    """A project in which everything is named "Secret", but for a second, open collection."""
    settings.STORAGE_URL, settings.EMAIL_HOST = str(tmp_path), "127.0.0.1"
    manager = Person("manager")
    project = manager.project("Secret project")
    people = {role: join(manager, project, role, role) for role in ("viewer", "analyst")}
    people |= {"manager": manager, "admin": admin, "outsider": Person("outsider")}
    Person("second-admin", is_superuser=True)
    Image.new("RGB", (9, 9)).save(picture := io.BytesIO(), "PNG")
    site.serve("/a.png", picture.getvalue(), headers={"Content-Type": "image/png"})
    url = site.serve("/secret", article("Secret text.<img src=a.png>", title="Secret title"))
    job = manager.job(
        url,
        name="Secret batch",
        collection=manager.collection("Secret collection", project),
        all_images=True,
        screenshots=True,
    )
    run = job.run()
    people["viewer"].api("PUT", f"{job.path}/watch")
    for owner in ("analyst", "manager"):  # Each is told, and so is the watcher.
        admin.api("PUT", f"{job.path}/owner", {"username": owner})
    ids = {
        "project": project,
        "collection": job.collection,
        "job": job.id,
        "run": run["id"],
        "active_run": job.start(),
        "trigger": job.trigger("interval", every="1h")["id"],
        "query": manager.api("POST", f"/projects/{project}/queries", {"name": "Shared query", "seed": SEED})["id"],
        "document": run["log"][0]["document_id"],
        "rule": manager.api("POST", f"/documents/{run['log'][0]['document_id']}/ignore_rules", {"row": 0})["id"],
        "image": job.documents()[0]["images"][0]["sha256"],
        "alert": manager.alerts()[0]["id"],
        "token": manager.items("/tokens")[0]["id"],
        "user": people["viewer"].user.pk,
        "destination": manager.api("POST", f"{job.path}/destinations", FOLDER)["id"],
        "channel": manager.api("POST", "/channels", CHANNEL)["id"],
        "search": manager.api("POST", f"/projects/{project}/saved_searches", {"words": "quay"})["id"],
        "number": BatchQuery.objects.get().pk,
        "login": manager.api("POST", "/logins", LOGIN | {"name": "Secret login"})["id"],
        "engine": admin.api("POST", "/search_engines", ENGINE)["id"],
        "rule_set": manager.api("POST", f"/projects/{project}/rule_sets", {"name": "Shared", "pattern": "*"})["id"],
        "preview": manager.api("POST", f"/projects/{project}/previews", {"seed": seeds(url)[0]})["id"],
    }
    return people, ids


@pytest.fixture(autouse=True)
def keep_files(monkeypatch):
    """Each attempt is rolled back, which would not bring deleted files back."""
    monkeypatch.setattr("collections_app.storage.remove_files", lambda _: None)


def attempt(person, method, path, body, ids):
    path, client = path.format(**ids), Client()
    with transaction.atomic():
        if path.startswith("/v1"):
            body = {name: value.format(**ids) if isinstance(value, str) else value for name, value in body.items()}
            options = {} if method == "GET" else {"data": body, "content_type": "application/json"}
            response = getattr(person.script if person else client, method.lower())(path, **options)
        else:
            if person:
                client.force_login(person.user)
            response = getattr(client, method.lower())(path)
        transaction.set_rollback(True)
    return response


def verdict(response):
    if response.status_code == 401 or urlsplit(response.get("Location", "")).path == "/sign-in/":
        return "in"
    # No worker runs here, so the health check says 503.
    return (
        "ok"
        if response.status_code < 400 or response.status_code == 503
        else {403: "no", 404: "--"}.get(response.status_code, str(response.status_code))
    )


def test_every_route_answers_each_role_as_the_table_says(world):
    people, ids = world
    wrong = []
    for method, path, expected, body in rows():
        found = [verdict(attempt(people.get(name), method, path, body, ids)) for name in PEOPLE]
        if found != expected:
            wrong.append(f"{method} {path}: {' '.join(found)}")
    assert wrong == []


def test_table_has_a_row_for_every_route():
    def route_of(path):
        return resolve(
            re.sub(r"{\w+}", "00000000-0000-0000-0000-000000000000", re.sub("{user}|{number}", "1", path))
        ).route

    def routes(patterns):
        for pattern in patterns:
            yield from routes(pattern.url_patterns) if hasattr(pattern, "url_patterns") else [str(pattern.pattern)]

    assert {route_of(path) for _, path, _, _ in rows()} == set(routes(get_resolver().url_patterns))
    paths = api.get_openapi_schema()["paths"]
    operations = {(method.upper(), route_of(path)) for path, methods in paths.items() for method in methods}
    assert {(method, route_of(path)) for method, path, _, _ in rows() if path.startswith("/v1")} == operations


@pytest.mark.parametrize("hidden", ["project", "collection"])
def test_nothing_of_a_hidden_project_or_collection_shows_anywhere(world, hidden):
    people, ids = world
    manager, analyst = people["manager"], people["analyst"]
    assert analyst.alerts()
    if hidden == "collection":
        manager.api("PATCH", f"/collections/{ids['collection']}", {"restricted": True})
        manager.api("PATCH", f"/projects/{ids['project']}", {"name": "Open project"})
    else:
        manager.api("DELETE", f"/projects/{ids['project']}/members/analyst")
    own = analyst.job()
    more = [
        ("GET", path, None, {})
        for path in (
            f"{own.page}edit/",
            "/batch/?q=ecre",
            "/runs/?q=ecre",
            "/projects/{project}/search/?q=text",
            "/v1/projects/{project}/documents?q=text",
            "/v1/runs?job_id={job}",
        )
    ]
    for method, path, _, body in [*rows(), *more]:
        response = attempt(analyst, method, path, body, ids)
        is_the_same_for_all = path == "/.well-known/openapi.json"
        assert is_the_same_for_all or not re.search(rb"secret(?![_ ](access )?key)", response.getvalue().lower()), path
        if (
            re.search(r"{(collection|job|run|active_run|trigger|document|rule|destination)}/", f"{path}/")
            and "?" not in path
            and "reassign" not in path
        ):
            assert response.status_code == 404, path
    assert [analyst.api("GET", f"/{name}")["total"] for name in ("jobs", "runs", "alerts")] == [1, 0, 0]
    assert analyst.open("/batch/").select_one("a[aria-label='Alerts']")
