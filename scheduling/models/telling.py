from django.db import models

from collections_app.models import Run
from projects.models import Channel
from scheduling.models.batches import Batch


class Telling(models.Model):
    """A run that has ended, and whose changes have yet to be told."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="+")
    # None if only saved searches can match.
    batch = models.ForeignKey(Batch, models.SET_NULL, null=True, related_name="+")
    # The batch's Tell me setting when the run ended.
    notify = models.JSONField()
    # The seeds that the run was the first to harvest.
    first_harvests = models.JSONField()
    # Until then, a process is at work on it.
    held_until = models.DateTimeField(null=True)
    tries = models.PositiveIntegerField(default=0)


class ChannelChoice(models.Model):
    """Whether a batch's changes go to a channel. Without a choice, they go where its user's alerts go."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="channel_choices", db_index=False)
    channel = models.ForeignKey(Channel, models.CASCADE, related_name="+")
    is_wanted = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["batch", "channel"], name="one_choice_per_channel")]
