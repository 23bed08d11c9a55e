"""A daily list of what changed in everything that a user may read. A day without changes sends nothing."""

from datetime import datetime
from itertools import groupby

from django.db import transaction
from django.db.models import Count, QuerySet
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils import timezone

from collections_app.documents import feed
from collections_app.documents.bookmarks import Bookmark, newest_capture_id
from collections_app.models import Capture, Collection
from harvester.home import public_url
from projects.channels.sending import post
from projects.models import Channel, Project, User
from scheduling.schedules.conditions import TimeOfDay, TimeOfDayParams

TIME = "07:00"
_LISTED_PER_PROJECT = 20


def next_due(user: User) -> datetime | None:
    daily = TimeOfDay(kind="time_of_day", params=TimeOfDayParams(time=TIME, timezone=user.timezone or "UTC"))
    return daily.next_after(timezone.now())


def end_of_changes(user: User) -> Bookmark:
    """Return a bookmark at the newest change.

    Of a collection that the user only comes to see later, a digest lists nothing that is older than this.
    """
    newest = newest_capture_id()
    return Bookmark.at_end_of(Collection.objects.visible_to(user), in_others=newest)


def post_due_digests() -> None:
    for channel in Channel.objects.filter(digest_due_at__lte=timezone.now()).select_related("user")[:20]:
        end = end_of_changes(channel.user)
        count, text = _digest(channel.user, Bookmark(**channel.digest_bookmark).captures_until(end))
        with transaction.atomic():
            ours = Channel.objects.filter(pk=channel.pk, digest_due_at=channel.digest_due_at)
            claimed = ours.update(digest_due_at=next_due(channel.user), digest_bookmark=end.stored())
            if claimed and count:
                post(channel, f"Daily digest: {count:,} change{pluralize(count)}", text)


def _digest(user: User, captures: QuerySet[Capture]) -> tuple[int, str]:
    changes = feed.without_minor(feed.changes_of(Collection.objects.visible_to(user)) & captures)
    counts = dict(changes.values_list("collection__project").annotate(Count("pk")).order_by())
    lines = []
    for project in Project.objects.filter(pk__in=counts).order_by("name"):
        lines += ["", f"{project}: {counts[project.pk]:,}", public_url() + reverse("changes", args=[project.pk])]
        # Edits first: a thousand new pages must not hide the one that changed.
        listed = feed.for_display(changes.filter(collection__project=project)).order_by("-version", "-pk")
        by_event = sorted(listed[:_LISTED_PER_PROJECT], key=lambda capture: capture.event)
        for event, alike in groupby(by_event, lambda capture: capture.event):
            lines += [f"- {event.capitalize()}: {_name(capture)}" for capture in alike]
        if (more := counts[project.pk] - _LISTED_PER_PROJECT) > 0:
            lines.append(f"- And {more:,} more.")
    return sum(counts.values()), "\n".join(lines).strip()


def _name(capture: Capture) -> str:
    title = " ".join(capture.document.title.split())[:120] if capture.document else ""
    return f"{title} {capture.page.url}".strip()
