from pathlib import Path
from typing import BinaryIO

import click

from harvester.cli.output import OUTPUT, write_whole
from harvester.cli.store import named, opened_store


@click.command("export-project")
@click.argument("project")
@click.argument("file", type=OUTPUT)
def export_project(project: str, file: Path) -> None:
    """Write a project to a ZIP file.

    PROJECT is its name or id. Batches and schedules do not go along.
    """
    with opened_store():
        from harvester.workflows.archive import exporting
        from projects.models import BACKSTAGE, Project

        found = named(Project.objects.exclude(built_in__in=BACKSTAGE), project, "project")
        write_whole(file, exporting.export_project(None, found))


@click.command("import-project")
@click.argument("file", type=click.File("rb"))
@click.option("--manager", required=True, metavar="NAME", help="The user who manages the new project.")
def import_project(file: BinaryIO, manager: str) -> None:
    """Make a new project from an exported one, and print its id."""
    with opened_store():
        from harvester.workflows.archive import importing
        from projects.accounts.users import find_user

        click.echo(importing.import_project(find_user(manager), file).pk)
