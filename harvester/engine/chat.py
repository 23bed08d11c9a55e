"""Messages to chat services, through Apprise.

Apprise makes its own connections, so it runs in a process of its own, in which the guard is asked before each one.
"""

import asyncio
import json
import os
import re
import subprocess
import sys
import threading
from ipaddress import ip_address
from typing import Any

from harvester.engine.addresses import AddressGuard
from harvester.engine.proxy import GuardProxy

# Apprise also has plugins that reach this machine's desktop, logs and files.
SCHEMES = (
    *("slack", "discord", "workflow", "workflows", "gchat", "tgram", "zulip", "wxteams", "pover"),
    *(name + s for name in ("mmost", "matrix", "rocket", "ntfy", "gotify", "signal", "json") for s in ("", "s")),
)
_SECONDS = 30


def check(url: str, guard: AddressGuard) -> str:
    """What is wrong with the address, or nothing."""
    return _in_child(url, guard, None)


def send(url: str, guard: AddressGuard, text: str) -> str:
    """Why it was not sent, or nothing."""
    # A word joiner keeps a site's "@everyone", "<!channel>" and "[text](link)" from being obeyed.
    return _in_child(url, guard, re.sub(r"[@<]|\](?=\()", "\\g<0>\u2060", text))


def _in_child(url: str, guard: AddressGuard, text: str | None) -> str:
    task = {"url": url, "networks": ",".join(map(str, guard.networks)), "proxy": guard.proxy, "text": text}
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", __name__],
            input=json.dumps(task),
            capture_output=True,
            text=True,
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return "The service did not answer in time."
    return done.stdout.strip() or "The message could not be put together." * bool(done.returncode)


def _carry_out(url: str, networks: str, proxy: str, text: str | None) -> str:
    guard, refused = AddressGuard.allowing(networks, proxy=proxy), []
    way_out = _start_proxy(guard) if proxy else ""
    os.environ.update(http_proxy=way_out, https_proxy=way_out, all_proxy="")

    def ask_guard(event: str, arguments: tuple[Any, ...]) -> None:
        # The other thread is our proxy, which asks for itself.
        if event in ("socket.connect", "socket.sendto") and threading.current_thread().name != "proxy":
            is_way_out = way_out == "http://{}:{}".format(*arguments[1])
            if not (is_way_out or _is_permitted(guard, arguments[1])):
                refused.append(arguments[1])
                raise PermissionError

    sys.addaudithook(ask_guard)
    import apprise  # Slow to import, and only the child needs it.
    from apprise.plugins import url_to_dict

    parts = url_to_dict(url)  # type: ignore[no-untyped-call]
    if not parts or parts["schema"] not in SCHEMES:
        return f"This is not an Apprise URL of a chat service. These are: {', '.join(SCHEMES)}."
    if any("template" in name or "attach" in name for name in parts.get("qsd", ())):
        return "Templates and attachments are not supported."
    service = apprise.Apprise(asset=apprise.AppriseAsset(app_id="Harvester", async_mode=False))
    if not service.add(url):
        return "Apprise cannot use this URL: a token or a name is missing from it."
    if text is None or service.notify(text, body_format=apprise.NotifyFormat.TEXT):
        return ""
    if refused:
        return "Its address is not public. An admin can allow its network with HARVESTER_ALLOW_NETWORKS."
    return "The service did not answer, or refused the message."


def _start_proxy(guard: AddressGuard) -> str:
    loop = asyncio.new_event_loop()
    address = loop.run_until_complete(GuardProxy(guard).start())
    threading.Thread(target=loop.run_forever, name="proxy", daemon=True).start()
    return address


def _is_permitted(guard: AddressGuard, address: Any) -> bool:
    try:
        return guard.permits(str(ip_address(address[0])), address[1])
    except (ValueError, TypeError):
        return False


if __name__ == "__main__":
    print(_carry_out(**json.load(sys.stdin)))
