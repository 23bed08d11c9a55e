"""A daily list of what changed in everything that a user may read. A day without changes sends nothing."""

import logging
from collections.abc import Callable
from datetime import datetime, timedelta

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import Count, QuerySet
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils import timezone

from collections_app.documents import feed
from collections_app.documents.bookmarks import Bookmark, newest_capture_id
from collections_app.models import Capture, Collection
from harvester.home import public_url
from projects.channels.kinds import ChannelKind
from projects.channels.sending import post
from projects.models import Channel, Project, User
from scheduling.alerts.news import news_of_capture
from scheduling.alerts.summaries import Summary, as_html, as_text
from scheduling.schedules.conditions import TimeOfDay, TimeOfDayParams

TIME = "07:00"
_WEIGHED_PER_PROJECT = 5_000
_PAUSE_AFTER_ERROR = timedelta(hours=1)

logger = logging.getLogger(__name__)


def next_due(user: User) -> datetime | None:
    daily = TimeOfDay(kind="time_of_day", params=TimeOfDayParams(time=TIME, timezone=user.timezone or "UTC"))
    return daily.next_after(timezone.now())


def end_of_changes(user: User) -> Bookmark:
    """Return a bookmark at the newest change.

    Of a collection that the user only comes to see later, a digest lists nothing that is older than this.
    """
    newest = newest_capture_id()
    return Bookmark.at_end_of(Collection.objects.visible_to(user), in_others=newest)


def due() -> QuerySet[Channel]:
    return Channel.objects.filter(digest_due_at__lte=timezone.now())


def post_due_digests(at_each_step: Callable[[], None] = lambda: None) -> None:
    for channel in due().select_related("user"):
        try:
            _post_digest(channel, at_each_step)
        except (OperationalError, InterfaceError):
            raise
        except Exception:
            logger.exception("The digest for the channel %s could not be made.", channel.pk)
            # Its bookmark stays, so nothing is lost.
            due().filter(pk=channel.pk).update(digest_due_at=timezone.now() + _PAUSE_AFTER_ERROR)


def _post_digest(channel: Channel, at_each_step: Callable[[], None]) -> None:
    end = end_of_changes(channel.user)
    captures = Bookmark(**channel.digest_bookmark).captures_until(end)
    changes = feed.without_minor(feed.changes_of(Collection.objects.visible_to(channel.user)) & captures)
    counts = dict(changes.values_list("collection__project").annotate(Count("pk")).order_by())
    sections = []
    for project in Project.objects.filter(pk__in=counts).order_by("name"):
        summary = _summary_of(changes.filter(collection__project=project), at_each_step)
        link = public_url() + reverse("changes", args=[project.pk])
        total = counts[project.pk]
        room = ChannelKind.room // len(counts)
        sections.append(summary.section(link, room, heading=f"{project}: {total:,}", total=total))
    count = sum(counts.values())
    headline = f"Daily digest: {count:,} change{pluralize(count)}"
    about = list(changes.order_by().values_list("collection", flat=True).distinct())
    with transaction.atomic():
        ours = Channel.objects.filter(pk=channel.pk, digest_due_at=channel.digest_due_at)
        claimed = ours.update(digest_due_at=next_due(channel.user), digest_bookmark=end.stored())
        if claimed and count:
            post(channel, headline, as_text(headline, sections), html=as_html(headline, sections), about=about)


def _summary_of(changes: QuerySet[Capture], at_each_step: Callable[[], None]) -> Summary:
    summary = Summary()
    # Edits first: a thousand new pages must not hide the one that changed.
    for capture in feed.for_display(changes).order_by("-version", "-pk")[:_WEIGHED_PER_PROJECT]:
        at_each_step()
        summary.add(news_of_capture(capture))
    return summary
