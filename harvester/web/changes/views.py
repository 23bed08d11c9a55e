"""A project's feed of changes, and the list of projects that leads to it."""

from datetime import timedelta
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from collections_app.documents import feed
from collections_app.models import Capture
from harvester.engine.verdicts import Significance
from harvester.web.shared.lookups import find_project
from harvester.web.shared.tables import search_term, table
from harvester.web.shared.views import SignedInRequest
from projects.models import Project


def changes_by_project(request: SignedInRequest) -> HttpResponse:
    user = request.user
    page = table(request, Project.objects.visible_to(user), search=("name",), sorts={"name": "name"})
    if page.paginator.count == 1 and not search_term(request):
        return redirect("changes", page[0].pk)
    unseen = feed.unseen_by_project(user, list(page))
    rows = [(each, unseen.get(each.pk, 0)) for each in page]
    return render(request, "documents/changes_by_project.html", {"page": page, "rows": rows})


def changes(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    user = request.user
    project = find_project(request, project_id)
    end = feed.end_of(user, project)
    # The page's own links carry `since`, so that following one does not count as another look.
    if "since" not in request.GET:
        feed.note_look(user, project, end)
    seen = feed.look_before_last(user, project)
    unseen = feed.without_minor(seen.captures_until(end))
    minor = feed.with_significance(Capture.objects.all(), Significance.MINOR)
    everything = feed.without_minor(Capture.objects.all())
    kind = request.GET.get("kind", "")
    shown = {
        "unseen": unseen,
        "day": everything.filter(fetched_at__gt=timezone.now().replace(second=0, microsecond=0) - timedelta(days=1)),
        "changed": everything.filter(kind="version", document__version__gt=1),
        "gone": everything.filter(kind__in=("gone", "back")),
        "minor": minor,
    }.get(kind, everything)
    request.GET = request.GET.copy()  # type: ignore[assignment]
    request.GET["since"] = "last-look"  # type: ignore[misc]
    page = table(request, feed.newest_changes(user, project, shown), sorts={"time": "-pk"})
    context = {
        "project": project,
        "page": page,
        "rows": [(capture, seen.has_passed(capture) or kind == "minor") for capture in page],
        "unseen": feed.count_changes(user, project, unseen),
        "minor": feed.count_changes(user, project, minor),
        "kind": kind,
        "kinds": [
            ("", "All"),
            ("unseen", "Since you last looked"),
            ("day", "Last 24 hours"),
            ("changed", "Changed pages"),
            ("gone", "Gone or back"),
        ],
    }
    return render(request, "documents/changes.html", context)
