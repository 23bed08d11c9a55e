import threading
from concurrent.futures import ThreadPoolExecutor

from django.db import connection


def at_once(*actions):
    """Run each action in a thread with its own connection to the database, and return their results."""
    barrier = threading.Barrier(len(actions))

    def act(action):
        barrier.wait()
        try:
            return action()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(actions)) as pool:
        return list(pool.map(act, actions))
