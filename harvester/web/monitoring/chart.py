"""When the source published against when we looked: days run across, and the hours of each day down."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone

_LEFT = 44
_TOP = 8
_WIDTH = 660
_HEIGHT = 192
_FEWEST_DAYS = 7
_DATES_NAMED = 6


@dataclass
class Chart:
    """What the chart draws. Places are whole pixels, which no locale writes with a comma."""

    published: list[tuple[int, int, datetime]]
    looks: list[tuple[int, int]]
    dates: list[tuple[int, datetime]]
    hours: list[tuple[int, str]]


def chart_of(published: Sequence[datetime], looks: Sequence[datetime]) -> Chart:
    today = timezone.localtime()
    first = today - timedelta(days=_FEWEST_DAYS - 1)
    if published:
        first = min(first, timezone.localtime(published[0]))
    days = (today.date() - first.date()).days + 1

    def place(moment: datetime) -> tuple[int, int]:
        local = timezone.localtime(moment)
        across = (local.date() - first.date()).days + 0.5
        down = local.hour + local.minute / 60
        return _LEFT + round(_WIDTH * across / days), _TOP + round(_HEIGHT * down / 24)

    named = [first + timedelta(days=day) for day in range(0, days, max(1, days // _DATES_NAMED))]
    return Chart(
        published=[(*place(moment), moment) for moment in published if moment <= today],
        looks=sorted({place(moment) for moment in looks if timezone.localtime(moment).date() >= first.date()}),
        dates=[(place(moment)[0], moment) for moment in named],
        hours=[(_TOP + _HEIGHT * hour // 24, f"{hour:02}:00") for hour in range(0, 25, 6)],
    )
