"""The inbox's filters and actions, and the forms of reports."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any, Self
from uuid import UUID

from django import forms
from django.http import HttpRequest
from django.utils import timezone

from collections_app.models import ReportSchedule, Review, ReviewState
from collections_app.reviewing.inbox import Inbox
from harvester.common.errors import Invalid
from harvester.engine.verdicts import Significance
from projects.models import Channel, Project, User

_ALL_PROJECTS = "All my projects"
_WHICH = [("important", "Only those marked as important"), ("all", "All changes")]
_YEARS = range(1900, 9000)


class FilterForm(forms.Form):
    """A filter with a value that makes no sense is left out, since these come from links."""

    review = forms.ChoiceField(choices=[*ReviewState.choices, ("all", "All")], required=False)
    project = forms.UUIDField(required=False)
    batch = forms.UUIDField(required=False)
    kind = forms.ChoiceField(
        choices=[
            ("", "Any kind"),
            ("changed", "Changed pages"),
            ("added", "New pages"),
            ("gone", "Gone or back"),
            ("minor", "Minor versions"),
        ],
        required=False,
    )
    mine = forms.BooleanField(required=False)
    q = forms.CharField(max_length=500, required=False)
    before = forms.IntegerField(min_value=1, max_value=2**62, required=False)
    open = forms.UUIDField(required=False)

    @classmethod
    def of(cls, request: HttpRequest) -> Self:
        form = cls(request.GET)
        form.full_clean()
        return form

    def value(self, name: str) -> Any:
        return self.cleaned_data.get(name) or None

    def inbox(self, user: User) -> Inbox:
        state = self.value("review") or ReviewState.NEW.value
        is_minor = self.value("kind") == "minor"
        return Inbox(
            user,
            project_id=self.value("project"),
            state=None if state == "all" else state,
            significance=Significance.MINOR if is_minor else Significance.MAJOR,
            event=None if is_minor else self.value("kind"),
            source_id=self.value("batch"),
            assignee=user.username if self.value("mine") else None,
            words=self.value("q") or "",
        )


@dataclass(frozen=True)
class SeenRow:
    """A row as the page showed it. An action sends it back, so that what a colleague has done since is kept."""

    change_id: UUID
    state: str
    assignee: str | None

    @classmethod
    def of(cls, head: Review) -> Self:
        return cls(head.uuid, head.state, head.assignee)

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            change_id, state, assignee = text.replace("\x00", "").split(":", 2)
            return cls(UUID(change_id), ReviewState(state), assignee or None)
        except ValueError:
            raise Invalid("row", "That is not a row of the inbox. Load the page again.") from None

    def __str__(self) -> str:
        return f"{self.change_id}:{self.state}:{self.assignee or ''}"


class CommentForm(forms.Form):
    # `add_comment` has the rules.
    text = forms.CharField(required=False)


class _ProjectForm(forms.Form):
    project = forms.ModelChoiceField(Project.objects.none(), required=False, empty_label=_ALL_PROJECTS)
    which = forms.ChoiceField(label="Changes", choices=_WHICH)

    def __init__(self, user: User, data: Any = None, **options: Any) -> None:
        super().__init__(data, **options)
        self.choose_among("project", Project.objects.visible_to(user).order_by("name"))

    def choose_among(self, name: str, choices: Any) -> None:
        field = self.fields[name]
        assert isinstance(field, forms.ModelChoiceField)
        field.queryset = choices

    @property
    def important_only(self) -> bool:
        return bool(self.cleaned_data["which"] == "important")


def _date_field(label: str) -> forms.DateField:
    return forms.DateField(label=label, widget=forms.DateInput({"type": "date"}), validators=[_in_usual_years])


def _in_usual_years(day: date) -> None:
    if day.year not in _YEARS:
        raise forms.ValidationError("This must lie between the years 1900 and 9000.")


class ReportForm(_ProjectForm):
    first = _date_field("From")
    last = _date_field("Up to and including")

    @classmethod
    def of(cls, user: User, request: HttpRequest) -> Self:
        """Read the form from a link. What that leaves out is the last seven days' important changes."""
        today = timezone.localdate()
        usual = {"which": "important", "first": str(today - timedelta(days=6)), "last": str(today)}
        return cls(user, usual | request.GET.dict())

    def clean(self) -> None:
        first = self.cleaned_data.get("first")
        last = self.cleaned_data.get("last")
        if first and last and last < first:
            self.add_error("last", "This is before the first day.")

    @property
    def start(self) -> datetime:
        return _midnight(self.cleaned_data["first"])

    @property
    def end(self) -> datetime:
        return _midnight(self.cleaned_data["last"] + timedelta(days=1))


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time(), timezone.get_current_timezone())


class ScheduleForm(_ProjectForm):
    every = forms.ChoiceField(label="When", choices=ReportSchedule.Every.choices, help_text="At 07:00 in your zone.")
    channel = forms.ModelChoiceField(Channel.objects.none(), label="Send to", empty_label=None)

    def __init__(self, user: User, data: Any = None) -> None:
        super().__init__(user, data, auto_id="schedule_%s")
        self.choose_among("channel", user.channels.order_by("created_at"))


class FeedForm(_ProjectForm):
    project = forms.ModelChoiceField(Project.objects.none(), empty_label=None)

    def __init__(self, user: User, data: Any = None) -> None:
        super().__init__(user, data, auto_id="feed_%s", initial={"which": "all"})
