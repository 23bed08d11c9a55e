"""Logins: encrypted, their owner's alone, and never shown again."""

import re
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from django.db import transaction
from pydantic import Field, StringConstraints, model_validator

from harvester.engine.logins import Login, read_cookies
from harvester.engine.ssh_keys import unlocked
from harvester.engine.urls import origin_of, site_of
from projects import audit
from projects.encryption import decrypt, encrypt
from projects.errors import Invalid
from projects.models import SiteLogin, User
from projects.queries.seeds import Address, Url
from projects.schemas import Line, OptionalName, Strict

Kind = Literal["form", "cookies", "header", "basic", "sftp", "s3"]
FIELDS_OF: dict[str, tuple[str, ...]] = {
    "form": ("username", "password"),
    "cookies": ("cookies",),
    "header": ("header", "value"),
    "basic": ("username", "password"),
    "sftp": ("username", "password", "private_key"),
    "s3": ("key_id", "secret_key", "endpoint", "region"),
}
_NOT_SECRET = ("header", "endpoint", "region")
_MAY_BE_EMPTY = {"sftp": ("password", "private_key"), "s3": ("endpoint", "region")}

Text = Annotated[str, StringConstraints(max_length=1_000_000, pattern=r"^[^\x00]*$")]


class LoginIn(Strict):
    name: OptionalName = ""
    kind: Kind
    site: Address = Field(description="The site, server or bucket. For a form, the address of the sign-in page.")
    username: Line = ""
    password: Line = ""
    cookies: Text = Field("", description="A cookies.txt file, a browser extension's JSON, or a Cookie header.")
    header: Line = ""
    value: Line = ""
    private_key: Text = ""
    key_id: Line = ""
    secret_key: Line = ""
    endpoint: Url | Literal[""] = ""
    region: Annotated[str, StringConstraints(pattern=r"^([a-z][a-z0-9-]{0,30}[a-z0-9])?$")] = ""

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        scheme = urlsplit(self.site).scheme
        if scheme != self.kind and {scheme, self.kind} & {"sftp", "s3"}:
            raise ValueError(f"site must start with {self.kind if self.kind in ('sftp', 's3') else 'https'}://")
        return self


def save_login(login: SiteLogin, wanted: LoginIn) -> SiteLogin:
    """All of it is entered anew each time, so a stored secret can never be pointed at another site."""
    secret = {name: getattr(wanted, name) for name in FIELDS_OF[wanted.kind]}
    for name, value in secret.items():
        if not value and name not in _MAY_BE_EMPTY.get(wanted.kind, ()):
            raise Invalid(name, "This is needed for this kind of login.")
    if wanted.kind == "sftp" and not (wanted.password or wanted.private_key):
        raise Invalid("password", "Give a password or a private key.")
    if secret.get("private_key"):
        try:
            secret |= {"private_key": unlocked(wanted.private_key, wanted.password), "password": ""}
        except ValueError as error:
            raise Invalid("private_key", str(error)) from None
    if wanted.kind == "header" and not re.fullmatch(r"(?!(?:host|content-length)$)[a-z0-9_-]+", wanted.header.lower()):
        raise Invalid("header", "This must be a header's name, such as Authorization.")
    try:
        state = {"cookies": read_cookies(secret.pop("cookies"), wanted.site)} if wanted.kind == "cookies" else {}
    except ValueError as error:
        raise Invalid("cookies", f"This {error}.") from None
    login.name, login.kind, login.site = wanted.name or site_of(wanted.site)[:200], wanted.kind, origin_of(wanted.site)
    login.secret, login.state = encrypt(secret | {"sign_in_url": wanted.site}), encrypt(state)
    with transaction.atomic():
        login.save()
        audit.record(login.owner, "login.saved", login)
    return login


def public_parts(login: SiteLogin) -> dict[str, str]:
    """Return what its owner entered that is no secret, so that they need not enter that again."""
    entered = decrypt(login.secret) or {}
    parts = {name: entered[name] for name in _NOT_SECRET if name in entered}
    return parts | {"name": login.name, "kind": login.kind, "site": entered.get("sign_in_url", login.site)}


class OpenedLogin:
    """A login in use by a run. What the site changes in it meanwhile is kept for the next."""

    def __init__(self, stored: SiteLogin, run: str) -> None:
        self._stored, self._run, state = stored, run, decrypt(stored.state)
        refusal = state.pop("refused", {}).get(run, "")
        self.login = Login(str(stored.pk), stored.kind, stored.site, decrypt(stored.secret), state, refusal=refusal)

    @classmethod
    def open(cls, login_id: str, owner: User | None, run: str) -> Self | None:
        """No owner means the command line."""
        stored = (owner.logins if owner else SiteLogin.objects).filter(pk=login_id).first()
        return cls(stored, run) if stored and decrypt(stored.secret) else None

    def keep(self) -> None:
        state = self.login.state | ({"refused": {self._run: self.login.refusal}} if self.login.refusal else {})
        if state != decrypt(self._stored.state):
            # Unless its owner has entered it anew.
            SiteLogin.objects.filter(pk=self._stored.pk, secret=self._stored.secret).update(state=encrypt(state))
