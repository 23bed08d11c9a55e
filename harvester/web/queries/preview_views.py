from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from harvester.web.queries.forms import tell_of_headings
from harvester.web.queries.views import query_form, query_tab, tab_context
from harvester.web.shared.forms import refusals_shown_on
from harvester.web.shared.lookups import find_query
from harvester.web.shared.views import SignedInRequest
from harvester.workflows import previews
from projects.access import require_analyst


def start(request: SignedInRequest, query_id: UUID | None = None) -> HttpResponse:
    """Start a preview of the query as it stands in the form, without saving it."""
    query = find_query(request, query_id) if query_id else None
    if request.method != "POST":
        # The page with a preview stands at this address, and so do its links to search and to page.
        return query_tab(request, query_id=query_id)
    if query:
        require_analyst(request.user, query.project)
    form = query_form(request, query)
    run = None
    if form.is_valid():
        with refusals_shown_on(form):
            project = query.project if query else form.cleaned_data["project"]
            run = previews.start_preview(request.user, project, form.seed)
            tell_of_headings(request, form)
    return render(request, "queries/tab.html", tab_context(request, query, form) | {"preview": run})


@require_POST
def progress(request: SignedInRequest, run_id: UUID) -> HttpResponse:
    run = previews.find_preview(request.user, run_id)
    pages = previews.previewed_pages(run)
    context = {
        "preview": run,
        "pages": pages,
        "unlisted": run.done - len(pages),
        "skipped": request.POST.get("skip", "").split(),
        "most": previews.MOST_PAGES,
    }
    return render(request, "queries/preview.html", context)
