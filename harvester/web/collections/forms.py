from typing import Any

from django import forms

from collections_app.documents.finding import collections_of
from collections_app.models import Collection
from harvester.web.shared.edit_forms import EditForm
from harvester.web.shared.forms import NameForm
from harvester.web.shared.twins import require_no_twin
from projects.models import Project, User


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
