"""A worker's loop: claim slices, let the visits run for a moment, save what has finished, and again.

It is one thread. The event loop runs in bursts, and the ORM, which refuses to share a thread with a running loop,
is used between them.
"""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from uuid import UUID

from django.conf import settings
from django.db import Error

from collections_app import heartbeats, storage
from collections_app.browser_warnings import note_browser_start
from collections_app.harvesting import frontier, saving, upkeep
from collections_app.harvesting.findings import Finding
from collections_app.harvesting.hand import Hand
from collections_app.harvesting.judging import judge
from collections_app.models import Heartbeat, Lease, Run, Slice
from collections_app.models.runs import WORKABLE
from harvester.engine.ads import ad_blocker
from harvester.engine.browser.confinement import Confinement
from harvester.engine.browser.pool import TABS
from harvester.engine.extract import extract_html
from harvester.engine.options import Options
from harvester.engine.throttle import Gates
from harvester.engine.visit import EngineSettings, Visitor

logger = logging.getLogger(__name__)

BURST_SECONDS = 0.15
RENEW_EVERY_SECONDS = 2
SLICES_PER_CLAIM = 4
_GATHER_CALLS_SECONDS = 0.005
# A host with no more than this many visits left gets its next slice, so that its connections never run dry.
_TOP_UP_AT = 12
_CPU_BOUND = 0.6
_LONGEST_STALL_SECONDS = 8
# Answers that need no reading, such as a 304. More of them are taken at once.
_QUICK_VISIT_SECONDS = 0.0005


def work(
    *,
    on_run_end: saving.OnRunEnd = lambda run: None,
    carry_on: Callable[[], bool] = lambda: True,
    only_run: Run | None = None,
    linger_seconds: float = 0,
) -> None:
    """Harvest until no slice is waiting, or until `only_run` has ended. `carry_on` is asked at every turn."""
    lease = frontier.open_lease(only_run)
    with asyncio.Runner() as runner:
        loop = runner.get_loop()
        visitor = loop.run_until_complete(_open_visitor())
        hand = Hand(lease, visitor, loop)
        try:
            _Shift(lease, visitor, hand, loop, on_run_end).work(carry_on, linger_seconds)
            hand.let_go(hand.slices)
            hand.release_idle_hosts()
            lease.delete()
        except frontier.LeaseLost:
            logger.warning("This worker was silent for too long, and others have taken over its work.")
        except Error:
            # No page is to blame, so this must not count as a death.
            with suppress(Error):
                lease.delete()
            raise
        except Exception:
            upkeep.bury(Lease.objects.filter(pk=lease.pk))
            raise
        finally:
            for visit in hand.visits:
                visit.cancel()
            loop.run_until_complete(visitor.close())


def warm_up() -> None:
    """What a first page would otherwise wait for. It opens no connection, so that the process can be forked."""
    extract_html("<p class=a>Text.</p>", "http://localhost/", Options(), ad_blocker(settings.FILTER_LISTS))
    storage.load_driver()


async def _open_visitor() -> Visitor:
    return Visitor(
        EngineSettings(settings.ADDRESS_GUARD, settings.BROWSER, settings.CONNECTIONS_PER_HOST, settings.FILTER_LISTS)
    )


async def _let_run(visits: list[asyncio.Task], gates: Gates, *, until: float) -> bool:
    """Wait for the visits, or until that time. Return True if the wait was cut short by a gate that needs attention."""
    finished = asyncio.create_task(asyncio.wait(visits))
    called = asyncio.create_task(gates.need_attention.wait())
    await asyncio.wait([finished, called], timeout=until - time.monotonic(), return_when=asyncio.FIRST_COMPLETED)
    is_cut_short = called.done() and not finished.done() and time.monotonic() < until
    finished.cancel()
    called.cancel()
    # Calls come in groups, as a page's images do, and one transaction can answer them all.
    await asyncio.sleep(_GATHER_CALLS_SECONDS if is_cut_short else 0)
    return is_cut_short


