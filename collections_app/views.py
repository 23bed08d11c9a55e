from uuid import UUID

from django.db.models import Count, F, OuterRef, QuerySet, Subquery
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from collections_app.documents.finding import documents_in
from collections_app.models import Collection, Document
from projects.access import has_role
from projects.models import MANAGING
from projects.web import SignedInRequest, search_term, table


def find_collection(request: SignedInRequest, collection_id: UUID) -> Collection:
    return get_object_or_404(Collection.objects.visible_to(request.user).select_related("project"), pk=collection_id)


def with_sizes(collections: QuerySet[Collection]) -> QuerySet[Collection]:
    documents = Document.objects.filter(collection=OuterRef("pk"))
    return collections.select_related("project").annotate(
        document_count=Subquery(documents.values("collection").annotate(count=Count("pk")).values("count")),
        last_added_at=Subquery(documents.order_by("-harvested_at").values("harvested_at")[:1]),
    )


def collection_list(request: SignedInRequest) -> HttpResponse:
    collections = with_sizes(Collection.objects.visible_to(request.user))
    sorts = {"newest": "-created_at", "name": "name", "project": "project__name"}
    page = table(request, collections, search=("name", "project__name"), sorts=sorts)
    return render(request, "collections/list.html", {"page": page})


def collection_page(request: SignedInRequest, collection_id: UUID) -> HttpResponse:
    collection, term = find_collection(request, collection_id), search_term(request)
    is_address = term.startswith(("http://", "https://"))
    documents = documents_in(collection, url=term) if is_address else documents_in(collection, words=term)
    if request.GET.get("versions") == "latest":
        documents = documents.filter(version=F("page__version"))
    context = {
        "collection": collection,
        "page": table(request, documents, sorts={"time": "-harvested_at", "title": "title", "url": "page__url"}),
        "versions": [("latest", "Latest versions")],
        "may_manage": has_role(request.user, collection.project, MANAGING),
    }
    return render(request, "collections/collection.html", context)
