from typing import Any

from django import forms
from pydantic import ValidationError

from harvester.engine.settings.rules import Rules
from harvester.engine.settings.step_actions import STEP_ACTIONS
from harvester.web.shared.edit_forms import EditForm
from harvester.web.shared.forms import LinesField, NameForm, add_validation_errors
from projects.models import RuleSet
from projects.rule_sets import RuleSetIn

_STEP_EXAMPLES = " or ".join(f"“{action.spellings[0]} {action.example_selector}”" for action in STEP_ACTIONS.values())


class StepsField(LinesField):
    """Steps, one to a line."""

    def clean(self, value: Any) -> list[Any]:
        return [self._read_step(line) for line in super().clean(value)]

    def _read_step(self, line: str) -> dict[str, str]:
        for action in STEP_ACTIONS.values():
            for spelling in action.spellings:
                if line.lower().startswith(f"{spelling} "):
                    return {"action": action.name, "selector": line[len(spelling) :]}
        starts = " or ".join(f"“{action.spellings[0]}”" for action in STEP_ACTIONS.values())
        raise forms.ValidationError(f"“{line[:80]}” must start with {starts}.")


class RuleSetForm(NameForm, EditForm):
    pattern = forms.CharField(label="For addresses", help_text="Such as example.org or example.org/news/*.")
    priority = forms.IntegerField(required=False, help_text="Where several sets match, the highest is used.")
    content = LinesField(
        label="Content", help_text="Only these parts are kept. Left empty, the content is found by itself."
    )
    drop = LinesField(label="Parts to drop")
    ignore = LinesField(label="Parts to ignore in comparing")
    images = LinesField(label="Images to keep")
    follow = LinesField(label="Links to follow")
    steps = StepsField(label="First, in the browser", help_text=f"One a line: {_STEP_EXAMPLES}.")
    order = forms.ChoiceField(
        label="Comparison", required=False, choices=[("exact", "Exact"), ("any", "Order-blind: lines may swap places")]
    )
    document = forms.UUIDField(required=False, widget=forms.HiddenInput)

    wanted: RuleSetIn | None = None

    def clean(self) -> None:
        if self.errors:
            return
        values = self.cleaned_data
        rules = {name: values[name] for name in Rules.model_fields if values[name]}
        try:
            self.wanted = RuleSetIn(
                name=values["name"], pattern=values["pattern"], priority=values["priority"] or 0, rules=Rules(**rules)
            )
        except ValidationError as error:
            add_validation_errors(self, error)


class BlocklistForm(EditForm):
    patterns = LinesField(
        label="Blocklist",
        help_text="No run of this project fetches these. One pattern a line, such as example.org, /print/ or .pdf.",
    )


class ImportForm(forms.Form):
    file = forms.FileField(
        label="Import rule sets", help_text="JSON from Export. A set with the same name is replaced."
    )


def _step_as_line(action: str, selector: str) -> str:
    # An unknown action is shown as it is stored, and refused when the form is saved.
    spelling = STEP_ACTIONS[action].spellings[0] if action in STEP_ACTIONS else action
    return f"{spelling} {selector}"


def rule_set_initial(rule_set: RuleSet) -> dict[str, object]:
    steps = [_step_as_line(step["action"], step["selector"]) for step in rule_set.rules.get("steps", ())]
    return {
        "name": rule_set.name,
        "pattern": rule_set.pattern,
        "priority": rule_set.priority,
        **rule_set.rules,
        "steps": steps,
    }
