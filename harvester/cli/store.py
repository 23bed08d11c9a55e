"""Opens the store for a command."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import click
from filelock import FileLock

from harvester.home import home


@contextmanager
def opened_store(*, migrate: bool = True) -> Iterator[None]:
    """Sets Django up, and turns what a user can mend into a message with no traceback."""
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "harvester.settings")
    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.db import OperationalError

    from projects.errors import Refusal

    try:
        django.setup()
        if migrate:
            _migrate()
        yield
    except (ImproperlyConfigured, Refusal, OSError) as error:
        raise click.ClickException(str(error)) from None
    except OperationalError as error:
        raise click.ClickException(f"The database cannot be used: {error}") from None


def named(candidates: Iterable[Any], name_or_id: str, what: str) -> Any:
    found = [each for each in candidates if name_or_id in (each.name, str(each.pk))]
    if not found:
        raise click.ClickException(f"There is no {what} “{name_or_id}”.")
    if len(found) > 1:
        ids = ", ".join(str(each.pk) for each in found)
        raise click.ClickException(f"Several {what}s are named “{name_or_id}”. Give one's id: {ids}.")
    return found[0]


def _migrate() -> None:
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    with FileLock(home() / "migrate.lock"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)
