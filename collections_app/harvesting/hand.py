"""The slices, hosts and logins that one worker holds, and the visits under way for them."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from uuid import UUID

from django.db import transaction

from collections_app.harvesting import frontier
from collections_app.harvesting.frozen import FrozenSettings
from collections_app.harvesting.history import History, load_histories
from collections_app.harvesting.leads import PAGE, Lead
from collections_app.models import Host, Lease, Slice, SourceKind
from harvester.engine.discover import Listing
from harvester.engine.discover.sources import read_source
from harvester.engine.errands import Errand, Sighting
from harvester.engine.failures import Cause, Failure
from harvester.engine.logins import Login
from harvester.engine.options import Options
from harvester.engine.script_memory import ScriptMemory
from harvester.engine.throttle import HostGate
from harvester.engine.visit import Visitor
from projects.engines.settings import find_engine
from projects.logins.storing import OpenedLogin

logger = logging.getLogger(__name__)

Seen = Sighting | Listing | Failure


@dataclass
class HeldSlice:
    slice: Slice
    lead: Lead
    settings: FrozenSettings
    histories: dict[str, History] = field(default_factory=dict)
    visits: dict[str, asyncio.Task[Seen]] = field(default_factory=dict)

    def take_finished(self) -> dict[str, Seen]:
        return {url: self.visits.pop(url).result() for url, visit in list(self.visits.items()) if visit.done()}


@dataclass
class _HeldHost:
    gate: HostGate
    scripts: ScriptMemory


class Hand:
    def __init__(self, lease: Lease, visitor: Visitor, loop: asyncio.AbstractEventLoop) -> None:
        self._lease, self._visitor, self._loop = lease, visitor, loop
        self._hosts: dict[str, _HeldHost] = {}
        self._logins: dict[tuple[UUID, str], OpenedLogin | None] = {}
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
        for run in dict.fromkeys(taken.run for taken in slices):
            settings = FrozenSettings(run.settings, run.owner_id)
            held = [HeldSlice(taken, Lead(*taken.lead), settings) for taken in slices if taken.run == run]
            # The slices of one claim are each of another host, so no address comes twice.
            options = {url: settings.options_for(url, each.lead) for each in held for url in each.slice.urls}
            pages = {url: options[url] for each in held if each.lead.role == PAGE for url in each.slice.urls}
            histories = load_histories(run, pages)
            for each in held:
                each.histories = {url: histories.get(url) or History() for url in each.slice.urls}
                self._start_visits(each, options)
                self.slices.append(each)

    def _start_visits(self, held: HeldSlice, options: dict[str, Options]) -> None:
        taken, login = held.slice, self._login(held)
        for url, past in held.histories.items():
            details = taken.details.get(url, {})
            errand = Errand(details.get("fetch", url), str(taken.run_id), options[url], self._hosts[taken.host].scripts)
            errand.known, errand.script_built, errand.rendered_with = past.known, past.script_built, past.rendered_with
            errand.login, errand.details = login, details
            errand.obeys_robots = not held.lead.is_typed and "html" not in details
            held.visits[url] = self._loop.create_task(_outcome_of(self._task(held, url, errand), url))

    def _task(self, held: HeldSlice, url: str, errand: Errand) -> Callable[[], Awaitable[Seen]] | Failure:
        params = held.settings.params(held.lead)
        if reason := held.settings.why_blocked(url):
            return Failure(Cause.EXCLUDED, reason)
        if "login_id" in params and errand.login is None:
            return Failure(
                Cause.LOGIN_REFUSED, f"The query's login is gone, or is not one of {held.slice.run.owner_name}."
            )
        if held.lead.role == PAGE:
            return partial(self._visitor.visit, errand)
        engine = find_engine(params.get("engine")) if held.lead.role == "search" else None
        return partial(read_source, self._visitor, errand, held.lead.role, params, engine)

    def _login(self, held: HeldSlice) -> Login | None:
        run, login_id = held.slice.run, held.settings.params(held.lead).get("login_id")
        if login_id is None or (run.owner_id is None and run.source_kind != SourceKind.COMMAND):
            return None
        if (run.pk, login_id) not in self._logins:
            self._logins[run.pk, login_id] = OpenedLogin.open(login_id, run.owner, str(run.pk))
        opened = self._logins[run.pk, login_id]
        return opened.login if opened else None

    def let_go(self, slices: Iterable[HeldSlice]) -> None:
        """Addresses that are not done with go back to the frontier."""
        slices = list(slices)
        if unfinished := [visit for held in slices for visit in held.visits.values() if visit.cancel()]:
            self._loop.run_until_complete(asyncio.wait(unfinished, timeout=5))
        self.slices = [held for held in self.slices if all(held is not gone for gone in slices)]
        frontier.give_back(self._lease, [held.slice.pk for held in slices if held.slice.urls])
        for key in [key for key in self._logins if all(held.slice.run_id != key[0] for held in self.slices)]:
            if opened := self._logins.pop(key):
                opened.keep()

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


async def _outcome_of(task: Callable[[], Awaitable[Seen]] | Failure, url: str) -> Seen:
    try:
        return task if isinstance(task, Failure) else await task()
    except Failure as failure:
        return failure
    except Exception as error:
        logger.exception("Visiting %s raised an error.", url)
        return Failure(Cause.INTERNAL, f"Harvester met an unexpected {type(error).__name__} on this page.")
