from pathlib import Path
from typing import BinaryIO

import click

from harvester.cli.store import opened_store, sole_use_of_home


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Write the whole store to one file.

    Harvester may be running. The file holds the secret key, so guard it.
    """
    with opened_store():
        from harvester.workflows.backups import write_backup

        write_backup(file)
    click.echo(f"Backed up to {file}: {file.stat().st_size / 2**20:,.1f} MB.")


@click.command()
@click.argument("file", type=click.File("rb"))
def restore(file: BinaryIO) -> None:
    """Load a backup into an empty home.

    Its database and storage may be of another kind than those that were backed up.
    """
    with sole_use_of_home(), opened_store(migrate=False):
        from harvester.workflows import backups

        backups.restore(file)
    click.echo("Restored. `harvester verify` checks it, and `harvester up` runs its schedules.")
