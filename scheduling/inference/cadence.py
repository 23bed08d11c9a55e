"""Finds the period, the clock and the idle days of a series. The longest period that fits wins."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import fmean, median, median_low, mode

from scheduling.inference.rhythm import DAY, HOUR, MINUTE, MONTH, WEEK, MonthDay, Rhythm, as_datetime

PERIODS = (MONTH, WEEK, DAY, *(hours * HOUR for hours in range(12, 0, -1)))
# Times can only show on which dates a clock changes, so one zone stands for each set of dates.
CHANGING_ZONES = ("Europe/Berlin", "America/New_York", "Australia/Sydney")
_JUDGED = 100
_REMEMBERED = 400
# A phase is found anew for each stretch of this many deliveries, so that drift does no harm.
_STRETCH = 10
_WELL_FILLED = 0.6
_BARELY_FILLED = 0.1


def without_bursts(moments: Sequence[float], period: float = 0) -> list[float]:
    """Return the first moment of each delivery. What comes soon after a delivery is part of it."""
    deliveries: list[float] = []
    burst_length = max(15 * MINUTE, period / 8)
    for moment in moments:
        if not deliveries or moment - deliveries[-1] > burst_length:
            deliveries.append(moment)
    return deliveries


def find_rhythm(moments: Sequence[float], blur: float, zone: str) -> Rhythm | None:
    for period in PERIODS:
        deliveries = without_bursts(moments, period)[-_REMEMBERED:]
        # A period no longer than the gap between our own looks would be ours, not the source's.
        if period < 1.9 * blur or len(deliveries) < 5:
            continue
        recent = deliveries[-_JUDGED:]
        rhythm = min(_candidate_rhythms(period, recent), key=lambda each: _unsteadiness(each, recent))
        if _keeps_time(rhythm, recent, blur):
            return _refined(rhythm, deliveries, zone)
        if _keeps_distance(period, recent):
            return _refined(replace(rhythm, keeps_time=False), deliveries, zone)
    return None


def _candidate_rhythms(period: int, moments: Sequence[float]) -> Iterator[Rhythm]:
    if period != MONTH:
        yield Rhythm(period)
        return
    days = [as_datetime(moment) for moment in moments]
    nth, weekday = mode((min(4, (day.day + 6) // 7), day.weekday()) for day in days)
    for month_day in (
        MonthDay(median_low(day.day for day in days)),
        MonthDay(-1),
        MonthDay(nth, weekday),
        MonthDay(-1, weekday),
    ):
        yield Rhythm(period, month_day=month_day)


def _steps(rhythm: Rhythm, moments: Sequence[float]) -> list[float]:
    """Return how far each delivery's lag is from that of the one before, around the dial."""
    lags = [rhythm.place(moment)[1] for moment in moments]
    half = rhythm.period / 2
    return [abs((later - earlier + half) % rhythm.period - half) for earlier, later in pairwise(lags)]


def _unsteadiness(rhythm: Rhythm, moments: Sequence[float]) -> float:
    return fmean(min(step, 3 * DAY) for step in _steps(rhythm, moments))


def _is_most(count: int, of: int) -> bool:
    """Say whether `count` is a clear majority. A short series must agree better, since chance counts for more in it."""
    return count >= 0.64 * of + 1.5


