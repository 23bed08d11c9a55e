"""What one visit means: its line in the log, and whether anything is to be kept."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Iterator
from uuid import UUID

from django.db import Error

from collections_app.documents.ignoring import ignored_parts_by_page
from collections_app.documents.sources import most_alike, source_of
from collections_app.harvesting.findings import Finding, failed
from collections_app.harvesting.frontier import LeaseLost
from collections_app.harvesting.hand import HeldSlice, Seen
from collections_app.harvesting.history import History
from collections_app.harvesting.repairing import files_fetched_again, has_stored_text
from collections_app.models import Capture, Change, Result
from collections_app.models.captured import load_files
from collections_app.storage import DamagedBlob, Meanwhile, reader_for
from harvester.engine.ads import AdBlocker
from harvester.engine.compare import Comparison, Source, compare
from harvester.engine.discover import Listing
from harvester.engine.errands import Known, Sighting
from harvester.engine.evidence.records import Role
from harvester.engine.failures import Cause, Failure
from harvester.engine.options import Options
from harvester.engine.statuses import MISSING, failure_for

logger = logging.getLogger(__name__)

_LATE_IMAGES = "A capture was added, with images that this version lacked."


class _Stored:
    """What is needed to compare some pages with their latest versions, read in a few queries for them all."""

    def __init__(self, collection_id: UUID, histories: list[History], meanwhile: Meanwhile) -> None:
        self._outage: OSError | None = None
        self.captures: defaultdict[int | None, list[Capture]] = defaultdict(list)
        if not histories:
            return
        documents = [history.document_id for history in histories]
        captures = load_files(Capture.objects.filter(document__in=documents))
        for capture in captures:
            self.captures[capture.document_id].append(capture)
        self.ignored = ignored_parts_by_page([history.page_id for history in histories])
        self.changes = Change.objects.defer("excerpt").in_bulk(documents)
        hashes = (file.sha256 for each in captures for file in each.files if file.role in (Role.BODY, Role.RENDERED))
        self._read = reader_for(collection_id, hashes, meanwhile)

    def read(self, sha256: str) -> bytes:
        """Return a stored file. A server that is away is waited for once, and not for each page."""
        if self._outage:
            raise self._outage
        try:
            return self._read(sha256)
        except OSError as error:
            logger.error("Stored pages could not be read: %s", error)
            self._outage = error
            raise


def judge(held: HeldSlice, finished: dict[str, Seen], ads: AdBlocker, *, meanwhile: Meanwhile) -> Iterator[Finding]:
    doubtful = [held.histories[url] for url, seen in finished.items() if _needs_stored(held.histories[url], seen)]
    stored = _Stored(held.slice.run.collection_id, doubtful, meanwhile)
    return (_judge(held, url, seen, stored, ads) for url, seen in finished.items())


def _needs_stored(history: History, seen: Seen) -> bool:
    has_images = isinstance(seen, Sighting) and bool(seen.images)
    return _may_differ(history, seen) or (has_images and history.page_id is not None)


def _may_differ(history: History, seen: Seen) -> bool:
    content = seen.content if isinstance(seen, Sighting) else None
    return bool(
        content and history.page_id and not (history.known and history.known.fingerprint == content.fingerprint)
    )


def _judge(held: HeldSlice, url: str, seen: Seen, stored: _Stored, ads: AdBlocker) -> Finding:
    history = held.histories[url]
    options = held.options[url]
    if isinstance(seen, Failure):
        finding = failed(url, history, seen)
    elif isinstance(seen, Listing):
        finding = Finding(url, history, None, listing=seen)
    else:
        try:
            finding = _judge_page(url, history, seen, options, stored, ads)
        except (Error, LeaseLost):
            raise
        except Exception as error:
            # Let through, it would end the worker, and count against every page that the worker holds.
            finding = failed(url, history, _explain(error, url))
    finding.options, finding.lead, finding.depth = options, held.lead, held.slice.depth
    finding.details = held.details_of(url)
    return finding


def _explain(error: Exception, url: str) -> Failure:
    if isinstance(error, OSError):
        reason = error.strerror or "the storage cannot be used"
        return Failure(Cause.STORAGE, f"The stored version could not be read for comparing: {reason}.")
    logger.error("Comparing %s raised an error.", url, exc_info=error)
    return Failure(Cause.INTERNAL, f"Harvester met an unexpected {type(error).__name__} while comparing this page.")


def _judge_page(
    url: str, history: History, seen: Sighting, options: Options, stored: _Stored, ads: AdBlocker
) -> Finding:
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
    elif _may_differ(history, seen):
        _compare_with_stored(options, finding, seen, stored, ads)
    elif seen.images and _adds_images(seen, history.known, stored.captures[history.document_id]):
        finding.capture = Capture.Kind.ADDITION
        finding.detail = _LATE_IMAGES
    elif seen.content and history.known:
        finding.detail = _ignored_surroundings(history.known.surroundings, seen.content.surroundings)
    if history.gone_at:
        finding.detail = f"The page is back. {finding.detail}"
        finding.capture = Capture.Kind.VERSION if finding.result == Result.CHANGED else Capture.Kind.BACK
    finding.detail = " ".join([finding.detail, *(seen.notes if finding.capture else ())]).strip()
    return finding


def _ignored_surroundings(before: dict[str, int], now: dict[str, tuple[int, str]]) -> str:
    moved = {zone: words for zone, (checksum, words) in now.items() if before.get(zone) != checksum}
    named = [f"{zone} (now “{words}”)" if words else zone for zone, words in moved.items()] + sorted(
        before.keys() - now.keys()
    )
    return f"Ignored: {'; '.join(named)}." if named else ""


def _compare_with_stored(options: Options, finding: Finding, seen: Sighting, stored: _Stored, ads: AdBlocker) -> None:
    history = finding.history
    captures = stored.captures[history.document_id]
    baseline = most_alike(captures, seen.text_from_browser, options)
    now = Source(seen.response, options, (seen.rendered_as_before or seen.rendered) if seen.text_from_browser else None)
    try:
        before = source_of(baseline, stored.read)
    except DamagedBlob as damage:
        finding.repairs = files_fetched_again(seen, captures)
        try:
            before = source_of(baseline, lambda sha256: finding.repairs.get(sha256) or stored.read(sha256))
        except DamagedBlob:
            _judge_by_text(finding, damage, is_same=has_stored_text(seen, captures, ads))
            return
    comparison = compare(before, now, ads, stored.ignored[history.page_id])
    ignored = comparison.ignored() or "parts that the rule set names" * bool(
        options.rules.ignore and history.known and not comparison.edits
    )
    sentences = [f"Ignored: {ignored}."] if ignored else []
    is_new_view = not baseline.text_from_browser or not baseline.page_options.renders_like(options)
    if comparison.edits:
        _describe_change(finding, comparison, stored.changes.get(history.document_id))
        sentences.insert(0, "Reordered." * (comparison.label == "reordered"))
    elif (seen.screenshot and not any(capture.sha256_of(Role.SCREENSHOT) for capture in captures)) or (
        seen.text_from_browser and is_new_view
    ):
        finding.capture = Capture.Kind.ADDITION
        sentences.insert(0, "A capture with the present options was added.")
    elif _adds_images(seen, history.known, captures):
        finding.capture = Capture.Kind.ADDITION
        sentences.insert(0, _LATE_IMAGES)
    if finding.repairs:
        sentences.append("A stored file of this page was lost or damaged, and was repaired from this fetch.")
    finding.detail = " ".join(sentences)


def _judge_by_text(finding: Finding, damage: DamagedBlob, *, is_same: bool) -> None:
    """Keep the fetch either way, so that the next one has a source to be compared with."""
    if is_same:
        finding.capture = Capture.Kind.ADDITION
        finding.detail = f"{damage} The text is the same, and a new capture of it was added."
    else:
        finding.result = Result.CHANGED
        finding.capture = Capture.Kind.VERSION
        finding.detail = f"{damage} The page is stored again, since it cannot be compared."


def _adds_images(seen: Sighting, known: Known | None, captures: list[Capture]) -> bool:
    """Return whether the fetch has images that the version lacks. One that merely rotates does not count."""
    images = [file for capture in captures for file in capture.files if file.role == Role.IMAGE]
    stored = {image.url for image in images} | {image.sha256 for image in images}
    new = [
        image.url
        for image in seen.images
        if (image.url not in stored or image.url.startswith("data:"))
        and hashlib.sha256(image.body).hexdigest() not in stored
    ]
    if known is None or len(seen.lacking_images) < len(known.lacking_images):
        return bool(new)
    return not set(new).isdisjoint(known.lacking_images)


def _describe_change(finding: Finding, comparison: Comparison, earlier: Change | None) -> None:
    went, came = comparison.digests()
    finding.result = Result.CHANGED
    finding.capture = Capture.Kind.VERSION
    finding.change = Change(
        label=comparison.label,
        edits=len(comparison.edits),
        excerpt=comparison.excerpt(),
        digests=[went, came],
        flips=earlier.flips + 1 if earlier and earlier.digests == [came, went] else 0,
    )
