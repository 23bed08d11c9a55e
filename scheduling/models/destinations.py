from functools import cached_property

from django.db import models

from collections_app.models import Document
from harvester.engine.urls import origin_of
from projects.encryption import decrypt
from projects.models import Record, Retried, User
from scheduling.models.batches import Batch


class Destination(Record, Retried):
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="destinations")
    # It gets only what they may read, and uses only their logins.
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    kind = models.CharField(max_length=10)
    # Encrypted: a webhook's address may be a secret too.
    sealed_params = models.TextField()
    sent = models.PositiveBigIntegerField(default=0)

    # From `with_backlog`.
    backlog: int

    def __str__(self) -> str:
        """Safe to show to anyone who sees the batch."""
        where = self.params.get("path") or self.params.get("url", "")
        if not where:
            return f"a {self.kind} that cannot be read"
        return origin_of(where) if self.kind == "webhook" else where

    @cached_property
    def params(self) -> dict[str, str]:
        return decrypt(self.sealed_params) or {}

    @property
    def project(self) -> models.Model:
        return self.batch.project


class Shipment(models.Model):
    """A document that a destination has yet to accept."""

    destination = models.ForeignKey(Destination, models.CASCADE, related_name="shipments", db_index=False)
    document = models.ForeignKey(Document, models.CASCADE, related_name="+")
    # One that is refused goes to the back, so that it holds up no other.
    refusals = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["destination", "document"], name="one_shipment_per_document")]
        indexes = [models.Index(fields=["destination", "refusals", "id"])]
