from django.apps.registry import Apps
from django.db import migrations


def mark_as_major(apps: Apps, schema_editor: object) -> None:
    apps.get_model("collections_app", "LogLine").objects.filter(result="changed").update(significance="major")


class Migration(migrations.Migration):
    dependencies = [
        ("collections_app", "0012_significance"),
    ]

    operations = [
        migrations.RunPython(mark_as_major, migrations.RunPython.noop),
    ]
