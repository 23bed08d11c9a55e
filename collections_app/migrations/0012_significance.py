import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("collections_app", "0011_reading_again"),
    ]

    operations = [
        migrations.AddField(
            model_name="change",
            name="grounds",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="change",
            name="judged_against",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="change",
            name="significance",
            field=models.CharField(default="major", max_length=5),
        ),
        migrations.AddField(
            model_name="change",
            name="traces",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="logline",
            name="significance",
            field=models.CharField(default="", max_length=5),
        ),
        migrations.CreateModel(
            name="TextRule",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("host", models.CharField(max_length=255)),
                ("author_name", models.CharField(max_length=150)),
                ("text", models.TextField()),
                ("is_pattern", models.BooleanField()),
                (
                    "collection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)ss",
                        to="collections_app.collection",
                    ),
                ),
                (
                    "page",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="collections_app.page",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="VerdictRule",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("host", models.CharField(max_length=255)),
                ("author_name", models.CharField(max_length=150)),
                ("significance", models.CharField(max_length=5)),
                ("grounds", models.JSONField()),
                (
                    "collection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)ss",
                        to="collections_app.collection",
                    ),
                ),
                (
                    "page",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="collections_app.page",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
    ]
