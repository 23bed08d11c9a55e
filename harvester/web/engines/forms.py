from django import forms
from pydantic import ValidationError

from harvester.web.shared.forms import NameForm, add_validation_errors
from harvester.web.shared.kind_forms import KindForm
from projects.engines import settings
from projects.engines.kinds import ENGINE_KINDS


class EngineForm(KindForm, NameForm):
    kinds = ENGINE_KINDS

    kind = forms.ChoiceField(choices=ENGINE_KINDS.choices)

    wanted: settings.EngineIn

    def clean(self) -> None:
        params = self.params_of(self.cleaned_data.get("kind", ""))
        if self.errors:
            return
        try:
            self.wanted = settings.EngineIn(name=self.cleaned_data["name"], kind=self.cleaned_data["kind"], **params)
        except ValidationError as error:
            add_validation_errors(self, error, otherwise="kind")
