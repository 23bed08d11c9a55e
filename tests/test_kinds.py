from typing import Annotated, Literal

import pytest
from django import forms
from django.http import QueryDict
from django.template.loader import render_to_string
from pydantic import StrictInt, TypeAdapter

from projects.edit_forms import EditForm
from projects.kind_forms import KindForm
from projects.kinds import Kind, Kinds, Shown, UnknownKind
from projects.schemas import Line, Strict


class LetterParams(Strict):
    to: Annotated[Line, Shown("To", "A <street>.")]
    pages: StrictInt | None = None
    signed: bool = False


class Letter(Kind):
    label = "A letter"
    kind: Literal["letter"]
    params: LetterParams


class CallParams(Strict):
    to: Annotated[Line, Shown("To", "A number.")]
    pin: Annotated[Line, Shown("PIN", secret=True)] = ""
    line: Annotated[Literal["fixed", "mobile"], Shown(choices={"fixed": "Landline"})] = "fixed"
    topics: list[Line] = []


class Call(Kind):
    label = "A call"
    kind: Literal["call"]
    params: CallParams


KINDS = Kinds("message", Letter, Call)


class MessageForm(KindForm, EditForm):
    kinds = KINDS
    kind = forms.ChoiceField(choices=KINDS.choices)

    def clean(self):
        kind = self.cleaned_data["kind"]
        self.wanted = KINDS.read(kind, self.params_of(kind))


def test_a_kind_is_found_by_its_name_and_an_unknown_one_is_refused():
    assert isinstance(TypeAdapter(KINDS.union).validate_python({"kind": "call", "params": {"to": "1"}}), Call)
    with pytest.raises(UnknownKind, match="no message of the kind “fax”"):
        KINDS.named("fax")


def test_a_form_reads_only_the_fields_of_the_chosen_kind():
    form = MessageForm(QueryDict("kind=call&to=1&pages=many&line=mobile&topics=a%0Ab"))
    assert form.is_valid()
    assert form.wanted.params == CallParams(to="1", line="mobile", topics=["a", "b"])


def test_a_shared_field_has_the_help_of_each_kind_and_no_secret_is_shown():
    form = MessageForm(QueryDict("kind=call&to=1&pin=sesame"))
    html = render_to_string("parts/kind_fields.html", {"form": form})
    assert html.count('name="to"') == 1
    assert 'data-when="kind=letter call"' in html
    assert 'data-when="kind=letter">A &lt;street&gt;.' in html
    assert "Landline" in html
    assert "sesame" not in html
