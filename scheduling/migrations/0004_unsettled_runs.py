from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def mark_unsettled_runs(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    open_runs = apps.get_model("scheduling", "OpenRun").objects.values("run")
    finished = apps.get_model("collections_app", "Run").objects.filter(status="finished")
    finished.filter(pk__in=open_runs).update(awaits_settling=True)


class Migration(migrations.Migration):
    dependencies = [
        ("collections_app", "0005_awaits_settling"),
        ("scheduling", "0003_hide_restricted_queries"),
    ]
    operations = [migrations.RunPython(mark_unsettled_runs, migrations.RunPython.noop)]
