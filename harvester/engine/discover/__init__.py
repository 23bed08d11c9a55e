"""Finding pages: in sitemaps, feeds, searches and folders, and behind links."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from dateutil import parser as dates

from harvester.engine.failures import Cause, Failure
from harvester.engine.urls import InvalidUrl, normalise_url, parse_url


@dataclass
class Listing:
    """What one source lists. Each address has its details, such as `modified`."""

    pages: dict[str, dict[str, Any]] = field(default_factory=dict)
    # More sources to read, each with its role.
    sources: dict[str, str] = field(default_factory=dict)
    note: str = ""

    def add(self, address: str, base: str, modified: object = None) -> None:
        if url := absolute(address, base):
            self.pages.setdefault(url, dated(modified))


def absolute(address: str, base: str) -> str:
    try:
        return normalise_url(parse_url(address.strip(), base).href) if address.strip() else ""
    except InvalidUrl:
        return ""


def dated(modified: object) -> dict[str, Any]:
    """A time with no zone is taken as UTC."""
    try:
        moment = _read_time(modified) if isinstance(modified, str) else modified
        if isinstance(moment, datetime) and 1970 <= moment.year < 3000:
            return {"modified": (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).astimezone(UTC).isoformat()}
    except (ValueError, OverflowError):
        pass
    return {}


def _read_time(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text.strip())
    except ValueError:
        return dates.parse(text, default=datetime(1900, 1, 1, tzinfo=UTC))


def unreadable(what: str) -> Failure:
    return Failure(Cause.BAD_SOURCE, what)
