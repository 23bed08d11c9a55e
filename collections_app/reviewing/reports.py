"""A report of changes with their comments, as HTML and as text."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Case, Q, QuerySet, When
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from collections_app.models import Collection, Comment, Review, ReviewState
from collections_app.models.reviews import ReviewQuerySet
from collections_app.reviewing.inbox import collections_in, grouped
from harvester.common.errors import Invalid
from harvester.engine.verdicts import Significance
from harvester.home import public_url
from projects.models import Project, User

MOST_CHANGES = 10_000

_MARKS = {"removed": "[-{}-]", "added": "[+{}+]"}


@dataclass
class Entry:
    """One change, or the same edit on several pages."""

    reviews: list[Review]

    @property
    def head(self) -> Review:
        return self.reviews[0]

    @property
    def comments(self) -> list[Comment]:
        comments = [comment for review in self.reviews for comment in review.comments.all()]
        return sorted(comments, key=lambda comment: comment.created_at)

    def lines(self) -> list[str]:
        head = self.head
        name = head.title if len(self.reviews) == 1 else f"The same edit on {len(self.reviews):,} pages"
        lines = [f"{head.capture.event.capitalize()}: {name}"]
        lines.append(f"  {_time(head.capture.fetched_at)}, in {head.collection.project} › {head.collection}")
        if head.state != ReviewState.NEW:
            lines.append(f"  Marked as {head.state} by {head.marked_by}")
        for stretches in head.excerpt:
            words = "".join(_MARKS.get(change, "{}").format(text) for change, text in stretches)
            lines.append(f"  > {' '.join(words.split())}")
        if head.further_edits:
            lines.append(f"  And {head.further_edits:,} more.")
        for review in self.reviews:
            lines += [f"  Page: {review.capture.page.url}", f"  Diff: {public_url()}{review.get_absolute_url()}"]
        for comment in self.comments:
            lines.append(f"  {comment.author_name}, {_time(comment.created_at)}:")
            lines += [f"    {line}" for line in comment.text.splitlines()]
        return lines


@dataclass
class Report:
    title: str
    start: datetime
    end: datetime
    entries: list[Entry]
    total: int

    @classmethod
    def of(cls, changes: ReviewQuerySet, title: str, *, start: datetime, end: datetime, most: int) -> "Report":
        """List up to `most` changes: the important ones first, and then the newest."""
        first = changes.order_by(Case(When(state=ReviewState.IMPORTANT, then=0), default=1), "-pk")
        listed = first.for_display().prefetch_related("comments")[:most]
        return cls(title, start, end, entries=[Entry(row) for row in grouped(listed)], total=changes.count())

    @property
    def unlisted(self) -> int:
        return max(0, self.total - sum(len(entry.reviews) for entry in self.entries))

    def html(self) -> str:
        """Return a page that stands by itself, for a download or a mail."""
        return render_to_string("changes/report_file.html", {"report": self, "site": public_url()})

    def text(self) -> str:
        heading = f"{self.title}\nFrom {_time(self.start)} to {_time(self.end)}. Changes: {self.total:,}."
        parts = [heading, *("\n".join(entry.lines()) for entry in self.entries)]
        if self.unlisted:
            parts.append(f"And {self.unlisted:,} more, in the full report: {public_url()}{reverse('report')}")
        return "\n\n".join(parts) + "\n"


def reported(collections: QuerySet[Collection], *, important_only: bool) -> ReviewQuerySet:
    """Return what reports and feeds hold. A minor version is among them only if it is marked as important."""
    reviews = Review.objects.filter(collection__in=collections)
    important = Q(state=ReviewState.IMPORTANT)
    if important_only:
        # Both are named so that the index, in which the state follows them, serves.
        return reviews.filter(important, significance__in=[each.value for each in Significance])
    return reviews.filter(important | Q(significance=Significance.MAJOR.value))


def report_of_period(
    user: User,
    project: Project | None,
    *,
    start: datetime,
    end: datetime,
    important_only: bool,
    preview: int | None = None,
) -> Report:
    """Return the whole report of the changes that were found in a period, or the first `preview` of them."""
    if end <= start:
        raise Invalid("", "The period ends before it begins.")
    changes = reported(collections_in(user, project.pk if project else None), important_only=important_only)
    changes = changes.filter(capture__fetched_at__gte=start, capture__fetched_at__lt=end)
    if preview is None and changes.count() > MOST_CHANGES:
        raise Invalid("", f"A report holds at most {MOST_CHANGES:,} changes. Choose a shorter period.")
    title = f"{'Important changes' if important_only else 'Changes'} in {project or 'all projects'}"
    return Report.of(changes, title, start=start, end=end, most=preview or MOST_CHANGES)


def _time(moment: datetime) -> str:
    return f"{timezone.localtime(moment):%d %b %Y, %H:%M %Z}"
