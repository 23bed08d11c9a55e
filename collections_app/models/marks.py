"""What users have marked while they read."""

from django.db import models

from collections_app.models.captured import Document
from collections_app.models.collections import Collection
from collections_app.models.pages import Page
from harvester.engine.verdicts import Kind, Overrule, Significance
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


class ScopedRule(Record):
    """Holds for one page, or for all of a collection's pages on one host."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="%(class)ss")
    host = models.CharField(max_length=255)
    # None for the whole site.
    page = models.ForeignKey(Page, models.CASCADE, null=True, related_name="+")
    author_name = models.CharField(max_length=150)

    class Meta:
        abstract = True

    @property
    def project(self) -> Project:
        return self.collection.project

    @property
    def scope(self) -> str:
        return "page" if self.page_id else "site"

    def holds_for(self, page_id: int | None, host: str) -> bool:
        return self.host == host and self.page_id in (None, page_id)


class TextRule(ScopedRule):
    """Words or a pattern whose differences do not count."""

    text = models.TextField()
    is_pattern = models.BooleanField()

    def __str__(self) -> str:
        return f"Text that matches “{self.text}”" if self.is_pattern else f"Lines with “{self.text}”"


class VerdictRule(ScopedRule):
    """A user's word that some kinds of difference are major, or minor."""

    significance = models.CharField(max_length=5)
    # Each as a kind, and a place in the page or "" for anywhere.
    grounds = models.JSONField()

    def __str__(self) -> str:
        phrases = ", ".join(dict.fromkeys(overrule.kind.phrase for overrule in self.overrules))
        where = ", in the same place," if any(overrule.place for overrule in self.overrules) else ""
        return f"{phrases[0].upper()}{phrases[1:]}{where} counts as {self.significance}"

    @property
    def overrules(self) -> list[Overrule]:
        return [Overrule(Kind(kind), Significance(self.significance), place) for kind, place in self.grounds]


class LastLook(models.Model):
    """How far a user had read a project's feed of changes at their last look."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    bookmark = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "project"], name="one_look_per_project")]


class GoldPage(models.Model):
    """What a user has marked as a document's right content."""

    document = models.OneToOneField(Document, models.CASCADE, primary_key=True, related_name="gold")
    lines = models.JSONField()
