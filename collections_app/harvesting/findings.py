"""What one visit came to."""

from dataclasses import dataclass, field

from collections_app.harvesting.history import History
from collections_app.harvesting.leads import Lead
from collections_app.models import Capture, Change, Result
from collections_app.models.runs import HARVESTED, TROUBLED
from harvester.engine.details import NO_DETAILS, Details
from harvester.engine.discover import Listing
from harvester.engine.errands import Sighting
from harvester.engine.failures import Cause, Failure
from harvester.engine.options import Options

_LEADS_TO_NO_PAGE = (Cause.BAD_ANSWER, Cause.FORBIDDEN_ADDRESS, Cause.CERTIFICATE)
_RESULTS = {Cause.BLOCKED: Result.BLOCKED, Cause.LOGIN_REFUSED: Result.BLOCKED, Cause.EXCLUDED: Result.EXCLUDED}


@dataclass
class Finding:
    url: str
    history: History
    # None for a source that was read, which has no line in the log.
    result: Result | None
    detail: str = ""
    cause: str = ""
    http_status: int | None = None
    sighting: Sighting | None = None
    capture: Capture.Kind | None = None
    change: Change | None = None
    # By hash, files of the stored version that are written again if storage has lost them.
    repairs: dict[str, bytes] = field(default_factory=dict)
    listing: Listing | None = None
    options: Options = field(default_factory=Options)
    lead: Lead = field(default_factory=lambda: Lead(0))
    depth: int = 0
    details: Details = NO_DETAILS

    @property
    def is_delivery(self) -> bool:
        return self.result in HARVESTED and self.history.seen_version != self.history.version

    def is_wanted(self, *, lists_items: bool) -> bool:
        """Return whether trouble with this address makes the run partial. That of a dead link does not."""
        if self.cause == Cause.NOT_FOUND:
            return self.lead.is_start and self.lead.is_typed
        if self.lead.is_start:
            return True
        if self.result not in TROUBLED:
            return False
        if self.history.page_id:
            return True
        # Most sites link to an account page, and to sites that are no more. Those links never gave a page.
        if self.cause == Cause.BLOCKED:
            return lists_items
        if self.cause == Cause.UNREACHABLE:
            return bool(self.lead.within)
        return self.cause not in _LEADS_TO_NO_PAGE


def failed(url: str, history: History, failure: Failure) -> Finding:
    result = _RESULTS.get(failure.cause, Result.FAILED)
    return Finding(url, history, result, failure.detail, failure.cause, failure.http_status)
