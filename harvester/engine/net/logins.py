"""A user's way into one site. It is sent to that site and nowhere else."""

import asyncio
import json
import time
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import TypedDict
from urllib.parse import urlsplit

from harvester.engine.urls import site_of
from harvester.engine.urls.blocklist import NOTHING_BLOCKED, Blocklist


class LoginState(TypedDict, total=False):
    """What a site has given a login, and is kept between runs."""

    cookies: dict[str, str]
    # The fingerprint of an SFTP server.
    host_key: str


@dataclass
class Login:
    id: str
    kind: str
    site: str
    secret: dict[str, str] = field(repr=False)
    # What goes with each request to its site.
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    state: LoginState = field(default_factory=LoginState, repr=False)
    # The rest holds for one run. Its blocklist also governs what the sign-in page loads.
    blocklist: Blocklist = NOTHING_BLOCKED
    renewals: int = 0
    # The site shows a password field to those who are signed in too, so one is no sign that the session has ended.
    always_shows_form: bool = False
    # Why signing in failed. It is not tried again in this run.
    refusal: str = ""
    renewing: asyncio.Lock = field(default_factory=asyncio.Lock, repr=False)

    @property
    def cookies(self) -> dict[str, str]:
        return self.state.setdefault("cookies", {})

    def covers(self, url: str) -> bool:
        """Never without the encryption that the site was given with."""
        schemes = urlsplit(self.site).scheme, urlsplit(url).scheme
        return site_of(url) == site_of(self.site) and (schemes[0] == schemes[1] or schemes == ("http", "https"))

    def headers_for(self, url: str) -> dict[str, str]:
        return self.headers if self.covers(url) else {}

    def cookies_for(self, url: str) -> dict[str, str]:
        return self.cookies if self.covers(url) else {}

    def absorb(self, url: str, headers: list[tuple[str, str]]) -> None:
        """Take over the cookies that an answer sets. Sites keep a session alive by sending its cookie anew."""
        for header, line in headers:
            if header.lower() == "set-cookie" and self.covers(url):
                self._set_cookie(line)

    def _set_cookie(self, line: str) -> None:
        cookie, *attributes = [part.strip().partition("=") for part in line.split(";")]
        name, _, value = cookie
        if _has_expired({key.lower(): text for key, _, text in attributes}):
            self.cookies.pop(name, None)
        elif name and line.isprintable():
            self.cookies[name] = value


def _has_expired(attributes: dict[str, str]) -> bool:
    with suppress(KeyError, ValueError, OverflowError):
        if "max-age" in attributes:
            return int(attributes["max-age"]) <= 0
        return parsedate_to_datetime(attributes["expires"]).timestamp() < time.time()
    return False


def read_cookies(text: str, site: str) -> dict[str, str]:
    """From a cookies.txt file, a browser extension's JSON, or a Cookie header. Other sites' cookies are left out."""
    text = text.strip("\ufeff \r\n")
    host = f".{urlsplit(site).hostname}"
    if text.startswith(("[", "{")):
        try:
            data = json.loads(text)
            found = [
                (c.get("domain", ""), c["name"], c["value"])
                for c in (data["cookies"] if isinstance(data, dict) else data)
            ]
        except (ValueError, KeyError, TypeError, AttributeError):
            raise ValueError("is JSON, but not a list of cookies with a name and a value each") from None
    elif "\t" in text:
        lines = (line.removeprefix("#HttpOnly_").split("\t") for line in text.splitlines())
        found = [(row[0], row[5], "".join(row[6:])) for row in lines if len(row) > 5 and not row[0].startswith("#")]
    else:
        pairs = (pair.strip().partition("=") for pair in text.replace("\n", ";").split(";"))
        found = [("", name.rpartition(":")[2].strip(), value) for name, has_value, value in pairs if has_value]
    cookies = {
        str(name): str(value)
        for domain, name, value in found
        if name and (not domain or host.endswith(f".{str(domain).lower().lstrip('.').removeprefix('www.')}"))
    }
    if not cookies or not "".join([*cookies, *cookies.values()]).isprintable():
        raise ValueError(f"holds no cookie for {host[1:]}")
    return cookies
