"""What is worked out from the captures, and could be worked out again. The chain covers none of it.

The search index is derived too. It is no model, and lives in `collections_app.search`.
"""

from django.db import models

from collections_app.models.captured import FLAPPING_AFTER_FLIPS, Document


class Change(models.Model):
    """How a version differs from the one before it. A first version has none."""

    document = models.OneToOneField(Document, models.CASCADE, primary_key=True, related_name="change")
    # "edited" or "reordered".
    label = models.CharField(max_length=16)
    edits = models.PositiveIntegerField()
    # The first few edits, each as stretches of equal, removed and added words.
    excerpt = models.JSONField()
    # Digests of what went and what came, by which the next change is seen to undo this one.
    digests = models.JSONField()
    # How many changes in a row have each undone the one before.
    flips = models.PositiveIntegerField()

    class Meta:
        indexes = [
            models.Index(fields=["flips"], condition=models.Q(flips__gte=FLAPPING_AFTER_FLIPS), name="flapping_changes")
        ]
