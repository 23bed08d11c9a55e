"""What users have marked while they read."""

from django.db import models

from collections_app.models.captured import Document
from collections_app.models.pages import Page
from projects.models import Project, Record, User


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
