"""Starts the processes that work out messages. In a thread, their comparing would take the GIL from the scheduler."""

import logging
import subprocess
import sys
import time
from functools import partial

from harvester.common.background import in_background
from scheduling.alerts import digests, telling
from scheduling.models import Telling

# More than one, so that a large run or a slow language model keeps no other message waiting.
_MOST_TELLERS = 3
_PAUSE_AFTER_DEATH_SECONDS = 10

logger = logging.getLogger(__name__)


def tell_in_background() -> None:
    if telling.due().exists():
        for number in range(Telling.objects.all()[:_MOST_TELLERS].count()):
            in_background(f"teller {number}", partial(_wait_for_teller, "runs"))


def digest_in_background() -> None:
    if digests.due().exists():
        in_background("digests", partial(_wait_for_teller, "digests"))


def _wait_for_teller(what: str) -> None:
    command = [sys.executable, "-P", "-m", "harvester", "tell", what]
    if code := subprocess.run(command, stdin=subprocess.DEVNULL).returncode:
        logger.warning("The process that works out messages ended (%s). Another takes over.", code)
        time.sleep(_PAUSE_AFTER_DEATH_SECONDS)
