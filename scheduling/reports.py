"""Reports that are sent on a schedule. A period without changes sends nothing."""

import logging
from datetime import datetime, timedelta

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from collections_app.documents.bookmarks import Bookmark, newest_capture_id
from collections_app.models import ReportSchedule
from collections_app.reviewing.inbox import collections_in
from collections_app.reviewing.reports import Report, reported
from harvester.common.errors import Conflict
from projects import audit
from projects.channels.sending import post
from projects.models import Channel, Project, User
from scheduling.schedules.conditions import Day, TimeOfDay, TimeOfDayParams

TIME = "07:00"
MOST_SCHEDULES = 50
_MOST_LISTED = 200
_MOST_PER_TICK = 5
_PAUSE_AFTER_ERROR = timedelta(hours=1)

logger = logging.getLogger(__name__)


def schedules_of(user: User) -> QuerySet[ReportSchedule]:
    is_readable = Q(project=None) | Q(project__in=Project.objects.visible_to(user))
    return ReportSchedule.objects.filter(is_readable, channel__user=user).select_related("channel", "project")


@transaction.atomic
def schedule_report(channel: Channel, project: Project | None, *, every: str, important_only: bool) -> ReportSchedule:
    """Send the channel's user a report of what happens from now on."""
    if schedules_of(channel.user).count() >= MOST_SCHEDULES:
        raise Conflict(f"A user has at most {MOST_SCHEDULES} scheduled reports.")
    schedule = ReportSchedule(channel=channel, project=project, every=every, important_only=important_only)
    schedule.covered_until = timezone.now()
    schedule.bookmark = _end_of_changes(schedule).stored()
    schedule.due_at = _next_due(schedule)
    schedule.save()
    audit.record(channel.user, "report.scheduled", schedule)
    return schedule


@transaction.atomic
def stop_report(schedule: ReportSchedule) -> None:
    audit.record(schedule.channel.user, "report.stopped", schedule)
    schedule.delete()


def post_due_reports() -> None:
    due = ReportSchedule.objects.filter(due_at__lte=timezone.now()).select_related("channel__user", "project")
    for schedule in due.order_by("due_at")[:_MOST_PER_TICK]:
        try:
            with timezone.override(schedule.channel.user.timezone or None):
                _post(schedule)
        except (OperationalError, InterfaceError):
            raise
        except Exception:
            logger.exception("The report %s could not be made.", schedule.pk)
            # Its bookmark stays, so nothing is lost, and the other reports get their turn.
            due.filter(pk=schedule.pk).update(due_at=timezone.now() + _PAUSE_AFTER_ERROR)


def _post(schedule: ReportSchedule) -> None:
    now = timezone.now()
    end = _end_of_changes(schedule)
    collections = collections_in(schedule.channel.user, schedule.project_id)
    changes = reported(collections, important_only=schedule.important_only)
    if schedule.important_only:
        # By the time of the mark, or Sunday's change that is marked on Tuesday would be in no report.
        changes = changes.filter(marked_at__gt=schedule.covered_until, marked_at__lte=now)
    else:
        changes = changes.filter(capture__in=Bookmark(**schedule.bookmark).captures_until(end))
    report = Report.of(changes, str(schedule), start=schedule.covered_until, end=now, most=_MOST_LISTED)
    text = report.text()
    html = report.html()
    about = {review.collection_id for entry in report.entries for review in entry.reviews}
    with transaction.atomic():
        ours = ReportSchedule.objects.filter(pk=schedule.pk, due_at=schedule.due_at)
        claimed = ours.update(due_at=_next_due(schedule), covered_until=now, bookmark=end.stored())
        if claimed and report.total:
            post(schedule.channel, f"{report.title}: {report.total:,}", text, html, about=about)


def _end_of_changes(schedule: ReportSchedule) -> Bookmark:
    newest = newest_capture_id()
    return Bookmark.at_end_of(collections_in(schedule.channel.user, schedule.project_id), in_others=newest)


def _next_due(schedule: ReportSchedule) -> datetime | None:
    days: list[Day] | None = ["mon"] if schedule.every == ReportSchedule.Every.WEEK else None
    params = TimeOfDayParams(time=TIME, days=days, timezone=schedule.channel.user.timezone or "UTC")
    return TimeOfDay(kind="time_of_day", params=params).next_after(timezone.now())
