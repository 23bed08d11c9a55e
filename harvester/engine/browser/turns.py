"""Who gets the next free tab. One that stays on a host keeps its process, where another host needs a new one."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

# So that one busy host keeps no other waiting for long.
_MOST_PASSED_OVER = 30


class Turns:
    def __init__(self, tabs: int) -> None:
        self._tabs, self._passed_over = tabs, 0
        self._busy: Counter[str] = Counter()
        self._waiting: list[tuple[str, asyncio.Future[None]]] = []

    def is_wanted(self, host: str) -> bool:
        return self._busy[host] > 0 or any(host == other for other, _ in self._waiting)

    @asynccontextmanager
    async def take(self, host: str) -> AsyncIterator[None]:
        turn = asyncio.get_running_loop().create_future()
        self._waiting.append((host, turn))
        self._hand_out(None)
        try:
            await turn
            yield
        finally:
            if not turn.cancelled():
                self._busy -= Counter([host])
            self._hand_out(host)

    def _hand_out(self, freed_on: str | None) -> None:
        self._waiting = [(host, turn) for host, turn in self._waiting if not turn.cancelled()]
        while self._waiting and self._busy.total() < self._tabs:
            best = min(self._waiting, key=lambda each: (self._busy[each[0]], each[0] != freed_on))
            chosen = self._waiting[0] if self._passed_over >= _MOST_PASSED_OVER else best
            self._passed_over = 0 if chosen is self._waiting[0] else self._passed_over + 1
            self._waiting.remove(chosen)
            self._busy[chosen[0]] += 1
            chosen[1].set_result(None)
