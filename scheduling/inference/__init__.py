"""When a source publishes, learned from the times at which it did. Nothing here touches the database."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property

from scheduling.inference import deadlines, describing
from scheduling.inference.cadence import find_rhythm, without_bursts
from scheduling.inference.rhythm import Rhythm, as_datetime
from scheduling.schedules.conditions import Condition

ENOUGH_DELIVERIES = 10
FEWEST_FOR_A_PATTERN = 5
BACK_TESTED = 60


@dataclass(frozen=True)
class Expectation:
    expected_at: datetime
    deadline_at: datetime


@dataclass(frozen=True)
class BackTest:
    alerts: int
    deliveries: int

    def __str__(self) -> str:
        noun = "alerts" if self.alerts > 1 else "alert"
        alerts = f"{self.alerts or 'no'} {noun}"
        return f"would have raised {alerts} in the last {self.deliveries} deliveries"


class Inference:
    def __init__(self, times: Iterable[datetime], *, blur: timedelta = timedelta(), zone: str = "UTC") -> None:
        """Find the rhythm of `times`, if they have one.

        `blur` is how long before its time a delivery may have come. `zone` is tried first for a local publisher.
        """
        moments = sorted({time.timestamp() for time in times})
        is_enough = len(without_bursts(moments)) >= FEWEST_FOR_A_PATTERN
        self.rhythm: Rhythm | None = find_rhythm(moments, blur.total_seconds(), zone) if is_enough else None
        self._moments = without_bursts(moments, self.rhythm.period if self.rhythm else 0)
        self.is_too_early = not is_enough

    @property
    def deliveries(self) -> list[datetime]:
        return [datetime.fromtimestamp(moment, UTC) for moment in self._moments]

    @property
    def missing(self) -> int:
        return max(0, ENOUGH_DELIVERIES - len(self._moments))

    @property
    def cadence(self) -> str:
        return describing.cadence(self.rhythm) if self.rhythm else "none"

    @property
    def summary(self) -> str:
        if self.rhythm:
            return describing.summary(self.rhythm, self._moments)
        if self.is_too_early:
            return "There are too few deliveries to see a pattern."
        return f"There is no pattern in these {len(self._moments):,} deliveries."

    @property
    def condition(self) -> Condition | None:
        """Return when to look: just after the source usually publishes."""
        return describing.condition(self.rhythm, self._moments) if self.rhythm else None

    def slots_between(self, first: datetime, last: datetime) -> int:
        if (rhythm := self.rhythm) is None:
            return 0
        start = rhythm.slot_of(first.timestamp())
        end = rhythm.slot_of(last.timestamp())
        return len(rhythm.active_slots(start, min(end + 1, start + 1000)))

    def next(self, after: datetime | None = None, *, eager: bool = False) -> Expectation | None:
        """Return the delivery after the last one, or after `after`. Only `eager` does without ten deliveries."""
        if self.rhythm is None or (self.missing and not eager):
            return None
        expected, deadline = deadlines.next_delivery(self.rhythm, self._moments, after.timestamp() if after else 0)
        return Expectation(expected_at=as_datetime(round(expected)), deadline_at=as_datetime(round(deadline)))

    def upcoming(self, now: datetime, *, eager: bool = False) -> Expectation | None:
        """Return the first delivery that is expected later than `now`."""
        if self.rhythm is None:
            return None
        expectation = self.next(now - timedelta(seconds=self.rhythm.period), eager=eager)
        if expectation and expectation.expected_at <= now:
            return self.next(now, eager=eager)
        return expectation

    @cached_property
    def back_test(self) -> BackTest | None:
        """Count the alerts that recent deliveries would have raised.

        Each deadline is worked out from the deliveries before it, under today's pattern.
        """
        rhythm = self.rhythm
        moments = self._moments
        if rhythm is None or self.missing:
            return None
        tested = range(max(FEWEST_FOR_A_PATTERN, len(moments) - BACK_TESTED), len(moments))
        alerts = 0
        for number in tested:
            _, deadline = deadlines.next_delivery(rhythm, moments[:number])
            if moments[number] > deadline:
                alerts += 1
        return BackTest(alerts=alerts, deliveries=len(tested))
