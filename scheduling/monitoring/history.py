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

# A query's key, the time that the source states, and the day in the file's name.
_Fact = tuple[str, datetime | None, date | None]


def date_in_name(url: str) -> date | None:
    """Return the date in an address's path. Read only forms that cannot be misread: 03-04-2027 is left alone."""
    path = unquote(url.partition("?")[0].split("/", 3)[-1])
    found = [(year, month, day) for year, _, month, day in _YEAR_FIRST.findall(path)]
    found += [parts[::-1] for parts in _DAY_FIRST.findall(path)]
    found += [(year, month, "1") for year, month in _MONTH_ONLY.findall(path.rpartition("/")[2])]
    for parts in found:
        with suppress(ValueError):
            return date(*map(int, parts))
    return None


def record(batch: Batch, run: Run, keys: Sequence[str]) -> tuple[list[Publication], list[int]]:
    """Save and return what the run found, with the seeds that it was the first to harvest.

    The batch must be locked.
    """
    looked_at = {str(key): at for key, at in batch.queries.values_list("key", "looked_at")}
    harvested = run.log.filter(result__in=HARVESTED)
    if len(keys) == 1:
        has_harvested = any(run.counts.get(result) for result in HARVESTED)
        seeds = [0] if has_harvested else []
    else:
        seeds = _seeds_in(harvested)
    batch.queries.filter(key__in=[keys[seed] for seed in seeds]).update(looked_at=run.created_at)
    publications = []
    if run.deliveries:
        lines = run.log.filter(delivered=True).values_list("seed", "url", "result", "modified_at")
        publications = from_lines(
            lines.iterator(), keys, looked_at=looked_at, seen_at=run.finished_at or run.created_at
        )
        bulk.insert(Publication, [_publication_row(batch, each) for each in publications])
        _prune(batch, {each.query_key for each in publications})
    return publications, [seed for seed in seeds if looked_at.get(keys[seed]) is None]


def _publication_row(batch: Batch, publication: Publication) -> bulk.Row:
    return {
        "batch_id": batch.pk,
        "query_key": publication.query_key,
        "stated_at": publication.stated_at,
        "named_on": publication.named_on,
        "looked_at": publication.looked_at,
        "seen_at": publication.seen_at,
    }


def from_lines(
    lines: Iterable[Any], keys: Sequence[str], looked_at: dict[str, datetime | None], seen_at: datetime
) -> list[Publication]:
    facts: dict[_Fact, None] = {}  # A set that keeps its order.
    for seed, url, result, stated_at in lines:
        before = looked_at.get(keys[seed])
        named_on = date_in_name(url) if result != Result.CHANGED else None
        if named_on and named_on > seen_at.date():
            named_on = None
        # A page that changed after our last look, and claims to be older, keeps no true date.
        is_stale = before and stated_at and result == Result.CHANGED and stated_at < before - timedelta(days=1)
        true_date = None if is_stale else stated_at
        facts[keys[seed], true_date, named_on] = None

    def recency(fact: _Fact) -> tuple[datetime, date]:
        _, stated_at, named_on = fact
        return stated_at or seen_at, named_on or date.max

    newest = sorted(facts, key=recency)[-KEPT:]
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
    """Infer the source's rhythm from its times or, failing that, from the dates in its files' names.

    Files that were copied in together all have one time, and then their names know better.
    """
    by_time = _learn(publications, zone, names_first=False)
    if by_time.inference.rhythm or not any(each.named_on for each in publications):
        return by_time
    by_name = _learn(publications, zone, names_first=True)
    return by_name if by_name.inference.rhythm else by_time


def _learn(publications: Sequence[Publication], zone: str, *, names_first: bool) -> PublishingHistory:
    exact: set[datetime] = set()
    by_day: list[tuple[datetime, Publication]] = []
    observed: dict[datetime, timedelta] = {}
    for each in publications:
        stated = None if names_first and each.named_on else each.stated_at
        if stated and stated.time() != time.min:
            exact.add(stated)
        elif stated:
            by_day.append((stated, each))
        elif each.named_on:
            by_day.append((datetime.combine(each.named_on, time.min, UTC), each))
        elif each.looked_at:
            observed[each.seen_at] = each.seen_at - each.looked_at
    if len(exact) > len(by_day):  # Then midnight is a time like any other.
        exact |= {day for day, each in by_day if each.stated_at == day}
        by_day = [(day, each) for day, each in by_day if each.stated_at != day]
    wait = _usual_wait(by_day)
    days = {day + wait for day, _ in by_day}
    leans_on_looks = len(observed) > len(exact) + len(days)
    blur = _median_span(observed.values()) if leans_on_looks else timedelta()
    inference = Inference([*exact, *days, *observed], blur=blur, zone=zone or "UTC")
    evidence = {"modification_times": len(exact), "dates": len(days), "changes_seen": len(observed)}
    gaps = [(later - earlier).total_seconds() for earlier, later in pairwise(sorted(observed))]
    outruns = leans_on_looks and len(gaps) >= 4 and median(gaps) < 1.5 * blur.total_seconds()
    return PublishingHistory(inference, evidence, outruns_our_looks=outruns and not inference.rhythm)


def _usual_wait(by_day: list[tuple[datetime, Publication]]) -> timedelta:
    """Return how long after the start of its day we usually saw something that is dated by day only."""
    waits = [each.seen_at - day for day, each in by_day if each.looked_at]
    prompt = [wait for wait in waits if wait < timedelta(days=4)]
    return _median_span(prompt[:20]) if prompt else _END_OF_DAY


def _median_span(spans: Iterable[timedelta]) -> timedelta:
    return timedelta(seconds=median(span.total_seconds() for span in spans))
