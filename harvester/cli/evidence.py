import sys
from collections.abc import Iterable
from pathlib import Path

import click

from harvester.cli.output import OUTPUT, write_whole
from harvester.cli.store import named, opened_store


@click.command()
@click.argument("collection")
@click.option(
    "--format",
    "kind",
    type=click.Choice(["jsonl", "csv", "wacz"], case_sensitive=False),
    default="jsonl",
    show_default=True,
)
@click.option("--output", type=OUTPUT, default="-", help="By default, standard output.")
@click.option("--search", default="", metavar="WORDS", help="Only the documents that hold these.")
def export(collection: str, kind: str, output: Path, search: str) -> None:
    """Write a collection's documents with their evidence.

    COLLECTION is its name or id.
    """
    with opened_store():
        from collections_app.documents.finding import Criteria
        from collections_app.evidence import exports
        from collections_app.models import Collection

        found = named(Collection.objects.on_stage(), collection, "collection")
        documents = Criteria(search).documents(Collection.objects.filter(pk=found.pk))
        write_whole(output, exports.export(None, found, documents, kind))


@click.command()
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
def verify(file: Path | None) -> None:
    """Check the store, or an export, against its hashes. Exits with 1 on a mismatch."""
    unchecked = ""
    if file:
        from harvester.engine.evidence.checking import ExportCheck

        check = ExportCheck(file)
        count = _report(check.problems())
        checked = f"{check.documents:,} documents"
        unchecked = check.unchecked
    else:
        with opened_store():
            from collections_app.evidence.verifying import problems_in
            from collections_app.models import Collection

            collections = list(Collection.objects.on_stage().order_by("created_at"))
            count = _report(f"“{each}”: {problem}" for each in collections for problem in problems_in(each))
            checked = f"{sum(each.chain_length for each in collections):,} records"
    if unchecked:
        click.echo(f"Not checked: {unchecked}")
    if count:
        verdict = f"Problems: {count:,}."
    elif unchecked:
        verdict = "No mismatch was found, but not everything could be checked."
    else:
        verdict = "All is intact."
    click.echo(f"Checked {checked}. {verdict}")
    sys.exit(1 if count else 0)


def _report(problems: Iterable[str]) -> int:
    count = 0
    for problem in problems:
        # Parts of it come from the file, and must not steer the terminal.
        click.echo("".join(each if each.isprintable() else "?" for each in problem))
        count += 1
    return count
