from datetime import date, datetime, time, timedelta
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils import timezone

from collections_app.documents.finding import Criteria
from collections_app.models import Collection

# Any other is reached from its own page.
_MOST_BATCHES = 200


class SearchForm(forms.Form):
    """Narrows a search. Nothing that is typed is an error: what cannot be read is left out."""

    site = forms.CharField(required=False, widget=forms.TextInput({"placeholder": "example.org"}))
    batch = forms.UUIDField(required=False, widget=forms.Select)
    since = forms.DateField(label="From", required=False, widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label="To", required=False, widget=forms.DateInput({"type": "date"}))
    show = forms.ChoiceField(
        required=False,
        choices=[("", "All versions"), ("latest", "Latest versions"), ("when", "When it appeared and went")],
    )

    def __init__(self, collections: QuerySet[Collection], data: Any) -> None:
        super().__init__(data)
        targeting = collections.exclude(batches=None).values_list("batches__id", "batches__name")
        batches = dict(targeting.order_by("-batches__created_at")[:_MOST_BATCHES])
        if self["batch"].data and self["batch"].data not in map(str, batches):
            batches[self["batch"].data] = "The chosen batch"
        self.fields["batch"].widget.choices = [("", "Any batch"), *sorted(batches.items(), key=lambda batch: batch[1])]

    def criteria(self, typed: str) -> Criteria:
        self.is_valid()
        values = self.cleaned_data
        is_address = typed.startswith(("http://", "https://", "sftp://", "s3://")) and " " not in typed
        return Criteria(
            words="" if is_address else typed,
            url=typed if is_address else "",
            site=values.get("site", ""),
            source_id=values.get("batch"),
            current_from=_start_of(values.get("since")),
            current_until=_start_of(values.get("until"), days_later=1),
            latest_only=values.get("show") == "latest",
        )


def _start_of(day: date | None, *, days_later: int = 0) -> datetime | None:
    if day is None or not 1900 < day.year < 9000:
        return None
    return timezone.make_aware(datetime.combine(day + timedelta(days=days_later), time()))
