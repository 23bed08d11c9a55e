import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("collections_app", "0001_initial"),
        ("projects", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Batch",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("name", models.CharField(max_length=200)),
                ("labels", models.JSONField(default=dict)),
                ("config", models.JSONField(default=dict)),
                ("suspended", models.BooleanField(default=False)),
                ("paused_at", models.DateTimeField(null=True)),
                ("pause_cause", models.CharField(blank=True, max_length=20)),
                ("pause_message", models.TextField(blank=True)),
                ("halt_reported", models.BooleanField(default=False)),
                ("schedule_chosen", models.BooleanField(default=False)),
                ("last_outcome", models.CharField(blank=True, max_length=10)),
                (
                    "collection",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="batches",
                        to="collections_app.collection",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="batches",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="batches", to="projects.project"
                    ),
                ),
                ("watchers", models.ManyToManyField(related_name="watched_batches", to=settings.AUTH_USER_MODEL)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Monitor",
            fields=[
                (
                    "batch",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="monitor",
                        serialize=False,
                        to="scheduling.batch",
                    ),
                ),
                ("enabled", models.BooleanField(default=False)),
                ("query_key", models.UUIDField(null=True)),
                ("deadline", models.JSONField(default=dict)),
                ("due_at", models.DateTimeField(db_index=True, null=True)),
                ("quiet_since", models.DateTimeField(null=True)),
                ("alerted_at", models.DateTimeField(null=True)),
                ("status", models.CharField(blank=True, db_index=True, max_length=10)),
            ],
        ),
        migrations.CreateModel(
            name="BatchQuery",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(blank=True, max_length=200)),
                ("seed", models.JSONField()),
                ("key", models.UUIDField(default=uuid.uuid4)),
                ("looked_at", models.DateTimeField(null=True)),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="queries", to="scheduling.batch"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Destination",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("next_try_at", models.DateTimeField(db_index=True, null=True)),
                ("failures", models.PositiveIntegerField(default=0)),
                ("last_error", models.TextField(blank=True)),
                ("last_sent_at", models.DateTimeField(null=True)),
                ("kind", models.CharField(max_length=10)),
                ("sealed_params", models.TextField()),
                ("sent", models.PositiveBigIntegerField(default=0)),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="destinations", to="scheduling.batch"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="OpenRun",
            fields=[
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="collections_app.run",
                    ),
                ),
                ("trigger_id", models.UUIDField(null=True)),
                ("query_keys", models.JSONField()),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="open_runs", to="scheduling.batch"
                    ),
                ),
                (
                    "started_by",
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
            name="Publication",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("query_key", models.UUIDField()),
                ("stated_at", models.DateTimeField(null=True)),
                ("named_on", models.DateField(null=True)),
                ("looked_at", models.DateTimeField(null=True)),
                ("seen_at", models.DateTimeField()),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="publications", to="scheduling.batch"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SavedSearch",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("words", models.CharField(max_length=500)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="saved_searches",
                        to="projects.project",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="saved_searches",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Trigger",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("name", models.CharField(blank=True, max_length=200)),
                ("kind", models.CharField(max_length=20)),
                ("params", models.JSONField(null=True)),
                ("enabled", models.BooleanField(default=True)),
                ("made_in_form", models.BooleanField(default=False)),
                ("next_fire_at", models.DateTimeField(db_index=True, null=True)),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="triggers", to="scheduling.batch"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("opens_at", models.DateTimeField()),
                ("expected_at", models.DateTimeField()),
                ("deadline_at", models.DateTimeField()),
                ("delivered_at", models.DateTimeField(null=True)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("on_time", "On time"),
                            ("late", "Late"),
                            ("missed", "Missed"),
                        ],
                        default="pending",
                        max_length=10,
                    ),
                ),
                (
                    "fault",
                    models.CharField(
                        choices=[("source", "Source"), ("harvester", "Harvester")], max_length=10, null=True
                    ),
                ),
                ("detail", models.TextField(blank=True)),
                (
                    "batch",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="scheduling.batch",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["batch", "expected_at"], name="scheduling__batch_i_c1cb05_idx"),
                    models.Index(fields=["batch", "status"], name="scheduling__batch_i_f887fa_idx"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Shipment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("refusals", models.PositiveIntegerField()),
                (
                    "destination",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="shipments",
                        to="scheduling.destination",
                    ),
                ),
                (
                    "document",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="collections_app.document"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["destination", "refusals", "id"], name="scheduling__destina_c17d11_idx")
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("destination", "document"), name="one_shipment_per_document")
                ],
            },
        ),
        migrations.CreateModel(
            name="SiteTrouble",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("host", models.CharField(max_length=255)),
                ("runs_in_a_row", models.PositiveIntegerField()),
                (
                    "batch",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="troubles",
                        to="scheduling.batch",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("batch", "host"), name="one_trouble_per_site")],
            },
        ),
        migrations.CreateModel(
            name="Execution",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("scheduled_at", models.DateTimeField()),
                ("executed_at", models.DateTimeField()),
                ("slots", models.PositiveIntegerField()),
                ("run_id", models.UUIDField(null=True)),
                ("reason", models.TextField()),
                (
                    "trigger",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="executions",
                        to="scheduling.trigger",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("trigger", "scheduled_at"), name="one_firing_per_slot")
                ],
            },
        ),
    ]
