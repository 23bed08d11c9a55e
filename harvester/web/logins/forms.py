from django import forms
from pydantic import ValidationError

from harvester.web.shared.forms import NameField, add_validation_errors
from harvester.web.shared.kind_forms import KindForm
from projects.logins import storing
from projects.logins.kinds import LOGIN_KINDS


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
