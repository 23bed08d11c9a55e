from typing import Any
from uuid import UUID

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST
from pydantic import ValidationError

from projects.edit_forms import EditForm, saves_in_turn
from projects.models import User
from projects.web import SignedInRequest, add_validation_errors, form_page, posted, refusals_shown_on
from scheduling.batches.access import find_batch, may_edit, require_editor
from scheduling.destinations import editing
from scheduling.models import Batch, Destination

_FIELDS_OF = {"folder": ("path",), "s3": ("url",), "webhook": ("url", "secret")}


class DestinationForm(EditForm):
    edited_together = (("kind", "path", "url"),)

    kind = forms.ChoiceField(
        label="Send to",
        widget=forms.RadioSelect,
        initial="folder",
        choices=[("folder", "A folder"), ("s3", "An S3 bucket"), ("webhook", "A webhook")],
    )
    path = forms.CharField(label="Folder", required=False)
    url = forms.CharField(label="Address", required=False)
    secret = forms.CharField(
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="Each request is signed with it. It is not shown again.",
    )

    wanted: editing.DestinationIn

    def __init__(self, user: User, data: Any, destination: Destination | None = None) -> None:
        stored = destination.params if destination else {}
        # A field that cannot show its value keeps it while it is left empty.
        self._unshown = {name: stored[name] for name in ("secret",) if name in stored}
        if destination and destination.kind == "webhook" and destination.author != user and stored:
            self._unshown["url"] = stored["url"]
        self._stored_kind = destination.kind if destination else "folder"
        shown = {name: value for name, value in stored.items() if name not in self._unshown}
        super().__init__(data, initial={"kind": self._stored_kind, **shown})
        for name in self._unshown:
            self.fields[name].help_text = "Left empty, it stays as it is."

    def clean(self) -> None:
        if self.errors:
            return
        kind = self.cleaned_data["kind"]
        params = {name: self.cleaned_data[name] for name in _FIELDS_OF[kind] if self.cleaned_data[name]}
        if kind == self._stored_kind:
            params = self._unshown | params
        try:
            self.wanted = editing.DestinationIn.model_validate({"kind": kind, "params": params})
        except ValidationError as error:
            add_validation_errors(self, error)


def destinations_step(request: SignedInRequest, batch_id: UUID) -> HttpResponse:
    user, batch = request.user, find_batch(request.user, batch_id)
    if request.method == "POST":
        require_editor(user, batch)
    form = DestinationForm(user, posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            editing.add_destination(user, batch, form.wanted.root)
            return redirect("batch-destinations", batch.pk)
    context = {"batch": batch, "form": form, "may_edit": may_edit(user, batch), "roots": editing.folder_roots()}
    return render(request, "destinations/step.html", context | {"destinations": editing.destinations_of(batch)})


@saves_in_turn(Batch, destinations="destination_id")
def edit(request: SignedInRequest, destination_id: UUID) -> HttpResponse:
    destination = editing.find_destination(request.user, destination_id)
    require_editor(request.user, destination.batch)
    form = DestinationForm(request.user, posted(request), destination)

    def save() -> HttpResponse:
        editing.change_destination(request.user, destination, form.wanted.root)
        return redirect("batch-destinations", destination.batch_id)

    context = {"destination": destination, "roots": editing.folder_roots()}
    return form_page(request, form, save, "destinations/edit.html", **context)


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
