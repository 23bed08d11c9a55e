"""What rendering has shown about one host's scripts: whether its pages need the browser."""

import asyncio
import time
from typing import NotRequired, TypedDict

TRUSTED_FOR_SECONDS = 86_400
MAX_VERDICTS = 2_000


class Verdict(TypedDict):
    plain: bool
    at: float
    # Set where the answer depended on data that may differ next time.
    only_in_run: NotRequired[str]


class ScriptMemory:
    def __init__(self, verdicts: dict[str, Verdict] | None = None) -> None:
        self._verdicts = verdicts or {}
        self._probes: dict[str, tuple[asyncio.Task | None, asyncio.Event]] = {}

    async def wait_for_verdict_or_turn(self, key: str, run: str) -> bool | None:
        """Return whether such pages are plain, or None if it is the caller's turn to find out.

        Others then wait until the caller calls `learn` or `end_probes`.
        """
        while (verdict := self._current(key, run)) is None:
            prober, done = self._probes.setdefault(key, (asyncio.current_task(), asyncio.Event()))
            if prober is asyncio.current_task():
                return None
            self.end_probes()
            await done.wait()
        return verdict["plain"]

    def learn(self, key: str, run: str, *, plain: bool, lasting: bool) -> None:
        # One page that needs the browser outweighs any number that do not.
        if not plain or self._current(key, run) is None:
            self._verdicts[key] = Verdict(plain=plain, at=time.time())
            if not lasting:
                self._verdicts[key]["only_in_run"] = run
        self.end_probes()

    def end_probes(self) -> None:
        for key, (prober, done) in list(self._probes.items()):
            if prober is asyncio.current_task():
                del self._probes[key]
                done.set()

    def forget_the_oldest(self) -> None:
        fresh = [(key, verdict) for key, verdict in self._verdicts.items() if _is_fresh(verdict)]
        self._verdicts = dict(sorted(fresh, key=lambda item: item[1]["at"])[-MAX_VERDICTS:])

    def export(self) -> dict[str, Verdict]:
        self.forget_the_oldest()
        return self._verdicts

    def _current(self, key: str, run: str) -> Verdict | None:
        verdict = self._verdicts.get(key)
        if not verdict or not _is_fresh(verdict):
            return None
        holds_for_run = verdict.get("only_in_run", run) == run
        return verdict if holds_for_run else None


def _is_fresh(verdict: Verdict) -> bool:
    return 0 <= time.time() - verdict["at"] < TRUSTED_FOR_SECONDS
