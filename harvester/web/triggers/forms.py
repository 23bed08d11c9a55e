"""The Schedule part of a form: its fields become a trigger's condition, and back."""

from django import forms
from pydantic import ValidationError

from harvester.web.accounts.forms import TimeZoneField
from harvester.web.shared.edit_forms import EditForm
from harvester.web.shared.forms import NameField, add_validation_errors
from scheduling.schedules.conditions import CONDITIONS, DAYS, Condition, Interval, OnFinish, TimeOfDay

KINDS = {
    "none": "No schedule",
    "interval": "Every N minutes or hours",
    "time_of_day": "At a set time",
    "schedule": "Cron expression",
    "on_finish": "After the last run finishes",
}
_FIELDS_OF = {
    "interval": ("every", "unit"),
    "time_of_day": ("time", "days", "timezone"),
    "schedule": ("expression", "timezone"),
    "on_finish": ("delay",),
}
_SECONDS_IN = {"h": 3600, "m": 60, "s": 1}
SCHEDULE_FIELDS = ("kind", "every", "unit", "time", "days", "timezone", "expression", "delay")


class ScheduleForm(EditForm):
    edited_together = (SCHEDULE_FIELDS,)

    kind = forms.ChoiceField(label="Schedule", choices=KINDS, widget=forms.RadioSelect, required=False)
    every = forms.IntegerField(
        label="Every",
        required=False,
        min_value=1,
        error_messages={"min_value": "The interval must be at least 1.", "invalid": "Enter a whole number."},
    )
    unit = forms.ChoiceField(label="Unit", required=False, choices=[("m", "minutes"), ("h", "hours"), ("s", "seconds")])
    time = forms.TimeField(
        label="Time",
        required=False,
        input_formats=["%H:%M", "%H:%M:%S", "%H.%M", "%I:%M %p", "%I:%M%p", "%I %p", "%I%p"],
        widget=forms.TimeInput({"type": "time"}),
    )
    days = forms.MultipleChoiceField(
        label="Weekdays",
        required=False,
        choices=[(day, day.capitalize()) for day in DAYS],
        widget=forms.CheckboxSelectMultiple,
        help_text="Choose none for each day.",
    )
    timezone = TimeZoneField(label="Time zone", required=False)
    expression = forms.CharField(
        label="Expression",
        required=False,
        widget=forms.TextInput({"class": "font-monospace", "placeholder": "0 15 6 * * Mon-Fri *"}),
        help_text="Second, minute, hour, day, month, weekday and, if you like, year.",
    )
    delay = forms.CharField(
        label="Wait", required=False, help_text="Such as 90s, 15m or 1h30m. Left empty, the next run starts at once."
    )

    condition: Condition | None = None

    def clean(self) -> None:
        super().clean()
        kind = self.cleaned_data.get("kind") or "none"
        used = _FIELDS_OF.get(kind, ())
        # Fields of the other kinds are folded away, where an error could not be seen.
        for name in set(SCHEDULE_FIELDS) - {"kind", *used}:
            self.errors.pop(name, None)
        if kind == "none" or any(map(self.has_error, used)):
            return
        if kind != "on_finish" and not self.cleaned_data[used[0]]:
            self.add_error(used[0], "This is needed for the schedule.")
            return
        try:
            self.condition = CONDITIONS.validate_python({"kind": kind, "params": self._params(kind)})
        except ValidationError as error:
            add_validation_errors(self, error, otherwise=used[0])

    def _params(self, kind: str) -> dict[str, object]:
        values = {name: self.cleaned_data[name] or None for name in _FIELDS_OF[kind]}
        if kind == "interval":
            return {"every": f"{values['every']}{values['unit'] or 'm'}"}
        if values.get("time"):
            values["time"] = f"{values['time']:%H:%M}"
        return values


class TriggerForm(ScheduleForm):
    name = NameField(required=False, help_text="Optional.")

    def clean(self) -> None:
        super().clean()
        if self.condition is None and not self.errors:
            self.add_error("kind", "Choose when the trigger fires.")


def schedule_initial(condition: Condition | None, zone: str) -> dict[str, object]:
    initial: dict[str, object] = {"kind": "none", "every": 1, "unit": "h", "time": "07:00", "timezone": zone or "UTC"}
    if condition is None:
        return initial
    initial["kind"] = condition.kind
    if isinstance(condition, Interval):
        seconds = int(condition.every.total_seconds())
        unit = next(unit for unit, size in _SECONDS_IN.items() if seconds % size == 0)
        return initial | {"every": seconds // _SECONDS_IN[unit], "unit": unit}
    if isinstance(condition, OnFinish):
        return initial | {"delay": condition.params.delay if condition.params else None}
    if isinstance(condition, TimeOfDay):
        return initial | condition.params.model_dump()
    return initial | {"expression": condition.params.expression, "timezone": condition.params.timezone or "UTC"}
