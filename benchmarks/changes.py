"""Counts the edits that the comparison misses and the noise that it takes for change, with default options.

usage: python -m benchmarks.changes DATA_FOLDER
"""

import argparse
import runpy
from collections import Counter
from pathlib import Path
from typing import Any

from harvester.engine.ads import ad_blocker
from harvester.engine.compare import Fetch, compare
from harvester.engine.extract import extract
from harvester.engine.net.response import Response
from harvester.engine.settings.options import Options
from tests.support.wordings import EDITS, NOISE


def has_changed(before: str, after: str) -> bool:
    """As a run decides it: by the fingerprints, and in detail where those differ."""
    options, ads, headers = Options(), ad_blocker(), [("Content-Type", "text/html; charset=utf-8")]
    old, new = (Response("https://example.org/page", 200, headers, html.encode()) for html in (before, after))
    if extract(old, options, ads).fingerprint == extract(new, options, ads).fingerprint:
        return False
    return bool(compare(Fetch(old, options), Fetch(new, options), ads).edits)


def report(title: str, pairs: Any) -> None:
    totals: Counter[tuple[str, str]] = Counter()
    wrong: Counter[tuple[str, str]] = Counter()
    for name, before, after in pairs:
        verdict, kind, _ = name.split("-", 2)
        totals[verdict, kind] += 1
        wrong[verdict, kind] += has_changed(before, after) != (verdict == "edit")
    print(title)
    for verdict, fault in (("edit", "edits missed"), ("noise", "noise taken for change")):
        faults = {kind: count for (each, kind), count in wrong.items() if each == verdict and count}
        total = sum(count for (each, _), count in totals.items() if each == verdict)
        print(f"  {fault}: {sum(faults.values())} of {total} ({sum(faults.values()) / total:.2%}) {faults or ''}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds changes/ and extraction/")
    data = parser.parse_args().data
    maker = runpy.run_path(str(data / "changes/pairs.py"))
    report("The reference pairs", maker["pairs"](data / "extraction/dev"))
    for place in ("above_content", "at_end"):
        edits, noise = ({name: maker[place](*pair) for name, pair in kinds.items()} for kinds in (EDITS, NOISE))
        report(f"Other wordings, {place.replace('_', ' ')}", maker["pairs"](data / "extraction/dev", edits, noise))


if __name__ == "__main__":
    main()
