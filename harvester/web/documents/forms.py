from django import forms

from collections_app.documents.scoped_rules import LONGEST_TEXT
from harvester.engine.verdicts import Significance

_SCOPES = [("page", "This page"), ("site", "The whole site")]


class TextRuleForm(forms.Form):
    text = forms.CharField(
        label="Words or pattern",
        max_length=LONGEST_TEXT,
        help_text="A line that has these words is ignored, in any letter case.",
    )
    is_pattern = forms.BooleanField(
        label="This is a regular expression",
        required=False,
        help_text="Only what it matches is ignored, and the rest of the line still counts.",
    )
    scope = forms.ChoiceField(label="Ignore it on", choices=_SCOPES, initial="page", widget=forms.RadioSelect)


class OverruleForm(forms.Form):
    significance = forms.ChoiceField(choices=[(each.value, each.value) for each in Significance])
    scope = forms.ChoiceField(choices=_SCOPES)
