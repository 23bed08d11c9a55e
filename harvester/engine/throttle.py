"""Limits the requests to one host, and slows down when the host asks or struggles."""

import asyncio
import time
from collections import deque
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from weakref import WeakValueDictionary

from harvester.engine.failures import Cause, Failure

LONGEST_WAIT = 600.0
LONGEST_PAUSE = 86_400.0


class HostGate:
    """Lets requests through in order, at most `allowed` at a time."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.allowed = float(limit)
        self.paused_until = 0.0
        # Seconds between requests, if robots.txt asks for any.
        self.spacing = 0.0
        self._active = 0
        self._waiting: deque[asyncio.Future[None]] = deque()

    async def __aenter__(self) -> None:
        await self.acquire()

    async def __aexit__(self, *_: object) -> None:
        self.release()

    async def acquire(self) -> None:
        turn = asyncio.get_running_loop().create_future()
        self._waiting.append(turn)
        self._admit()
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
        self._active -= 1
        self._admit()

    def answered(self) -> None:
        self.allowed = min(self.limit, self.allowed + 0.25)

    def struggled(self) -> None:
        self.allowed = max(1.0, self.allowed / 2)

    def pause(self, seconds: float) -> None:
        self.paused_until = max(self.paused_until, time.time() + min(seconds, LONGEST_PAUSE))

    def _admit(self) -> None:
        while self._waiting and self._active < int(self.allowed):
            if not (turn := self._waiting.popleft()).cancelled():
                self._active += 1
                turn.set_result(None)

    async def _sit_out_pause(self) -> None:
        while (wait := self.paused_until - time.time()) > 0:
            if wait > LONGEST_WAIT:
                until = datetime.fromtimestamp(self.paused_until, UTC)
                raise Failure(Cause.RATE_LIMITED, f"The site asked us to stay away until {until:%d %b %H:%M} UTC.")
            await asyncio.sleep(min(wait, 1))


class Gates:
    """One gate per host, for as long as anything holds it."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._gates: WeakValueDictionary[str, HostGate] = WeakValueDictionary()

    def __getitem__(self, host: str) -> HostGate:
        gate = self._gates.get(host)
        if gate is None:
            gate = self._gates[host] = HostGate(self._limit)
        return gate


def retry_after_seconds(header: str) -> float | None:
    """`Retry-After` is a number of seconds or a date."""
    if header.strip().isdecimal():
        return float(header)
    try:
        return parsedate_to_datetime(header).timestamp() - time.time()
    except (ValueError, OverflowError):
        return None
