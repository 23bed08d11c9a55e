"""The slices, hosts and logins that one worker holds, and the visits under way for them."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from uuid import UUID

from django.db import transaction

from collections_app.harvesting import frontier
from collections_app.harvesting.history import History, load_histories
from collections_app.harvesting.leads import PAGE, Lead
from collections_app.harvesting.sharing import Sharing
from collections_app.models import Host, Lease, Run, Slice, SourceKind
from collections_app.run_settings import RunSettings
from harvester.engine.blocklist import Blocklist
from harvester.engine.details import NO_DETAILS, Details
from harvester.engine.discover import Listing
from harvester.engine.discover.sources import SourceReader
from harvester.engine.errands import Errand, Sighting
from harvester.engine.failures import Cause, Failure
from harvester.engine.logins import Login
from harvester.engine.options import Options
from harvester.engine.script_memory import ScriptMemory
from harvester.engine.throttle import HostGate
from harvester.engine.visit import Visitor
from projects.engines.settings import find_engine
from projects.logins.storing import OpenedLogin
from projects.models import SiteLogin
from projects.queries.kinds.unknown import UnknownSeed
from projects.queries.seeds import Seed, SourceSeed

logger = logging.getLogger(__name__)

Seen = Sighting | Listing | Failure


@dataclass
class HeldSlice:
    slice: Slice
    lead: Lead
    seed: Seed
    blocklist: Blocklist
    options: dict[str, Options]
    histories: dict[str, History] = field(default_factory=dict)
    visits: dict[str, asyncio.Task[Seen]] = field(default_factory=dict)

    @classmethod
    def of(cls, taken: Slice, settings: RunSettings) -> "HeldSlice":
        lead = Lead(*taken.lead)
        return cls(
            slice=taken,
            lead=lead,
            seed=settings.seeds[lead.seed],
            blocklist=Blocklist(settings.blocklist),
            options={url: settings.options_for(url, lead.seed, taken.run.owner_id) for url in taken.urls},
        )

    def details_of(self, url: str) -> Details:
        stored = self.slice.details.get(url)
        return Details.from_stored(stored) if stored else NO_DETAILS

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
        self._logins: dict[tuple[UUID, str], OpenedLogin | Failure] = {}
        self._sharing = Sharing(lease, visitor.gates)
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
            if host.paused_until:
                gate.paused_until = max(gate.paused_until, host.paused_until.timestamp())
            self._hosts[host.name] = _HeldHost(gate, ScriptMemory(host.script_verdicts))
        for run in dict.fromkeys(taken.run for taken in slices):
            held = [HeldSlice.of(taken, run.frozen_settings) for taken in slices if taken.run == run]
            # The slices of one claim are each of another host, so no address comes twice.
            pages = {url: each.options[url] for each in held if each.lead.role == PAGE for url in each.slice.urls}
            histories = load_histories(run, pages)
            for each in held:
                each.histories = {url: histories.get(url) or History() for url in each.slice.urls}
                self._start_visits(each)
                self.slices.append(each)

    def _start_visits(self, held: HeldSlice) -> None:
        login = self._login(held)
        for url, past in held.histories.items():
            details = held.details_of(url)
            errand = Errand(
                url=details.fetch_url or url,
                run=str(held.slice.run_id),
                options=held.options[url],
                scripts=self._hosts[held.slice.host].scripts,
                known=past.known,
                script_built=past.script_built,
                rendered_with=past.rendered_with,
                login=login if isinstance(login, Login) else None,
                blocklist=held.blocklist,
                obeys_robots=not held.lead.is_typed and details.html is None,
                details=details,
            )
            task = self._task(held, url, errand, login)
            held.visits[url] = self._loop.create_task(_outcome_of(task, url))

    def _task(
        self, held: HeldSlice, url: str, errand: Errand, login: Login | Failure | None
    ) -> Callable[[], Awaitable[Seen]] | Failure:
        if reason := errand.blocklist.why_blocked(url):
            return Failure(Cause.EXCLUDED, reason)
        if isinstance(login, Failure):
            return login
        if isinstance(held.seed, UnknownSeed):
            return Failure(Cause.BAD_SOURCE, held.seed.problem)
        if held.lead.role == PAGE:
            return partial(self._visitor.visit, errand)
        if not isinstance(held.seed, SourceSeed) or held.lead.role != held.seed.kind:
            return Failure(Cause.BAD_SOURCE, f"Its query cannot read a source of the kind “{held.lead.role}”.")
        try:
            return partial(held.seed.reader(find_engine), SourceReader(self._visitor, errand))
        except Failure as failure:
            return failure

    def _login(self, held: HeldSlice) -> Login | Failure | None:
        run = held.slice.run
        login_id = held.seed.params.login_id
        if login_id is None:
            return None
        if (run.pk, login_id) not in self._logins:
            self._logins[run.pk, login_id] = _open_login(run, login_id)
        opened = self._logins[run.pk, login_id]
        if isinstance(opened, Failure):
            return opened
        opened.login.blocklist = held.blocklist
        return opened.login

    def let_go(self, slices: Iterable[HeldSlice]) -> None:
        """Addresses that are not done with go back to the frontier."""
        slices = list(slices)
        if unfinished := [visit for held in slices for visit in held.visits.values() if visit.cancel()]:
            self._loop.run_until_complete(asyncio.wait(unfinished, timeout=5))
        self.slices = [held for held in self.slices if all(held is not gone for gone in slices)]
        frontier.give_back(self._lease, [held.slice.pk for held in slices if held.slice.urls])
        for key in [key for key in self._logins if all(held.slice.run_id != key[0] for held in self.slices)]:
            if isinstance(opened := self._logins.pop(key), OpenedLogin):
                opened.keep()

    def share_hosts(self) -> None:
        self._sharing.settle({name: host.gate for name, host in self._hosts.items()})

    def release_idle_hosts(self) -> None:
        self._sharing.answer_calls()
        if idle := self._hosts.keys() - {held.slice.host for held in self.slices}:
            with transaction.atomic():
                frontier.renew(self._lease)
                for name in sorted(idle):
                    host = self._hosts.pop(name)
                    Host.objects.filter(name=name, lease=self._lease).update(
                        lease=None, connections=host.gate.allowed, script_verdicts=host.scripts.export()
                    )
                    self._sharing.give_up(name, host.gate)


def _open_login(run: Run, login_id: str) -> OpenedLogin | Failure:
    """Open a login of the run's owner, or say why it cannot be used. The command line may use anyone's."""
    if run.owner_id is not None or run.source_kind == SourceKind.COMMAND:
        if opened := OpenedLogin.open(login_id, run.owner, str(run.pk)):
            return opened
        if (run.owner.logins if run.owner else SiteLogin.objects).filter(pk=login_id).exists():
            detail = (
                "The query's login cannot be read, because Harvester's secret key has changed since it was entered."
            )
            return Failure(Cause.LOGIN_REFUSED, detail)
    return Failure(Cause.LOGIN_REFUSED, f"The query's login is gone, or is not one of {run.owner_name}.")


async def _outcome_of(task: Callable[[], Awaitable[Seen]] | Failure, url: str) -> Seen:
    try:
        return task if isinstance(task, Failure) else await task()
    except Failure as failure:
        return failure
    except Exception as error:
        logger.exception("Visiting %s raised an error.", url)
        return Failure(Cause.INTERNAL, f"Harvester met an unexpected {type(error).__name__} on this page.")
