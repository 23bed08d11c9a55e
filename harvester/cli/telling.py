"""Works out messages. The scheduler starts this when there are any to work out."""

import faulthandler
import os
import sys

import click

from harvester.cli.store import opened_store

# Harvests get the processor first. Any nicer, and it would be slow to give SQLite's write lock back.
_NICENESS = 5


@click.command(hidden=True)
@click.argument("what", type=click.Choice(["runs", "digests"]))
def tell(what: str) -> None:
    """Tell the changes of the runs that have ended, or make the digests that are due."""
    parent = os.getppid()
    with opened_store(migrate=False):
        from collections_app.harvesting.worker.processes import cap_memory
        from harvester.engine.visit.reading_processes import LONGEST_READING_SECONDS
        from scheduling.alerts.digests import post_due_digests
        from scheduling.alerts.telling import tell_due

        def at_each_step() -> None:
            if os.getppid() != parent:
                sys.exit()  # The scheduler has ended, and the next one starts afresh.
            # A parser that hangs holds the GIL, so only this timer, which runs in C, can end the process.
            faulthandler.dump_traceback_later(2 * LONGEST_READING_SECONDS, exit=True, file=sys.__stderr__ or sys.stderr)

        os.nice(_NICENESS)
        cap_memory()
        if what == "runs":
            tell_due(at_each_step)
        else:
            post_due_digests(at_each_step)
