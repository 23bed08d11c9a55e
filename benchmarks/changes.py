"""Counts the edits that are missed and the noise that is taken for news, with default options.

usage: python -m benchmarks.changes DATA_FOLDER [--every N] [real] [invented]
"""

import argparse
import runpy
from collections import Counter
from itertools import islice
from pathlib import Path

from benchmarks import real_changes
from harvester.engine.net.response import Response
from tests.support.wordings import EDITS, NOISE


def result_of(before, after):
    headers = [("Content-Type", "text/html; charset=utf-8")]
    old, new = (Response("https://example.org/page", 200, headers, html.encode()) for html in (before, after))
    verdict = real_changes.WatchedPage(old, other_pages=[]).check(new)
    return verdict.significance if verdict else "unchanged"


def report_invented(title, pairs):
    totals = Counter()
    results = Counter()
    for name, before, after in pairs:
        label, kind, _ = name.split("-", 2)
        totals[label] += 1
        results[label, kind, result_of(before, after)] += 1
    print(title)
    for fault, label, wrong in (
        ("edits not stored", "edit", ["unchanged"]),
        ("edits not major", "edit", ["unchanged", "minor"]),
        ("noise that is stored", "noise", ["minor", "major"]),
    ):
        kinds = Counter()
        for (each_label, kind, result), count in results.items():
            if each_label == label and result in wrong:
                kinds[kind] += count
        print(
            f"  {fault}: {kinds.total()} of {totals[label]} ({kinds.total() / totals[label]:.2%}) {dict(kinds) or ''}"
        )


def score_real(folder):
    outcomes = list(real_changes.replay(folder, real_changes.read_pairs(folder)))
    set_aside = [each for each in outcomes if real_changes.is_set_aside(each.pair["site"])]
    real_changes.report("Real pairs, on the sites that were set aside", set_aside)
    real_changes.report("Real pairs, on the other sites", [each for each in outcomes if each not in set_aside])
    real_changes.report("All real pairs", outcomes)


def score_invented(data, every):
    maker = runpy.run_path(str(data / "changes/pairs.py"))
    report_invented("Invented pairs", maker["pairs"](data / "extraction/dev"))
    for place in ("above_content", "at_end"):
        edits, noise = ({name: maker[place](*pair) for name, pair in kinds.items()} for kinds in (EDITS, NOISE))
        pairs = maker["pairs"](data / "extraction/dev", edits, noise)
        report_invented(f"Other wordings, {place.replace('_', ' ')}", islice(pairs, 0, None, every))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds changes/ and extraction/")
    parser.add_argument("sets", nargs="*", default=["real", "invented"])
    parser.add_argument("--every", type=int, default=1, metavar="N", help="of the other wordings, take each Nth pair")
    arguments = parser.parse_intermixed_args()
    if "real" in arguments.sets:
        score_real(arguments.data / "changes/real")
    if "invented" in arguments.sets:
        score_invented(arguments.data, arguments.every)


if __name__ == "__main__":
    main()
