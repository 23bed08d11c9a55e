"""The Query tab."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from projects import workspaces
from projects.access import has_role, require_analyst
from projects.models import HARVESTING, Project, SavedQuery
from projects.queries import saved
from projects.queries.forms import QueryForm
from projects.web import SignedInRequest, posted, refusals_shown_on, table

# The buttons that open a dialog save first, so that the dialog acts on what the user sees.
_AFTER_SAVING = {"run": "query-run", "copy": "query-copy"}


def find_query(request: SignedInRequest, query_id: UUID) -> SavedQuery:
    return get_object_or_404(SavedQuery.objects.visible_to(request.user).select_related("project"), pk=query_id)


def query_form(request: SignedInRequest, query: SavedQuery | None, *, bound: bool = True) -> QueryForm:
    data = (posted(request), request.FILES or None) if bound else ()
    if query:
        return QueryForm(request.user, query.name, query.seed, *data)
    return QueryForm(request.user, "", None, *data, project=request.GET.get("project") or _usual_project(request))


def query_tab(request: SignedInRequest, query_id: UUID | None = None) -> HttpResponse:
    user = request.user
    query = find_query(request, query_id) if query_id else None
    if query and request.method == "POST":
        require_analyst(user, query.project)
    if not query and not user.memberships.filter(role__in=HARVESTING).exists():
        workspaces.personal_project(user)
    form, action = query_form(request, query), request.POST.get("action", "save")
    if form.is_valid():
        with refusals_shown_on(form):
            target = query or SavedQuery(project=form.cleaned_data["project"])
            saved.save_query(user, target, form.cleaned_data["name"], form.seed)
            request.session["project"] = str(target.project_id)
            passed_over = f" Passed over as a heading: “{'”, “'.join(form.headings)[:200]}”." if form.headings else ""
            if passed_over or action not in _AFTER_SAVING:
                messages.success(request, f"The query “{target}” is saved.{passed_over}")
            return redirect(_AFTER_SAVING.get(action, "query"), target.pk)
    return render(request, "queries/tab.html", tab_context(request, query, form))


def tab_context(request: SignedInRequest, query: SavedQuery | None, form: QueryForm | None = None) -> dict[str, Any]:
    queries = SavedQuery.objects.visible_to(request.user).select_related("project")
    return {
        "query": query,
        "query_form": form or query_form(request, query, bound=False),
        "may_change": query is None or has_role(request.user, query.project, HARVESTING),
        "page": table(request, queries, search=("name",), sorts={"newest": "-created_at"}),
    }


def delete(request: SignedInRequest, query_id: UUID) -> HttpResponse:
    query = find_query(request, query_id)
    require_analyst(request.user, query.project)
    if request.method == "POST":
        saved.delete_query(request.user, query)
        messages.success(request, f"The query “{query}” is deleted.")
        return redirect("query-new")
    return render(request, "queries/delete.html", {"query": query})


def _usual_project(request: SignedInRequest) -> object:
    own = Project.objects.filter(memberships__user=request.user, memberships__role__in=HARVESTING)
    return request.session.get("project") or own.order_by("created_at").values_list("pk", flat=True).first()
