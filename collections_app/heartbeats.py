"""Whether the scheduler and the workers are alive."""

from datetime import timedelta

from django.utils import timezone

from collections_app.models import Heartbeat
from harvester.common import bulk

BEAT_EVERY = timedelta(seconds=5)
SILENT_AFTER = timedelta(seconds=45)


def beat(part: Heartbeat.Part) -> None:
    bulk.insert(Heartbeat, [{"part": part.value, "at": timezone.now()}], unique=["part"])


def silent_parts(longer_than: timedelta = SILENT_AFTER) -> list[str]:
    now = timezone.now()
    heard = Heartbeat.objects.filter(at__range=(now - longer_than, now + longer_than)).values_list("part", flat=True)
    return sorted(set(Heartbeat.Part.values) - set(heard))


def has_clock_gone_back() -> bool:
    return Heartbeat.objects.filter(part=Heartbeat.Part.SCHEDULER, at__gt=timezone.now() + SILENT_AFTER).exists()
