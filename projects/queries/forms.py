from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest
from django.utils.text import Truncator
from pydantic import ValidationError

from harvester.engine.url_lists import MAX_LIST_BYTES, read_url_file, read_url_list, write_url_list
from projects.edit_forms import EditForm
from projects.models import HARVESTING, Project, SearchEngine, User
from projects.queries.seeds import KINDS, SEEDS, SeedData
from projects.web import LinesField, NameField, add_validation_errors

_OF_EVERY_KIND = ("include", "exclude", "skip", "max_pages", "login_id")
_FIELDS_OF = {
    "sitemap": ("url",),
    "feed": ("url",),
    "files": ("url", "pattern"),
    "search": ("terms", "engine", "results"),
}
_FIELDS_TO_FOLLOW = {"none": (), "items": ("next_pages", "scope"), "links": ("depth", "scope")}
_FOLLOWING_FIELDS = ("follow", "next_pages", "depth", "scope")
_QUOTED_HEADINGS = 5
_PATTERNS_HELP = "One pattern a line, such as example.org/news/* or *.pdf."


class QueryForm(EditForm):
    edited_together = (("kind", "urls", "url", "pattern", "terms", "engine"), _FOLLOWING_FIELDS)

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
    login_id = forms.ChoiceField(label="Sign in with", required=False)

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
        self._stored_seed = seed
        self._own_logins = {str(pk): name for pk, name in user.logins.order_by("name").values_list("pk", "name")}
        engines = {name: name for name in SearchEngine.objects.order_by("created_at").values_list("name", flat=True)}
        fields: Any = self.fields
        fields["project"].queryset = Project.objects.visible_to(user, HARVESTING).order_by("name")
        fields["login_id"].choices = self._with_stored(
            "login_id", {"": "No login", **self._own_logins}, "Its present login, which is not one of yours"
        )
        fields["engine"].choices = self._with_stored("engine", engines, "{}, which is no longer set up")
        if seed:
            del self.fields["project"]

    def _with_stored(self, name: str, choices: dict[str, str], label: str) -> list[tuple[str, str]]:
        """Return the choices with the stored one among them. Without it, the list would show another."""
        if stored := self.initial.get(name):
            same = next((value for value in choices if value.casefold() == stored.casefold()), None)
            if same is None:
                return [*choices.items(), (stored, label.format(stored))]
            self.initial[name] = same
        return list(choices.items())

    @property
    def has_rare_options(self) -> bool:
        return any(self[name].value() or self[name].errors for name in _OF_EVERY_KIND)

    def clean(self) -> None:
        kind = self.cleaned_data.get("kind") or "static_list"
        follow = self.cleaned_data.get("follow") or "none"
        used = (*_FIELDS_OF.get(kind, _FIELDS_TO_FOLLOW[follow]), *_OF_EVERY_KIND)
        # Fields of the other kinds are folded away, where an error could not be seen.
        for name in self.fields.keys() - {"name", "project", "kind", "urls", "file", *used}:
            self.errors.pop(name, None)
        has_new_ticks = self._apply_ticks()
        params = {name: value for name in used if (value := self.cleaned_data.get(name)) not in (None, "", [])}
        if kind == "static_list":
            params |= {"urls": self._read_urls(), "items": follow == "items"}
        if self.errors:
            return
        try:
            params = self._keeping_untouched(kind, params, has_new_ticks=has_new_ticks)
            self.seed = SEEDS.validate_python({"kind": kind, "params": params}).stored()
        except ValidationError as error:
            add_validation_errors(self, error)
            return
        if self.seed != self._stored_seed and params.get("login_id") not in (None, *self._own_logins):
            self.add_error("login_id", "This login is not yours. To change the query, choose one of your own, or none.")

    def _keeping_untouched(self, kind: str, params: dict[str, Any], *, has_new_ticks: bool) -> dict[str, Any]:
        """Keep the stored params wherever the user changed nothing, since a script can set more than we show."""
        if self._stored_seed is None or self._stored_seed["kind"] != kind:
            return params
        stored = self._stored_seed["params"]
        touched = {name for name in self.fields if self.touched(name)}
        if "follow" in touched:
            touched.add("items")
        if self.cleaned_data.get("file"):
            touched.add("urls")
        if has_new_ticks:
            touched.add("skip")
        kept = {name: value for name, value in stored.items() if name not in touched}
        return kept | {name: value for name, value in params.items() if name in touched}

    def _apply_ticks(self) -> bool:
        """Leave out the pages that were unticked in a preview. Return whether there was a preview."""
        data: Any = self.data
        previewed = data.getlist("previewed")
        if not previewed or "skip" not in self.cleaned_data:
            return False
        ticked = set(data.getlist("ticked"))
        skipped = [url for url in dict.fromkeys(self.cleaned_data["skip"] + previewed) if url not in ticked]
        self.cleaned_data["skip"] = skipped
        self.show_instead("skip", "\n".join(skipped))
        return True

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
            self.show_instead("urls", write_url_list(urls))
        return urls


def tell_of_headings(request: HttpRequest, form: QueryForm) -> None:
    """Say which lines above the first address were passed over."""
    if not form.headings:
        return
    quoted = ", ".join(f"“{Truncator(line).chars(80)}”" for line in form.headings[:_QUOTED_HEADINGS])
    more = len(form.headings) - _QUOTED_HEADINGS
    rest = f" and {more:,} more" if more > 0 else ""
    messages.warning(request, f"Passed over as a heading: {quoted}{rest}.")


def _initial(seed: SeedData | None) -> dict[str, Any]:
    initial: dict[str, Any] = {"kind": "static_list", "next_pages": 5, "depth": 2, "results": 20, "pattern": "*"}
    if seed is None:
        return initial
    params: dict[str, Any] = seed["params"]
    follow = "items" if params.get("items") else "links" if params.get("depth") else "none"
    urls = write_url_list(params.get("urls", []))
    return initial | params | {"kind": seed["kind"], "follow": follow, "depth": params.get("depth") or 2, "urls": urls}
