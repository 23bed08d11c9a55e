"""Forms that edit something which others may edit at the same time.

The form carries a digest of each value that it showed. When it comes back, a field that the user left alone takes the
value that is stored now, and one that both sides changed is an error. So no save undoes another unseen.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import wraps
from textwrap import shorten
from typing import Any

from django import forms
from django.db import transaction
from django.db.models import Model
from django.http import HttpRequest, HttpResponse, QueryDict
from django.utils.choices import flatten_choices

_QUOTED_LENGTH = 200

View = Callable[..., HttpResponse]


class EditForm(forms.Form):
    """Merges an edit with those of others. Its template must render `form.shown`, and the errors of no field."""

    # Fields that make one value together, so that half of one edit is never joined to half of another.
    edited_together: Iterable[Iterable[str]] = ()

    shown = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        # Called when the form is rendered, by when a subclass has added its fields.
        self.initial["shown"] = lambda: json.dumps(self._stored_digests())
        # What is stored now. It differs from `initial` only where the form suggests another value.
        self.stored: Mapping[str, Any] = self.initial
        self._touched: set[str] = set()

    def touched(self, *names: str) -> bool:
        """Say whether the user changed any of these fields, or one that goes with it."""
        return not self._touched.isdisjoint(names)

    def show_instead(self, name: str, *values: str) -> None:
        """Replace what was sent for a field."""
        data: Any = self.data
        data.setlist(name, list(values))

    def full_clean(self) -> None:
        clashes = self._merge_with_stored() if self.is_bound else []
        super().full_clean()
        for name in clashes:
            self.add_error(None, self._describe_clash(name))

    def _merge_with_stored(self) -> list[str]:
        """Bring in what others have saved since the form was shown. Return the fields that both sides changed."""
        self.data = self.data.copy() if isinstance(self.data, QueryDict) else QueryDict(mutable=True)
        stored = self._stored_digests()
        shown = stored | self._shown_digests()
        clashes = []
        for group in self._groups():
            sent = {name: _digest(self._sent(name)) for name in group}
            theirs = [name for name in group if stored[name] != shown[name]]
            if all(sent[name] == shown[name] for name in group):
                for name in theirs:
                    self.show_instead(name, *self._as_stored(name))
            elif any(sent[name] != stored[name] for name in group):
                self._touched.update(group)
                clashes += theirs
        # Once a clash has been shown, saving again is the user's answer to it.
        self.show_instead("shown", json.dumps(stored))
        return clashes

    def _groups(self) -> list[list[str]]:
        names = self._compared_names()
        groups = [[name for name in group if name in names] for group in self.edited_together]
        grouped = {name for group in groups for name in group}
        return groups + [[name] for name in names if name not in grouped]

    def _compared_names(self) -> list[str]:
        """Return the names of all fields but those that never show a stored value."""
        unshown = (forms.HiddenInput, forms.FileInput, forms.PasswordInput)
        return [name for name, field in self.fields.items() if not isinstance(field.widget, unshown)]

    def _stored_digests(self) -> dict[str, str]:
        return {name: _digest(self._as_stored(name)) for name in self._compared_names()}

    def _shown_digests(self) -> dict[str, str]:
        with suppress(ValueError, TypeError, RecursionError):
            return dict(json.loads(self.data.get("shown", "")))
        return {}

    def _sent(self, name: str) -> list[str]:
        field = self.fields[name]
        return _as_sent(field, field.widget.value_from_datadict(self.data, self.files, name))

    def _as_stored(self, name: str) -> list[str]:
        field = self.fields[name]
        return _as_sent(field, field.prepare_value(self.stored.get(name, field.initial)))

    def _describe_clash(self, name: str) -> str:
        widget = self.fields[name].widget
        choices: Iterable[tuple[Any, Any]] = flatten_choices(getattr(widget, "choices", ()))
        labels = {str(value): str(label) for value, label in choices}
        theirs = ", ".join(labels.get(value, value) for value in self._as_stored(name))
        if not theirs:
            theirs = "off" if isinstance(widget, forms.CheckboxInput) else "nothing"
        return (
            f"While you had this form open, someone set {self[name].label} to “{shorten(theirs, _QUOTED_LENGTH)}”. "
            "Save again to replace their change with yours, or leave this page to keep it."
        )


def as_typed(request: HttpRequest) -> QueryDict:
    """Return a POST's data for a preview. That saves nothing, so nothing stored is to be merged with it."""
    data = request.POST.copy()
    data.pop("shown", None)
    return data


def saves_in_turn(model: type[Model], **lookups: str) -> Callable[[View], View]:
    """Make a view hold a row during a POST, so that nothing is saved between its form's merge and its write.

    `lookups` finds the row: each names a field of `model`, and the view's argument that holds its value.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def locking_view(request: HttpRequest, **arguments: Any) -> HttpResponse:
            wanted = {field: arguments.get(argument) for field, argument in lookups.items()}
            if request.method != "POST" or None in wanted.values():
                return view(request, **arguments)
            with transaction.atomic():
                rows = model._default_manager.select_for_update(of=("self",), no_key=True).filter(**wanted)
                list(rows.values_list("pk"))
                return view(request, **arguments)

        return locking_view

    return decorate


def _as_sent(field: forms.Field, value: Any) -> list[str]:
    """Return what a browser sends for a field that shows this value, without the spaces around it."""
    widget = field.widget
    if isinstance(widget, forms.CheckboxInput):
        return ["on"] if value else []
    if getattr(widget, "allow_multiple_selected", False):
        return sorted(str(each) for each in value or ())
    text = "" if value is None else "\n".join(str(value).strip().splitlines())
    if not text and isinstance(widget, forms.Select):
        # A list with nothing chosen shows its first entry.
        text = next((str(choice) for choice, _ in flatten_choices(widget.choices)), "")
    return [text] if text else []


def _digest(values: list[str]) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:16]
