from django.db import models

from projects.models import Project, Record, User
from scheduling.models.batches import Batch


class Publication(models.Model):
    """Evidence that the source of one of a batch's queries published something."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="publications")
    query_key = models.UUIDField()
    # What the source says: a time, or only a day, and the day in a file's name.
    stated_at = models.DateTimeField(null=True)
    named_on = models.DateField(null=True)
    # It came after one look, unless this was the first, and before the other.
    looked_at = models.DateTimeField(null=True)
    seen_at = models.DateTimeField()


class Monitor(models.Model):
    batch = models.OneToOneField(Batch, models.CASCADE, primary_key=True, related_name="monitor")
    enabled = models.BooleanField(default=False)
    # None for all of the batch's queries.
    query_key = models.UUIDField(null=True)
    deadline = models.JSONField(default=dict)
    # When the scheduler next has to attend to it.
    due_at = models.DateTimeField(null=True, db_index=True)
    # Both are None unless the last delivery that was judged is missing.
    quiet_since = models.DateTimeField(null=True)
    alerted_at = models.DateTimeField(null=True)
    # Of the last delivery that was judged.
    status = models.CharField(max_length=10, blank=True, db_index=True)


class Delivery(models.Model):
    """A delivery that is or was expected."""

    class Status(models.TextChoices):
        PENDING = "pending"
        ON_TIME = "on_time", "On time"
        LATE = "late"
        MISSED = "missed"

    class Fault(models.TextChoices):
        SOURCE = "source"
        HARVESTER = "harvester"

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="deliveries", db_index=False)
    # What comes before this belongs to the delivery before.
    opens_at = models.DateTimeField()
    expected_at = models.DateTimeField()
    deadline_at = models.DateTimeField()
    delivered_at = models.DateTimeField(null=True)
    status = models.CharField(max_length=10, choices=Status.choices, default=Status.PENDING)
    fault = models.CharField(max_length=10, choices=Fault.choices, null=True)
    detail = models.TextField(blank=True)

    class Meta:
        indexes = [models.Index(fields=["batch", "expected_at"]), models.Index(fields=["batch", "status"])]


class SavedSearch(Record):
    """Its user is told when a run adds these words to a project."""

    LONGEST = 500

    user = models.ForeignKey(User, models.CASCADE, related_name="saved_searches")
    project = models.ForeignKey(Project, models.CASCADE, related_name="saved_searches")
    words = models.CharField(max_length=LONGEST)

    def __str__(self) -> str:
        return self.words
