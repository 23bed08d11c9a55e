"""Finds the saved queries that went only into restricted work, and makes them as hidden as that."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def hide_restricted_queries(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    copies = apps.get_model("scheduling", "BatchQuery").objects.exclude(batch__collection=None)
    runs = apps.get_model("collections_app", "Run").objects.all()
    for query in apps.get_model("projects", "SavedQuery").objects.iterator(20):
        named_alike = copies.filter(name=query.name).select_related("batch__collection").order_by("pk")
        uses = [copy.batch for copy in named_alike if copy.seed == query.seed]
        uses += runs.filter(source_id=query.pk).select_related("collection").order_by("created_at")
        if uses and all(use.collection.restricted for use in uses):
            query.collection_id = uses[-1].collection_id
            query.editor_id = uses[-1].owner_id
            query.save(update_fields=["collection_id", "editor_id"])


class Migration(migrations.Migration):
    dependencies = [
        ("projects", "0003_voided_links_and_hidden_queries"),
        ("scheduling", "0002_held_up_by"),
    ]
    operations = [migrations.RunPython(hide_restricted_queries, migrations.RunPython.noop)]
