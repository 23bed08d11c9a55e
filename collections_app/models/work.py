"""How work is shared among workers."""

import uuid

from django.db import models

from collections_app.models.runs import Run


class Lease(models.Model):
    """One worker's hold on slices and hosts. Once it is gone, nothing that its worker writes is accepted."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    expires_at = models.DateTimeField()
    # Set by a command that works through its own run, which no other worker will take over.
    only_run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")


class Slice(models.Model):
    """A few addresses on one host that a run has yet to visit. Together, a run's slices are its frontier."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="slices")
    host = models.CharField(max_length=255)
    urls = models.JSONField()
    lease = models.ForeignKey(Lease, models.SET_NULL, null=True, related_name="slices")
    # How many workers have died holding it.
    deaths = models.PositiveSmallIntegerField(default=0)


class Host(models.Model):
    """One worker at a time talks to a host, which is what makes the per-host limit hold across all of them."""

    name = models.CharField(max_length=255, primary_key=True)
    lease = models.ForeignKey(Lease, models.SET_NULL, null=True, related_name="hosts")
    paused_until = models.DateTimeField(null=True, db_index=True)
    connections = models.FloatField(null=True)
    script_verdicts = models.JSONField(default=dict)


class Heartbeat(models.Model):
    class Part(models.TextChoices):
        SCHEDULER = "scheduler"
        WORKER = "worker"

    part = models.CharField(max_length=10, primary_key=True, choices=Part.choices)
    at = models.DateTimeField()
