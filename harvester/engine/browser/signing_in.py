"""Fills in a site's sign-in form."""

from contextlib import suppress

from playwright.async_api import BrowserContext, Locator, Page, Route
from playwright.async_api import TimeoutError as PlaywrightTimeout

from harvester.engine.browser.blocking import block_while_signing_in
from harvester.engine.failures import Cause, Failure
from harvester.engine.net.logins import Login
from harvester.engine.urls import host_of

_WAIT_MILLISECONDS = 10_000
_PASSWORD = 'input[type="password" i]:visible'
_NAME = 'input:is([type="text" i], [type="email" i], :not([type])):visible'


async def sign_in(context: BrowserContext, login: Login) -> None:
    """Sign in through the site's form, and leave the site's cookies in `login`."""
    page = await context.new_page()
    password = login.secret["password"]
    page.set_default_timeout(_WAIT_MILLISECONDS)

    async def only_to_its_site(route: Route) -> None:
        request = route.request
        may_hold_password = request.method != "GET" or password in request.url
        if may_hold_password and not login.covers(request.url):
            await route.abort()
        else:
            await route.continue_()

    if login.blocklist.patterns:
        await block_while_signing_in(page, login)
    await page.goto(login.secret["sign_in_url"])
    await page.route("**/*", only_to_its_site)
    try:
        password_field = await _submit_form(page, login)
    except PlaywrightTimeout:
        raise Failure(Cause.LOGIN_REFUSED, "No form with a password field was found at the sign-in address.") from None
    try:
        await password_field.wait_for(state="hidden")
    except PlaywrightTimeout:
        raise Failure(
            Cause.LOGIN_REFUSED, f"{host_of(login.site)} did not accept the user name and password."
        ) from None
    with suppress(PlaywrightTimeout):
        await page.wait_for_load_state("networkidle", timeout=_WAIT_MILLISECONDS / 2)
    cookies = [cookie for cookie in await context.cookies() if _is_for(login, cookie["domain"])]
    if not cookies or await page.locator(_PASSWORD).count():
        raise Failure(Cause.LOGIN_REFUSED, f"{host_of(login.site)} did not accept the user name and password.")
    login.state["cookies"] = {cookie["name"]: cookie["value"] for cookie in cookies}


async def _submit_form(page: Page, login: Login) -> Locator:
    """Enter the user name and the password, and return the password's field."""
    await page.locator(f"{_PASSWORD}, {_NAME}").first.wait_for()
    if not await page.locator(_PASSWORD).count():  # Some sites ask for the name first.
        await _enter(page, login, page.locator(_NAME).first, login.secret["username"], submit=True)
    password_field = page.locator(_PASSWORD).first
    await password_field.wait_for()
    form = password_field.locator("xpath=ancestor::form")
    container = form if await form.count() else page
    name_field = container.locator(_NAME).first
    if await name_field.count():
        await _enter(page, login, name_field, login.secret["username"], submit=False)
    await _enter(page, login, password_field, login.secret["password"], submit=True)
    return password_field


async def _enter(page: Page, login: Login, field: Locator, text: str, *, submit: bool) -> None:
    if not login.covers(page.url):
        raise Failure(Cause.LOGIN_REFUSED, f"The sign-in form is on {host_of(page.url)}, which this login is not for.")
    await field.fill(text)
    if submit:
        await field.press("Enter")


def _is_for(login: Login, domain: str) -> bool:
    return f".{host_of(login.site)}".endswith(f".{domain.lstrip('.').removeprefix('www.')}")
