from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from pydantic import ValidationError

from harvester.workflows import dependents
from projects.logins import storing
from projects.models import SiteLogin
from projects.web import NameField, SignedInRequest, add_validation_errors, form_page, posted


def _secret(label: str, **options: Any) -> forms.CharField:
    """It is never written back into a page, not even beside an error."""
    return forms.CharField(
        label=label,
        required=False,
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        **options,
    )


class _Forgetful(forms.Textarea):
    def format_value(self, value: Any) -> None:
        return None


class LoginForm(forms.Form):
    name = NameField(required=False, help_text="Left empty, it is named after its site.")
    kind = forms.ChoiceField(choices=SiteLogin.Kind.choices)
    site = forms.CharField(
        label="Site",
        help_text="https://example.org, sftp://host or s3://bucket. For a sign-in form, the address of that page.",
    )
    username = forms.CharField(label="User name", required=False)
    password = _secret("Password")
    cookies = forms.CharField(
        required=False,
        widget=_Forgetful({"rows": 4}),
        help_text="Paste a cookies.txt file, a browser extension's JSON, or a Cookie header. "
        "Other sites' cookies are dropped.",
    )
    header = forms.CharField(label="Header name", required=False)
    value = _secret("Header value")
    private_key = forms.CharField(
        required=False, widget=_Forgetful({"rows": 3}), help_text="With a key, the password is its passphrase."
    )
    key_id = forms.CharField(label="Access key id", required=False)
    secret_key = _secret("Secret access key")
    endpoint = forms.CharField(required=False, help_text="Leave it empty for Amazon.")
    region = forms.CharField(required=False)

    def fields_by_kind(self) -> list[tuple[str, forms.BoundField]]:
        kinds = {name: [kind for kind, names in storing.FIELDS_OF.items() if name in names] for name in self.fields}
        return [(" ".join(kinds[name] or storing.FIELDS_OF), self[name]) for name in self.fields]

    def clean(self) -> None:
        if not self.errors:
            used = ("name", "kind", "site", *storing.FIELDS_OF[self.cleaned_data["kind"]])
            try:
                self.wanted = storing.LoginIn(**{name: self.cleaned_data[name] for name in used})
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

    context = {"logins": request.user.logins.order_by("name"), "editing": login if login_id else None}
    return form_page(request, form, save, "accounts/logins.html", **context)


def delete(request: SignedInRequest, login_id: UUID) -> HttpResponse:
    login = get_object_or_404(request.user.logins, pk=login_id)
    if request.method == "POST":
        dependents.delete_login(login)
        return redirect("login-list")
    using = dependents.dependents_of_login(login).visible_to(request.user)
    return render(request, "accounts/delete_login.html", {"login": login, "dependents": using})
