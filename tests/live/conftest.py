"""Real processes. They use PostgreSQL and Redis when the test run does."""

import os
import subprocess
import uuid

import psycopg
import pytest
from playwright.sync_api import expect, sync_playwright

from harvester.engine.browser.locate import LAUNCH_ARGUMENTS, locate_browser
from tests.support.server import Installation

PASSWORD = "correct horse battery"
expect.set_options(timeout=30_000)


@pytest.fixture
def install(tmp_path, worker_id):
    made = []

    def install(**options):
        if database := os.environ.get("HARVESTER_DATABASE_URL"):
            name = f"live_{uuid.uuid4().hex}"
            with psycopg.connect(database, autocommit=True) as connection:
                connection.execute(f"CREATE DATABASE {name}")
            options["HARVESTER_DATABASE_URL"] = f"{database.rpartition('/')[0]}/{name}"
        if broker := os.environ.get("HARVESTER_BROKER_URL"):
            options["HARVESTER_BROKER_URL"] = (
                f"{broker.rpartition('/')[0]}/{1 + int(worker_id.lstrip('gwmaster') or 0)}"
            )
        made.append(Installation(tmp_path / f"home{len(made)}", **options))
        return made[-1]

    yield install
    for installation in made:
        installation.stop()
        assert installation.expects_tracebacks or "Traceback" not in installation.output(), installation.output()


@pytest.fixture
def harvester(install):
    return install()


@pytest.fixture
def open_window():
    """Each window is another person's. Any error in a console, or request to another host, fails the test."""
    faults = []
    with sync_playwright() as playwright:
        executable = locate_browser(os.environ.get("HARVESTER_BROWSER", ""))
        browser = playwright.chromium.launch(executable_path=executable, args=LAUNCH_ARGUMENTS)

        def open_window(url):
            page = browser.new_context(timezone_id="Asia/Tokyo").new_page()
            page.on("pageerror", lambda error: faults.append(error))
            page.on("console", lambda message: message.type == "error" and faults.append(message.text))
            page.on("request", lambda r: r.url.startswith(("http://127.0.0.1:", "data:")) or faults.append(r.url))
            page.goto(url)
            return page

        yield open_window
        browser.close()
    assert faults == []


@pytest.fixture
def sign_up(harvester, open_window):
    def sign_up(name, *flags):
        page = open_window(harvester.command("user", name, *flags).stdout.strip())
        for field in page.locator("input[type=password]").all():
            field.fill(PASSWORD)
        page.get_by_role("button", name="Set password").click()
        return page

    return sign_up


@pytest.fixture
def certificate(tmp_path):
    """A self-signed one for localhost, and its key."""
    files = tmp_path / "fullchain.pem", tmp_path / "key.pem"
    making = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    subprocess.run([*making.split(), "-out", files[0], "-keyout", files[1]], check=True, capture_output=True)
    return files
