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
from dataclasses import asdict, dataclass
from functools import partial
from ipaddress import ip_address
from typing import Any

from harvester.engine.net.address_guard import AddressGuard
from harvester.engine.net.chat_text import split_off_part, without_mentions
from harvester.engine.net.proxy import GuardProxy

# Apprise also has plugins that reach this machine's desktop, logs and files.
SCHEMES = (
    "slack",
    "discord",
    "workflow",
    "workflows",
    "gchat",
    "tgram",
    "zulip",
    "wxteams",
    "pover",
    "mmost",
    "mmosts",
    "matrix",
    "matrixs",
    "rocket",
    "rockets",
    "ntfy",
    "ntfys",
    "gotify",
    "gotifys",
    "signal",
    "signals",
    "json",
    "jsons",
)
_SECONDS = 30
# Apprise gives a service's HTTP status only in its log.
_LOGGED_STATUS = re.compile(r"error=(\d{3})\b")
_TRY_LATER = (408, 425, 429)


@dataclass
class ChatOutcome:
    # Why nothing was sent. Empty if all went well.
    problem: str = ""
    # The service answered with an error that the text may have caused.
    is_refused: bool = False
    # The end of the text, which did not fit into the message.
    rest: str = ""


def check(url: str, guard: AddressGuard) -> str:
    """Return what is wrong with the address, or nothing."""
    return _in_child(url, guard, text=None, heading="").problem


def send(url: str, guard: AddressGuard, text: str, *, heading: str = "") -> ChatOutcome:
    """Send one message: the heading, and as much of the text as the service allows."""
    return _in_child(url, guard, text=text, heading=heading)


def _in_child(url: str, guard: AddressGuard, *, text: str | None, heading: str) -> ChatOutcome:
    networks = ",".join(map(str, guard.networks))
    task = {"url": url, "networks": networks, "proxy": guard.proxy, "text": text, "heading": heading}
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", __name__],
            input=json.dumps(task),
            capture_output=True,
            text=True,
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return ChatOutcome("The service did not answer in time.")
    if done.returncode:
        return ChatOutcome("The message could not be put together.")
    return ChatOutcome(**json.loads(done.stdout))


def _guard_connections(guard: AddressGuard) -> list[object]:
    """Make this process ask the guard before each connection. Return a list that gathers the refused addresses."""
    refused: list[object] = []
    own_proxy = _start_proxy(guard) if guard.proxy else ""
    os.environ.update(http_proxy=own_proxy, https_proxy=own_proxy, all_proxy="")

    def ask_guard(event: str, arguments: tuple[Any, ...]) -> None:
        # The other thread is our proxy, which asks for itself.
        if event in ("socket.connect", "socket.sendto") and threading.current_thread().name != "proxy":
            address = arguments[1]
            is_own_proxy = own_proxy == "http://{}:{}".format(*address)
            if not (is_own_proxy or _is_permitted(guard, address)):
                refused.append(address)
                raise PermissionError

    sys.addaudithook(ask_guard)
    return refused


def _carry_out(*, url: str, networks: str, proxy: str, text: str | None, heading: str) -> ChatOutcome:
    refused = _guard_connections(AddressGuard.allowing(networks, proxy=proxy))
    import apprise  # Slow to import, and only the child needs it.
    from apprise.plugins import url_to_dict

    parts = url_to_dict(url)  # type: ignore[no-untyped-call]
    if not parts or parts["schema"] not in SCHEMES:
        return ChatOutcome(f"This is not an Apprise URL of a chat service. These are: {', '.join(SCHEMES)}.")
    if any("template" in name or "attach" in name for name in parts.get("qsd", ())):
        return ChatOutcome("Templates and attachments are not supported.")
    service = apprise.Apprise(asset=apprise.AppriseAsset(app_id="Harvester", async_mode=False))
    if not service.add(url):
        return ChatOutcome("Apprise cannot use this URL: a token or a name is missing from it.")
    if text is None:
        return ChatOutcome()
    # Apprise can split too, but does not say which parts arrived, and sends on after one has failed.
    part, rest = split_off_part(text, partial(_fits, service[0], heading))
    result = service.notify(heading + without_mentions(part), body_format=apprise.NotifyFormat.TEXT)
    if result:
        return ChatOutcome(rest=rest)
    if refused:
        return ChatOutcome("Its address is not public. An admin can allow its network with HARVESTER_ALLOW_NETWORKS.")
    return _failure_in(" ".join(entry.message for entry in result.logs()))


def _fits(plugin: Any, heading: str, part: str) -> bool:
    """Say whether a part is within the service's limit, once it has been escaped for that service's markup."""
    from apprise import NotifyFormat
    from apprise.conversion import convert_between

    markup = plugin.resolve_format(NotifyFormat.TEXT)
    text = heading + without_mentions(part)
    escaped = convert_between(NotifyFormat.TEXT, markup, text)  # type: ignore[no-untyped-call]
    # Some services count an emoji as two characters, as UTF-16 does.
    encoding = "utf-8" if plugin.maxlen_in_bytes else "utf-16-le"
    bytes_per_unit = 1 if plugin.maxlen_in_bytes else 2
    size = max(len(form.encode(encoding)) for form in (escaped, plugin.dialect_convert(escaped, markup)))
    return bool(size <= plugin.body_maxlen * bytes_per_unit)


def _failure_in(log: str) -> ChatOutcome:
    statuses = _LOGGED_STATUS.findall(log)
    if not statuses:
        return ChatOutcome("The service did not answer, or refused the message.")
    status = int(statuses[-1])
    # 500 is included, since it is the usual answer to a text that a service cannot store.
    is_refused = 400 <= status <= 500 and status not in _TRY_LATER
    return ChatOutcome(f"The service answered {status}.", is_refused=is_refused)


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
    print(json.dumps(asdict(_carry_out(**json.load(sys.stdin)))))