class _Shift:
    def __init__(
        self, lease: Lease, visitor: Visitor, hand: Hand, loop: asyncio.AbstractEventLoop, on_run_end: saving.OnRunEnd
    ) -> None:
        self._lease, self._visitor, self._hand, self._loop, self._on_run_end = lease, visitor, hand, loop, on_run_end
        self._renewed_at, self._not_at_work = 0.0, time.time() - time.process_time()
        self._is_cpu_bound = self._was_quick = False
        self._noted_confinement: Confinement | None = None

    def work(self, carry_on: Callable[[], bool], linger_seconds: float) -> None:
        busy_at = time.monotonic()
        while carry_on():
            self._stay_alive()
            self._claim()
            self._hand.release_idle_hosts()
            self._hand.share_hosts()
            self._close_ended_sessions()
            if self._hand.slices:
                self._burst()
                if self._was_held_up():
                    self._hand.let_go(self._hand.slices)
                self._note_confinement()
                self._save_finished()
                self._let_go()
                busy_at = time.monotonic()
            elif self._has_reason_to_wait(time.monotonic() - busy_at < linger_seconds):
                self._loop.run_until_complete(asyncio.sleep(0.02))
                self._was_held_up()  # With nothing in hand, that does no harm.
            else:
                return

    def _was_held_up(self) -> bool:
        """By a sleep, or a wait for the database. Visits that ran out of time meanwhile are not the pages' fault."""
        before, self._not_at_work = self._not_at_work, time.time() - time.process_time()
        return self._not_at_work - before > _LONGEST_STALL_SECONDS

    def _has_reason_to_wait(self, was_busy_lately: bool) -> bool:
        if self._lease.only_run_id:
            return Run.objects.active().filter(pk=self._lease.only_run_id).exists()
        # An open browser and warm caches are worth keeping for the next run, and another's host may come free.
        return was_busy_lately

    def _stay_alive(self) -> None:
        if time.monotonic() - self._renewed_at > RENEW_EVERY_SECONDS:
            frontier.renew(self._lease)
            self._renewed_at = time.monotonic()
            if self._lease.only_run_id:
                upkeep.attend()  # A command may have no scheduler beside it.
            else:
                heartbeats.beat(Heartbeat.Part.WORKER)

    def _claim(self) -> None:
        """Take no more than keeps this worker busy: what is left in the frontier is what other workers can share."""
        held, per_host = self._hand.slices, self._hand.visits_per_host()
        if not frontier.has_free_slices():
            return
        if (
            len(held) >= 2 * settings.HOSTS_PER_WORKER
            or any(each.slice.deaths >= frontier.SUSPECT_AFTER_DEATHS for each in held)
            or (self._is_cpu_bound and per_host.total() > SLICES_PER_CLAIM * frontier.SLICE_LENGTH)
        ):
            return
        full_hosts = [host for host, visits in per_host.items() if visits > _TOP_UP_AT]
        # A queue for the browser is no reason to keep other runs waiting, only to take no more of the same.
        queued = {each.slice.run_id for each in held} if self._visitor.browser.demand > 4 * TABS else set()
        count = SLICES_PER_CLAIM * (3 if self._was_quick else 2 if held and not self._is_cpu_bound else 1)
        wanted = frontier.Appetite(count, full_hosts, queued, is_idle=not held, shares=self._is_cpu_bound)
        wanted.held_hosts, wanted.room_for_hosts = set(per_host), settings.HOSTS_PER_WORKER - len(per_host)
        self._hand.take(frontier.claim(self._lease, wanted))

    def _burst(self) -> None:
        started, cpu_started, visits = time.monotonic(), time.process_time(), self._hand.visits
        gates = self._visitor.gates
        while self._loop.run_until_complete(_let_run(visits, gates, until=started + BURST_SECONDS)):
            self._hand.share_hosts()
        took = time.monotonic() - started
        self._is_cpu_bound = time.process_time() - cpu_started > _CPU_BOUND * took
        self._was_quick = all(visit.done() for visit in visits) and took < len(visits) * _QUICK_VISIT_SECONDS

    def _note_confinement(self) -> None:
        confinement = self._visitor.browser.confinement
        if confinement and confinement != self._noted_confinement:
            note_browser_start(self._lease.home, confinement.warning)
            self._noted_confinement = confinement

    def _save_finished(self) -> None:
        per_run: defaultdict[UUID, tuple[list[Slice], list[Finding]]] = defaultdict(lambda: ([], []))
        for held in self._hand.slices:
            if finished := held.take_finished():
                slices, findings = per_run[held.slice.run_id]
                slices.append(held.slice)
                for finding in judge(held, finished, self._visitor.ads, meanwhile=self._stay_alive):
                    findings.append(finding)
                    self._stay_alive()
        for slices, findings in per_run.values():
            saving.save(self._lease, slices, findings, self._on_run_end)

    def _let_go(self) -> None:
        """Of slices that are through, and of those whose run has been paused or ended."""
        wanted = set(self._lease.slices.filter(run__status__in=WORKABLE).values_list("pk", flat=True))
        self._hand.let_go(held for held in self._hand.slices if not held.visits or held.slice.pk not in wanted)

    def _close_ended_sessions(self) -> None:
        runs = {str(held.slice.run_id) for held in self._hand.slices}
        self._loop.run_until_complete(self._visitor.browser.keep_only(runs))
