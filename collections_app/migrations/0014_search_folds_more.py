"""Makes the search index anew, now that it reads ß as ss, skips invisible characters and parts raised figures."""

from itertools import islice

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from collections_app import search

EMPTYING = {
    "sqlite": "INSERT INTO document_search (document_search) VALUES ('delete-all')",
    "postgresql": "DELETE FROM document_search",
}
AT_A_TIME = 200


def index_again(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    # All of it, because FTS5 forgets one document only when told the very words that it was given.
    editor.execute(EMPTYING[editor.connection.vendor])
    documents = apps.get_model("collections_app", "Document").objects.order_by("pk")
    entries = documents.values_list("pk", "title", "text").iterator(AT_A_TIME)
    while some := list(islice(entries, AT_A_TIME)):
        search.index(some)


class Migration(migrations.Migration):
    dependencies = [("collections_app", "0013_earlier_changes_are_major")]
    operations = [migrations.RunPython(index_again, migrations.RunPython.noop)]
