"""The recommended deadline: the forecast time, how far the source has lately overrun its forecasts, and a margin."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count, islice, pairwise

from scheduling.inference.cadence import CHANGING_ZONES
from scheduling.inference.forecast import COVERED, forecast, upper_bound
from scheduling.inference.rhythm import HOUR, MINUTE, Rhythm

RECENT = 14
_STUDIED = 120
_LEAST_MARGIN = 40 * MINUTE
# A source that skips more of its slots than this publishes only when it has news, and one skip means nothing.
_HABITUAL_SKIPS = 0.25


def lately(rhythm: Rhythm, moments: Sequence[float]) -> Rhythm:
    """Return the rhythm with the phase that the last of `moments` had."""
    drift = rhythm.densest_lag(moments[-RECENT:], rhythm.period / 8)
    return replace(rhythm, phase=rhythm.phase + drift)


def lags_by_slot(rhythm: Rhythm, moments: Sequence[float]) -> dict[int, float]:
    """Return the lag of each filled slot. Of several deliveries in one, all but the nearest are corrections."""
    lags: dict[int, float] = {}
    for slot, lag in map(rhythm.place, moments[-_STUDIED:]):
        if slot not in lags or abs(lag) < abs(lags[slot]):
            lags[slot] = lag
    return lags


def next_delivery(rhythm: Rhythm, moments: Sequence[float], after: float = 0) -> tuple[float, float]:
    """Return when the next delivery is expected, and its deadline."""
    if not rhythm.keeps_time:
        return _by_distance(rhythm, moments, after)
    rhythm = lately(rhythm, moments)
    last_slot = rhythm.slot_of(max(moments[-1], after))
    ahead = (slot for slot in count(last_slot + 1) if not rhythm.is_idle(slot))
    slot = next(ahead)
    last_chance = [slot, *islice(ahead, _usual_skips(rhythm, moments))][-1]
    likely = forecast(rhythm, lags_by_slot(rhythm, moments), last_chance)
    allowance = max(0, likely.lag + _with_margin(likely.overrun))
    deadline = rhythm.moment(rhythm.usual(last_chance) + allowance)
    return rhythm.moment(rhythm.usual(slot)), deadline + _for_clock_change(rhythm, moments, deadline)


def _with_margin(overrun: float) -> float:
    """Add a margin. It grows with the overrun, since an unsteady source exceeds its own record by more."""
    return overrun + overrun / 4 + _LEAST_MARGIN


def _usual_skips(rhythm: Rhythm, moments: Sequence[float]) -> int:
    slots = sorted({rhythm.slot_of(moment) for moment in moments[-40:]})
    skips = [len(rhythm.active_slots(earlier + 1, min(later, earlier + 1000))) for earlier, later in pairwise(slots)]
    gaps_with_skips = sum(1 for skipped in skips if skipped)
    if gaps_with_skips > _HABITUAL_SKIPS * len(skips):
        return int(upper_bound(skips, COVERED))
    return 0


def _for_clock_change(rhythm: Rhythm, moments: Sequence[float], deadline: float) -> float:
    """Return an extra hour if the clocks go back before the deadline, or else 0.

    Until a source has been seen through a change of the clocks, it may turn out to follow them.
    """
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
    usual_gaps = [gap for gap in gaps if gap <= 1.5 * period]
    longest = upper_bound(usual_gaps or [period], COVERED)
    periods_passed = max(0, round((after - moments[-1]) / period))
    expected = moments[-1] + period * (1 + periods_passed)
    while rhythm.is_idle(rhythm.slot_of(expected)):
        expected += period
    allowance = _with_margin(max(0, longest - period))
    return expected, expected + allowance + period * _usual_skips(rhythm, moments)
