"""Writes tests/homes/VERSION.zip: a small home and its backup, which every later version must open whole.

usage: python -m scripts.make_home_fixture
"""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from tests.support.server import Installation
from tests.support.site import Site, article


def fill(api, site):
    project = api("POST", "/projects", {"name": "Harbour"})["id"]
    collection = api("POST", f"/projects/{project}/collections", {"name": "Harbour"})["id"]
    login = api("POST", "/logins", {"kind": "basic", "site": site.url(), "username": "reader", "password": "example"})
    seed = {"kind": "static_list", "params": {"urls": [site.url("/"), site.url("/works")], "login_id": login["id"]}}
    config = {"seeds": [seed], "options": {"screenshots": True}}
    job = api("POST", "/jobs", {"name": "Notices", "collection_id": collection, "config": config})
    path = f"/jobs/{job['id']}"
    api("POST", f"/projects/{project}/queries", {"seed": seed})
    api("POST", f"/projects/{project}/rule_sets", {"name": "Plain", "pattern": "*", "rules": {"drop": [".x"]}})
    api("POST", f"/projects/{project}/saved_searches", {"words": "open"})
    api("POST", f"{path}/destinations", {"kind": "webhook", "params": {"url": site.url("/hook"), "secret": "example"}})
    api("POST", f"{path}/triggers", {"condition": {"kind": "time_of_day", "params": {"time": "07:00"}}})
    api("PUT", f"{path}/monitoring", {"enabled": True, "deadline": {"kind": "delay", "params": {"delay": "1h"}}})
    for state, status in (("closed", 200), ("open", 404), ("open", 200)):
        site.serve("/", article(f"The quay is {state}."))
        site.serve("/works", article("Works on the quay, at 東京."), status)
        api.run(job)
    api("PUT", f"{path}/suspend")


def main():
    with tempfile.TemporaryDirectory() as folder:
        harvester = Installation(home := Path(folder))
        harvester.up()
        try:
            fill(harvester.client("analyst"), Site())
        finally:
            harvester.stop()
        (home / "expected.jsonl").write_text(harvester.command("export", "Harbour", check=True).stdout)
        harvester.command("backup", "backup.zip", check=True)
        with closing(sqlite3.connect(home / "harvester.sqlite3")) as database:
            database.execute("VACUUM")
        shutil.rmtree(home / "cache")
        for passing in [*home.glob("*.lock"), *home.glob("broker*"), harvester.log, home / "address"]:
            passing.unlink()
        shutil.make_archive(f"tests/homes/{version('harvester')}", "zip", home)


if __name__ == "__main__":
    main()
