from datetime import datetime
from uuid import UUID

from django.shortcuts import get_object_or_404
from ninja import Query, Router, Schema, Status

from harvester.web.shared.api_paging import Listed, Listing, Paging, listing
from harvester.web.shared.views import SignedInRequest
from harvester.workflows import dependents
from projects.logins import storing
from projects.models import SiteLogin

router = Router(tags=["Logins"])


class LoginOut(Schema):
    id: UUID
    name: str
    kind: str
    site: str
    created_at: datetime


@router.get("/logins", response=Listing[LoginOut])
def list_logins(request: SignedInRequest, query: Query[Paging]) -> Listed[SiteLogin]:
    return listing(request.user.logins.all(), query)


@router.post("/logins", response={201: LoginOut})
def create_login(request: SignedInRequest, body: storing.LoginIn) -> Status[SiteLogin]:
    return Status(201, storing.save_login(SiteLogin(owner=request.user), body))


@router.put("/logins/{uuid:login_id}", response=LoginOut)
def replace_login(request: SignedInRequest, login_id: UUID, body: storing.LoginIn) -> SiteLogin:
    return storing.save_login(get_object_or_404(request.user.logins, pk=login_id), body)


@router.delete("/logins/{uuid:login_id}", response={204: None})
def delete_login(request: SignedInRequest, login_id: UUID) -> Status[None]:
    """The owners of the jobs that use it are told."""
    dependents.delete_login(get_object_or_404(request.user.logins, pk=login_id))
    return Status(204, None)
