from typing import Any

from django import forms
from pydantic import ValidationError

from harvester.engine.rules import Rules
from projects.edit_forms import EditForm
from projects.models import RuleSet
from projects.rule_sets import RuleSetIn
from projects.web import LinesField, NameForm, add_validation_errors

_SELECTOR_FIELDS = ("content", "drop", "ignore", "images", "follow")
_ACTIONS = {"click": "click", "wait for": "wait_for", "wait_for": "wait_for", "wait": "wait_for"}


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
    steps = LinesField(
        label="First, in the browser", help_text="One a line: “click .show-more” or “wait for #results”."
    )
    order = forms.ChoiceField(
        label="Comparison", required=False, choices=[("exact", "Exact"), ("any", "Order-blind: lines may swap places")]
    )
    document = forms.UUIDField(required=False, widget=forms.HiddenInput)

    wanted: RuleSetIn | None = None

    def clean(self) -> None:
        if self.errors:
            return
        values = self.cleaned_data
        rules = {name: values[name] for name in _SELECTOR_FIELDS} | {"order": values["order"] or "exact", "steps": []}
        for line in values["steps"]:
            word = next((word for word in _ACTIONS if line.lower().startswith(f"{word} ")), None)
            if word is None:
                self.add_error("steps", f"“{line[:80]}” must start with “click” or “wait for”.")
                return
            rules["steps"].append({"action": _ACTIONS[word], "selector": line[len(word) :]})
        try:
            self.wanted = RuleSetIn(
                name=values["name"], pattern=values["pattern"], priority=values["priority"] or 0, rules=Rules(**rules)
            )
        except ValidationError as error:
            add_validation_errors(self, error)


def rule_set_initial(rule_set: RuleSet) -> dict[str, Any]:
    steps = [f"{step['action'].replace('_', ' ')} {step['selector']}" for step in rule_set.rules.get("steps", ())]
    return {
        "name": rule_set.name,
        "pattern": rule_set.pattern,
        "priority": rule_set.priority,
        **rule_set.rules,
        "steps": steps,
    }


class BlocklistForm(EditForm):
    patterns = LinesField(
        label="Blocklist",
        help_text="No run of this project fetches these. One pattern a line, such as example.org, /print/ or .pdf.",
    )


class ImportForm(forms.Form):
    file = forms.FileField(
        label="Import rule sets", help_text="JSON from Export. A set with the same name is replaced."
    )
