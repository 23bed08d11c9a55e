"""Cuts a run's addresses into slices, and leases them to workers, in turn among runs."""

import os
import socket
from collections import defaultdict
from collections.abc import Collection as Container
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from itertools import chain, zip_longest
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import F, Min, Q, QuerySet
from django.utils import timezone

from collections_app import bulk
from collections_app.harvesting.leads import PAGE, Group
from collections_app.models import Host, Lease, Run, Slice, SourceKind, Status
from collections_app.models.runs import WORKABLE
from harvester.engine.details import NO_DETAILS
from harvester.engine.throttle import LONGEST_WAIT
from harvester.engine.urls import host_of

SLICE_LENGTH = 32
LEASE_LIFE = timedelta(seconds=15)
# A slice that has seen this many deaths holds one address, and is visited with nothing else going on.
SUSPECT_AFTER_DEATHS = 2
_CANDIDATES = 200


class LeaseLost(Exception):
    """Others took this worker for dead, and have its work now."""


def enqueue(groups: Iterable[Group]) -> None:
    rows = []
    for run_id, lead, depth, addresses in groups:
        by_host = defaultdict(list)
        for url in addresses:
            by_host[host_of(url)].append(url)
        # A source may list tens of thousands of pages, which a worker should hold for one source at a time.
        length = SLICE_LENGTH if lead.role == PAGE else 1
        lanes = [[(host, urls[n : n + length]) for n in range(0, len(urls), length)] for host, urls in by_host.items()]
        # Interleaved, so that the first slices of a run reach all of its hosts.
        for host, urls in filter(None, chain.from_iterable(zip_longest(*lanes))):
            details = {url: addresses[url].stored() for url in urls if addresses[url] is not NO_DETAILS}
            rows.append(
                {
                    "run_id": run_id,
                    "host": host,
                    "urls": urls,
                    "details": details,
                    "lead": lead,
                    "depth": depth,
                    "deaths": 0,
                }
            )
    bulk.insert(Slice, rows)


def advance(run: Run) -> bool:
    """Opens the next level once this one is through. Returns whether anything is left. The run must be locked."""
    if run.slices.filter(depth__lte=run.level).exists():
        return True
    lowest = run.slices.aggregate(lowest=Min("depth"))["lowest"]
    if lowest is not None:
        run.level = lowest
        run.save(update_fields=["level"])
    return lowest is not None


def this_home() -> str:
    return f"{socket.gethostname()}:{settings.HOME}"


def open_lease(only_run: Run | None) -> Lease:
    return Lease.objects.create(
        expires_at=timezone.now() + LEASE_LIFE, only_run=only_run, home=this_home(), pid=os.getpid()
    )


def renew(lease: Lease) -> None:
    """Inside a transaction this also fences it: the lease cannot be taken away before it ends."""
    if not Lease.objects.filter(pk=lease.pk).update(expires_at=timezone.now() + LEASE_LIFE):
        raise LeaseLost


def has_free_slices() -> bool:
    return bulk.any_row(Slice, "lease_id IS NULL")


def waiting(lease: Lease | None = None) -> QuerySet[Slice]:
    """Slices that `lease`, or else any new worker, could take now."""
    now = timezone.now()
    # Past the longest wait a slice is taken all the same, and its addresses fail with the reason.
    paused = Q(lease=None, paused_until__range=(now, now + timedelta(seconds=LONGEST_WAIT)))
    others = Lease.objects.exclude(pk=lease.pk) if lease else Lease.objects.all()
    closed_hosts = Host.objects.filter(Q(lease__in=others) | paused)
    slices = Slice.objects.filter(lease=None, run__status__in=WORKABLE, depth__lte=F("run__level")).exclude(
        host__in=closed_hosts
    )
    if lease and lease.only_run_id:
        return slices.filter(run=lease.only_run_id)
    return slices.exclude(run__source_kind=SourceKind.COMMAND)


@dataclass
class Appetite:
    slices: int
    full_hosts: Container[str] = ()
    full_runs: Container[UUID] = ()
    is_idle: bool = True
    # Takes fewer as the frontier runs out, so that all workers finish together.
    shares: bool = False
    held_hosts: Container[str] = ()
    room_for_hosts: int = _CANDIDATES


def claim(lease: Lease, wanted: Appetite) -> list[Slice]:
    """Slices, with the right to talk to their hosts."""
    queue = waiting(lease).exclude(host__in=wanted.full_hosts).exclude(run__in=wanted.full_runs)
    queue = queue if wanted.room_for_hosts > 0 else queue.filter(host__in=wanted.held_hosts)
    chosen = _choose(
        list(queue.order_by("run__served_at", "pk").values_list("pk", "host", "deaths")[:_CANDIDATES]), wanted
    )
    if not chosen:
        return []
    with transaction.atomic():
        renew(lease)
        names = sorted(set(chosen.values()))
        Host.objects.bulk_create([Host(name=name) for name in names], ignore_conflicts=True)
        free = Host.objects.select_for_update(skip_locked=True).filter(name__in=names, lease=None)
        Host.objects.filter(name__in=list(free.values_list("name", flat=True))).update(lease=lease)
        ours = Slice.objects.select_for_update(skip_locked=True).filter(pk__in=chosen, host__in=lease.hosts.all())
        Slice.objects.filter(pk__in=list(ours.filter(lease=None).values_list("pk", flat=True))).update(lease=lease)
    slices = list(lease.slices.filter(pk__in=chosen).select_related("run__collection"))
    now = timezone.now()
    for run_id in {taken.run_id for taken in slices}:
        Run.objects.filter(pk=run_id).update(served_at=now)
    for run_id in {taken.run_id for taken in slices if taken.run.status == Status.PENDING}:
        Run.objects.filter(pk=run_id, status=Status.PENDING).update(status=Status.RUNNING, started_at=now)
    return slices


def _choose(candidates: list[tuple[int, str, int]], wanted: Appetite) -> dict[int, str]:
    chosen, room = dict[int, str](), wanted.room_for_hosts
    count = min(wanted.slices, 1 + len(candidates) // 3) if wanted.shares else wanted.slices
    for pk, host, deaths in candidates:
        if deaths >= SUSPECT_AFTER_DEATHS:
            return chosen or ({pk: host} if wanted.is_idle else {})
        if host not in chosen.values() and (room > 0 or host in wanted.held_hosts):
            chosen[pk], room = host, room - (host not in wanted.held_hosts)
        if len(chosen) == count:
            break
    return chosen


def give_back(lease: Lease, slice_ids: Container[int]) -> None:
    if slice_ids:
        lease.slices.filter(pk__in=slice_ids).update(lease=None)
