"""What one visit means: its line in the log, and whether anything is to be kept."""

from dataclasses import dataclass

from collections_app.documents.sources import source_of
from collections_app.harvesting.history import History
from collections_app.models import Capture, Result, Run
from collections_app.storage import DamagedBlob
from harvester.engine.ads import AdBlocker
from harvester.engine.compare import Source, has_changed
from harvester.engine.failures import Cause, Failure
from harvester.engine.statuses import MISSING, failure_for
from harvester.engine.visit import Sighting


@dataclass
class Finding:
    url: str
    history: History
    result: Result
    detail: str = ""
    cause: str = ""
    http_status: int | None = None
    sighting: Sighting | None = None
    capture: Capture.Kind | None = None


def judge(run: Run, url: str, history: History, seen: Sighting | Failure, ads: AdBlocker) -> Finding:
    if isinstance(seen, Failure):
        return failed(url, history, seen)
    status = seen.response.status
    finding = Finding(url, history, Result.UNCHANGED, http_status=status, sighting=seen)
    if status in MISSING:
        if history.page_id is None:
            return failed(url, history, failure_for(status))
        finding.result, finding.cause = Result.GONE, Cause.NOT_FOUND
        finding.detail = f"{failure_for(status).detail} {'It is still gone.' if history.gone_at else 'It is gone.'}"
        finding.capture = None if history.gone_at else Capture.Kind.GONE
        return finding
    if history.page_id is None:
        finding.result, finding.capture = Result.NEW, Capture.Kind.VERSION
    elif seen.content and not (history.known and history.known.fingerprint == seen.content.fingerprint):
        _compare_with_stored(run, finding, seen, ads)
    if history.gone_at:
        finding.detail = f"The page is back. {finding.detail}"
        finding.capture = Capture.Kind.VERSION if finding.result == Result.CHANGED else Capture.Kind.BACK
    finding.detail = " ".join([finding.detail, *(seen.notes if finding.capture else ())]).strip()
    return finding


def failed(url: str, history: History, failure: Failure) -> Finding:
    result = Result.BLOCKED if failure.cause == Cause.BLOCKED else Result.FAILED
    return Finding(url, history, result, failure.detail, failure.cause, failure.http_status)


def _compare_with_stored(run: Run, finding: Finding, seen: Sighting, ads: AdBlocker) -> None:
    options = run.options
    captures = list(Capture.objects.filter(document=finding.history.document_id))

    def likeness(capture: Capture) -> tuple[bool, bool, int]:
        same_adblocker = capture.options["disable_adblocker"] == options.disable_adblocker
        return capture.text_from_browser == seen.text_from_browser, same_adblocker, capture.pk

    baseline = max(captures, key=likeness)
    now = Source(seen.response, options, (seen.rendered_as_before or seen.rendered) if seen.text_from_browser else None)
    try:
        changed = has_changed(source_of(run.collection_id, baseline), now, ads)
    except DamagedBlob as damage:
        changed, finding.detail = True, f"{damage} The page is stored again, since it cannot be compared."
    if changed:
        finding.result, finding.capture = Result.CHANGED, Capture.Kind.VERSION
    elif (
        (seen.screenshot and not any(capture.screenshot_sha256 for capture in captures))
        or (seen.images and not any(capture.images for capture in captures))
        or (seen.text_from_browser and likeness(baseline)[:2] != (True, True))
    ):
        finding.capture, finding.detail = Capture.Kind.ADDITION, "A capture with the present options was added."
