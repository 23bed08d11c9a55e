"""What a visit is asked to do, and what it brings back."""

from dataclasses import dataclass, field

from harvester.engine.blocklist import NOTHING_BLOCKED, Blocklist
from harvester.engine.details import NO_DETAILS, Details
from harvester.engine.extract import Content
from harvester.engine.logins import Login
from harvester.engine.options import Options
from harvester.engine.response import Response
from harvester.engine.script_memory import ScriptMemory


@dataclass
class Known:
    """The latest stored version, as it was last seen under the same options."""

    fingerprint: str
    body_sha256: str
    script_signature: str
    validators: dict[str, str]
    final_url: str
    surroundings: dict[str, int]
    links: dict[str, str]
    likeness: str
    lacking_images: list[str]


@dataclass
class Errand:
    url: str
    run: str
    options: Options
    scripts: ScriptMemory
    known: Known | None = None
    script_built: bool = False
    # The stored version was rendered under these options, with which a browser shows something else.
    rendered_with: Options | None = None
    login: Login | None = None
    # The login's session was begun during this visit, so it cannot have ended yet.
    has_just_signed_in: bool = False
    blocklist: Blocklist = NOTHING_BLOCKED
    obeys_robots: bool = False
    details: Details = NO_DETAILS

    @property
    def has_login(self) -> bool:
        return self.login is not None and self.login.covers(self.url)

    @property
    def has_session_of_earlier_run(self) -> bool:
        return self.login is not None and self.login.kind == "form" and self.login.renewals == 0 and self.has_login

    @property
    def session(self) -> str:
        """A signed-in browser is kept from the run's other queries, which someone else may have written."""
        return f"{self.run}/{self.login.id if self.login else ''}"


@dataclass
class Image:
    url: str
    media_type: str
    body: bytes


@dataclass
class Sighting:
    response: Response
    # None if the page is missing, or the answer alone proves that it is the known version.
    content: Content | None = None
    script_signature: str = ""
    rendered: str | None = None
    text_from_browser: bool = False
    script_built: bool = False
    rendered_as_before: str | None = None
    screenshot: bytes | None = None
    images: list[Image] = field(default_factory=list)
    # The addresses of images that failed. The next visit asks for them again.
    lacking_images: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
