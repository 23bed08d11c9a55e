from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache

from harvester.web.logins.forms import LoginForm
from harvester.web.shared.forms import form_page, posted
from harvester.web.shared.views import SignedInRequest
from harvester.workflows import dependents
from projects.logins import storing
from projects.logins.kinds import LOGIN_KINDS
from projects.models import SiteLogin


@never_cache
def logins(request: SignedInRequest, login_id: UUID | None = None) -> HttpResponse:
    login = get_object_or_404(request.user.logins, pk=login_id) if login_id else SiteLogin(owner=request.user)
    initial = storing.public_parts(login) if login_id else {"site": request.GET.get("site", "")}
    form = LoginForm(posted(request), initial=initial)

    def save() -> HttpResponse:
        saved = storing.save_login(login, form.wanted)
        messages.success(request, f"The login “{saved}” is saved. Choose it in a query.")
        return redirect("login-list")

    rows = [(each, LOGIN_KINDS.label_of(each.kind)) for each in request.user.logins.order_by("name")]
    context = {"logins": rows, "editing": login if login_id else None}
    return form_page(request, form, save, template="accounts/logins.html", **context)


def delete(request: SignedInRequest, login_id: UUID) -> HttpResponse:
    login = get_object_or_404(request.user.logins, pk=login_id)
    if request.method == "POST":
        dependents.delete_login(login)
        return redirect("login-list")
    using = dependents.dependents_of_login(login).visible_to(request.user)
    return render(request, "accounts/delete_login.html", {"login": login, "dependents": using})
