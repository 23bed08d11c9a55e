"""What is remembered of an ignored line or cell, so that it can be told from its look-alikes in another version."""

from enum import StrEnum
from functools import cached_property
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from harvester.engine.compare.cells import Column
from harvester.engine.compare.spots import KEPT_LENGTH, Lookalikes, Spot, shape_of

_NEIGHBOURS = 8
_MOST_FORMS = 20


class Extent(StrEnum):
    """Which differences of a spot are ignored."""

    FIGURES = "figures"
    WORDS = "words"
    # Only those between its known forms.
    FORMS = "forms"


class Mark(BaseModel):
    """One look-alike as it was last seen."""

    model_config = ConfigDict(extra="forbid")

    text: str
    names: list[str]
    # How many of the names are labels, and how many it took to single it out. 0 if they did not.
    label_count: int = Field(ge=0)
    key_length: int = Field(ge=0)
    # The names that no look-alike shared.
    own_names: list[str]
    has_own_text: bool

    @classmethod
    def of(cls, spot: Spot, alike: Lookalikes) -> "Mark":
        text = spot.text[:KEPT_LENGTH]
        return cls(
            text=text,
            names=spot.names,
            label_count=len(set(spot.labels)),
            key_length=alike.key_length(spot),
            own_names=[name for name in spot.names if len(alike.named([name])) == 1],
            has_own_text=alike.text_counts[text] == 1,
        )

    @cached_property
    def shape(self) -> str:
        return shape_of(self.text)

    @property
    def key(self) -> list[str]:
        return self.names[: self.key_length]

    @property
    def is_known_by_label(self) -> bool:
        return 0 < self.key_length <= min(self.label_count, len(self.names))


class Surroundings(BaseModel):
    """A spot and the look-alikes near it."""

    model_config = ConfigDict(extra="forbid")

    marks: list[Mark]
    # Which of the marks is the spot's own.
    own: int = Field(ge=0)
    # Its position among all of the look-alikes, and their number.
    position: int = Field(ge=0)
    count: int = Field(ge=1)

    @classmethod
    def of(cls, spot: Spot, alike: Lookalikes) -> "Surroundings":
        position = alike.spots.index(spot)
        start = max(0, position - _NEIGHBOURS)
        marks = [Mark.of(each, alike) for each in alike.spots[start : position + _NEIGHBOURS + 1]]
        return cls(marks=marks, own=position - start, position=position, count=len(alike.spots))

    @model_validator(mode="after")
    def _holds_own_mark(self) -> Self:
        if self.own >= len(self.marks):
            raise ValueError("must name one of its marks")
        return self

    @property
    def mark(self) -> Mark:
        return self.marks[self.own]


class Anchor(BaseModel):
    model_config = ConfigDict(extra="forbid")

    places: list[str]
    column: Column | None = None
    extent: Extent
    # The texts that it has been seen with, newest last.
    forms: list[str] = Field(min_length=1)
    may_be_absent: bool = False
    surroundings: Surroundings
    has_had_lookalikes: bool
    # It was not found in the last version that was looked at. Whatever has taken its position is something else.
    is_missing: bool = False
    # If it went missing because a line was added beside it: the lines that it may now be.
    candidates: list["Candidate"] = []

    @property
    def is_lost(self) -> bool:
        return self.is_missing and not self.may_be_absent

    def allows(self, spot: Spot) -> bool:
        """Tell whether the spot's text is of the kind that was to be ignored."""
        if self.extent is Extent.FIGURES:
            return spot.shape == shape_of(self.forms[-1])
        return self.extent is Extent.WORDS or spot.text in self.forms

    def moved_to(self, spot: Spot, alike: Lookalikes) -> "Anchor":
        """Return the anchor as it is after the spot has been found in another version."""
        forms = [form for form in self.forms if form != spot.text] + [spot.text]
        return Anchor(
            places=self.places,
            column=spot.column,
            extent=self.extent,
            forms=forms[-_MOST_FORMS:],
            may_be_absent=self.may_be_absent,
            surroundings=Surroundings.of(spot, alike),
            has_had_lookalikes=self.has_had_lookalikes or len(alike.spots) > 1,
        )


class Candidate(BaseModel):
    model_config = ConfigDict(extra="forbid")

    anchor: Anchor
    times_rewritten: int = 0
