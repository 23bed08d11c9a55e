"""Replays real publishing times through schedule inference: python -m benchmarks.deliveries DATA_FOLDER [--earlier]"""

import json
import os
import sys
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median

import django

_PERIODS = {"hourly": 1, "daily": 24, "weekdays": 24, "weekly": 168}


def period_of(cadence):
    hours = int(cadence.split("-")[1]) if cadence.startswith("every") else _PERIODS.get(cadence)
    return timedelta(hours=hours) if hours else None


def replay(times, period, tested):
    """Minutes from each ordinary delivery to the deadline that was recommended for it. None where there was none."""
    from scheduling.inference import Inference

    for n in tested:
        if period / 2 <= times[n] - times[n - 1] <= period * 1.5:
            expectation = Inference(times[:n]).next()
            yield expectation and (expectation.deadline_at - times[n]) / timedelta(minutes=1)


def score(waits):
    given = [wait for wait in waits if wait is not None]
    late = sum(wait < 0 for wait in given)
    return (
        f"{late} of {len(given)} late ({late / len(given):.1%}), median wait {median(given):.0f} min,"
        f" {len(waits) - len(given)} with no deadline"
    )


def main(folder, *flags):
    from scheduling.inference import Inference

    series = [json.loads(line) for line in (Path(folder) / "deliveries" / "series.jsonl").read_text().splitlines()]
    right, waits = 0, []
    for each in series:
        times = [datetime.fromisoformat(time) for time in each["times"]]
        inference = Inference(times)
        right += inference.cadence == each["cadence"]
        print(f"{each['name']}: {each['cadence']}, inferred {inference.cadence}. {inference.summary}")
        if period := period_of(each["cadence"]):
            tested = range(20, len(times) - 40) if "--earlier" in flags else range(len(times) - 40, len(times))
            waits += (own := list(replay(times, period, tested)))
            print(f"    {score(own)}; {inference.back_test}")
    print(f"Cadence right for {right} of {len(series)}. Deadlines: {score(waits)}.")


if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tests.settings")
    django.setup()
    main(*sys.argv[1:])
