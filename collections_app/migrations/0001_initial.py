import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("projects", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Document",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uuid", models.UUIDField(default=uuid.uuid4, unique=True)),
                ("version", models.PositiveIntegerField()),
                ("harvested_at", models.DateTimeField()),
                ("title", models.TextField()),
                ("author", models.TextField()),
                ("published_on", models.DateField(null=True)),
                ("language", models.CharField(max_length=16)),
                ("change", models.JSONField()),
                ("flips", models.PositiveIntegerField()),
                ("text", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Heartbeat",
            fields=[
                (
                    "part",
                    models.CharField(
                        choices=[("scheduler", "Scheduler"), ("worker", "Worker")],
                        max_length=10,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Lease",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("expires_at", models.DateTimeField()),
                ("home", models.TextField()),
                ("pid", models.PositiveIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Collection",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("name", models.CharField(max_length=200)),
                ("restricted", models.BooleanField(default=False)),
                ("on_hold", models.BooleanField(default=False)),
                ("document_count", models.PositiveBigIntegerField(default=0)),
                ("chain_length", models.PositiveBigIntegerField(default=0)),
                (
                    "chain_head",
                    models.CharField(
                        default="0000000000000000000000000000000000000000000000000000000000000000", max_length=64
                    ),
                ),
                ("stamped_number", models.PositiveBigIntegerField(default=0)),
                ("stamp_due_at", models.DateTimeField(db_index=True, null=True)),
                ("members", models.ManyToManyField(related_name="+", to=settings.AUTH_USER_MODEL)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="collections", to="projects.project"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="GoldPage",
            fields=[
                (
                    "document",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="gold",
                        serialize=False,
                        to="collections_app.document",
                    ),
                ),
                ("lines", models.JSONField()),
            ],
        ),
        migrations.AddField(
            model_name="document",
            name="collection",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="documents",
                to="collections_app.collection",
            ),
        ),
        migrations.CreateModel(
            name="Host",
            fields=[
                ("name", models.CharField(max_length=255, primary_key=True, serialize=False)),
                ("paused_until", models.DateTimeField(db_index=True, null=True)),
                ("connections", models.FloatField(null=True)),
                ("script_verdicts", models.JSONField(default=dict)),
                (
                    "lease",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="hosts",
                        to="collections_app.lease",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Page",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("url", models.CharField(max_length=2048)),
                ("host", models.CharField(max_length=255)),
                ("version", models.PositiveIntegerField()),
                ("checked_at", models.DateTimeField()),
                ("gone_at", models.DateTimeField(null=True)),
                ("script_built", models.BooleanField(default=False)),
                (
                    "collection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pages",
                        to="collections_app.collection",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="IgnoreRule",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("part", models.JSONField()),
                ("example", models.TextField()),
                ("author_name", models.CharField(max_length=150)),
                (
                    "page",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="ignore_rules",
                        to="collections_app.page",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="document",
            name="page",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="documents",
                to="collections_app.page",
            ),
        ),
        migrations.CreateModel(
            name="CheckSpan",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "result",
                    models.CharField(
                        choices=[
                            ("new", "New"),
                            ("changed", "Changed"),
                            ("unchanged", "Unchanged"),
                            ("gone", "Gone"),
                            ("blocked", "Blocked"),
                            ("excluded", "Excluded"),
                            ("failed", "Failed"),
                        ],
                        max_length=10,
                    ),
                ),
                ("first_at", models.DateTimeField()),
                ("last_at", models.DateTimeField()),
                ("count", models.PositiveBigIntegerField()),
                (
                    "document",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="spans",
                        to="collections_app.document",
                    ),
                ),
                (
                    "page",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="spans", to="collections_app.page"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Capture",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("version", models.PositiveIntegerField()),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("version", "New version"),
                            ("addition", "Captured again with other options"),
                            ("gone", "Gone"),
                            ("back", "Back"),
                        ],
                        max_length=10,
                    ),
                ),
                ("fetched_at", models.DateTimeField()),
                ("final_url", models.TextField()),
                ("http_status", models.PositiveSmallIntegerField()),
                ("headers", models.JSONField()),
                ("redirects", models.JSONField()),
                ("server_address", models.CharField(max_length=64)),
                ("body_sha256", models.CharField(max_length=64)),
                ("rendered_sha256", models.CharField(max_length=64)),
                ("screenshot_sha256", models.CharField(max_length=64)),
                ("images", models.JSONField()),
                ("text_from_browser", models.BooleanField()),
                ("extractor_version", models.PositiveSmallIntegerField()),
                ("notes", models.TextField()),
                ("run_id", models.UUIDField()),
                ("source_kind", models.CharField(max_length=10)),
                ("source_id", models.UUIDField()),
                ("source_name", models.CharField(max_length=200)),
                ("owner_name", models.CharField(max_length=150)),
                ("options", models.JSONField()),
                ("rules", models.JSONField()),
                (
                    "collection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="captures",
                        to="collections_app.collection",
                    ),
                ),
                (
                    "document",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="captures",
                        to="collections_app.document",
                    ),
                ),
                (
                    "page",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="captures", to="collections_app.page"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                (
                    "source_kind",
                    models.CharField(
                        choices=[
                            ("batch", "Batch"),
                            ("query", "Query"),
                            ("command", "Command"),
                            ("preview", "Preview"),
                        ],
                        max_length=10,
                    ),
                ),
                ("source_id", models.UUIDField()),
                ("source_name", models.CharField(max_length=200)),
                ("owner_name", models.CharField(max_length=150)),
                ("settings", models.JSONField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("running", "Running"),
                            ("paused", "Paused"),
                            ("finished", "Finished"),
                        ],
                        db_index=True,
                        default="pending",
                        max_length=10,
                    ),
                ),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("succeeded", "Succeeded"),
                            ("partial", "Partial"),
                            ("failed", "Failed"),
                            ("stopped", "Stopped"),
                        ],
                        max_length=10,
                        null=True,
                    ),
                ),
                ("cause", models.CharField(blank=True, max_length=20)),
                ("message", models.TextField(blank=True)),
                ("remarks", models.JSONField(default=list)),
                ("level", models.PositiveIntegerField(default=0)),
                ("spent", models.JSONField(default=dict)),
                ("total", models.PositiveIntegerField(default=0)),
                ("tally", models.JSONField(default=dict)),
                ("deliveries", models.PositiveIntegerField(default=0)),
                ("started_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                ("served_at", models.DateTimeField()),
                ("ends_at", models.DateTimeField(null=True)),
                ("retry_until", models.DateTimeField(null=True)),
                ("retry_at", models.DateTimeField(null=True)),
                ("fold_at", models.DateTimeField(db_index=True, null=True)),
                (
                    "collection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="collections_app.collection",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LogLine",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("url", models.TextField()),
                (
                    "result",
                    models.CharField(
                        choices=[
                            ("new", "New"),
                            ("changed", "Changed"),
                            ("unchanged", "Unchanged"),
                            ("gone", "Gone"),
                            ("blocked", "Blocked"),
                            ("excluded", "Excluded"),
                            ("failed", "Failed"),
                        ],
                        max_length=10,
                    ),
                ),
                ("cause", models.CharField(max_length=20)),
                ("detail", models.TextField()),
                ("http_status", models.PositiveSmallIntegerField(null=True)),
                ("delivered", models.BooleanField()),
                ("is_routine", models.BooleanField()),
                ("is_start", models.BooleanField()),
                ("seed", models.PositiveSmallIntegerField()),
                ("modified_at", models.DateTimeField(null=True)),
                ("retry", models.JSONField(null=True)),
                ("at", models.DateTimeField()),
                (
                    "document",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="checks",
                        to="collections_app.document",
                    ),
                ),
                (
                    "page",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="checks",
                        to="collections_app.page",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="log", to="collections_app.run"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="lease",
            name="only_run",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="collections_app.run"
            ),
        ),
        migrations.CreateModel(
            name="Found",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.BigIntegerField()),
                ("steps_left", models.IntegerField()),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="found",
                        to="collections_app.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Seen",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("source_id", models.UUIDField()),
                ("version", models.PositiveIntegerField()),
                ("settings_key", models.CharField(max_length=64)),
                ("fingerprint", models.CharField(max_length=64)),
                ("body_sha256", models.CharField(max_length=64)),
                ("script_signature", models.CharField(max_length=32)),
                ("final_url", models.TextField()),
                ("validators", models.JSONField()),
                ("surroundings", models.JSONField()),
                ("links", models.JSONField()),
                ("likeness", models.CharField(max_length=12)),
                ("fetched_at", models.DateTimeField()),
                ("not_modified_count", models.PositiveIntegerField()),
                (
                    "page",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="seen",
                        to="collections_app.page",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Slice",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("host", models.CharField(max_length=255)),
                ("urls", models.JSONField()),
                ("details", models.JSONField()),
                ("lead", models.JSONField()),
                ("depth", models.PositiveIntegerField()),
                ("deaths", models.PositiveSmallIntegerField(default=0)),
                (
                    "lease",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="slices",
                        to="collections_app.lease",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="slices", to="collections_app.run"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Blob",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("sha256", models.CharField(max_length=64)),
                ("pack", models.CharField(max_length=64)),
                ("offset", models.PositiveBigIntegerField()),
                ("length", models.PositiveBigIntegerField()),
                (
                    "collection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="collections_app.collection",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("collection", "sha256"), name="one_blob_per_hash")],
            },
        ),
        migrations.CreateModel(
            name="LastLook",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("capture_id", models.BigIntegerField()),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("user", "project"), name="one_look_per_project")],
            },
        ),
        migrations.CreateModel(
            name="Link",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveBigIntegerField()),
                ("record_sha256", models.CharField(max_length=64)),
                ("sha256", models.CharField(max_length=64)),
                ("deletion", models.JSONField(null=True)),
                ("stamp", models.TextField()),
                (
                    "capture",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="link",
                        to="collections_app.capture",
                    ),
                ),
                (
                    "collection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="links",
                        to="collections_app.collection",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("deletion__isnull", False)),
                        fields=["collection", "number"],
                        name="deletions",
                    )
                ],
                "constraints": [models.UniqueConstraint(fields=("collection", "number"), name="one_link_per_number")],
            },
        ),
        migrations.AddIndex(
            model_name="page",
            index=models.Index(fields=["collection", "host"], name="collections_collect_5b9dbc_idx"),
        ),
        migrations.AddConstraint(
            model_name="page",
            constraint=models.UniqueConstraint(fields=("collection", "url"), name="one_page_per_address"),
        ),
        migrations.AddIndex(
            model_name="document",
            index=models.Index(fields=["collection", "harvested_at"], name="collections_collect_68faf7_idx"),
        ),
        migrations.AddIndex(
            model_name="document",
            index=models.Index(condition=models.Q(("flips__gte", 2)), fields=["collection"], name="flapping"),
        ),
        migrations.AddConstraint(
            model_name="document",
            constraint=models.UniqueConstraint(fields=("page", "version"), name="one_document_per_version"),
        ),
        migrations.AddIndex(
            model_name="capture",
            index=models.Index(fields=["collection", "id", "kind"], name="collections_collect_067c88_idx"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["source_id", "created_at"], name="collections_source__3ec276_idx"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["created_at", "id"], name="collections_created_d6ff3f_idx"),
        ),
        migrations.AddConstraint(
            model_name="found",
            constraint=models.UniqueConstraint(fields=("run", "key"), name="found_once"),
        ),
        migrations.AddConstraint(
            model_name="seen",
            constraint=models.UniqueConstraint(fields=("page", "source_id"), name="one_memory_per_source"),
        ),
    ]
