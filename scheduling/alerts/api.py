from datetime import datetime
from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from ninja import Query, Router, Schema

from projects.api.paging import DatedPaging, Listing, listing
from projects.models import Alert
from projects.web import SignedInRequest
from scheduling.alerts.raising import alerts_of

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


@router.get("/alerts", response=Listing[AlertOut])
def list_alerts(request: SignedInRequest, query: Query[AlertFilter]) -> dict[str, Any]:
    alerts = alerts_of(request.user).filter(**query.model_dump(include={"read"}, exclude_none=True))
    return listing(query.within_dates(alerts), query)


@router.put("/alerts/{uuid:alert_id}/read", response=AlertOut)
def mark_alert_read(request: SignedInRequest, alert_id: UUID) -> Alert:
    alert = get_object_or_404(alerts_of(request.user), pk=alert_id)
    alert.read = True
    alert.save(update_fields=["read"])
    return alert
