from typing import Any

from django import forms
from pydantic import JsonValue, ValidationError

from harvester.web.shared.edit_forms import EditForm
from harvester.web.shared.forms import add_validation_errors
from harvester.web.shared.kind_forms import KindForm
from projects.models import User
from scheduling.destination_kinds import DESTINATION_KINDS
from scheduling.destination_kinds.base import DestinationKind
from scheduling.models import Destination

_PARAM_NAMES = dict.fromkeys(name for kind in DESTINATION_KINDS for name in kind.param_fields())


class DestinationForm(KindForm, EditForm):
    kinds = DESTINATION_KINDS
    edited_together = (["kind", *_PARAM_NAMES],)

    kind = forms.ChoiceField(
        label="Send to", widget=forms.RadioSelect, choices=DESTINATION_KINDS.choices, initial=DESTINATION_KINDS.names[0]
    )

    wanted: DestinationKind

    def __init__(self, user: User, data: Any, destination: Destination | None = None) -> None:
        # A field that cannot show its value keeps it while it is left empty.
        self._unshown: dict[str, JsonValue] = {}
        initial: dict[str, JsonValue] = {}
        if destination:
            initial["kind"] = destination.kind
        if destination and destination.target:
            unshown = destination.target.secret_params()
            if destination.author != user:
                unshown += destination.target.private_params
            self._unshown = {name: value for name, value in destination.params.items() if name in unshown}
            initial |= {name: value for name, value in destination.params.items() if name not in unshown}
        super().__init__(data, initial=initial)
        for name in self._unshown:
            self.fields[name].help_text = "Left empty, it stays as it is."

    def clean(self) -> None:
        kind = self.cleaned_data.get("kind", "")
        params = self.params_of(kind)
        if self.errors:
            return
        if kind == self.initial.get("kind"):
            params = self._unshown | params
        try:
            self.wanted = DESTINATION_KINDS.read(kind, params)
        except ValidationError as error:
            add_validation_errors(self, error)
