"""Finds what an address names, or answers 404 if the user may not see it."""

from uuid import UUID

from django.shortcuts import get_object_or_404

from collections_app.models import Collection
from collections_app.query_access import queries_visible_to
from harvester.web.shared.views import SignedInRequest
from projects.models import Project, SavedQuery


def find_project(request: SignedInRequest, project_id: UUID) -> Project:
    return get_object_or_404(Project.objects.visible_to(request.user), pk=project_id)


def find_collection(request: SignedInRequest, collection_id: UUID) -> Collection:
    return get_object_or_404(Collection.objects.visible_to(request.user).select_related("project"), pk=collection_id)


def find_query(request: SignedInRequest, query_id: UUID) -> SavedQuery:
    return get_object_or_404(queries_visible_to(request.user).select_related("project"), pk=query_id)
