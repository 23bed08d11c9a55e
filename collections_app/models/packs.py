"""Where stored bytes lie."""

from django.db import models

from collections_app.models.collections import Collection


class Blob(models.Model):
    """Where the bytes with this hash lie, compressed, in one of the collection's pack files."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+", db_index=False)
    sha256 = models.CharField(max_length=64)
    pack = models.CharField(max_length=64)
    offset = models.PositiveBigIntegerField()
    length = models.PositiveBigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["collection", "sha256"], name="one_blob_per_hash")]


class Erasure(models.Model):
    """A pack from which all that no blob names has yet to be erased."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+")
    pack = models.CharField(max_length=64)
