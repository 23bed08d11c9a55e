"""A source's slots. Times are seconds since 1970: `moment` in UTC, `wall` as the source's own clock shows it."""

from calendar import monthrange
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from statistics import median
from zoneinfo import ZoneInfo

MINUTE = 60
HOUR = 3_600
DAY = 86_400
WEEK = 7 * DAY
MONTH = 2_629_746
_FIRST_DAY = date(1970, 1, 1)


def as_datetime(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


@dataclass(frozen=True)
class MonthDay:
    """A day of the month or, with `weekday`, the nth such weekday. -1 is the last."""

    number: int
    weekday: int | None = None

    def in_month(self, month: int) -> float:
        year, month = divmod(month, 12)
        first_weekday, length = monthrange(year, month + 1)
        days = [day for day in range(length) if self.weekday in (None, (first_weekday + day) % 7)]
        index = -1 if self.number < 0 else min(self.number, len(days)) - 1
        day = days[index]
        return (date(year, month + 1, day + 1) - _FIRST_DAY).days * DAY


@dataclass(frozen=True)
class Rhythm:
    period: int
    zone: str = "UTC"
    month_day: MonthDay | None = None
    # Whether deliveries keep to the clock, and not merely their distance from each other.
    keeps_time: bool = True
    # How long after the start of a slot the source has lately published.
    phase: float = 0
    idle_weekdays: frozenset[int] = frozenset()
    idle_slots_of_day: frozenset[int] = frozenset()

    def wall(self, moment: float) -> float:
        if self.zone == "UTC":
            return moment
        offset = datetime.fromtimestamp(moment, ZoneInfo(self.zone)).utcoffset()
        return moment + (offset.total_seconds() if offset else 0)

    def moment(self, wall: float) -> float:
        return as_datetime(wall).replace(tzinfo=ZoneInfo(self.zone)).timestamp()

    def usual(self, slot: int) -> float:
        start = self.month_day.in_month(slot) if self.month_day else slot * self.period
        return start + self.phase

    def place(self, moment: float) -> tuple[int, float]:
        """Return the nearest slot, and how long after its usual time `moment` is."""
        wall = self.wall(moment)
        if self.month_day:
            day = as_datetime(wall)
            month = day.year * 12 + day.month - 1
            slot = min(range(month - 1, month + 2), key=lambda slot: abs(wall - self.usual(slot)))
        else:
            slot = round((wall - self.phase) / self.period)
        return slot, wall - self.usual(slot)

    def slot_of(self, moment: float) -> int:
        slot, _ = self.place(moment)
        return slot

    def weekday(self, slot: int) -> int:
        return int(self.usual(slot) // DAY + _FIRST_DAY.weekday()) % 7

    def slot_of_day(self, slot: int) -> int:
        return slot % max(1, DAY // self.period)

    def is_idle(self, slot: int) -> bool:
        return self.weekday(slot) in self.idle_weekdays or self.slot_of_day(slot) in self.idle_slots_of_day

    def active_slots(self, start: int, stop: int) -> list[int]:
        """Return the slots that are not idle, from `start` up to but not including `stop`."""
        return [slot for slot in range(start, stop) if not self.is_idle(slot)]

    def densest_lag(self, moments: Sequence[float], reach: float) -> float:
        """Return the lag that has the most of `moments` within `reach` of it, around the dial."""
        lags = [self.place(moment)[1] for moment in moments]
        half = self.period / 2

        def arc_from(start: float) -> list[float]:
            distances = [(lag - start) % self.period for lag in lags]
            return [start + distance for distance in distances if distance <= 2 * reach]

        best = max(map(arc_from, lags), key=lambda arc: (len(arc), min(arc) - max(arc)))
        return (median(best) + half) % self.period - half


def quantile(values: Sequence[float], share: float) -> float:
    return sorted(values)[min(len(values) - 1, int(share * len(values)))]
