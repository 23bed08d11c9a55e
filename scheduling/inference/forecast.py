"""Forecasts how late a source's next delivery will be, and learns from its own past errors how far to trust that."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from scheduling.inference.rhythm import DAY, HOUR, Rhythm, quantile

# The share of past cases that a deadline allows for, before its margin.
COVERED = 0.95
# The fewest values whose median one stray value cannot move.
_FEW = 3
_SEVERAL = 7
_ERRORS_KEPT = 28


@dataclass(frozen=True)
class Forecast:
    lag: float
    # How much later than forecast the source has lately been on its slow days.
    overrun: float


def forecast(rhythm: Rhythm, lags: dict[int, float], slot: int) -> Forecast:
    """Forecast the lag of `slot` from those of earlier slots."""
    cycle = _slots_in_cycle(rhythm)
    offsets = _offsets(lags, cycle)
    levelled = [lag - offsets.get(each % cycle, 0) for each, lag in lags.items()]
    errors = [levelled[number] - _level(levelled[:number]) for number in range(_FEW, len(levelled))]
    overrun = upper_bound(without_strays(errors[-_ERRORS_KEPT:]), COVERED) if errors else 0
    return Forecast(lag=_level(levelled) + offsets.get(slot % cycle, 0), overrun=max(0, overrun))


def upper_bound(values: Sequence[float], share: float) -> float:
    """Return the value that `share` of them stay under, but never the largest alone."""
    return min(quantile(values, share), sorted(values)[-2:][0])


def without_strays(deviations: Sequence[float]) -> list[float]:
    """Leave out manual runs and outages, which lie much further from the usual time than the rest."""
    usual = quantile([abs(each) for each in deviations], 0.75)
    return [each for each in deviations if abs(each) <= max(4 * usual, 2 * HOUR)]


def _level(lags: Sequence[float]) -> float:
    """Return the present lag. It follows a source quickly to a later time, and slowly to an earlier one."""
    return max(median(lags[-_FEW:]), median(lags[-_SEVERAL:]))


def _slots_in_cycle(rhythm: Rhythm) -> int:
    """Return the number of slots after which the lags repeat.

    Some hours of the day, and some days of the week, are always slower than others.
    """
    if rhythm.period < DAY:
        return DAY // rhythm.period
    return 7 if rhythm.period == DAY else 1


def _offsets(lags: dict[int, float], cycle: int) -> dict[int, float]:
    """Return how much later than its neighbours each place in the cycle usually is."""
    values = list(lags.values())
    differences = defaultdict(list)
    for number, (slot, lag) in enumerate(lags.items()):
        first = max(0, min(number - cycle // 2, len(values) - cycle))
        differences[slot % cycle].append(lag - median(values[first : first + cycle]))
    return {place: median(own[-_SEVERAL:]) for place, own in differences.items() if len(own) >= _FEW}
