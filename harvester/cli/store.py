"""Opens the store for a command."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import click
from filelock import FileLock, Timeout

from harvester.home import home, public_url


@contextmanager
def opened_store(*, migrate: bool = True) -> Iterator[None]:
    """Set Django up, and turn what a user can mend into a message with no traceback."""
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "harvester.settings")
    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.db import DatabaseError

    from harvester.common.errors import Refusal

    try:
        django.setup()
        if migrate:
            _migrate()
        yield
    except (ImproperlyConfigured, Refusal, OSError) as error:
        raise click.ClickException(str(error)) from None
    except DatabaseError as error:
        raise click.ClickException(f"The database cannot be used: {error}") from None


@contextmanager
def sole_use_of_home() -> Iterator[None]:
    try:
        held = FileLock(home() / "up.lock", timeout=0).acquire()
    except Timeout:
        raise click.ClickException(f"Harvester is already running on {home()}, at {public_url()}.") from None
    except OSError as error:
        raise click.ClickException(f"HARVESTER_HOME cannot be used: {error}") from None
    with held:
        yield


def named(candidates: Iterable[Any], name_or_id: str, what: str) -> Any:
    found = [each for each in candidates if name_or_id in (each.name, str(each.pk))]
    if not found:
        raise click.ClickException(f"There is no {what} “{name_or_id}”.")
    if len(found) > 1:
        ids = ", ".join(str(each.pk) for each in found)
        raise click.ClickException(f"Several {what}s are named “{name_or_id}”. Give one's id: {ids}.")
    return found[0]


def _migrate() -> None:
    from harvester.workflows.upgrading import bring_up_to_date

    with FileLock(home() / "migrate.lock"):
        if backup := bring_up_to_date():
            click.echo(f"The database has been migrated. Its earlier state is in {backup}.", err=True)
