from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def keep_places(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for channel in apps.get_model("projects", "Channel").objects.all():
        channel.digest_bookmark = {"in_others": channel.digest_mark}
        channel.save(update_fields=["digest_bookmark"])


class Migration(migrations.Migration):
    dependencies = [("projects", "0003_voided_links_and_hidden_queries")]
    operations = [
        migrations.AddField("channel", "digest_bookmark", models.JSONField(default=dict)),
        migrations.RunPython(keep_places, migrations.RunPython.noop),
        migrations.RemoveField("channel", "digest_mark"),
    ]
