"""The choices that decide how a page is fetched and what is kept of it."""

from functools import cached_property
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, StrictBool

from harvester.engine.rules import NO_RULES, Rules

Render = Literal["auto", "always", "never"]


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    full_page: StrictBool = Field(
        False,
        title="Harvest Full Page",
        description="Keep navigation, footers and other boilerplate as well as the content.",
    )
    all_images: StrictBool = Field(
        False, title="Harvest All IMGs", description="Store every image, not only those that a rule set selects."
    )
    screenshots: StrictBool = Field(
        False, title="Capture Screenshots", description="Take a full-page screenshot with each document."
    )
    disable_adblocker: StrictBool = Field(
        False, title="Disable Adblocker", description="Let ads and trackers load, and keep ads in the text."
    )
    render: Render = "auto"

    # Not the user's choices: these come with each page.
    _rules: Rules = PrivateAttr(default_factory=lambda: NO_RULES)
    _reads_links: bool = PrivateAttr(False)

    def for_page(self, rules: Rules, *, reads_links: bool = False) -> "Options":
        options = Options(**self.model_dump())
        options._rules, options._reads_links = rules, reads_links
        return options

    def for_listing(self) -> "Options":
        """For a page that is only read for the addresses on it."""
        return Options(full_page=True, render=self.render, disable_adblocker=self.disable_adblocker)

    def reads_like(self, other: "Options") -> bool:
        return self.model_dump() == other.model_dump() and self.rules == other.rules

    def renders_like(self, other: "Options") -> bool:
        return self.disable_adblocker == other.disable_adblocker and self.rules.steps == other.rules.steps

    # Cached, since pydantic is slow to find a private attribute, and every page asks several times.
    @cached_property
    def rules(self) -> Rules:
        return self._rules

    @cached_property
    def reads_links(self) -> bool:
        return self._reads_links

    @property
    def blocks_ads(self) -> bool:
        return not self.disable_adblocker
