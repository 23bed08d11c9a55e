from datetime import datetime
from typing import Any, Union
from uuid import UUID

from django.db import transaction
from ninja import Query, Router, Status
from pydantic import BaseModel, Field, JsonValue, RootModel

from harvester.web.shared.api_bodies import MergePatch
from harvester.web.shared.api_paging import Listed, Listing, Paging, listing
from harvester.web.shared.views import SignedInRequest
from projects.models import User
from scheduling.batches.access import find_batch, lock_for_editor
from scheduling.destination_kinds import DESTINATION_KINDS
from scheduling.destinations import editing
from scheduling.models import Destination

router = Router(tags=["Destinations"])

_PARAM_TYPES = tuple(param.annotation for kind in DESTINATION_KINDS for param in kind.param_fields().values())
ParamValue: Any = Union[_PARAM_TYPES]  # noqa: UP007


class DestinationIn(RootModel[DESTINATION_KINDS.union]):  # type: ignore[name-defined]
    pass


class DestinationOut(BaseModel):
    id: UUID
    job_id: UUID
    kind: str
    params: dict[str, ParamValue] = Field(
        description="Never the secret. Only its author sees a webhook's whole address."
    )
    author: str | None
    backlog: int
    sent: int
    failures: int = Field(description="Tries in a row that have failed.")
    last_error: str
    last_sent_at: datetime | None
    next_try_at: datetime | None
    created_at: datetime

    @classmethod
    def of(cls, destination: Destination, viewer: User) -> "DestinationOut":
        derived = {
            "job_id": destination.batch_id,
            "author": destination.author.username if destination.author else None,
            "params": _params_shown(destination, viewer),
        }
        return cls(**{name: getattr(destination, name) for name in cls.model_fields.keys() - derived.keys()}, **derived)


def _params_shown(destination: Destination, viewer: User) -> dict[str, JsonValue]:
    target = destination.target
    if target is None:
        return {}
    shown = {name: value for name, value in destination.params.items() if name not in target.secret_params()}
    if destination.author != viewer:
        shown |= dict.fromkeys(target.private_params, target.summary())
    return shown


@router.get("/jobs/{uuid:job_id}/destinations", response=Listing[DestinationOut])
def list_destinations(request: SignedInRequest, job_id: UUID, query: Query[Paging]) -> Listed[DestinationOut]:
    destinations = editing.destinations_of(find_batch(request.user, job_id))
    return listing(destinations, query, lambda each: DestinationOut.of(each, request.user))


@router.post("/jobs/{uuid:job_id}/destinations", response={201: DestinationOut})
def create_destination(request: SignedInRequest, job_id: UUID, body: DestinationIn) -> Status[DestinationOut]:
    """It gets the documents that runs find from now on."""
    destination = editing.add_destination(request.user, find_batch(request.user, job_id), body.root)
    return Status(201, DestinationOut.of(destination, request.user))


@router.get("/destinations/{uuid:destination_id}", response=DestinationOut)
def get_destination(request: SignedInRequest, destination_id: UUID) -> DestinationOut:
    return DestinationOut.of(editing.find_destination(request.user, destination_id), request.user)


@router.patch("/destinations/{uuid:destination_id}", response=DestinationOut)
def patch_destination(request: SignedInRequest, destination_id: UUID, body: MergePatch) -> DestinationOut:
    """Takes `kind` and `params`. The caller becomes its author, and what waits for it is tried at once."""
    with transaction.atomic():
        lock_for_editor(request.user, editing.find_destination(request.user, destination_id).batch)
        destination = editing.find_destination(request.user, destination_id)
        stored = {"kind": destination.kind, "params": destination.params}
        editing.change_destination(request.user, destination, body.applied_to_data(stored, DestinationIn).root)
    return get_destination(request, destination_id)


@router.put("/destinations/{uuid:destination_id}/retry", response=DestinationOut)
def retry_destination(request: SignedInRequest, destination_id: UUID) -> DestinationOut:
    """Tries now, without waiting for its next turn."""
    editing.retry(request.user, editing.find_destination(request.user, destination_id))
    return get_destination(request, destination_id)


@router.delete("/destinations/{uuid:destination_id}", response={204: None})
def delete_destination(request: SignedInRequest, destination_id: UUID) -> Status[None]:
    """What waits for it is not sent."""
    editing.remove_destination(request.user, editing.find_destination(request.user, destination_id))
    return Status(204, None)
