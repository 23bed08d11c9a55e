"""Finds a browser on this machine. Run as a module, it tells by its exit code whether there is one."""

import os
import shutil
import sys
from pathlib import Path

# The headless shell first: it starts faster and needs less memory.
_CANDIDATES = (
    "chromium-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
)
# As Playwright's downloads name it, for one platform or another.
_SHELL_NAMES = ("chrome-headless-shell", "headless_shell")
LAUNCH_ARGUMENTS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-gpu",
    # UDP would pass by the proxy that guards addresses.
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
]


def locate_browser(configured: str = "") -> str | None:
    """Return the browser's executable, or None to let Playwright use the browser that it downloaded."""
    if configured:
        return shutil.which(configured) or configured
    return next(filter(None, map(shutil.which, _CANDIDATES)), None)


def downloaded_browser(full_chromium: str) -> str:
    """Return the headless shell that Playwright downloaded. It tells only where its full Chromium would lie."""
    for folder in Path(full_chromium).parents:
        if folder.name.startswith("chromium-"):
            shell_folder = folder.with_name(folder.name.replace("chromium-", "chromium_headless_shell-"))
            shells = (path for name in _SHELL_NAMES for path in shell_folder.glob(f"*/{name}"))
            return str(next(shells, full_chromium))
    return full_chromium


def needless_arguments() -> list[str]:
    """Return those of Playwright's default arguments that this machine is better off without.

    Playwright keeps Chromium out of shared memory, which containers lack. That slows screenshots.
    """
    has_room = os.access("/dev/shm", os.W_OK) and shutil.disk_usage("/dev/shm").free > 2**31
    return ["--disable-dev-shm-usage"] if has_room else []


def _playwright_has_one() -> bool:
    from playwright.sync_api import Error, sync_playwright

    with sync_playwright() as playwright:
        try:
            playwright.chromium.launch(args=LAUNCH_ARGUMENTS).close()
        except Error:
            return False
    return True


if __name__ == "__main__":
    has_browser = locate_browser(os.environ.get("HARVESTER_BROWSER", "")) or _playwright_has_one()
    sys.exit(0 if has_browser else 1)
