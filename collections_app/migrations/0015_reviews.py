import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("collections_app", "0014_search_folds_more"),
        ("projects", "0007_drop_last_use"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveField(
            model_name="lastlook",
            name="bookmark_before",
        ),
        migrations.CreateModel(
            name="PrivateFeed",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("important_only", models.BooleanField()),
                ("sha256", models.CharField(max_length=64, unique=True)),
                (
                    "maker",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="feeds", to=settings.AUTH_USER_MODEL
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="feeds", to="projects.project"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ReportSchedule",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("important_only", models.BooleanField()),
                ("every", models.CharField(choices=[("week", "Every Monday"), ("day", "Every day")], max_length=10)),
                ("due_at", models.DateTimeField(db_index=True, null=True)),
                ("covered_until", models.DateTimeField()),
                ("bookmark", models.JSONField()),
                (
                    "channel",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="report_schedules",
                        to="projects.channel",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Review",
            fields=[
                (
                    "capture",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="review",
                        serialize=False,
                        to="collections_app.capture",
                    ),
                ),
                ("uuid", models.UUIDField(default=uuid.uuid4, unique=True)),
                ("significance", models.CharField(max_length=5)),
                ("likeness", models.CharField(max_length=32, null=True)),
                (
                    "state",
                    models.CharField(
                        choices=[("new", "New"), ("reviewed", "Reviewed"), ("important", "Important")],
                        default="new",
                        max_length=10,
                    ),
                ),
                ("marked_by", models.CharField(blank=True, max_length=150)),
                ("marked_at", models.DateTimeField(null=True)),
                ("assignee", models.CharField(max_length=150, null=True)),
                (
                    "collection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reviews",
                        to="collections_app.collection",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Comment",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("author_name", models.CharField(max_length=150)),
                ("text", models.TextField()),
                (
                    "review",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="comments",
                        to="collections_app.review",
                    ),
                ),
            ],
            options={
                "ordering": ["created_at"],
            },
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(fields=["collection", "significance", "capture"], name="collections_collect_5b5d43_idx"),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                fields=["collection", "significance", "state", "capture"], name="collections_collect_d5270f_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("likeness__isnull", False)),
                fields=["collection", "likeness", "significance", "state", "capture"],
                name="alike_reviews",
            ),
        ),
        migrations.AddIndex(
            model_name="review",
            index=models.Index(
                condition=models.Q(("assignee__isnull", False)),
                fields=["collection", "assignee", "significance", "state", "capture"],
                name="assigned_reviews",
            ),
        ),
    ]