def _keeps_time(rhythm: Rhythm, moments: Sequence[float], blur: float) -> bool:
    if rhythm.period < DAY and DAY % rhythm.period:
        return False
    reach = rhythm.period / 8
    stretches = max(1, len(moments) // _STRETCH)
    filled = 0
    occupancy = []
    for number in range(stretches):
        stretch = moments[number * len(moments) // stretches : (number + 1) * len(moments) // stretches]
        local = replace(rhythm, phase=rhythm.densest_lag(stretch, reach))
        slots = {slot for slot, lag in map(local.place, stretch) if abs(lag) <= 1.2 * reach}
        filled += len(slots)
        occupancy.append(len(slots) / (max(slots) - min(slots) + 1) if slots else 0)
    if not _is_most(filled, len(moments)):
        return False
    # People favour some hours too. A source that leaves many slots empty must be more punctual than they are.
    parts_of_period = 10 if len(moments) >= 2 * _STRETCH else 40
    punctual = min(rhythm.period / parts_of_period, 30 * MINUTE)
    is_punctual = len(moments) >= _STRETCH and median(_steps(rhythm, moments)) + blur / 4 <= punctual
    is_possible = rhythm.period >= DAY or median(occupancy) >= _BARELY_FILLED
    return median(occupancy) >= _WELL_FILLED or (is_punctual and is_possible)


def _keeps_distance(period: int, moments: Sequence[float]) -> bool:
    gaps = [later - earlier for earlier, later in pairwise(moments)]
    usual = [gap for gap in gaps if period / 2 <= gap <= 1.5 * period]
    if len(moments) < _STRETCH or not _is_most(len(usual), len(gaps)):
        return False
    if period < DAY and DAY % period:  # It does not divide a day.
        tolerance = 0.02
        middles = [median(usual)]
    elif period == HOUR:
        tolerance = 0.3
        middles = [fmean(usual)]
    else:
        tolerance = 0.12
        middles = [median(usual), fmean(usual)]
    return all(abs(middle / period - 1) <= tolerance for middle in middles)


def _refined(rhythm: Rhythm, moments: Sequence[float], zone: str) -> Rhythm:
    if rhythm.keeps_time and rhythm.period > HOUR:
        rhythm = _on_its_own_clock(rhythm, moments, zone)
    rhythm = replace(rhythm, phase=rhythm.densest_lag(moments[-2 * _STRETCH :], rhythm.period / 8))
    if rhythm.period > DAY or DAY % rhythm.period:
        return rhythm
    slots = {rhythm.slot_of(moment) for moment in moments if moment > moments[-1] - 8 * WEEK}
    span = range(min(slots), max(slots) + 1)
    weekdays = _idle_groups(span, slots, group_of=rhythm.weekday, groups=7)
    working = [slot for slot in span if rhythm.weekday(slot) not in weekdays]
    of_day = _idle_groups(working, slots, group_of=rhythm.slot_of_day, groups=DAY // rhythm.period)
    return replace(rhythm, idle_weekdays=weekdays, idle_slots_of_day=of_day)


def _on_its_own_clock(rhythm: Rhythm, moments: Sequence[float], zone: str) -> Rhythm:
    def jumps(candidate: Rhythm) -> float:
        """Add up the jumps between the usual lags of the few deliveries before and after each one."""
        first = candidate.densest_lag(moments[-2 * _STRETCH :], candidate.period / 8)
        lags = [lag for _, lag in map(replace(candidate, phase=first).place, moments)]
        return sum(abs(median(lags[n : n + 3]) - median(lags[n - 3 : n])) for n in range(3, len(lags) - 1))

    candidates = [replace(rhythm, zone=name) for name in (zone, *CHANGING_ZONES)]
    local = min(candidates, key=lambda each: round(jumps(each)))
    jumps_in_utc = jumps(rhythm)
    is_clearly_steadier = jumps(local) < min(jumps_in_utc - HOUR, 0.9 * jumps_in_utc)
    return local if is_clearly_steadier else rhythm


def _idle_groups(
    span: Sequence[int], filled: set[int], *, group_of: Callable[[int], int], groups: int
) -> frozenset[int]:
    """Return the weekdays, or slots of the day, that the source leaves out more often than chance would have it."""
    chances = Counter(map(group_of, span))
    hits = Counter(group_of(slot) for slot in span if slot in filled)
    best = max(hits[group] / chances[group] for group in chances)
    quiet = {group for group in chances if hits[group] / chances[group] <= best / 4}
    busy = chances.keys() - quiet
    busy_rate = sum(hits[group] for group in busy) / (1 + sum(chances[group] for group in busy))

    def is_habit(group: int) -> bool:
        # Neighbours that are quiet too, as in a weekend, add to the evidence.
        beside = {group, (group - 1) % groups, (group + 1) % groups} & quiet
        evidence = sum(chances[each] - 2 * hits[each] for each in beside)
        odds_by_chance = float((1 - busy_rate) ** evidence)
        return odds_by_chance < 0.01

    return frozenset(filter(is_habit, quiet))
