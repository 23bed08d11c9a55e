from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def keep_places(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for look in apps.get_model("collections_app", "LastLook").objects.all():
        look.bookmark = look.bookmark_before = {"in_others": look.capture_id}
        look.save(update_fields=["bookmark", "bookmark_before"])


class Migration(migrations.Migration):
    dependencies = [("collections_app", "0003_shares_erasures_and_lacking_images")]
    operations = [
        migrations.AddField("lastlook", "bookmark", models.JSONField(default=dict)),
        migrations.AddField("lastlook", "bookmark_before", models.JSONField(default=dict)),
        migrations.RunPython(keep_places, migrations.RunPython.noop),
        migrations.RemoveField("lastlook", "capture_id"),
    ]
