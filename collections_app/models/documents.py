"""What is kept: Page → Document → Capture. Documents and captures are never rewritten."""

from typing import Self
from uuid import uuid4

from django.db import models
from django.urls import reverse

from collections_app.models.collections import Collection
from harvester.engine.options import Options
from harvester.engine.rules import Rules
from harvester.engine.urls import MAX_URL_LENGTH
from projects.models import NAME_LENGTH, Project, Record, User

FLAPPING_AFTER_FLIPS = 2


class Page(models.Model):
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="pages", db_index=False)
    url = models.CharField(max_length=MAX_URL_LENGTH)
    host = models.CharField(max_length=255)
    # The number of its latest document.
    version = models.PositiveIntegerField()
    checked_at = models.DateTimeField()
    gone_at = models.DateTimeField(null=True)
    # The browser has shown text here that plain HTTP does not.
    script_built = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["collection", "url"], name="one_page_per_address")]
        indexes = [models.Index(fields=["collection", "host"])]


class DocumentQuerySet(models.QuerySet["Document"]):
    def visible_to(self, user: User) -> Self:
        return self.filter(collection__in=Collection.objects.visible_to(user))

    def latest_versions(self) -> Self:
        return self.filter(version=models.F("page__version"))

    def flapping(self) -> Self:
        return self.filter(flips__gte=FLAPPING_AFTER_FLIPS).latest_versions()


class Document(models.Model):
    # The primary key is a number, because the search index needs one. This is the id that users see.
    uuid = models.UUIDField(default=uuid4, unique=True)
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="documents", db_index=False)
    page = models.ForeignKey(Page, models.CASCADE, related_name="documents", db_index=False)
    version = models.PositiveIntegerField()
    harvested_at = models.DateTimeField()
    title = models.TextField()
    author = models.TextField()
    published_on = models.DateField(null=True)
    language = models.CharField(max_length=16)
    # How it differs from the version before: a label, an excerpt, and digests of what went and what came.
    change = models.JSONField()
    # How many changes in a row have each undone the one before.
    flips = models.PositiveIntegerField()
    # Last, so that SQLite can read the other columns without paging through it.
    text = models.TextField()

    objects = DocumentQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["page", "version"], name="one_document_per_version")]
        indexes = [
            models.Index(fields=["collection", "harvested_at"]),
            models.Index(fields=["collection"], condition=models.Q(flips__gte=FLAPPING_AFTER_FLIPS), name="flapping"),
        ]

    def get_absolute_url(self) -> str:
        return reverse("document", args=[self.uuid])


class Capture(models.Model):
    class Kind(models.TextChoices):
        VERSION = "version", "New version"
        ADDITION = "addition", "Captured again"
        GONE = "gone", "Gone"
        BACK = "back", "Back"

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="captures", db_index=False)
    page = models.ForeignKey(Page, models.CASCADE, related_name="captures")
    # None for the answer that showed the page to be gone.
    document = models.ForeignKey(Document, models.CASCADE, null=True, related_name="captures")
    # The page's latest version at the time.
    version = models.PositiveIntegerField()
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
    source_id = models.UUIDField()
    source_name = models.CharField(max_length=NAME_LENGTH)
    owner_name = models.CharField(max_length=150)
    options = models.JSONField()
    rules = models.JSONField()

    class Meta:
        indexes = [models.Index(fields=["collection", "id", "kind"])]

    @property
    def page_options(self) -> Options:
        return Options(**self.options).for_page(Rules(**self.rules))

    @property
    def event(self) -> str:
        """As the feed names it: new, edited, reordered, gone or back."""
        if self.kind != self.Kind.VERSION or self.document is None:
            return self.kind
        return "new" if self.document.version == 1 else str(self.document.change.get("label", "edited"))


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


class Seen(models.Model):
    """What one batch or query last saw of a page. Written only together with the document that it speaks of."""

    page = models.ForeignKey(Page, models.CASCADE, related_name="seen", db_index=False)
    source_id = models.UUIDField()
    version = models.PositiveIntegerField()
    # The options and extractor under which the rest holds.
    settings_key = models.CharField(max_length=64)
    fingerprint = models.CharField(max_length=64)
    body_sha256 = models.CharField(max_length=64)
    script_signature = models.CharField(max_length=32)
    final_url = models.TextField()
    validators = models.JSONField()
    surroundings = models.JSONField()
    # For a crawl, since a 304 has no links.
    links = models.JSONField()
    likeness = models.CharField(max_length=12)
    # The addresses of images that failed, and are asked for again.
    lacking_images = models.JSONField(default=list)
    fetched_at = models.DateTimeField()
    not_modified_count = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["page", "source_id"], name="one_memory_per_source")]


class IgnoreRule(Record):
    """A part of one page whose differences do not count."""

    page = models.ForeignKey(Page, models.CASCADE, related_name="ignore_rules")
    part = models.JSONField()
    example = models.TextField()
    author_name = models.CharField(max_length=150)

    def __str__(self) -> str:
        return self.example

    @property
    def project(self) -> Project:
        return self.page.collection.project


class LastLook(models.Model):
    """How far a user had read a project's feed of changes at their last look, and at the one before."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    bookmark = models.JSONField(default=dict)
    bookmark_before = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "project"], name="one_look_per_project")]


class GoldPage(models.Model):
    """What a user has marked as a document's right content."""

    document = models.OneToOneField(Document, models.CASCADE, primary_key=True, related_name="gold")
    lines = models.JSONField()
