from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from scheduling.models import Batch
from scheduling.schedules.wording import duration_in_words


def at(moment: datetime, batch: Batch) -> str:
    """In its owner's zone."""
    local = moment.astimezone(ZoneInfo((batch.owner and batch.owner.timezone) or "UTC"))
    return f"{local:%a} {local.day} {local:%b, %H:%M %Z}"


def how_long(span: timedelta) -> str:
    return " ".join(duration_in_words(max(span, timedelta(seconds=1))).split()[:4])
