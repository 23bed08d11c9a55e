"""Has the head of a chain time-stamped after a run. An authority that is down is asked again."""

import base64
import logging
import threading
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db import connection
from django.utils import timezone

from collections_app.models import Collection

RETRY_AFTER = timedelta(minutes=1)

logger = logging.getLogger(__name__)
_at_work = threading.Lock()


def request_stamp_of(collection_id: UUID) -> None:
    if settings.TIMESTAMP_URL:
        Collection.objects.on_stage().filter(pk=collection_id).update(stamp_due_at=timezone.now())


def stamp_due() -> None:
    if not settings.TIMESTAMP_URL:
        return
    from harvester.engine.evidence.timestamps import BadStamp, request_stamp  # Slow to import, and seldom needed.

    for collection in list(Collection.objects.filter(stamp_due_at__lte=timezone.now())):
        head, again = collection.links.filter(number=collection.chain_length, stamp=""), None
        try:
            if head.exists():
                head.update(
                    stamp=base64.b64encode(request_stamp(settings.TIMESTAMP_URL, collection.chain_head)).decode()
                )
        except BadStamp as error:
            logger.warning("The collection %s has no time stamp yet: %s.", collection.pk, error)
            again = timezone.now() + RETRY_AFTER
        # Unless another run has ended meanwhile.
        Collection.objects.filter(pk=collection.pk, stamp_due_at=collection.stamp_due_at).update(stamp_due_at=again)


def stamp_in_background() -> None:
    """A slow authority must not hold up the triggers."""

    def stamp() -> None:
        try:
            stamp_due()
        finally:
            connection.close()
            _at_work.release()

    is_due = settings.TIMESTAMP_URL and Collection.objects.filter(stamp_due_at__lte=timezone.now()).exists()
    if is_due and _at_work.acquire(blocking=False):
        threading.Thread(target=stamp, daemon=True).start()
