"""The recommended deadline: as late as the source has lately been, and a margin that grows with its unsteadiness."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count, islice, pairwise
from statistics import median

from scheduling.inference.cadence import CHANGING_ZONES
from scheduling.inference.rhythm import DAY, HOUR, MINUTE, Rhythm, quantile

RECENT = 14
_STUDIED = 120
_LEAST_MARGIN = 35 * MINUTE
# A source that skips more of its slots than this publishes only when it has news, and one skip means nothing.
_HABITUAL_SKIPS = 0.25


def lately(rhythm: Rhythm, moments: Sequence[float]) -> Rhythm:
    """With the phase that the last of `moments` had."""
    drift = rhythm.densest_lag(moments[-RECENT:], rhythm.period / 8)
    return replace(rhythm, phase=rhythm.phase + drift)


def lags_by_slot(rhythm: Rhythm, moments: Sequence[float]) -> dict[int, float]:
    """Without corrections and manual runs, which fall far from any slot or into one that is filled."""
    lags: dict[int, float] = {}
    for slot, lag in map(rhythm.place, moments[-_STUDIED:]):
        if slot not in lags or abs(lag) < abs(lags[slot]):
            lags[slot] = lag
    usual = quantile([abs(lag) for lag in lags.values()], 0.75)
    return {slot: lag for slot, lag in lags.items() if abs(lag) <= max(4 * usual, 2 * HOUR)}


def next_delivery(rhythm: Rhythm, moments: Sequence[float], after: float = 0) -> tuple[float, float]:
    """When the next one is expected, and its deadline."""
    if not rhythm.keeps_time:
        return _by_distance(rhythm, moments, after)
    rhythm = lately(rhythm, moments)
    lags = lags_by_slot(rhythm, moments)
    ahead = (slot for slot in count(rhythm.place(max(moments[-1], after))[0] + 1) if not rhythm.is_idle(slot))
    slot = next(ahead)
    last_chance = [slot, *islice(ahead, _usual_skips(rhythm, moments))][-1]
    deadline = rhythm.moment(rhythm.usual(last_chance) + _allowance(rhythm, lags, last_chance))
    return rhythm.moment(rhythm.usual(slot)), deadline + _for_clock_change(rhythm, moments, deadline)


def _allowance(rhythm: Rhythm, lags: dict[int, float], slot: int) -> float:
    recent = list(lags.values())[-RECENT:]
    # Some hours of the day, and some days of the week, are always slower than others.
    cycle = DAY // rhythm.period if rhythm.period < DAY else 7 if rhythm.period == DAY else 1
    alike = [lag for other, lag in lags.items() if (slot - other) % cycle == 0][-4:]
    if rhythm.period < DAY and len(alike) >= 3:
        recent = [*alike, median(recent)]
    latest = max(recent + alike)
    return latest + _LEAST_MARGIN + (latest - median(recent)) / 2


def _usual_skips(rhythm: Rhythm, moments: Sequence[float]) -> int:
    slots = sorted({rhythm.place(moment)[0] for moment in moments[-40:]})
    skips = [
        sum(not rhythm.is_idle(slot) for slot in range(earlier + 1, min(later, earlier + 1000)))
        for earlier, later in pairwise(slots)
    ]
    return int(quantile(skips, 0.95)) if sum(map(bool, skips)) > _HABITUAL_SKIPS * len(skips) else 0


def _for_clock_change(rhythm: Rhythm, moments: Sequence[float], deadline: float) -> float:
    """Until a source has been seen through a change of the clocks, it may turn out to follow them."""
    if rhythm.zone != "UTC" or rhythm.period == HOUR:
        return 0
    for local in (replace(rhythm, zone=zone) for zone in CHANGING_ZONES[:2]):
        goes_back = local.wall(deadline) - deadline < local.wall(moments[-1]) - moments[-1]
        if goes_back and len({local.wall(moment) - moment for moment in moments[-_STUDIED:]}) == 1:
            return HOUR
    return 0


def _by_distance(rhythm: Rhythm, moments: Sequence[float], after: float) -> tuple[float, float]:
    period = rhythm.period
    gaps = [later - earlier for earlier, later in pairwise(moments[-3 * RECENT :])]
    longest = quantile([gap for gap in gaps if gap <= 1.5 * period] or [period], 0.95)
    expected = moments[-1] + period * (1 + max(0, round((after - moments[-1]) / period)))
    while rhythm.is_idle(rhythm.place(expected)[0]):
        expected += period
    allowance = max(0, longest - period)
    return expected, expected + allowance + max(_LEAST_MARGIN, allowance / 4) + period * _usual_skips(rhythm, moments)
