from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from harvester.web.destinations.forms import DestinationForm
from harvester.web.shared.edit_forms import saves_in_turn
from harvester.web.shared.forms import form_page, posted, refusals_shown_on
from harvester.web.shared.views import SignedInRequest
from scheduling.batches.access import find_batch, may_edit, require_editor
from scheduling.destinations import editing
from scheduling.models import Batch


def destinations_step(request: SignedInRequest, batch_id: UUID) -> HttpResponse:
    user = request.user
    batch = find_batch(user, batch_id)
    if request.method == "POST":
        require_editor(user, batch)
    form = DestinationForm(user, posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            editing.add_destination(user, batch, form.wanted)
            return redirect("batch-destinations", batch.pk)
    context = {"batch": batch, "form": form, "may_edit": may_edit(user, batch)}
    return render(request, "destinations/step.html", context | {"destinations": editing.destinations_of(batch)})


@saves_in_turn(Batch, destinations="destination_id")
def edit(request: SignedInRequest, destination_id: UUID) -> HttpResponse:
    destination = editing.find_destination(request.user, destination_id)
    require_editor(request.user, destination.batch)
    form = DestinationForm(request.user, posted(request), destination)

    def save() -> HttpResponse:
        editing.change_destination(request.user, destination, form.wanted)
        return redirect("batch-destinations", destination.batch_id)

    return form_page(request, form, save, template="destinations/edit.html", destination=destination)


@require_POST
def retry(request: SignedInRequest, destination_id: UUID) -> HttpResponse:
    destination = editing.find_destination(request.user, destination_id)
    editing.retry(request.user, destination)
    return redirect("batch-destinations", destination.batch_id)


def remove(request: SignedInRequest, destination_id: UUID) -> HttpResponse:
    destination = editing.find_destination(request.user, destination_id)
    require_editor(request.user, destination.batch)
    if request.method == "POST":
        editing.remove_destination(request.user, destination)
        return redirect("batch-destinations", destination.batch_id)
    return render(request, "destinations/remove.html", {"destination": destination})
