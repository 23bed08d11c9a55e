"""Times pages, API lists and commands on a store, and on one ten times its size. One user sees all of each.

usage: python -m benchmarks.wide [--batches N] [--keep FOLDER] [--bulk] [PART OF A PATH ...]
"""

import argparse
import http.cookiejar
import re
import subprocess
import sys
import tempfile
import time
import urllib.parse
import urllib.request
from contextlib import suppress
from pathlib import Path

from tests.support.server import Api, Installation, wait_for

PAGES = """
/batch/ /batch/?sort=name /batch/?q=Batch+4 /batch/?state=scheduled /batch/{job}/ /batch/{job}/edit/
/batch/{job}/schedule/ /batch/{job}/destinations/ /health/ /alerts/ /alerts/bell/ /notifications/ /query/
/query/{query}/copy/ /runs/ /runs/{run}/ /collections/ /collections/{collection}/ /collections/{collection}/?q=site11
/collections/{collection}/?q=word2 /collections/{collection}/?show=latest
/collections/{collection}/?site=site11.invalid /collections/{collection}/evidence/ /projects/ /projects/{project}/
/projects/{project}/search/?q=site11 /projects/{project}/members/ /projects/{project}/audit/
/projects/{project}/rules/ /changes/ /documents/{document}/ /documents/{document}/diff/
/documents/{document}/history/ /metrics /v1/jobs /v1/jobs?labels=n=3 /v1/jobs?state=scheduled /v1/runs
/v1/runs/{run}/logs /v1/jobs/{job}/runs /v1/alerts /v1/health /v1/audit_logs /v1/projects/{project}/collections
/v1/projects/{project}/changes /v1/projects/{project}/documents /v1/collections/{collection}/documents
/v1/collections/{collection}/documents?q=site11 /v1/collections/{collection}/documents?q=word2
/v1/collections/{collection}/documents?url=https://site11.invalid/page1 /v1/documents/{document}
/v1/documents/{document}/diff
""".split()  # noqa: SIM905


def timed(action, times=7):
    """The quickest. For a list that is searched or filtered, only the first request has to count it."""
    took = []
    for _ in range(times):
        started = time.perf_counter()
        action()
        took.append(time.perf_counter() - started)
    return min(took)


def signed_in(harvester):
    """Through the link that sets a password."""
    browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor(http.cookiejar.CookieJar()))
    form = browser.open(harvester.command("user", "analyst", "--reset").stdout.strip())
    fields = dict.fromkeys(("new_password1", "new_password2"), "correct horse battery")
    fields["csrfmiddlewaretoken"] = re.search(r'middlewaretoken" value="(\w+)', form.read().decode())[1]
    browser.open(form.url, urllib.parse.urlencode(fields).encode())
    return browser


def is_up(url):
    with suppress(OSError):
        return urllib.request.urlopen(f"{url}/sign-in/").status == 200


def measure(home, batches, paths, bulk):
    is_new, harvester = not home.exists(), Installation(home)
    if is_new:
        harvester.command("user", "analyst", check=True)
        subprocess.run([sys.executable, "-m", "benchmarks.stores", str(batches)], env=harvester.environment, check=True)
    harvester.start("web", "--port", harvester.port)
    try:
        wait_for(lambda: is_up(harvester.url))
        api, browser = Api(harvester.url, harvester.command("token", "analyst").stdout.strip()), signed_in(harvester)
        browser.addheaders = [("Authorization", f"Bearer {api.token}")]
        job = api("GET", "/jobs")["items"][0]
        ids = {"job": job["id"], "project": job["project_id"], "collection": job["collection_id"]}
        ids["run"] = api("GET", f"/jobs/{job['id']}/runs")["items"][0]["id"]
        ids["document"] = api("GET", f"/runs/{ids['run']}/logs")["items"][0]["document_id"]
        ids["query"] = api("POST", f"/projects/{ids['project']}/queries", {"seed": job["config"]["seeds"][0]})["id"]
        times = {path: timed(lambda p=path: browser.open(harvester.url + p.format(**ids)).read()) for path in paths}
        if bulk:
            times["harvester token"] = timed(lambda: harvester.command("token", "analyst", check=True), 3)
            for kind in ("jsonl", "csv", "wacz"):
                export = f"/collections/{ids['collection']}/export?format={kind}"
                times[f"export half as {kind}"] = timed(lambda path=export: api.download(path), 1)
            times["harvester verify"] = timed(lambda: harvester.command("verify", check=True), 1)
            times["harvester backup"] = timed(lambda: harvester.command("backup", "backup.zip", check=True), 1)
            times["copy the project"] = timed(
                lambda: api("POST", f"/projects/{ids['project']}/copy", {"name": "Copy"}), 1
            )
        return times
    finally:
        harvester.stop()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--batches", type=int, default=5_000, help="in the larger store, with 40 documents each")
    parser.add_argument("--keep", type=Path, help="a folder for the stores, which are then used again")
    parser.add_argument("--bulk", action="store_true", help="also exports, verifying, a backup and a copy")
    arguments = parser.parse_args()
    paths = [path for path in PAGES if any(part in path for part in arguments.parts or [""])]
    with tempfile.TemporaryDirectory() as folder:
        small, large = (
            measure((arguments.keep or Path(folder)) / str(count), count, paths, arguments.bulk)
            for count in (arguments.batches // 10, arguments.batches)
        )
    for name in sorted(small, key=lambda name: small[name] / large[name]):
        print(f"{small[name] * 1000:>8.0f} ms{large[name] * 1000:>8.0f} ms{large[name] / small[name]:>6.1f}×  {name}")


if __name__ == "__main__":
    main()
