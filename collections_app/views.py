from uuid import UUID

from django.db.models import OuterRef, QuerySet, Subquery
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from collections_app.documents.lists import search_context
from collections_app.models import Collection, Document
from projects.access import has_role
from projects.models import MANAGING
from projects.web import SignedInRequest, table


def find_collection(request: SignedInRequest, collection_id: UUID) -> Collection:
    return get_object_or_404(Collection.objects.visible_to(request.user).select_related("project"), pk=collection_id)


def with_sizes(collections: QuerySet[Collection]) -> QuerySet[Collection]:
    documents = Document.objects.filter(collection=OuterRef("pk"))
    return collections.select_related("project").annotate(
        last_added_at=Subquery(documents.order_by("-harvested_at").values("harvested_at")[:1]),
    )


def collection_list(request: SignedInRequest) -> HttpResponse:
    collections = with_sizes(Collection.objects.visible_to(request.user))
    sorts = {"newest": "-created_at", "name": "name", "project": "project__name"}
    page = table(request, collections, search=("name", "project__name"), sorts=sorts)
    return render(request, "collections/list.html", {"page": page})


def collection_page(request: SignedInRequest, collection_id: UUID) -> HttpResponse:
    collection = find_collection(request, collection_id)
    context = {"collection": collection, "may_manage": has_role(request.user, collection.project, MANAGING)}
    found = search_context(request, Collection.objects.filter(pk=collection.pk))
    return render(request, "collections/collection.html", context | found)
