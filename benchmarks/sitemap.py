"""Takes in a large sitemap, pauses and resumes half-way, and reports the workers' memory as it goes.

usage: python -m benchmarks.sitemap [--pages N]
"""

import argparse
import tempfile
import time

from tests.support.server import Installation, wait_for
from tests.support.site import Answer, Site, article


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=50_000)
    pages, site = parser.parse_args().pages, Site()
    site.serve("/page?*", lambda request: Answer(article(f"The text of {request.path}.")))
    entries = "".join(f"<url><loc>{site.url(f'/page?n={n}')}</loc></url>" for n in range(pages))
    seed = {"kind": "sitemap", "params": {"url": site.serve("/sitemap.xml", f"<urlset>{entries}</urlset>")}}
    with tempfile.TemporaryDirectory() as home:
        harvester = Installation(home)
        harvester.up("--workers", 1)
        try:
            api = harvester.client()
            job = api("POST", "/jobs?create_run=true", {"name": "Sitemap", "config": {"seeds": [seed]}})
            run, began = f"/runs/{job['run_id']}", time.monotonic()

            def stored() -> int:
                return int(api("GET", run)["counts"]["new"])

            for tenth in range(1, 11):
                wait_for(lambda goal=pages * tenth // 10: stored() >= goal, 300, 0.5)
                largest = max(process.memory_info().rss for process in harvester.descendants())
                print(f"{stored():,} pages, {time.monotonic() - began:.0f} s, {largest / 2**20:.0f} MB", flush=True)
                if tenth == 5:
                    api("PUT", f"{run}/pause")
                    before = stored()
                    time.sleep(3)
                    print(f"Stored during a pause of 3 s: {stored() - before}")
                    api("PUT", f"{run}/resume")
            documents = api("GET", f"/collections/{job['collection_id']}/documents")["total"]
            print(f"{api.finished(job['run_id'])['outcome']}: {documents:,} documents")
        finally:
            harvester.stop()


if __name__ == "__main__":
    main()
