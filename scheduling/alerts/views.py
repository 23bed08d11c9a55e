from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.functional import SimpleLazyObject
from django.views.decorators.http import require_POST

from collections_app.heartbeats import silent_parts
from projects.models import User
from projects.web import SignedInRequest, table
from scheduling.alerts.raising import alerts_of
from scheduling.batches.table import paused_together
from scheduling.models import Batch


def bell(request: HttpRequest) -> dict[str, Any]:
    """A context processor. Nothing is queried until a template asks."""
    user = getattr(request, "user", None)
    if not isinstance(user, User):
        return {}
    unread = alerts_of(user).filter(read=False)
    return {"unread_alerts": SimpleLazyObject(unread.count), "silent_parts": SimpleLazyObject(silent_parts)}


def bell_part(request: SignedInRequest) -> HttpResponse:
    return render(request, "parts/bell.html")


def alert_list(request: SignedInRequest) -> HttpResponse:
    page = table(request, alerts_of(request.user), search=("message",), sorts={"time": "-created_at"})
    batches = Batch.objects.visible_to(request.user).filter(pk__in=[alert.job_id for alert in page]).in_bulk()
    rows = [(alert, batches.get(alert.job_id)) for alert in page]
    return render(request, "alerts/list.html", {"page": page, "rows": rows, "groups": paused_together(request.user)})


@require_POST
def mark_read(request: SignedInRequest) -> HttpResponse:
    alerts_of(request.user).filter(read=False).update(read=True)
    return redirect("alerts")
