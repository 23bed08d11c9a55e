"""A project's search page, and the search that a collection's page shares with it."""

from uuid import UUID

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import render

from collections_app.documents.appearances import appearances
from collections_app.documents.finding import collections_of
from collections_app.models import Collection
from harvester.web.search.forms import SearchForm
from harvester.web.shared.lookups import find_project
from harvester.web.shared.tables import search_term, table
from harvester.web.shared.views import SignedInRequest


def search_context(request: SignedInRequest, collections: QuerySet[Collection]) -> dict[str, object]:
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
