from typing import Annotated, Literal

import pytest
from django import forms
from django.http import QueryDict
from django.template.loader import render_to_string
from pydantic import StrictInt, TypeAdapter

from harvester.common.kinds import Kind, Kinds, Shown, UnknownKind
from harvester.common.schemas import Line, Strict
from harvester.web.shared.edit_forms import EditForm
from harvester.web.shared.kind_forms import KindForm
from projects.channels.kinds import CHANNEL_KINDS
from projects.engines.kinds import ENGINE_KINDS
from projects.logins.kinds import LOGIN_KINDS
from projects.models import Channel, SearchEngine, SiteLogin
from scheduling.destination_kinds import DESTINATION_KINDS
from scheduling.models import Destination
from scheduling.tasks import tick
from tests.support.people import words
from tests.support.site import article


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


@pytest.mark.parametrize(
    ("kinds", "model"),
    [
        (DESTINATION_KINDS, Destination),
        (LOGIN_KINDS, SiteLogin),
        (ENGINE_KINDS, SearchEngine),
        (CHANNEL_KINDS, Channel),
    ],
)
def test_the_name_of_each_kind_fits_its_column(kinds, model):
    assert max(map(len, kinds.names)) <= model._meta.get_field("kind").max_length


def test_a_destination_of_an_unknown_kind_says_so_and_is_sent_nothing(clock, analyst, site, other_site):
    job = analyst.job(site.serve("/", article("Text.")), render="never")
    params = {"url": other_site.serve("/", "Thanks"), "secret": "sesame"}
    analyst.api("POST", f"{job.path}/destinations", {"kind": "webhook", "params": params})
    Destination.objects.update(kind="pigeon")
    job.run()
    tick()
    (destination,) = analyst.items(f"{job.path}/destinations")
    assert "no destination of the kind “pigeon”" in destination["last_error"]
    assert destination["params"] == {}
    assert other_site.requests == []
    assert "a pigeon that cannot be read" in words(analyst.open(f"/destinations/{destination['id']}/edit/"))


def test_a_search_with_an_engine_of_an_unknown_kind_fails_and_says_why(analyst, admin, site):
    admin.submit("/search-engines/", name="Engine", kind="searxng", url=site.url("/"))
    SearchEngine.objects.update(kind="oracle")
    run = analyst.source("search", terms="tax").run()
    assert "no search engine of the kind “oracle”" in run["message"]
    assert "Unknown kind “oracle”" in words(admin.open("/search-engines/"))


def test_a_colleague_cannot_send_anothers_secret_to_a_new_address(analyst, join, site):
    job = analyst.job()
    body = {"kind": "webhook", "params": {"url": site.url("/hook"), "secret": "sesame"}}
    path = f"/destinations/{analyst.api('POST', f'{job.path}/destinations', body)['id']}"
    colleague = join(analyst, job.project, "analyst")
    assert colleague.request("PATCH", path, {"params": {"url": site.url("/other")}}).status_code == 422
    assert colleague.request("PATCH", path, {"params": {"url": site.url("/other"), "secret": "own"}}).status_code == 200
