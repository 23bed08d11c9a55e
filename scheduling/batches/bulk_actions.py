"""One action on the batches that are ticked in the table. Each is done, or refused, by its own rule."""

from collections.abc import Callable
from contextlib import suppress
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from projects.access import require_admin
from projects.accounts.users import find_user
from projects.errors import Invalid, Refusal
from projects.models import User
from projects.web import SignedInRequest, redirect_back
from scheduling.batches import editing, ownership, starting
from scheduling.models import Batch

_MOST_REFUSALS_SHOWN = 5

# Each with its label, and the word for when it is done.
ACTIONS: dict[str, tuple[str, str, Callable[[User, Batch], object]]] = {
    "run": ("Run now", "Started", starting.run_now),
    "suspend": ("Suspend", "Suspended", editing.suspend),
    "reschedule": ("Reschedule", "Rescheduled", editing.reschedule),
    "watch": ("Watch", "Watched", lambda user, batch: ownership.set_watching(user, batch, True)),
    "take": ("Take Ownership", "Taken over", ownership.take_ownership),
    "give-up": ("Remove me as owner", "Given up", ownership.give_up_ownership),
    "delete": ("Delete", "Deleted", editing.delete_batch),
}


@require_POST
def act(request: SignedInRequest) -> HttpResponse:
    user, name, ids = request.user, request.POST.get("action", ""), []
    for ticked in request.POST.getlist("batch"):
        with suppress(ValueError):
            ids.append(UUID(ticked))
    batches = list(Batch.objects.visible_to(user).filter(pk__in=ids).order_by("name"))
    if not batches or name not in (*ACTIONS, "reassign"):
        raise Invalid("", "Tick some batches, and choose what to do with them.")
    if name == "delete" and "confirmed" not in request.POST:
        return render(request, "batches/delete_many.html", {"batches": batches})
    _, done, action = ACTIONS.get(name) or _reassigning(request.POST.get("username", ""))
    refusals = []
    for batch in batches:
        try:
            action(user, batch)
        except Refusal as refusal:
            refusals.append(str(refusal) if batch.name in str(refusal) else f"“{batch}”: {refusal}")
    if len(refusals) < len(batches):
        messages.success(request, f"{done}: {len(batches) - len(refusals)} of {len(batches)}.")
    for reason in refusals[:_MOST_REFUSALS_SHOWN]:
        messages.error(request, reason)
    return redirect("batch-list") if name == "delete" else redirect_back(request, "batch-list")


def _reassigning(username: str) -> tuple[str, str, Callable[[User, Batch], object]]:
    def reassign(admin: User, batch: Batch) -> None:
        require_admin(admin)
        ownership.reassign(admin, batch, find_user(username.replace("\x00", "").strip()))

    return "", "Handed over", reassign
