"""Work that waits for another machine, kept off the scheduler's own thread so that no trigger waits with it."""

import logging
import threading
from collections.abc import Callable

from django.db import connection

MOST_THREADS = 16

logger = logging.getLogger(__name__)
_threads: dict[str, threading.Thread] = {}


def in_background(name: str, task: Callable[[], None]) -> None:
    """Start `task` in a thread.

    Do nothing while a task of that name is under way, or no thread is free. The next tick asks again.
    """

    def run() -> None:
        try:
            task()
        except Exception:
            logger.exception("The task “%s” raised an error.", name)
        finally:
            connection.close()

    for ended in [each for each, thread in _threads.items() if not thread.is_alive()]:
        del _threads[ended]
    if name not in _threads and len(_threads) < MOST_THREADS:
        _threads[name] = threading.Thread(target=run, name=name, daemon=True)
        _threads[name].start()
