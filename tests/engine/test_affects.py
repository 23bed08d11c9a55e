from typing import Annotated

import pytest
from pydantic import BaseModel

from harvester.engine.settings.affects import Affects, choices_affecting, marked
from harvester.engine.settings.options import Options
from harvester.engine.settings.rules import Rules

STEPS = [{"action": "click", "selector": "button"}]


def test_a_field_must_say_what_it_affects():
    with pytest.raises(TypeError, match="unmarked must be marked"):

        @marked
        class Settings(BaseModel):
            full_page: Annotated[bool, Affects.READING] = False
            unmarked: bool = False


def test_values_are_picked_by_their_effect():
    assert choices_affecting(Rules(images=["img"], drop=["nav"]), Affects.COLLECTING) == {"images": ["img"]}


def test_rules_that_act_on_a_site_do_not_run_under_anothers_login():
    harmless = {"content": ["main"], "drop": ["nav"], "ignore": ["time"], "images": ["img"], "order": "any"}
    rules = Rules(**harmless, follow=["a"], steps=STEPS)
    assert rules.safe_under_anothers_login() == Rules(**harmless)


def test_key_of_options_covers_only_what_has_the_effect():
    plain = Options()
    with_pictures = Options(screenshots=True).for_page(Rules(images=["img"]))
    with_steps = plain.for_page(Rules(steps=STEPS))
    assert with_pictures.key() != plain.key()
    assert with_pictures.key(Affects.READING, Affects.RENDERING) == plain.key(Affects.READING, Affects.RENDERING)
    assert not with_steps.renders_like(plain)
    assert plain.changed(full_page=True).key(Affects.READING) != plain.key(Affects.READING)


def test_new_option_changes_no_stored_key_even_if_it_is_on_by_default():
    class Later(Options):
        tidy: Annotated[bool, Affects.READING] = True

    assert Later(full_page=True).key() == Options(full_page=True).key()
