from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from scheduling.models import Batch
from scheduling.schedules.wording import duration_in_words


def at(moment: datetime, batch: Batch) -> str:
    """Return a moment in words, in the zone of the batch's owner."""
    zone = batch.owner.timezone if batch.owner else ""
    local = moment.astimezone(ZoneInfo(zone or "UTC"))
    return f"{local:%a} {local.day} {local:%b, %H:%M %Z}"


def how_long(span: timedelta) -> str:
    """Return a span in its two largest units, such as "2 hours 5 minutes"."""
    words = duration_in_words(max(span, timedelta(seconds=1))).split()
    return " ".join(words[:4])
