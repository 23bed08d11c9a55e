"""What is known of an address before it is visited."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

# Each field's key in the JSON of slices and log lines.
_STORED_AS = {
    "modified_at": "modified",
    "stamp": "stamp",
    "html": "html",
    "fetch_url": "fetch",
    "nesting": "nesting",
    "next_page_number": "page",
    "referrer_likeness": "like",
    "chain_length": "chain",
}


@dataclass(frozen=True, slots=True)
class Details:
    """Comes from the source that listed the address, or from the page that linked to it."""

    # When the source says that the page was modified.
    modified_at: datetime | None = None
    # Stands for the bytes of a file in an SFTP or S3 folder, as an ETag does.
    stamp: str | None = None
    # The page itself, for a feed's item that has no page of its own.
    html: str | None = None
    # The link as it was written, if a session id was left off the address.
    fetch_url: str | None = None
    # For a source, how many sources lie before it, as an index does before its sitemaps.
    nesting: int = 0
    # For a next page of a list, how many pages lie before it.
    next_page_number: int = 0
    # The likeness of the page that linked here, if the two addresses differ only in figures.
    referrer_likeness: str | None = None
    # How many such pages in a row were alike. A long chain is a trap.
    chain_length: int = 0

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        values = {name: stored[key] for name, key in _STORED_AS.items() if key in stored}
        if "modified_at" in values:
            values["modified_at"] = datetime.fromisoformat(values["modified_at"])
        return cls(**values)

    def stored(self) -> dict[str, str | int]:
        """Return the fields that are set, as JSON."""
        stored = {}
        for name, key in _STORED_AS.items():
            value = getattr(self, name)
            if value not in (None, 0):
                stored[key] = value.isoformat() if isinstance(value, datetime) else value
        return stored

    @property
    def is_web_page(self) -> bool:
        """Say whether the page is fetched by HTTP, and comes neither from a folder nor with its feed."""
        return self.stamp is None and self.html is None


NO_DETAILS = Details()
