from collections.abc import Container
from typing import Any

from django import forms
from django.db.models import QuerySet

from collections_app.documents.finding import collections_of
from collections_app.models import Collection
from projects.edit_forms import EditForm
from projects.models import Project, Role, User
from projects.twins import require_no_twin
from projects.web import NameField, NameForm


class ImportForm(forms.Form):
    file = forms.FileField(label="Archive", help_text="A ZIP file from Export, up to 2 GB.")
    name = NameField(required=False, help_text="Left empty, the project keeps its name.")


class MemberForm(forms.Form):
    username = forms.CharField(max_length=150)
    role = forms.ChoiceField(choices=Role.choices, initial=Role.ANALYST)


class ProjectForm(NameForm, EditForm):
    """Makes a project, or renames one."""

    def __init__(self, user: User, project: Project | None, data: Any) -> None:
        super().__init__(data, initial={"name": project.name if project else ""})
        own = Project.objects.filter(memberships__user=user)
        self._others = own.exclude(pk=project.pk) if project else own

    def clean_name(self) -> str:
        if self.touched("name"):
            require_no_twin(self.cleaned_data["name"], self._others, "project")
        return str(self.cleaned_data["name"])


class NewCollectionForm(NameForm):
    def __init__(self, user: User, project: Project, data: Any) -> None:
        super().__init__(data)
        self._collections = collections_of(user, project)

    def clean_name(self) -> str:
        require_no_twin(self.cleaned_data["name"], self._collections, "collection")
        return str(self.cleaned_data["name"])


class CollectionForm(NameForm, EditForm):
    restricted = forms.BooleanField(
        label="Restricted", required=False, help_text="Only the project's managers and the members below may see it."
    )
    members = forms.ModelMultipleChoiceField(User.objects.none(), required=False, widget=forms.CheckboxSelectMultiple)

    def __init__(self, collection: Collection, data: Any) -> None:
        initial = {"name": collection.name, "restricted": collection.restricted, "members": collection.members.all()}
        super().__init__(data, initial=initial)
        members = User.objects.filter(memberships__project=collection.project).order_by("username")
        self.fields["members"].queryset = members  # type: ignore[attr-defined]
        self._others = collection.project.collections.exclude(pk=collection.pk)

    def clean_name(self) -> str:
        if self.touched("name"):
            require_no_twin(self.cleaned_data["name"], self._others, "collection")
        return str(self.cleaned_data["name"])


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
    with_managed_projects = forms.BooleanField(
        label="Make the new owner a manager of the projects that would have none", required=False
    )

    def __init__(self, candidates: QuerySet[User], data: Any, *, optional: bool, offers: Container[str] = ()) -> None:
        """`offers` names the tick boxes to show."""
        super().__init__(data)
        field: Any = self.fields["username"]
        field.queryset = candidates.filter(is_active=True).order_by("username")
        field.required = not optional
        field.empty_label = "No one: let them stop" if optional else "Choose a user"
        for name in ("with_personal_project", "with_managed_projects"):
            if name not in offers:
                del self.fields[name]
