"""Gives each saved query a row for its last use, and for the earlier ones that its batches and runs still show."""

from typing import Any, NamedTuple
from uuid import UUID

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


class Use(NamedTuple):
    batch_id: UUID | None
    collection_id: UUID | None
    owner_id: int | None
    is_restricted: bool


def find_query_uses(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    batches = apps.get_model("scheduling", "Batch").objects.all()
    for query in apps.get_model("projects", "SavedQuery").objects.iterator(20):
        uses = _uses_of(apps, query)
        owners = {use.owner_id for use in uses}
        # 0.1.0 did not record editors. The only person to have used a query is taken to have written it.
        if query.editor_id is None and len(owners) == 1 and any(use.is_restricted for use in uses):
            query.editor_id = uses[0].owner_id
            query.save(update_fields=["editor_id"])
        is_all_hidden = query.collection_id and all(use.is_restricted for use in uses)
        if not is_all_hidden:
            uses = [use for use in uses if query.editor_id and use.owner_id == query.editor_id]
        places = {(use.batch_id, use.collection_id) for use in uses}
        places.update(batches.filter(pk=query.batch_id).values_list("pk", "collection_id"))
        if query.collection_id and all(collection_id != query.collection_id for _, collection_id in places):
            places.add((None, query.collection_id))
        for batch_id, collection_id in places:
            query.uses.create(batch_id=batch_id, collection_id=collection_id)


def _uses_of(apps: Apps, query: Any) -> list[Use]:
    uses = []
    copies = apps.get_model("scheduling", "BatchQuery").objects.filter(name=query.name)
    for copy in copies.select_related("batch__collection"):
        if copy.seed == query.seed:
            batch = copy.batch
            is_restricted = bool(batch.collection and batch.collection.restricted)
            uses.append(Use(batch.pk, batch.collection_id, batch.owner_id, is_restricted))
    runs = apps.get_model("collections_app", "Run").objects.filter(source_id=query.pk)
    for collection_id, owner_id, is_restricted in runs.values_list("collection", "owner", "collection__restricted"):
        uses.append(Use(None, collection_id, owner_id, is_restricted))
    return uses


class Migration(migrations.Migration):
    dependencies = [
        ("projects", "0006_query_uses"),
        ("scheduling", "0004_unsettled_runs"),
    ]
    operations = [migrations.RunPython(find_query_uses, migrations.RunPython.noop)]
