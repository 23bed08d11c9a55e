from typing import Annotated

import pytest
from pydantic import BaseModel

from harvester.engine.affects import Affects, marked, values_affecting
from harvester.engine.rules import Rules

STEPS = [{"action": "click", "selector": "button"}]


def test_a_field_must_say_what_it_affects():
    with pytest.raises(TypeError, match="unmarked must be marked"):

        @marked
        class Settings(BaseModel):
            full_page: Annotated[bool, Affects.READING] = False
            unmarked: bool = False


def test_values_are_picked_by_their_effect():
    assert values_affecting(Rules(images=["img"]), Affects.COLLECTING) == {"images": ("img",)}


def test_rules_that_act_on_a_site_do_not_run_under_anothers_login():
    harmless = {"content": ["main"], "drop": ["nav"], "ignore": ["time"], "images": ["img"], "order": "any"}
    rules = Rules(**harmless, follow=["a"], steps=STEPS)
    assert rules.key != Rules(**harmless).key
    assert rules.safe_under_anothers_login().key == Rules(**harmless).key
