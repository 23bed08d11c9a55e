"""On PYTHONPATH, this sets each process's clock off by as many days as the file CLOCK_OFFSET says, as it changes."""

import os
import threading
import time
from datetime import timedelta
from pathlib import Path

import time_machine

clock, applied = time_machine.travel(time.time()).start(), [0]


def follow():
    while True:
        days = int(Path(os.environ["CLOCK_OFFSET"]).read_text() or applied[0])
        clock.shift(timedelta(days=days - applied[0]))
        applied[0] = days
        time.sleep(0.05)


def start():
    threading.Thread(target=follow, daemon=True).start()


start()
os.register_at_fork(after_in_child=start)
