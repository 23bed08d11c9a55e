"""The `harvester` command. Django is imported only by the commands that need it, once they run."""

import click

from harvester.cli import backups, evidence, harvesting, people, projects, serving


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="harvester")
def main() -> None:
    """Keeps collections of web pages up to date."""


for _command in (
    serving.up,
    serving.web,
    serving.beat,
    serving.worker,
    serving.prepare,
    people.user,
    people.token,
    harvesting.harvest,
    evidence.export,
    evidence.verify,
    backups.backup,
    backups.restore,
    projects.export_project,
    projects.import_project,
):
    main.add_command(_command)
