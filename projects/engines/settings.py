"""The search engines that admins set up."""

from typing import Literal

import soupsieve
from django.db import transaction
from pydantic import Field

from harvester.engine.discover import searches
from harvester.engine.urls import InvalidUrl, normalise_url
from projects import audit
from projects.access import require_admin
from projects.encryption import decrypt, encrypt
from projects.errors import Invalid
from projects.models import SearchEngine, User
from projects.schemas import Line, Name, Strict


class EngineIn(Strict):
    name: Name
    kind: Literal["searxng", "brave", "site"]
    url: Line = Field("", description="For a site's own search, with {terms} and, if it has pages, {page}.")
    selector: Line = Field("", description="For a site's own search: the result links.")
    key: Line = Field("", description="For Brave.")


@transaction.atomic
def add_engine(admin: User, wanted: EngineIn) -> SearchEngine:
    require_admin(admin)
    if find_engine(wanted.name):
        raise Invalid("name", f"There is already an engine named “{wanted.name}”.")
    try:
        url = normalise_url(wanted.url or (searches.BRAVE_URL if wanted.kind == "brave" else ""))
    except InvalidUrl as error:
        raise Invalid("url", f"The address {error}.") from None
    url = url.replace("%7Bterms%7D", "{terms}").replace("%7Bpage%7D", "{page}")
    if wanted.kind == "brave" and not wanted.key:
        raise Invalid("key", "Brave needs an API key.")
    if wanted.kind == "site":
        _check_site_search(url, wanted.selector)
    engine = SearchEngine.objects.create(
        name=wanted.name, kind=wanted.kind, url=url, selector=wanted.selector, key=encrypt(wanted.key)
    )
    audit.record(admin, "search_engine.added", engine)
    return engine


def _check_site_search(url: str, selector: str) -> None:
    if "{terms}" not in url:
        raise Invalid("url", "The address needs {terms} where the search terms go.")
    try:
        soupsieve.compile(selector)
    except (soupsieve.SelectorSyntaxError, NotImplementedError):
        raise Invalid("selector", "Give a CSS selector for the result links, such as .result a.") from None


def find_engine(name: str | None) -> searches.SearchEngine | None:
    """No name means the first that was set up."""
    engines = SearchEngine.objects.order_by("created_at")
    stored = (engines.filter(name__iexact=name) if name else engines).first()
    return (
        searches.SearchEngine(stored.kind, stored.url, stored.selector, decrypt(stored.key) or "") if stored else None
    )
