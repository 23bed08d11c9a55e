from uuid import UUID

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from harvester.workflows import dependents
from projects.access import require_admin
from projects.engines import settings
from projects.models import SearchEngine
from projects.web import NameField, NameForm, SignedInRequest, form_page, posted


class EngineForm(NameForm):
    kind = forms.ChoiceField(choices=SearchEngine.Kind.choices)
    url = forms.CharField(
        label="Address",
        required=False,
        max_length=2000,
        help_text="SearXNG: the instance. Brave: leave it empty. "
        "A site's own search: such as https://example.org/find?q={terms}&page={page}.",
    )
    selector = NameField(label="Result links", required=False, help_text="A CSS selector, such as .result a.")
    key = NameField(label="API key", required=False, widget=forms.PasswordInput)


def engines(request: SignedInRequest) -> HttpResponse:
    require_admin(request.user)
    form = EngineForm(posted(request))

    def save() -> HttpResponse:
        settings.add_engine(request.user, settings.EngineIn.model_construct(**form.cleaned_data))
        return redirect("engine-list")

    return form_page(request, form, save, "admin/engines.html", engines=SearchEngine.objects.order_by("created_at"))


def remove(request: SignedInRequest, engine_id: UUID) -> HttpResponse:
    require_admin(request.user)
    engine = get_object_or_404(SearchEngine, pk=engine_id)
    if request.method == "POST":
        dependents.remove_engine(request.user, engine)
        return redirect("engine-list")
    context = {"engine": engine, "dependents": dependents.dependents_of_engine(engine)}
    return render(request, "admin/remove_engine.html", context)
