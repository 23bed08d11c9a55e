"""The Celery application. The database is the truth; a message only tells a process to look at it."""

import logging
import os

from celery import Celery
from celery.signals import setup_logging
from kombu.exceptions import ChannelError
from kombu.transport import TRANSPORT_ALIASES

from harvester.home import cores

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "harvester.settings")
TRANSPORT_ALIASES["embedded"] = "harvester.broker:Transport"

HARVEST_QUEUE = "harvest"

app = Celery("harvester", include=["scheduling.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
logger = logging.getLogger(__name__)


@setup_logging.connect
def keep_django_logging(**_: object) -> None:
    """Do nothing. Celery replaces the logging set-up unless something listens here."""


def wake_workers() -> None:
    """Leave a few messages for idle machines. Never more, so that none pile up while the workers are busy or away."""
    try:
        with app.producer_or_acquire() as producer:
            producer.connection.ensure_connection(max_retries=0)
            try:
                waiting = producer.channel.queue_declare(HARVEST_QUEUE, passive=True).message_count
            except ChannelError:  # Redis keeps no empty queue.
                waiting = 0
            for _ in range(cores() - waiting):
                app.send_task("harvest", queue=HARVEST_QUEUE, producer=producer, ignore_result=True)
    except Exception as error:
        logger.warning("The broker could not be reached, so runs wait for the next tick: %s", error)
