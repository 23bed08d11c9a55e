"""What is kept: Page → Document → Capture. Documents and captures are never rewritten."""

from typing import Self
from uuid import uuid4

from django.db import models
from django.urls import reverse

from collections_app.models.collections import Collection
from harvester.engine.urls import MAX_URL_LENGTH
from projects.models import NAME_LENGTH, User


class Page(models.Model):
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="pages", db_index=False)
    url = models.CharField(max_length=MAX_URL_LENGTH)
    # The number of its latest document.
    version = models.PositiveIntegerField()
    checked_at = models.DateTimeField()
    gone_at = models.DateTimeField(null=True)
    # The browser has shown text here that plain HTTP does not.
    script_built = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["collection", "url"], name="one_page_per_address")]


class DocumentQuerySet(models.QuerySet["Document"]):
    def visible_to(self, user: User) -> Self:
        return self.filter(collection__in=Collection.objects.visible_to(user))


class Document(models.Model):
    # The primary key is a number, because the search index needs one. This is the id that users see.
    uuid = models.UUIDField(default=uuid4, unique=True)
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="documents", db_index=False)
    page = models.ForeignKey(Page, models.CASCADE, related_name="documents", db_index=False)
    version = models.PositiveIntegerField()
    harvested_at = models.DateTimeField()
    title = models.TextField()
    # Last, so that SQLite can read the other columns without paging through it.
    text = models.TextField()

    objects = DocumentQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["page", "version"], name="one_document_per_version")]
        indexes = [models.Index(fields=["collection", "harvested_at"])]

    def get_absolute_url(self) -> str:
        return reverse("document", args=[self.uuid])


class Capture(models.Model):
    class Kind(models.TextChoices):
        VERSION = "version", "New version"
        ADDITION = "addition", "Captured again with other options"
        GONE = "gone", "Gone"
        BACK = "back", "Back"

    page = models.ForeignKey(Page, models.CASCADE, related_name="captures")
    # None for the answer that showed the page to be gone.
    document = models.ForeignKey(Document, models.CASCADE, null=True, related_name="captures")
    kind = models.CharField(max_length=10, choices=Kind.choices)
    fetched_at = models.DateTimeField()

    final_url = models.TextField()
    http_status = models.PositiveSmallIntegerField()
    headers = models.JSONField()
    redirects = models.JSONField()
    server_address = models.CharField(max_length=64)

    # Hashes of blobs in the page's collection; empty where there is none.
    body_sha256 = models.CharField(max_length=64)
    rendered_sha256 = models.CharField(max_length=64)
    screenshot_sha256 = models.CharField(max_length=64)
    images = models.JSONField()
    text_from_browser = models.BooleanField()
    extractor_version = models.PositiveSmallIntegerField()
    notes = models.TextField()

    # By value: the batch, its owner and the run may all go, and the capture still says where it came from.
    run_id = models.UUIDField()
    source_kind = models.CharField(max_length=10)
    source_name = models.CharField(max_length=NAME_LENGTH)
    owner_name = models.CharField(max_length=150)
    options = models.JSONField()


class Blob(models.Model):
    """Where the bytes with this hash lie, compressed, in one of the collection's pack files."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+", db_index=False)
    sha256 = models.CharField(max_length=64)
    pack = models.CharField(max_length=64)
    offset = models.PositiveBigIntegerField()
    length = models.PositiveBigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["collection", "sha256"], name="one_blob_per_hash")]


class Seen(models.Model):
    """What one batch or query last saw of a page. Written only together with the document that it speaks of."""

    page = models.ForeignKey(Page, models.CASCADE, related_name="seen", db_index=False)
    source_id = models.UUIDField()
    version = models.PositiveIntegerField()
    # The options and extractor under which the rest holds.
    settings_key = models.CharField(max_length=32)
    fingerprint = models.CharField(max_length=64)
    body_sha256 = models.CharField(max_length=64)
    script_signature = models.CharField(max_length=32)
    final_url = models.TextField()
    validators = models.JSONField()
    fetched_at = models.DateTimeField()
    not_modified_count = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["page", "source_id"], name="one_memory_per_source")]
