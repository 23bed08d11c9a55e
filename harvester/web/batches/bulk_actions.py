"""One action on the batches that are ticked in the table. Each is done, or refused, by its own rule."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from harvester.common.errors import Invalid, Refusal
from harvester.web.shared.views import SignedInRequest, redirect_back
from projects.access import require_admin
from projects.accounts.users import find_user
from projects.models import User
from scheduling.batches import editing, ownership, start_runs
from scheduling.models import Batch

_MOST_REFUSALS_SHOWN = 5


@dataclass(frozen=True)
class Action:
    label: str
    # The word for when it is done.
    done: str
    # It returns False for a batch that needed nothing done.
    apply: Callable[[User, Batch], object]
    for_viewers: bool = False


ACTIONS = {
    "run": Action("Run now", "Started", start_runs.run_now),
    "suspend": Action("Suspend", "Suspended", editing.suspend),
    "reschedule": Action("Reschedule", "Rescheduled", editing.reschedule),
    "watch": Action("Follow", "Followed", partial(ownership.set_watching, watching=True), for_viewers=True),
    "take": Action("Take Ownership", "Taken over", ownership.take_ownership),
    "give-up": Action("Remove me as owner", "Given up", ownership.give_up_ownership),
    "delete": Action("Delete", "Deleted", editing.delete_batch),
}


@require_POST
def act(request: SignedInRequest) -> HttpResponse:
    name = request.POST.get("action", "")
    ids = []
    for ticked in request.POST.getlist("batch"):
        with suppress(ValueError):
            ids.append(UUID(ticked))
    batches = list(Batch.objects.visible_to(request.user).filter(pk__in=ids).order_by("name"))
    if not batches or name not in (*ACTIONS, "reassign"):
        raise Invalid("", "Tick some batches, and choose what to do with them.")
    if name == "delete" and "confirmed" not in request.POST:
        return render(request, "batches/delete_many.html", {"batches": batches})
    act_on_each(request, ACTIONS.get(name) or _reassigning(request.POST.get("username", "")), batches)
    return redirect("batch-list") if name == "delete" else redirect_back(request, "batch-list")


def act_on_each(request: SignedInRequest, action: Action, batches: Sequence[Batch]) -> None:
    """Apply an action, and tell the user what came of it."""
    refusals = []
    skipped = 0
    for batch in batches:
        try:
            if action.apply(request.user, batch) is False:
                skipped += 1
        except Refusal as refusal:
            refusals.append(str(refusal) if batch.name in str(refusal) else f"“{batch}”: {refusal}")
    if done := len(batches) - len(refusals) - skipped:
        messages.success(request, f"{action.done}: {done} of {len(batches)}.")
    if skipped:
        messages.info(request, f"Skipped, because they did not need it: {skipped}.")
    for reason in refusals[:_MOST_REFUSALS_SHOWN]:
        messages.error(request, reason)


def _reassigning(username: str) -> Action:
    def reassign(admin: User, batch: Batch) -> None:
        require_admin(admin)
        ownership.reassign(admin, batch, find_user(username.replace("\x00", "").strip()))

    return Action("Hand to…", "Handed over", reassign)
