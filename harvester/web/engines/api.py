from uuid import UUID

from django.shortcuts import get_object_or_404
from ninja import Query, Router, Schema, Status

from harvester.web.shared.api_paging import Listed, Listing, Paging, listing
from harvester.web.shared.views import SignedInRequest
from harvester.workflows import dependents
from projects.engines import settings
from projects.models import SearchEngine

router = Router(tags=["Search engines"])


class EngineOut(Schema):
    id: UUID
    name: str
    kind: str


@router.get("/search_engines", response=Listing[EngineOut])
def list_search_engines(request: SignedInRequest, query: Query[Paging]) -> Listed[SearchEngine]:
    return listing(SearchEngine.objects.all(), query)


@router.post("/search_engines", response={201: EngineOut})
def add_search_engine(request: SignedInRequest, body: settings.EngineIn) -> Status[SearchEngine]:
    return Status(201, settings.add_engine(request.user, body))


@router.delete("/search_engines/{uuid:engine_id}", response={204: None})
def remove_search_engine(request: SignedInRequest, engine_id: UUID) -> Status[None]:
    """The owners of the jobs that use it are told. No query moves to another engine."""
    dependents.remove_engine(request.user, get_object_or_404(SearchEngine, pk=engine_id))
    return Status(204, None)
