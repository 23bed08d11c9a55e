"""Reports, their schedules, and the making of private feeds."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from collections_app.reviewing import private_feeds
from collections_app.reviewing.reports import Report, report_of_period
from harvester.web.changes.forms import FeedForm, ReportForm, ScheduleForm
from harvester.web.shared.forms import refusals_shown_on
from harvester.web.shared.shown_once import keep_for_next_page, take_kept
from harvester.web.shared.views import SignedInRequest, download
from scheduling import reports

_PREVIEWED = 100


def report_file(report: Report, form: str) -> HttpResponseBase:
    name = f"{report.title} {timezone.localdate(report.start)}"
    if form == "text":
        return download([report.text().encode()], "text/plain; charset=utf-8", name, "txt")
    return download([report.html().encode()], "text/html; charset=utf-8", name, "html")


def report_page(request: SignedInRequest) -> HttpResponseBase:
    form = ReportForm.of(request.user, request)
    if "download" in request.GET and form.is_valid():
        with refusals_shown_on(form):
            return report_file(_report(request, form, preview=None), request.GET["download"])
    return _page(request, form=form)


def _report(request: SignedInRequest, form: ReportForm, preview: int | None) -> Report:
    return report_of_period(
        request.user,
        form.cleaned_data["project"],
        start=form.start,
        end=form.end,
        important_only=form.important_only,
        preview=preview,
    )


def _page(
    request: SignedInRequest,
    *,
    form: ReportForm | None = None,
    schedule_form: ScheduleForm | None = None,
    feed_form: FeedForm | None = None,
) -> HttpResponse:
    user = request.user
    form = form or ReportForm.of(user, request)
    context = {
        "form": form,
        "report": _report(request, form, preview=_PREVIEWED) if form.is_valid() else None,
        "schedule_form": schedule_form or ScheduleForm(user),
        "schedules": reports.schedules_of(user).order_by("created_at"),
        "has_channels": user.channels.exists(),
        "feed_form": feed_form or FeedForm(user),
        "feeds": private_feeds.feeds_of(user).order_by("created_at"),
        "feed_url": take_kept(request, "feed"),
    }
    return render(request, "changes/report.html", context)


@require_POST
def schedule_report(request: SignedInRequest) -> HttpResponse:
    form = ScheduleForm(request.user, request.POST)
    if form.is_valid():
        with refusals_shown_on(form):
            chosen = form.cleaned_data
            schedule = reports.schedule_report(
                chosen["channel"], chosen["project"], every=chosen["every"], important_only=form.important_only
            )
            messages.success(request, f"“{schedule}” will be sent to {schedule.channel}.")
            return redirect("report")
    return _page(request, schedule_form=form)


@require_POST
def stop_report(request: SignedInRequest, schedule_id: UUID) -> HttpResponse:
    reports.stop_report(get_object_or_404(reports.schedules_of(request.user), pk=schedule_id))
    messages.success(request, "That report is no longer sent.")
    return redirect("report")


@require_POST
def create_feed(request: SignedInRequest) -> HttpResponse:
    form = FeedForm(request.user, request.POST)
    if form.is_valid():
        with refusals_shown_on(form):
            project = form.cleaned_data["project"]
            _, url = private_feeds.create_feed(request.user, project, important_only=form.important_only)
            keep_for_next_page(request, "feed", url)
            return redirect("report")
    return _page(request, feed_form=form)


@require_POST
def delete_feed(request: SignedInRequest, feed_id: UUID) -> HttpResponse:
    private_feeds.delete_feed(get_object_or_404(request.user.feeds, pk=feed_id))
    messages.success(request, "That feed's address no longer works.")
    return redirect("report")
