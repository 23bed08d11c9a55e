from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps


def gather_params(apps: StateApps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    engines = apps.get_model("projects", "SearchEngine").objects.using(schema_editor.connection.alias)
    for engine in engines.all():
        engine.params = {"url": engine.url}
        if engine.kind == "site":
            engine.params["selector"] = engine.selector
        if engine.kind == "brave":
            # It stays encrypted as it is.
            engine.params["key"] = engine.key
        engine.save(update_fields=["params"])


class Migration(migrations.Migration):
    dependencies = [("projects", "0004_digest_bookmark")]

    operations = [
        migrations.AlterField("channel", "kind", models.CharField(max_length=30)),
        migrations.AlterField("sitelogin", "kind", models.CharField(max_length=30)),
        migrations.AlterField("searchengine", "kind", models.CharField(max_length=30)),
        migrations.AddField("searchengine", "params", models.JSONField(default=dict)),
        migrations.RunPython(gather_params),
        migrations.RemoveField("searchengine", "url"),
        migrations.RemoveField("searchengine", "selector"),
        migrations.RemoveField("searchengine", "key"),
    ]
