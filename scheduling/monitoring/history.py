"""What a batch's runs have learned of when its source publishes."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from itertools import pairwise
from statistics import median
from typing import Any
from urllib.parse import unquote
from uuid import UUID

from django.db.models import QuerySet

from collections_app.models import Result, Run
from collections_app.models.runs import HARVESTED
from harvester.common import bulk
from scheduling.inference import Inference
from scheduling.models import Batch, Publication

KEPT = 1_000
# Where only the day is known, the source is given all of it.
_END_OF_DAY = timedelta(hours=23)
_YEAR_FIRST = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_./]?)(\d\d)\2(\d\d)(?=\D|$|\d{4}(?:\d\d)?(?:\D|$))")
_DAY_FIRST = re.compile(r"(?<!\d)(\d\d)\.(\d\d)\.((?:19|20)\d\d)(?!\d)")
_MONTH_ONLY = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_](\d\d)(?![-_]?\d)")


def date_in_name(url: str) -> date | None:
    """Only forms that cannot be misread: 03-04-2027 is left alone."""
    path = unquote(url.partition("?")[0].split("/", 3)[-1])
    found = [(year, month, day) for year, _, month, day in _YEAR_FIRST.findall(path)]
    found += [parts[::-1] for parts in _DAY_FIRST.findall(path)]
    found += [(year, month, "1") for year, month in _MONTH_ONLY.findall(path.rpartition("/")[2])]
    for parts in found:
        with suppress(ValueError):
            return date(*map(int, parts))
    return None


def record(batch: Batch, run: Run, keys: Sequence[str]) -> tuple[list[Publication], list[int]]:
    """What the run found, and the seeds that it was the first to harvest. The batch must be locked."""
    looked_at = {str(key): at for key, at in batch.queries.values_list("key", "looked_at")}
    harvested = run.log.filter(result__in=HARVESTED)
    seeds = [0] * any(map(run.counts.get, HARVESTED)) if len(keys) == 1 else _seeds_in(harvested)
    batch.queries.filter(key__in=[keys[seed] for seed in seeds]).update(looked_at=run.created_at)
    publications = []
    if run.deliveries:
        lines = run.log.filter(delivered=True).values_list("seed", "url", "result", "modified_at")
        publications = from_lines(lines.iterator(), keys, looked_at, run.finished_at or run.created_at)
        columns = ("query_key", "stated_at", "named_on", "looked_at", "seen_at")
        rows = [{"batch_id": batch.pk} | {name: getattr(each, name) for name in columns} for each in publications]
        bulk.insert(Publication, rows)
        _prune(batch, {each.query_key for each in publications})
    return publications, [seed for seed in seeds if looked_at.get(keys[seed]) is None]


def from_lines(
    lines: Iterable[Any], keys: Sequence[str], looked_at: dict[str, datetime | None], seen_at: datetime
) -> list[Publication]:
    facts: dict[tuple[str, datetime | None, date | None], None] = {}
    for seed, url, result, stated_at in lines:
        before = looked_at.get(keys[seed])
        named_on = date_in_name(url) if result != Result.CHANGED else None
        # A page that changed after our last look, and claims to be older, keeps no true date.
        is_stale = before and stated_at and result == Result.CHANGED and stated_at < before - timedelta(days=1)
        facts[
            keys[seed], None if is_stale else stated_at, named_on if named_on and named_on <= seen_at.date() else None
        ] = None
    newest = sorted(facts, key=lambda fact: (fact[1] or seen_at, fact[2] or date.max))[-KEPT:]
    return [
        Publication(
            query_key=UUID(key), stated_at=stated_at, named_on=day, looked_at=looked_at.get(key), seen_at=seen_at
        )
        for key, stated_at, day in newest
    ]


def _seeds_in(lines: QuerySet) -> list[int]:
    return list(lines.order_by().values_list("seed", flat=True).distinct())


def _prune(batch: Batch, keys: set[UUID]) -> None:
    for key in keys:
        own = batch.publications.filter(query_key=key)
        for newest_surplus in own.order_by("-pk").values_list("pk", flat=True)[KEPT : KEPT + 1]:
            own.filter(pk__lte=newest_surplus).delete()


@dataclass
class PublishingHistory:
    inference: Inference
    # How many times came from each kind of evidence.
    evidence: dict[str, int]
    # The source had news at nearly every look, and gives no dates.
    outruns_our_looks: bool = False

    @property
    def evidence_in_words(self) -> str:
        names = ("modification times", "dates without a time of day", "changes that runs saw")
        counted = zip(names, self.evidence.values(), strict=True)
        return ", ".join(f"{name} ({count:,})" for name, count in counted if count) or "none yet"

    @property
    def summary(self) -> str:
        if self.outruns_our_looks:
            return (
                "There is no pattern to be seen: the source gives no dates, and the times at which we saw it change"
                " are only those of our own looks. Look more often for a while to find its pattern."
            )
        return self.inference.summary


def history_of(batch: Batch, query_key: UUID | None = None) -> PublishingHistory:
    keys = [query_key] if query_key else batch.queries.values("key")
    newest = batch.publications.filter(query_key__in=keys).order_by("-pk")[: 2 * KEPT]
    return learn(list(newest), batch.owner.timezone if batch.owner else "")


def learn(publications: Sequence[Publication], zone: str) -> PublishingHistory:
    """Files that were copied in together all have one time, and then their names know better."""
    by_time = _learn(publications, zone, names_first=False)
    if by_time.inference.rhythm or not any(each.named_on for each in publications):
        return by_time
    by_name = _learn(publications, zone, names_first=True)
    return by_name if by_name.inference.rhythm else by_time


def _learn(publications: Sequence[Publication], zone: str, *, names_first: bool) -> PublishingHistory:
    exact, by_day, observed = set[datetime](), list[tuple[datetime, Publication]](), dict[datetime, timedelta]()
    for each in publications:
        stated = None if names_first and each.named_on else each.stated_at
        if stated and stated.time() != time.min:
            exact.add(stated)
        elif day := stated or (datetime.combine(each.named_on, time.min, UTC) if each.named_on else None):
            by_day.append((day, each))
        elif each.looked_at:
            observed[each.seen_at] = each.seen_at - each.looked_at
    if len(exact) > len(by_day):  # Then midnight is a time like any other.
        exact |= {day for day, each in by_day if each.stated_at == day}
        by_day = [(day, each) for day, each in by_day if each.stated_at != day]
    waits = [each.seen_at - day for day, each in by_day if each.looked_at and each.seen_at - day < timedelta(days=4)]
    wait = timedelta(seconds=median(map(timedelta.total_seconds, waits[:20]))) if waits else _END_OF_DAY
    days = {day + wait for day, _ in by_day}
    leans_on_looks = len(observed) > len(exact) + len(days)
    blur = timedelta(seconds=median(map(timedelta.total_seconds, observed.values())) if leans_on_looks else 0)
    inference = Inference([*exact, *days, *observed], blur=blur, zone=zone or "UTC")
    evidence = {"modification_times": len(exact), "dates": len(days), "changes_seen": len(observed)}
    gaps = [(later - earlier).total_seconds() for earlier, later in pairwise(sorted(observed))]
    outruns = leans_on_looks and len(gaps) >= 4 and median(gaps) < 1.5 * blur.total_seconds()
    return PublishingHistory(inference, evidence, outruns and not inference.rhythm)
