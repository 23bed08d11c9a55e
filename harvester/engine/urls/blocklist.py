"""The addresses that a project never asks for, however a page leads to them."""

from dataclasses import dataclass

from harvester.engine.failures import Cause, Failure
from harvester.engine.urls.patterns import first_match
from harvester.engine.urls.sign_in import asks_for_sign_in_page

_QUOTED_LENGTH = 300


@dataclass(frozen=True)
class Blocklist:
    patterns: tuple[str, ...] = ()
    # An address that is asked for although it matches.
    spared: str = ""

    def why_blocked(self, url: str) -> str:
        """Return the reason for the log, or nothing if the address may be asked for."""
        if not self.patterns or url == self.spared:
            return ""
        pattern = first_match(self.patterns, url)
        if not pattern and "#" in url:
            # A fragment is not sent, so it must not get an address past a pattern.
            pattern = first_match(self.patterns, url.partition("#")[0])
        return f"Left out by the project's blocklist ({pattern})." if pattern else ""

    def require_allowed(self, url: str) -> None:
        """Refuse a blocked address that a page or a source leads to."""
        if reason := self.why_blocked(url):
            # Being sent to sign in shows that a session has ended, also if we do not go there.
            asks_for_login = asks_for_sign_in_page(url, has_login=False)
            raise Failure(
                Cause.EXCLUDED, f"It leads to {url[:_QUOTED_LENGTH]}. {reason}", asks_for_login=asks_for_login
            )


NOTHING_BLOCKED = Blocklist()
