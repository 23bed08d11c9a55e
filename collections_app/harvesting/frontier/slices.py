"""Cuts a run's addresses into slices, and works through them level by level."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, zip_longest

from django.db.models import Min

from collections_app.harvesting.origin import PAGE, AddressGroup
from collections_app.models import Run, Slice
from harvester.common import bulk
from harvester.engine.discover.details import NO_DETAILS
from harvester.engine.urls import host_of

SLICE_LENGTH = 32


def enqueue(groups: Iterable[AddressGroup]) -> None:
    bulk.insert(Slice, [row for group in groups for row in _rows_for(group)])


def _rows_for(group: AddressGroup) -> Iterable[bulk.Row]:
    addresses = group.addresses
    by_host = defaultdict(list)
    for url in addresses:
        by_host[host_of(url)].append(url)
    # A source may list tens of thousands of pages, which a worker should hold for one source at a time.
    length = SLICE_LENGTH if group.origin.role == PAGE else 1
    lanes = [
        [(host, urls[start : start + length]) for start in range(0, len(urls), length)]
        for host, urls in by_host.items()
    ]
    # Interleaved, so that the first slices of a run reach all of its hosts.
    for host, urls in filter(None, chain.from_iterable(zip_longest(*lanes))):
        yield {
            "run_id": group.run_id,
            "host": host,
            "urls": urls,
            "details": {url: addresses[url].stored() for url in urls if addresses[url] is not NO_DETAILS},
            "origin": group.origin,
            "depth": group.depth,
            "deaths": 0,
        }


def advance(run: Run) -> bool:
    """Open the next level once this one is through, and return whether anything is left. The run must be locked."""
    if run.slices.filter(depth__lte=run.level).exists():
        return True
    lowest = run.slices.aggregate(lowest=Min("depth"))["lowest"]
    if lowest is None:
        return False
    run.level = lowest
    run.save(update_fields=["level"])
    return True
