from collections.abc import Container
from typing import Any

from django import forms
from django.db.models import QuerySet

from projects.models import User


class NewUserForm(forms.Form):
    username = forms.CharField(max_length=150)
    email = forms.EmailField(label="E-mail address", required=False)
    admin = forms.BooleanField(required=False, help_text="Admins see every project, and manage users and owners.")


class HeirForm(forms.Form):
    """Asks who takes over batches."""

    username = forms.ModelChoiceField(User.objects.none(), to_field_name="username", label="Give the batches to")
    with_personal_project = forms.BooleanField(
        label="Hand over the personal project too",
        required=False,
        initial=True,
        help_text="The new owner becomes a manager of it.",
    )
    with_managed_projects = forms.BooleanField(
        label="Make the new owner a manager of the projects that would have none", required=False
    )

    def __init__(self, candidates: QuerySet[User], data: Any, *, optional: bool, offers: Container[str] = ()) -> None:
        """Offer the active candidates, and the tick boxes that `offers` names."""
        super().__init__(data)
        field: Any = self.fields["username"]
        field.queryset = candidates.filter(is_active=True).order_by("username")
        field.required = not optional
        field.empty_label = "No one: let them stop" if optional else "Choose a user"
        for name in ("with_personal_project", "with_managed_projects"):
            if name not in offers:
                del self.fields[name]
