"""Starts the process that reads pages again. In a thread, the reading would take the GIL from the scheduler."""

import logging
import subprocess
import sys
import time

from harvester.common.background import in_background

_PAUSE_AFTER_DEATH_SECONDS = 2

logger = logging.getLogger(__name__)


def read_in_background() -> None:
    in_background("reading again", _wait_for_reader)


def _wait_for_reader() -> None:
    command = [sys.executable, "-P", "-m", "harvester", "read-again", "--for-scheduler"]
    if code := subprocess.run(command, stdin=subprocess.DEVNULL).returncode:
        logger.warning("The process that reads pages again ended (%s). Another takes over.", code)
        time.sleep(_PAUSE_AFTER_DEATH_SECONDS)
