"""Measures the time and the peak memory of `harvester export`, for a collection and for one ten times its size.

usage: python -m benchmarks.exports [--documents N]
"""

import argparse
import tempfile
import time

import psutil

from tests.support.server import Installation
from tests.support.site import Answer, Site, article


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=10_000)
    fewer, site = parser.parse_args().documents, Site()
    site.serve("/page?*", lambda request: Answer(article(f"The text of {request.path}. " * 50)))
    with tempfile.TemporaryDirectory() as home:
        harvester = Installation(home)
        for start, end in ((0, fewer), (fewer, 10 * fewer)):
            urls = "\n".join(site.url(f"/page?n={n}") for n in range(start, end))
            harvester.command("harvest", "--from", "-", "--render", "never", input=urls, check=True)
            for kind in ("jsonl", "csv", "wacz"):
                began = time.monotonic()
                process = harvester.start("export", "Harvests", "--format", kind, "--output", "export")
                watched, peak = psutil.Process(process.pid), 0
                time.sleep(0.1)  # Until it is no longer a copy of this process.
                while process.poll() is None:
                    peak = max(peak, watched.memory_info().rss)
                    time.sleep(0.02)
                if process.returncode:
                    raise SystemExit(harvester.output())
                print(f"{end:,} as {kind}: {time.monotonic() - began:.1f} s, {peak / 2**20:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
