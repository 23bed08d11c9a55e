"""The parts that every form which starts harvests shares: where to, and with which options."""

from itertools import groupby
from typing import Any

from django import forms
from django.utils.html import format_html

from collections_app.collections import create_collection
from collections_app.models import Collection
from harvester.engine.options import Options
from projects.models import Project, User
from projects.web import NameField


def _switch(option: str) -> forms.BooleanField:
    field = Options.model_fields[option]
    return forms.BooleanField(label=field.title, help_text=field.description or "", required=False)


class OptionsForm(forms.Form):
    full_page = _switch("full_page")
    all_images = _switch("all_images")
    screenshots = _switch("screenshots")
    disable_adblocker = _switch("disable_adblocker")
    render = forms.ChoiceField(  # type: ignore[assignment]
        label="Use a browser",
        required=False,
        choices=[("auto", "Automatically, where a page needs it"), ("always", "Always"), ("never", "Never")],
    )

    def options(self) -> Options:
        return Options(**{name: self.cleaned_data[name] for name in Options.model_fields if self.cleaned_data[name]})


class TargetForm(forms.Form):
    collection = forms.ModelChoiceField(Collection.objects.none(), label="Target Collection", required=False)
    new_collection = NameField(label="Or a new collection named", required=False)

    def __init__(self, user: User, project: Project, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.user, self.project = user, project
        field: Any = self.fields["collection"]
        field.queryset = Collection.objects.writable_by(user).select_related("project")
        in_order = sorted(field.queryset, key=lambda c: (c.project != project, c.project.name, c.project_id, c.name))
        field.widget.choices = [("", "Choose a collection")] + [
            (group.name, [(collection.pk, collection.name) for collection in collections])
            for group, collections in groupby(in_order, lambda collection: collection.project)
        ]
        self.fields["new_collection"].help_text = format_html("It is made in “{}”.", project)

    def clean(self) -> None:
        super().clean()
        chosen, named = self.cleaned_data.get("collection"), self.cleaned_data.get("new_collection")
        if chosen and named:
            self.add_error("new_collection", "Choose a collection or name a new one, not both.")
        elif not (chosen or named or self.has_error("collection") or self.has_error("new_collection")):
            self.add_error("collection", "Choose the collection that the pages go into, or name a new one.")

    def target(self) -> Collection:
        """Makes the collection, if a new one was named."""
        chosen: Collection | None = self.cleaned_data["collection"]
        return chosen or create_collection(self.user, self.project, self.cleaned_data["new_collection"])


class RunOnceForm(TargetForm, OptionsForm):
    pass
