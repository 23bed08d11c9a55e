"""The slices and hosts that one worker holds, and the visits under way for them."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from django.db import transaction

from collections_app.harvesting import frontier
from collections_app.harvesting.history import History, load_histories
from collections_app.models import Host, Lease, Slice
from harvester.engine.failures import Cause, Failure
from harvester.engine.script_memory import ScriptMemory
from harvester.engine.throttle import HostGate
from harvester.engine.visit import Errand, Sighting, Visitor

logger = logging.getLogger(__name__)


@dataclass
class HeldSlice:
    slice: Slice
    histories: dict[str, History]
    visits: dict[str, asyncio.Task[Sighting | Failure]] = field(default_factory=dict)

    def take_finished(self) -> dict[str, Sighting | Failure]:
        return {url: self.visits.pop(url).result() for url, visit in list(self.visits.items()) if visit.done()}


@dataclass
class _HeldHost:
    gate: HostGate
    scripts: ScriptMemory


class Hand:
    def __init__(self, lease: Lease, visitor: Visitor, loop: asyncio.AbstractEventLoop) -> None:
        self._lease, self._visitor, self._loop = lease, visitor, loop
        self._hosts: dict[str, _HeldHost] = {}
        self.slices: list[HeldSlice] = []

    @property
    def visits(self) -> list[asyncio.Task]:
        return [visit for held in self.slices for visit in held.visits.values()]

    def visits_per_host(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for held in self.slices:
            counts[held.slice.host] += len(held.visits)
        return counts

    def take(self, slices: list[Slice]) -> None:
        for host in self._lease.hosts.exclude(name__in=self._hosts):
            gate = self._visitor.gates[host.name]
            gate.allowed = min(gate.limit, host.connections or gate.limit)
            gate.pause(host.paused_until.timestamp() - time.time() if host.paused_until else 0)
            self._hosts[host.name] = _HeldHost(gate, ScriptMemory(host.script_verdicts))
        for taken in slices:
            held = HeldSlice(taken, load_histories(taken.run, taken.urls))
            run, scripts = str(taken.run_id), self._hosts[taken.host].scripts
            for url, past in held.histories.items():
                errand = Errand(
                    url, run, taken.run.options, scripts, past.known, past.script_built, past.adblocker_switched
                )
                held.visits[url] = self._loop.create_task(self._visit(errand))
            self.slices.append(held)

    def let_go(self, slices: Iterable[HeldSlice]) -> None:
        """Addresses that are not done with go back to the frontier."""
        slices = list(slices)
        if unfinished := [visit for held in slices for visit in held.visits.values() if visit.cancel()]:
            self._loop.run_until_complete(asyncio.wait(unfinished, timeout=5))
        self.slices = [held for held in self.slices if all(held is not gone for gone in slices)]
        frontier.give_back(self._lease, [held.slice.pk for held in slices if held.slice.urls])

    def release_idle_hosts(self) -> None:
        if idle := self._hosts.keys() - {held.slice.host for held in self.slices}:
            with transaction.atomic():
                for name in sorted(idle):
                    host = self._hosts.pop(name)
                    is_paused = host.gate.paused_until > time.time()
                    Host.objects.filter(name=name, lease=self._lease).update(
                        lease=None,
                        paused_until=datetime.fromtimestamp(host.gate.paused_until, UTC) if is_paused else None,
                        connections=host.gate.allowed,
                        script_verdicts=host.scripts.export(),
                    )

    async def _visit(self, errand: Errand) -> Sighting | Failure:
        try:
            return await self._visitor.visit(errand)
        except Failure as failure:
            return failure
        except Exception as error:
            logger.exception("Visiting %s raised an error.", errand.url)
            return Failure(Cause.INTERNAL, f"Harvester met an unexpected {type(error).__name__} on this page.")
