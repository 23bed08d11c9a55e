from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from pydantic import ValidationError

from harvester.workflows import dependents
from projects.kind_forms import KindForm
from projects.logins import storing
from projects.logins.kinds import LOGIN_KINDS
from projects.models import SiteLogin
from projects.web import NameField, SignedInRequest, add_validation_errors, form_page, posted


class LoginForm(KindForm):
    kinds = LOGIN_KINDS

    name = NameField(required=False, help_text="Left empty, it is named after its site.")
    kind = forms.ChoiceField(choices=LOGIN_KINDS.choices)
    site = forms.CharField(
        label="Site",
        help_text="https://example.org, sftp://host or s3://bucket. For a sign-in form, the address of that page.",
    )

    wanted: storing.LoginIn

    def clean(self) -> None:
        values = self.cleaned_data
        params = self.params_of(values.get("kind", ""))
        if self.errors:
            return
        try:
            self.wanted = storing.LoginIn(name=values["name"], kind=values["kind"], site=values["site"], **params)
        except ValidationError as error:
            add_validation_errors(self, error, otherwise="site")


@never_cache
def logins(request: SignedInRequest, login_id: UUID | None = None) -> HttpResponse:
    login = get_object_or_404(request.user.logins, pk=login_id) if login_id else SiteLogin(owner=request.user)
    initial = storing.public_parts(login) if login_id else {"site": request.GET.get("site", "")}
    form = LoginForm(posted(request), initial=initial)

    def save() -> HttpResponse:
        messages.success(
            request, f"The login “{storing.save_login(login, form.wanted)}” is saved. Choose it in a query."
        )
        return redirect("login-list")

    rows = [(each, LOGIN_KINDS.label_of(each.kind)) for each in request.user.logins.order_by("name")]
    context = {"logins": rows, "editing": login if login_id else None}
    return form_page(request, form, save, "accounts/logins.html", **context)


def delete(request: SignedInRequest, login_id: UUID) -> HttpResponse:
    login = get_object_or_404(request.user.logins, pk=login_id)
    if request.method == "POST":
        dependents.delete_login(login)
        return redirect("login-list")
    using = dependents.dependents_of_login(login).visible_to(request.user)
    return render(request, "accounts/delete_login.html", {"login": login, "dependents": using})
