"""The choices that decide how a page is fetched and what is kept of it."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, StrictBool

Render = Literal["auto", "always", "never"]


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    full_page: StrictBool = Field(
        False,
        title="Harvest Full Page",
        description="Keep navigation, footers and other boilerplate as well as the content.",
    )
    all_images: StrictBool = Field(False, title="Harvest All IMGs", description="Store every image.")
    screenshots: StrictBool = Field(
        False, title="Capture Screenshots", description="Take a full-page screenshot with each document."
    )
    disable_adblocker: StrictBool = Field(
        False, title="Disable Adblocker", description="Let ads and trackers load, and keep ads in the text."
    )
    render: Render = "auto"

    @property
    def blocks_ads(self) -> bool:
        return not self.disable_adblocker
