"""The ways in: the health check, the first admin, and the home page."""

from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError, transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils.crypto import constant_time_compare

from collections_app.heartbeats import silent_parts
from collections_app.models import Review
from harvester.common.errors import Conflict
from harvester.web.accounts.forms import FirstAdminForm
from harvester.web.shared.forms import form_page, posted
from harvester.web.shared.views import SignedInRequest
from harvester.workflows.demo import set_up_demo
from projects import audit
from projects.accounts.users import setup_link
from projects.models import INCOMING, Project
from projects.workspaces import built_in_project
from scheduling.models import Batch


@login_not_required
def healthz(request: HttpRequest) -> HttpResponse:
    try:
        silent = silent_parts()
    except DatabaseError:
        silent = ["database"]
    answer = JsonResponse({"status": "waiting" if silent else "ok", "silent": silent}, status=503 if silent else 200)
    answer._has_been_logged = True  # type: ignore[attr-defined]  # Polled all the time, and a 503 is no fault of ours.
    return answer


@login_not_required
def setup(request: HttpRequest, secret: str) -> HttpResponse:
    if not constant_time_compare(setup_link() or "", request.path):
        return render(request, "accounts/set_password.html", {"validlink": False}, status=404)
    form = FirstAdminForm(posted(request))

    def create_admin() -> HttpResponse:
        with transaction.atomic():
            # Any one row will do to make two people who submit at once take turns.
            Project.objects.select_for_update().get(pk=built_in_project(INCOMING).pk)
            if setup_link() is None:
                raise Conflict("The admin has just been created. Sign in instead.")
            form.instance.is_superuser = True
            admin = form.save()
            audit.record(admin, "user.created", admin, detail="As the first admin.")
        form.keep_time_zone(admin)
        login(request, admin)
        set_up_demo()
        return redirect("home")

    return form_page(request, form, create_admin, template="accounts/setup.html")


def home(request: SignedInRequest) -> HttpResponse:
    """Lead to the inbox, or to a first harvest if nothing has been harvested or set up yet."""
    has_begun = Batch.objects.visible_to(request.user).exists() or Review.objects.visible_to(request.user).exists()
    return redirect("change-list" if has_begun else "query-new")
