"""Which migrations a database has had, and its tables as they then were."""

from typing import Any

from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from harvester.common.errors import Conflict

APPS = ("projects", "collections_app", "scheduling")

Migration = tuple[str, str]


def applied_migrations() -> list[Migration]:
    """Return the applied migrations of Harvester's own apps."""
    return sorted(key for key in MigrationRecorder(connection).applied_migrations() if key[0] in APPS)


def require_known(migrations: list[Migration], what: str) -> None:
    if unknown := set(migrations) - MigrationLoader(None).graph.nodes.keys():
        raise Conflict(f"{what} was written by a newer version of Harvester ({'.'.join(max(unknown))}). Upgrade first.")


def models_at(migrations: list[Migration]) -> dict[str, Any]:
    """Return our models as these migrations leave them, by label. They are made at run time, and so have no type."""
    state = MigrationLoader(None).project_state(migrations)
    ours = (model for model in state.apps.get_models(include_auto_created=True) if model._meta.app_label in APPS)
    return {model._meta.label_lower: model for model in ours}


def migrate_to(migrations: list[Migration] | None) -> None:
    """Migrate the database up to these migrations. None means the latest."""
    executor = MigrationExecutor(connection)
    latest_of_each = list(dict(sorted(migrations or ())).items())
    executor.migrate(latest_of_each or executor.loader.graph.leaf_nodes())
