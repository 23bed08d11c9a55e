from uuid import UUID

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from pydantic import ValidationError

from harvester.workflows import dependents
from projects.access import require_admin
from projects.engines import settings
from projects.engines.kinds import ENGINE_KINDS
from projects.kind_forms import KindForm
from projects.models import SearchEngine
from projects.web import NameForm, SignedInRequest, add_validation_errors, form_page, posted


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


def engines(request: SignedInRequest) -> HttpResponse:
    require_admin(request.user)
    form = EngineForm(posted(request))

    def save() -> HttpResponse:
        settings.add_engine(request.user, form.wanted)
        return redirect("engine-list")

    rows = [(engine, ENGINE_KINDS.label_of(engine.kind)) for engine in SearchEngine.objects.order_by("created_at")]
    return form_page(request, form, save, "admin/engines.html", engines=rows)


def remove(request: SignedInRequest, engine_id: UUID) -> HttpResponse:
    require_admin(request.user)
    engine = get_object_or_404(SearchEngine, pk=engine_id)
    if request.method == "POST":
        dependents.remove_engine(request.user, engine)
        return redirect("engine-list")
    context = {"engine": engine, "dependents": dependents.dependents_of_engine(engine)}
    return render(request, "admin/remove_engine.html", context)
