"""Pages that list many documents: search, the feed of changes, and flapping pages."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db.models import F, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from collections_app.documents import feed
from collections_app.documents.appearances import appearances
from collections_app.documents.finding import collections_of
from collections_app.documents.forms import SearchForm
from collections_app.models import Capture, Collection, Document
from projects.models import Project, User
from projects.web import SignedInRequest, find_project, search_term, table


def search_context(request: SignedInRequest, collections: QuerySet[Collection]) -> dict[str, Any]:
    form = SearchForm(collections, request.GET)
    criteria = form.criteria(search_term(request))
    if request.GET.get("show") == "when" and criteria.words:
        page = table(request, criteria.pages(collections).select_related("collection"), sorts={"url": "url"})
        return {"form": form, "page": page, "spans": [(each, appearances(each, criteria.words)) for each in page]}
    sorts = {"time": "-harvested_at", "title": "title", "url": "page__url"}
    page = table(request, criteria.newest(collections), sorts=sorts)
    return {"form": form, "page": page, "rows": [(document, criteria.snippet(document)) for document in page]}


def search(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    project = find_project(request, project_id)
    collections = collections_of(request.user, project)
    return render(request, "documents/search.html", {"project": project, **search_context(request, collections)})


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
    unseen = seen.captures_until(end)
    everything = Capture.objects.all()
    kind = request.GET.get("kind", "")
    shown = {
        "unseen": unseen,
        "day": everything.filter(fetched_at__gt=timezone.now().replace(second=0, microsecond=0) - timedelta(days=1)),
        "changed": everything.filter(kind="version", document__version__gt=1),
        "gone": everything.filter(kind__in=("gone", "back")),
    }.get(kind, everything)
    request.GET = request.GET.copy()  # type: ignore[assignment]
    request.GET["since"] = "last-look"  # type: ignore[misc]
    page = table(request, feed.newest_changes(user, project, shown), sorts={"time": "-pk"})
    context = {
        "project": project,
        "page": page,
        "rows": [(capture, seen.has_passed(capture)) for capture in page],
        "unseen": feed.count_changes(user, project, unseen),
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


def flapping(user: User) -> QuerySet[Document]:
    """Latest versions of the pages that alternate, and have had no rule made since."""
    documents = (
        Document.objects.visible_to(user).flapping().select_related("page", "collection", "change").defer("text")
    )
    return documents.exclude(pk__in=documents.filter(page__ignore_rules__created_at__gt=F("harvested_at")).values("pk"))
