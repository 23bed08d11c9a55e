from typing import Any

from django import forms
from pydantic import ValidationError

from harvester.engine.url_lists import MAX_LIST_BYTES, read_url_file, read_url_list, write_url_list
from projects.models import HARVESTING, Project, SearchEngine, SiteLogin, User
from projects.queries.seeds import KINDS, SEEDS, SeedData
from projects.web import LinesField, NameField, add_validation_errors

_OF_EVERY_KIND = ("include", "exclude", "skip", "max_pages", "login_id")
_FIELDS_OF = {
    "sitemap": ("url",),
    "feed": ("url",),
    "files": ("url", "pattern"),
    "search": ("terms", "engine", "results"),
}
_FIELDS_TO_FOLLOW = {"none": (), "items": ("next_pages",), "links": ("depth", "scope")}
_PATTERNS_HELP = "One pattern a line, such as example.org/news/* or *.pdf."


class QueryForm(forms.Form):
    name = NameField(required=False, help_text="Left empty, the query is named after its site.")
    project = forms.ModelChoiceField(Project.objects.none(), empty_label=None)
    kind = forms.ChoiceField(label="Where pages come from", choices=KINDS, required=False)
    urls = forms.CharField(
        label="URLs",
        required=False,
        strip=False,
        widget=forms.Textarea({"rows": 7, "class": "font-monospace", "spellcheck": "false", "wrap": "off"}),
        help_text="One address a line. Columns pasted from a spreadsheet work too.",
    )
    file = forms.FileField(
        label="Or upload a list",
        required=False,
        help_text="Text, CSV or exported bookmarks. Its addresses are added to those above.",
    )
    follow = forms.ChoiceField(
        label="Harvest",
        required=False,
        choices=[
            ("none", "Just these pages"),
            ("items", "This page and the items it lists"),
            ("links", "Follow links"),
        ],
    )
    next_pages = forms.IntegerField(label="Next pages of the list, at most", required=False)
    depth = forms.IntegerField(label="Links away, at most", required=False)
    scope = forms.ChoiceField(
        label="Within",
        required=False,
        choices=[("site", "The same site"), ("folder", "The same folder"), ("any", "Any site")],
    )
    url = forms.CharField(label="Address", required=False)
    pattern = forms.CharField(label="File names", required=False, help_text="Such as prices_*.csv.")
    terms = forms.CharField(label="Search terms", required=False)
    engine = forms.ChoiceField(required=False)
    results = forms.IntegerField(label="Results, at most", required=False)
    include = LinesField(label="Only pages that match", help_text=_PATTERNS_HELP)
    exclude = LinesField(label="No pages that match", help_text=_PATTERNS_HELP)
    skip = LinesField(label="Unticked pages", help_text="These addresses are left out.")
    max_pages = forms.IntegerField(label="Pages in a run, at most", required=False)
    login_id = forms.ModelChoiceField(
        SiteLogin.objects.none(), label="Sign in with", required=False, empty_label="No login"
    )

    def __init__(
        self,
        user: User,
        name: str,
        seed: SeedData | None,
        data: Any = None,
        files: Any = None,
        *,
        project: object = None,
    ) -> None:
        """Without a seed it is for a new query, which needs a project."""
        super().__init__(data, files, initial={"name": name, "project": project, **_initial(seed)})
        self.seed: SeedData = {}
        self.headings: list[str] = []
        fields: Any = self.fields
        fields["project"].queryset = Project.objects.visible_to(user, HARVESTING).order_by("name")
        fields["login_id"].queryset = user.logins.order_by("name")
        fields["engine"].choices = [(each.name, each.name) for each in SearchEngine.objects.order_by("created_at")]
        if seed:
            del self.fields["project"]

    @property
    def has_rare_options(self) -> bool:
        return any(self[name].value() or self[name].errors for name in _OF_EVERY_KIND)

    def clean(self) -> None:
        kind, follow = self.cleaned_data.get("kind") or "static_list", self.cleaned_data.get("follow") or "none"
        used = (*_FIELDS_OF.get(kind, _FIELDS_TO_FOLLOW[follow]), *_OF_EVERY_KIND)
        # Fields of the other kinds are folded away, where an error could not be seen.
        for name in self.fields.keys() - {"name", "project", "kind", "urls", "file", *used}:
            self.errors.pop(name, None)
        self._apply_ticks()
        params = {name: value for name in used if (value := self.cleaned_data.get(name)) not in (None, "", [])}
        if "login_id" in params:
            params["login_id"] = str(self.cleaned_data["login_id"].pk)
        if kind == "static_list":
            params |= {"urls": self._read_urls(), "items": follow == "items"}
        if not self.errors:
            try:
                self.seed = SEEDS.validate_python({"kind": kind, "params": params}).stored()
            except ValidationError as error:
                add_validation_errors(self, error)

    def _apply_ticks(self) -> None:
        """A preview sends the addresses that it showed, and those that are still ticked."""
        data: Any = self.data
        shown, ticked = data.getlist("shown"), set(data.getlist("ticked"))
        if shown and "skip" in self.cleaned_data:
            self.cleaned_data["skip"] = [
                url for url in dict.fromkeys(self.cleaned_data["skip"] + shown) if url not in ticked
            ]
            self._show_instead("skip", "\n".join(self.cleaned_data["skip"]))

    def _read_urls(self) -> list[str]:
        lists = {"urls": read_url_list(self.cleaned_data.get("urls", ""))}
        if upload := self.cleaned_data.get("file"):
            lists["file"] = read_url_file(upload.read(MAX_LIST_BYTES + 1), upload.name)
            if not lists["file"].urls and not lists["file"].problems:
                self.add_error("file", "This file holds no web address.")
        for field, found in lists.items():
            self.headings += found.headings
            for problem in found.problems:
                self.add_error(field, problem)
        urls = list(dict.fromkeys(url for found in lists.values() for url in found.urls))
        if self.has_error("urls") or self.has_error("file"):
            return urls
        if not urls:
            what = f"“{self.headings[0][:80]}” is not a web address. " if self.headings else ""
            self.add_error("urls", f"{what}Give at least one, such as https://example.org/news.")
        elif upload:
            # A browser forgets a chosen file when the form comes back, so its addresses move into the box.
            self._show_instead("urls", write_url_list(urls))
        return urls

    def _show_instead(self, name: str, value: str) -> None:
        self.data = self.data.copy()  # type: ignore[attr-defined]
        self.data[name] = value  # type: ignore[index]


def _initial(seed: SeedData | None) -> dict[str, Any]:
    initial: dict[str, Any] = {"kind": "static_list", "next_pages": 5, "depth": 2, "results": 20, "pattern": "*"}
    if seed is None:
        return initial
    params: dict[str, Any] = seed["params"]
    follow = "items" if params.get("items") else "links" if params.get("depth") else "none"
    urls = write_url_list(params.get("urls", []))
    return initial | params | {"kind": seed["kind"], "follow": follow, "depth": params.get("depth") or 2, "urls": urls}
