from typing import Any

from django import forms
from django.db.models import QuerySet

from collections_app.models import Collection
from projects.models import Role, User
from projects.web import NameField, NameForm


class ImportForm(forms.Form):
    file = forms.FileField(label="Archive", help_text="A ZIP file from Export, up to 2 GB.")
    name = NameField(required=False, help_text="Left empty, the project keeps its name.")


class MemberForm(forms.Form):
    username = forms.CharField(max_length=150)
    role = forms.ChoiceField(choices=Role.choices, initial=Role.ANALYST)


class CollectionForm(NameForm):
    restricted = forms.BooleanField(
        label="Restricted", required=False, help_text="Only the project's managers and the members below may see it."
    )
    members = forms.ModelMultipleChoiceField(User.objects.none(), required=False, widget=forms.CheckboxSelectMultiple)

    def __init__(self, collection: Collection, data: Any) -> None:
        initial = {"name": collection.name, "restricted": collection.restricted, "members": collection.members.all()}
        super().__init__(data, initial=initial)
        members = User.objects.filter(memberships__project=collection.project).order_by("username")
        self.fields["members"].queryset = members  # type: ignore[attr-defined]


class NewUserForm(forms.Form):
    username = forms.CharField(max_length=150)
    email = forms.EmailField(label="E-mail address", required=False)
    admin = forms.BooleanField(required=False, help_text="Admins see every project, and manage users and owners.")


class HeirForm(forms.Form):
    """Who takes over batches."""

    username = forms.ModelChoiceField(User.objects.none(), to_field_name="username", label="Give the batches to")
    with_personal_project = forms.BooleanField(
        label="Hand over the personal project too",
        required=False,
        initial=True,
        help_text="The new owner becomes a manager of it.",
    )

    def __init__(self, candidates: QuerySet[User], data: Any, *, optional: bool, has_project: bool = False) -> None:
        super().__init__(data)
        field: Any = self.fields["username"]
        field.queryset, field.required = candidates.filter(is_active=True).order_by("username"), not optional
        field.empty_label = "No one: let them stop" if optional else "Choose a user"
        if not has_project:
            del self.fields["with_personal_project"]
