"""Keeps people from making two things that they could not tell apart."""

from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils.html import format_html


def find_twin(name: str, among: QuerySet) -> Any:
    """Return the oldest row that has this name in any letter case, or None."""
    # Not `iexact`, for which SQLite knows only the letters of ASCII.
    for pk, other in among.order_by("created_at").values_list("pk", "name"):
        if other.casefold() == name.casefold():
            return among.get(pk=pk)
    return None


def require_no_twin(name: str, among: QuerySet, what: str) -> None:
    """Raise a form's error that links to the existing one."""
    if twin := find_twin(name, among):
        message = format_html(
            'There is already a {} named <a href="{}">“{}”</a>. Use that one, or give another name.',
            what,
            twin.get_absolute_url(),
            twin.name,
        )
        raise forms.ValidationError(message)
