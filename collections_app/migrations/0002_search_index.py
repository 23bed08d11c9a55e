from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

STATEMENTS = {
    "sqlite": ["CREATE VIRTUAL TABLE document_search USING fts5(words, content='', columnsize=0)"],
    "postgresql": [
        "CREATE TABLE document_search (id bigint NOT NULL, words tsvector NOT NULL)",
        "CREATE INDEX document_search_id ON document_search (id)",
        "CREATE INDEX document_search_words ON document_search USING gin (words)",
    ],
}


def create_index(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in STATEMENTS[editor.connection.vendor]:
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("collections_app", "0001_initial")]
    operations = [migrations.RunPython(create_index, lambda apps, editor: editor.execute("DROP TABLE document_search"))]
