"""What is worked out from the captures, and could be worked out again. The chain covers none of it.

The search index is derived too. It is no model, and lives in `collections_app.search`.
"""

from django.db import models

from collections_app.models.captured import FLAPPING_AFTER_FLIPS, Document
from harvester.engine.verdicts import Ground, Kind, Significance, Verdict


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
    significance = models.CharField(max_length=5, default=Significance.MAJOR.value)
    # The differences that decided its significance, each as its kind and its place in the page.
    grounds = models.JSONField(default=list)
    # Where a version is major only by its difference from an earlier one than the last, that one's number.
    judged_against = models.PositiveIntegerField(null=True)
    # What its edits were, in hashes, so that later ones can be seen to repeat them.
    traces = models.JSONField(default=list)

    class Meta:
        indexes = [
            models.Index(fields=["flips"], condition=models.Q(flips__gte=FLAPPING_AFTER_FLIPS), name="flapping_changes")
        ]

    @property
    def verdict(self) -> Verdict:
        return Verdict(Significance(self.significance), [Ground(Kind(kind), place) for kind, place in self.grounds])

    @property
    def reason(self) -> str:
        if not self.grounds:
            return "It was stored before changes were judged"
        since = f" since version {self.judged_against}" if self.judged_against else ""
        return f"{self.verdict.reason}{since}"
