"""Apart from the changes of tables around it, since PostgreSQL alters no table that its transaction has written to."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from django.db import migrations

_ROWS_AT_ONCE = 2_000


def _create(model: Any, rows: Iterator[Any]) -> None:
    while chunk := list(islice(rows, _ROWS_AT_ONCE)):
        model.objects.bulk_create(chunk)


def move_files(apps: Any, schema_editor: Any) -> None:
    for role in ("body", "rendered", "screenshot"):
        schema_editor.execute(
            "INSERT INTO collections_app_capturefile (capture_id, role, sha256, url, media_type)"
            f" SELECT id, '{role}', {role}_sha256, '', '' FROM collections_app_capture WHERE {role}_sha256 <> ''"
        )
    file = apps.get_model("collections_app", "CaptureFile")
    captures = apps.get_model("collections_app", "Capture").objects.exclude(images=[]).values_list("pk", "images")
    rows = (
        file(capture_id=pk, role="image", sha256=image["sha256"], url=image["url"], media_type=image["type"])
        for pk, images in captures.iterator()
        for image in images
    )
    _create(file, rows)


def move_changes(apps: Any, schema_editor: Any) -> None:
    change = apps.get_model("collections_app", "Change")
    documents = apps.get_model("collections_app", "Document").objects.filter(version__gt=1)
    rows = (
        change(
            document_id=pk,
            label=fields["label"],
            edits=fields.get("edits", 0),
            excerpt=fields.get("excerpt", []),
            digests=fields.get("digests", []),
            flips=flips,
        )
        for pk, fields, flips in documents.values_list("pk", "change_fields", "flips").iterator()
        if fields.get("label")
    )
    _create(change, rows)


class Migration(migrations.Migration):
    dependencies = [("collections_app", "0007_capture_files_and_changes")]

    # Only an empty store is ever migrated backwards, to take an older backup.
    operations = [
        migrations.RunPython(move_files, migrations.RunPython.noop),
        migrations.RunPython(move_changes, migrations.RunPython.noop),
    ]
