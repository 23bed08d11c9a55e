from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from harvester.web.engines.forms import EngineForm
from harvester.web.shared.forms import form_page, posted
from harvester.web.shared.views import SignedInRequest
from harvester.workflows import dependents
from projects.access import require_admin
from projects.engines import settings
from projects.engines.kinds import ENGINE_KINDS
from projects.models import SearchEngine


def engines(request: SignedInRequest) -> HttpResponse:
    require_admin(request.user)
    form = EngineForm(posted(request))

    def save() -> HttpResponse:
        settings.add_engine(request.user, form.wanted)
        return redirect("engine-list")

    rows = [(engine, ENGINE_KINDS.label_of(engine.kind)) for engine in SearchEngine.objects.order_by("created_at")]
    return form_page(request, form, save, template="admin/engines.html", engines=rows)


def remove(request: SignedInRequest, engine_id: UUID) -> HttpResponse:
    require_admin(request.user)
    engine = get_object_or_404(SearchEngine, pk=engine_id)
    if request.method == "POST":
        dependents.remove_engine(request.user, engine)
        return redirect("engine-list")
    context = {"engine": engine, "dependents": dependents.dependents_of_engine(engine)}
    return render(request, "admin/remove_engine.html", context)
