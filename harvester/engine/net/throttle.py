"""Limits the requests to one host, and slows down when the host asks or struggles."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import partial
from weakref import WeakValueDictionary

from harvester.engine.failures import Cause, Failure

LONGEST_WAIT = 600.0
LONGEST_PAUSE = 86_400.0
_OVERLOADED = (429, 502, 503, 504)


class HostGate:
    """Lets requests through in order: no more at a time than the host bears, and than this process was granted."""

    def __init__(self, limit: int, call_attention: Callable[["HostGate"], None] | None = None) -> None:
        """Make a gate. With `call_attention`, other processes share the limit, and it is shut until a `grant`."""
        self.limit = limit
        self.allowed = float(limit)
        self.granted = 0 if call_attention else limit
        self.paused_until = 0.0
        # Seconds between requests, if robots.txt asks for any.
        self.spacing = 0.0
        self.active = 0
        self.last_used = 0.0
        self._call_attention = call_attention or (lambda gate: None)
        self._waiting: deque[asyncio.Future[None]] = deque()

    @property
    def is_busy(self) -> bool:
        return self.active > 0 or any(not turn.cancelled() for turn in self._waiting)

    async def __aenter__(self) -> None:
        await self.acquire()

    async def __aexit__(self, *_: object) -> None:
        self.release()

    async def acquire(self) -> None:
        turn = asyncio.get_running_loop().create_future()
        self._waiting.append(turn)
        self._admit()
        if not self.granted:
            self._call_attention(self)
        try:
            await turn
            await self._sit_out_pause()
            if self.spacing:
                self.pause(self.spacing)
        except BaseException:
            if not turn.cancelled():
                self.release()
            raise

    def release(self) -> None:
        self.active -= 1
        self.last_used = time.monotonic()
        self._admit()

    def grant(self, connections: int) -> None:
        self.granted = connections
        self._admit()

    def answered(self, status: int, retry_after: str) -> None:
        """Speed up or slow down, as an answer of the host suggests."""
        if status not in _OVERLOADED:
            self.allowed = min(self.limit, self.allowed + 0.25)
            return
        self.struggled()
        asked = retry_after_seconds(retry_after)
        if asked is not None:
            self.pause(asked)
        elif status == 429:
            self.pause(1)

    def struggled(self) -> None:
        self.allowed = max(1.0, self.allowed / 2)

    def pause(self, seconds: float) -> None:
        self.paused_until = max(self.paused_until, time.time() + min(seconds, LONGEST_PAUSE))
        self._call_attention(self)

    def _admit(self) -> None:
        while self._waiting and self.active < min(int(self.allowed), self.granted):
            turn = self._waiting.popleft()
            if not turn.cancelled():
                self.active += 1
                turn.set_result(None)

    async def _sit_out_pause(self) -> None:
        while (wait := self.paused_until - time.time()) > 0:
            if wait > LONGEST_WAIT:
                until = datetime.fromtimestamp(self.paused_until, UTC)
                raise Failure(Cause.RATE_LIMITED, f"The site asked us to stay away until {until:%d %b %H:%M} UTC.")
            await asyncio.sleep(min(wait, 1))


class Gates:
    """One gate per host, for as long as anything holds it.

    Shared gates have a keeper, who waits for `need_attention`, grants them connections, and passes their pauses on.
    """

    def __init__(self, limit: int, *, are_shared: bool = False) -> None:
        self._limit = limit
        self._are_shared = are_shared
        self._gates: WeakValueDictionary[str, HostGate] = WeakValueDictionary()
        self._calling: dict[str, HostGate] = {}
        self.need_attention = asyncio.Event()

    def __getitem__(self, host: str) -> HostGate:
        gate = self._gates.get(host)
        if gate is None:
            gate = HostGate(self._limit, partial(self._note_call, host) if self._are_shared else None)
            self._gates[host] = gate
        return gate

    def take_calling(self) -> dict[str, HostGate]:
        """Return the gates that have been paused, or have kept a request waiting for a grant, since the last time."""
        calling = self._calling
        self._calling = {}
        self.need_attention.clear()
        return calling

    def _note_call(self, host: str, gate: HostGate) -> None:
        self._calling[host] = gate
        self.need_attention.set()


def retry_after_seconds(header: str) -> float | None:
    """Return how long `Retry-After` asks us to wait. It is a number of seconds or a date."""
    if header.strip().isdecimal():
        return float(header)
    try:
        return parsedate_to_datetime(header).timestamp() - time.time()
    except (ValueError, OverflowError):
        return None
