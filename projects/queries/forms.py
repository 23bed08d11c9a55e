from typing import Any

from django import forms

from harvester.engine.url_lists import MAX_LIST_BYTES, read_url_file, read_url_list, write_url_list
from projects.models import HARVESTING, Project, SavedQuery, User
from projects.web import NameField


class QueryForm(forms.Form):
    name = NameField(required=False, help_text="Left empty, the query is named after its site.")
    project = forms.ModelChoiceField(Project.objects.none(), empty_label=None)
    urls = forms.CharField(
        label="URLs",
        required=False,
        strip=False,
        widget=forms.Textarea({"rows": 9, "class": "font-monospace", "spellcheck": "false", "wrap": "off"}),
        help_text="One address a line. Columns pasted from a spreadsheet work too.",
    )
    file = forms.FileField(
        label="Or upload a list",
        required=False,
        help_text="Text, CSV or exported bookmarks. Its addresses are added to those above.",
    )

    def __init__(self, user: User, query: SavedQuery | None, *args: Any, **options: Any) -> None:
        if query:
            options["initial"] = {"name": query.name, "urls": write_url_list(query.seed["params"]["urls"])}
        super().__init__(*args, **options)
        self.found: list[str] = []
        self.headings: list[str] = []
        if query:
            del self.fields["project"]
        else:
            projects = Project.objects.visible_to(user, HARVESTING).order_by("name")
            self.fields["project"].queryset = projects  # type: ignore[attr-defined]

    def clean(self) -> None:
        lists = {"urls": read_url_list(self.cleaned_data.get("urls", ""))}
        if upload := self.cleaned_data.get("file"):
            lists["file"] = read_url_file(upload.read(MAX_LIST_BYTES + 1), upload.name)
            if not lists["file"].urls and not lists["file"].problems:
                self.add_error("file", "This file holds no web address.")
        for field, found in lists.items():
            self.headings += found.headings
            for problem in found.problems:
                self.add_error(field, problem)
        self.found = list(dict.fromkeys(url for found in lists.values() for url in found.urls))
        if not self.found and not self.errors:
            what = f"“{self.headings[0][:80]}” is not a web address. " if self.headings else ""
            self.add_error("urls", f"{what}Give at least one, such as https://example.org/news.")
        if upload and "urls" not in self.errors and "file" not in self.errors:
            # A browser forgets a chosen file when the form comes back, so its addresses move into the box.
            self.data = self.data.copy()  # type: ignore[attr-defined]
            self.data["urls"] = write_url_list(self.found)  # type: ignore[index]
