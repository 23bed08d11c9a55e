"""What a rule set's steps can do in the browser. To add an action, write its class and list it at the end."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from harvester.engine.failures import Cause, Failure

if TYPE_CHECKING:
    from playwright.async_api import Page


class StepAction(ABC):
    # As the API has it.
    name: str
    # What a step may start with in a form, the usual way first.
    spellings: tuple[str, ...]
    example_selector: str

    @abstractmethod
    async def take(self, page: "Page", selector: str, *, wait_seconds: float) -> None:
        """Do it to the elements that the selector matches."""


class Click(StepAction):
    name = "click"
    spellings = ("click",)
    example_selector = ".show-more"

    async def take(self, page: "Page", selector: str, *, wait_seconds: float) -> None:
        # There may be none, as with a dialog that was answered before.
        elements = page.locator(f"css={selector}")
        await elements.evaluate_all("(elements) => elements.forEach((element) => element.click?.())")


class WaitFor(StepAction):
    name = "wait_for"
    spellings = ("wait for", "wait_for", "wait")
    example_selector = "#results"

    async def take(self, page: "Page", selector: str, *, wait_seconds: float) -> None:
        # Slow to import, and rules are also read where no browser runs.
        from playwright.async_api import TimeoutError as PlaywrightTimeout

        try:
            await page.locator(f"css={selector}").first.wait_for(state="attached", timeout=wait_seconds * 1000)
        except PlaywrightTimeout:
            raise Failure(Cause.RENDERING, f"“{selector}”, which a rule set waits for, did not appear.") from None


STEP_ACTIONS = {action.name: action for action in (Click(), WaitFor())}
