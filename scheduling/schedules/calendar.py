"""Finds the moments at which a wall clock matches a pattern. Both cron dialects and times of day come here."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo

# A day of the month and a weekday that ever coincide do so within this time, also around a century's missing leap day.
_SEARCH_YEARS = 45
_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Calendar:
    """The times at which a pattern matches the clock. All sequences are sorted."""

    seconds: Sequence[int]
    minutes: Sequence[int]
    hours: Sequence[int]
    is_day: Callable[[date], bool]
    years: Sequence[int] | None = None
    # Spring's rule for clock changes: a time in the gap is skipped, and one in the repeated hour comes twice.
    literal: bool = False

    def next_after(self, after: datetime, zone: tzinfo) -> datetime | None:
        after = after.astimezone(UTC)
        wall = after.astimezone(zone).replace(tzinfo=None, microsecond=0)
        first_pass, second_pass = _passes(wall, zone)
        found = []
        # Inside a repeated hour, an earlier time on the clock may still lie ahead.
        for candidate in self._wall_times(wall - (second_pass - first_pass)):
            moments = self._moments(candidate, zone)
            found += [moment for moment in moments if moment > after]
            if moments and moments[0] > after:
                break
        return min(found, default=None)

    def count(self, first: datetime, last: datetime, zone: tzinfo) -> int:
        """Count the moments from `first` to `last`, without walking through the ordinary days between."""
        first_day = first.astimezone(zone).date()
        last_day = last.astimezone(zone).date()
        whole_days = 0
        moments = set()
        for day in self._days(first_day - _DAY, last_day):
            midnight = datetime.combine(day, time())
            if first_day < day < last_day and _is_far_from_clock_change(midnight, zone):
                whole_days += 1
            else:
                moments |= {moment for wall in self._times_on(day) for moment in self._moments(wall, zone)}
        per_day = len(self.hours) * len(self.minutes) * len(self.seconds)
        return whole_days * per_day + sum(1 for moment in moments if first <= moment <= last)

    def _moments(self, wall: datetime, zone: tzinfo) -> list[datetime]:
        first, second = _passes(wall, zone)
        # What runs every hour follows real time. Anything else is a time of day, and runs once.
        follows_real_time = self.literal or len(self.hours) == 24
        if first > second:
            return [] if follows_real_time else [_end_of_gap(second, first, zone)]
        return [first, second] if first < second and follows_real_time else [first]

    def _wall_times(self, start: datetime) -> Iterator[datetime]:
        last_year = self.years[-1] if self.years else min(start.year + _SEARCH_YEARS, 9998)
        for day in self._days(start.date(), date(last_year, 12, 31)):
            yield from self._times_on(day, start.time() if day == start.date() else time.min)

    def _days(self, day: date, last: date) -> Iterator[date]:
        while day <= last:
            if self.years and day.year not in self.years:
                day = date(day.year + 1, 1, 1)
                continue
            if self.is_day(day):
                yield day
            day += _DAY

    def _times_on(self, day: date, start: time = time.min) -> Iterator[datetime]:
        for hour in self.hours:
            if hour < start.hour:
                continue
            for minute in self.minutes:
                if (hour, minute) < (start.hour, start.minute):
                    continue
                for second in self.seconds:
                    if (hour, minute, second) >= (start.hour, start.minute, start.second):
                        yield datetime.combine(day, time(hour, minute, second))


def _is_far_from_clock_change(midnight: datetime, zone: tzinfo) -> bool:
    return zone.utcoffset(midnight - _DAY) == zone.utcoffset(midnight + 2 * _DAY)


def _passes(wall: datetime, zone: tzinfo) -> tuple[datetime, datetime]:
    """Return the two moments that a time on the clock can mean.

    They are equal for an ordinary time, in order for a repeated one, and reversed for one that the clock skips.
    """
    return wall.replace(tzinfo=zone, fold=0).astimezone(UTC), wall.replace(tzinfo=zone, fold=1).astimezone(UTC)


def _end_of_gap(before: datetime, after: datetime, zone: tzinfo) -> datetime:
    def has_jumped(seconds: int) -> bool:
        return (before + timedelta(seconds=seconds)).astimezone(zone).utcoffset() == after.astimezone(zone).utcoffset()

    span = range(int((after - before).total_seconds()))
    return before + timedelta(seconds=bisect_left(span, True, key=has_jumped))
