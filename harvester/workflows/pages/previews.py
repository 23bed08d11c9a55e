from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from harvester.workflows import previews
from projects.access import require_analyst
from projects.queries.views import find_query, query_form, tab_context
from projects.web import SignedInRequest, refusals_shown_on


@require_POST
def start(request: SignedInRequest, query_id: UUID | None = None) -> HttpResponse:
    """Saves nothing."""
    query = find_query(request, query_id) if query_id else None
    if query:
        require_analyst(request.user, query.project)
    form, run = query_form(request, query), None
    if form.is_valid():
        with refusals_shown_on(form):
            run = previews.start_preview(
                request.user, query.project if query else form.cleaned_data["project"], form.seed
            )
    return render(request, "queries/tab.html", tab_context(request, query, form) | {"preview": run})


@require_POST
def progress(request: SignedInRequest, run_id: UUID) -> HttpResponse:
    run = previews.find_preview(request.user, run_id)
    context = {"preview": run, "pages": previews.previewed_pages(run), "skipped": request.POST.get("skip", "").split()}
    return render(request, "queries/preview.html", context | {"most": previews.MOST_PAGES})
