"""Who gets the next free tab. One that stays on a host keeps its process, where another host needs a new one."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

# So that one busy host keeps no other waiting for long.
_MOST_PASSED_OVER = 30


class _Waiter(NamedTuple):
    host: str
    turn: asyncio.Future[None]


class Turns:
    def __init__(self, tabs: int) -> None:
        self._tabs = tabs
        self._passed_over = 0
        self._busy: Counter[str] = Counter()
        self._waiting: list[_Waiter] = []

    def is_wanted(self, host: str) -> bool:
        return self._busy[host] > 0 or any(waiter.host == host for waiter in self._waiting)

    @asynccontextmanager
    async def take(self, host: str) -> AsyncIterator[None]:
        turn = asyncio.get_running_loop().create_future()
        self._waiting.append(_Waiter(host, turn))
        self._hand_out(None)
        try:
            await turn
            yield
        finally:
            if not turn.cancelled():
                self._busy -= Counter([host])
            self._hand_out(host)

    def _hand_out(self, freed_on: str | None) -> None:
        self._waiting = [waiter for waiter in self._waiting if not waiter.turn.cancelled()]
        while self._waiting and self._busy.total() < self._tabs:
            chosen = self._next_waiter(freed_on)
            if chosen is self._waiting[0]:
                self._passed_over = 0
            else:
                self._passed_over += 1
            self._waiting.remove(chosen)
            self._busy[chosen.host] += 1
            chosen.turn.set_result(None)

    def _next_waiter(self, freed_on: str | None) -> _Waiter:
        """Choose the waiter whose host has the fewest tabs. Among equals, the host of the freed tab wins."""
        if self._passed_over >= _MOST_PASSED_OVER:
            return self._waiting[0]
        return min(self._waiting, key=lambda waiter: (self._busy[waiter.host], waiter.host != freed_on))
