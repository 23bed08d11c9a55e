"""The embedded broker: a kombu transport on one SQLite file, for the processes of one machine."""

import sqlite3
from functools import cached_property
from queue import Empty
from typing import Any

from kombu.transport import virtual
from kombu.utils.json import dumps, loads


class Channel(virtual.Channel):
    @cached_property
    def _database(self) -> sqlite3.Connection:
        client: Any = self.connection.client
        path = client.transport_options["path"]
        database = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
        # A message only says "look", so none is worth waiting for the disk.
        database.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
            "CREATE TABLE IF NOT EXISTS message (id INTEGER PRIMARY KEY, queue TEXT NOT NULL, body TEXT NOT NULL)"
        )
        return database

    def _put(self, queue: str, message: Any, **_: Any) -> None:
        self._database.execute("INSERT INTO message (queue, body) VALUES (?, ?)", (queue, dumps(message)))

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        oldest = "SELECT id, body FROM message WHERE queue = ? ORDER BY id LIMIT 1"
        for message_id, body in self._database.execute(oldest, (queue,)).fetchall():
            if self._database.execute("DELETE FROM message WHERE id = ? AND body = ?", (message_id, body)).rowcount:
                return loads(body)
        raise Empty

    def _size(self, queue: str) -> int:
        return int(self._database.execute("SELECT count(*) FROM message WHERE queue = ?", (queue,)).fetchall()[0][0])

    def _purge(self, queue: str) -> int:
        return self._database.execute("DELETE FROM message WHERE queue = ?", (queue,)).rowcount


class Transport(virtual.Transport):
    Channel = Channel
    driver_type = "embedded"
    driver_name = "embedded"
    polling_interval = 0.04
    connection_errors = (sqlite3.OperationalError,)
