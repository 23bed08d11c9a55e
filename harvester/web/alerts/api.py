from datetime import datetime
from uuid import UUID

from django.shortcuts import get_object_or_404
from ninja import Query, Router, Schema, Status
from pydantic import Field

from harvester.common.errors import Invalid
from harvester.common.schemas import Line, Strict
from harvester.web.shared.api_bodies import MergePatch
from harvester.web.shared.api_paging import DatedPaging, Listed, Listing, Paging, listing
from harvester.web.shared.lookups import find_project
from harvester.web.shared.views import SignedInRequest
from projects.channels import confirming
from projects.models import Alert, Channel
from scheduling.alerts import channels, searches
from scheduling.alerts.create import alerts_of
from scheduling.models import SavedSearch

router = Router(tags=["Alerts"])


class AlertOut(Schema):
    id: UUID
    kind: str
    job_id: UUID | None
    run_id: UUID | None
    message: str
    created_at: datetime
    read: bool


class AlertFilter(DatedPaging):
    read: bool | None = None


class ChannelOut(Schema):
    id: UUID
    kind: str
    label: str
    confirmed: bool = Field(description="A mail address gets nothing until its holder has confirmed it.")
    alerts: bool
    digest: bool
    backlog: int
    last_error: str
    last_sent_at: datetime | None


class ConfirmationIn(Strict):
    token: Line = Field(description="The last part of the link that was mailed.")


class SavedSearchIn(Strict):
    words: Line = Field(description=f"As typed into a search, in at most {SavedSearch.LONGEST} characters.")


class SavedSearchOut(Schema):
    id: UUID
    project_id: UUID
    words: str


def _find_channel(request: SignedInRequest, channel_id: UUID) -> Channel:
    return get_object_or_404(channels.channels_of(request.user), pk=channel_id)


@router.get("/alerts", response=Listing[AlertOut])
def list_alerts(request: SignedInRequest, query: Query[AlertFilter]) -> Listed[Alert]:
    alerts = alerts_of(request.user).filter(**query.model_dump(include={"read"}, exclude_none=True))
    return listing(query.within_dates(alerts), query)


@router.put("/alerts/{uuid:alert_id}/read", response=AlertOut)
def mark_alert_read(request: SignedInRequest, alert_id: UUID) -> Alert:
    alert = get_object_or_404(alerts_of(request.user), pk=alert_id)
    alert.read = True
    alert.save(update_fields=["read"])
    return alert


@router.get("/channels", response=Listing[ChannelOut])
def list_channels(request: SignedInRequest, query: Query[Paging]) -> Listed[Channel]:
    return listing(channels.channels_of(request.user), query)


@router.post("/channels", response={201: ChannelOut})
def create_channel(request: SignedInRequest, body: channels.ChannelIn) -> Status[Channel]:
    return Status(201, _find_channel(request, channels.add_channel(request.user, body).pk))


@router.patch("/channels/{uuid:channel_id}", response=ChannelOut)
def patch_channel(request: SignedInRequest, channel_id: UUID, body: MergePatch) -> Channel:
    """Of `alerts` and `digest`."""
    channel = _find_channel(request, channel_id)
    channels.choose_topics(channel, body.applied_to(channels.Topics(alerts=channel.alerts, digest=channel.digest)))
    return channel


@router.put("/channels/{uuid:channel_id}/test", response=ChannelOut)
def test_channel(request: SignedInRequest, channel_id: UUID) -> Channel:
    """Queues a message, or a new link to confirm the address, or, if some are waiting, tries them now."""
    channels.send_test(_find_channel(request, channel_id))
    return _find_channel(request, channel_id)


@router.put("/channels/{uuid:channel_id}/confirm", response=ChannelOut)
def confirm_channel(request: SignedInRequest, channel_id: UUID, body: ConfirmationIn) -> Channel:
    channel = _find_channel(request, channel_id)
    if confirming.channel_of(body.token) != channel:
        raise Invalid("token", "was sent for another channel")
    confirming.confirm(channel)
    return channel


@router.delete("/channels/{uuid:channel_id}", response={204: None})
def delete_channel(request: SignedInRequest, channel_id: UUID) -> Status[None]:
    channels.remove_channel(_find_channel(request, channel_id))
    return Status(204, None)


@router.get("/saved_searches", response=Listing[SavedSearchOut])
def list_saved_searches(request: SignedInRequest, query: Query[Paging]) -> Listed[SavedSearch]:
    return listing(searches.searches_of(request.user), query)


@router.post("/projects/{uuid:project_id}/saved_searches", response={201: SavedSearchOut})
def create_saved_search(request: SignedInRequest, project_id: UUID, body: SavedSearchIn) -> Status[SavedSearch]:
    """The caller gets an alert when a run adds text that matches."""
    return Status(201, searches.save_search(request.user, find_project(request, project_id), body.words))


@router.delete("/saved_searches/{uuid:search_id}", response={204: None})
def delete_saved_search(request: SignedInRequest, search_id: UUID) -> Status[None]:
    get_object_or_404(searches.searches_of(request.user), pk=search_id).delete()
    return Status(204, None)
