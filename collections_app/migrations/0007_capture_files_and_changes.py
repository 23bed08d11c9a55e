import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("collections_app", "0006_browser_warnings")]

    operations = [
        migrations.AddField(
            "capture", "record_version", models.PositiveSmallIntegerField(default=1), preserve_default=False
        ),
        migrations.CreateModel(
            name="CaptureFile",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("role", models.CharField(max_length=16)),
                ("sha256", models.CharField(max_length=64)),
                ("url", models.TextField()),
                ("media_type", models.TextField()),
                (
                    "capture",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="file_rows",
                        to="collections_app.capture",
                    ),
                ),
            ],
        ),
        # The new table's accessor takes this name.
        migrations.RenameField("document", "change", "change_fields"),
        migrations.CreateModel(
            name="Change",
            fields=[
                (
                    "document",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="change",
                        serialize=False,
                        to="collections_app.document",
                    ),
                ),
                ("label", models.CharField(max_length=16)),
                ("edits", models.PositiveIntegerField()),
                ("excerpt", models.JSONField()),
                ("digests", models.JSONField()),
                ("flips", models.PositiveIntegerField()),
            ],
            options={
                "indexes": [models.Index(condition=models.Q(flips__gte=2), fields=["flips"], name="flapping_changes")]
            },
        ),
    ]
