"""What one visit means: its line in the log, and whether anything is to be kept."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Any
from uuid import UUID

from collections_app.documents.ignoring import ignored_parts_by_page
from collections_app.documents.sources import most_alike, source_of
from collections_app.harvesting.findings import Finding, failed
from collections_app.harvesting.hand import HeldSlice, Seen
from collections_app.harvesting.history import History
from collections_app.models import Capture, Document, Result
from collections_app.storage import DamagedBlob, reader_for
from harvester.engine.ads import AdBlocker
from harvester.engine.compare import Comparison, Source, compare
from harvester.engine.discover import Listing
from harvester.engine.errands import Sighting
from harvester.engine.failures import Cause, Failure
from harvester.engine.options import Options
from harvester.engine.statuses import MISSING, failure_for


class _Stored:
    """What is needed to compare some pages with their latest versions, read in a few queries for them all."""

    def __init__(self, collection_id: UUID, histories: list[History]) -> None:
        self.captures: defaultdict[int | None, list[Capture]] = defaultdict(list)
        if not histories:
            return
        documents = [history.document_id for history in histories]
        for capture in Capture.objects.filter(document__in=documents):
            self.captures[capture.document_id].append(capture)
        self.ignored = ignored_parts_by_page([history.page_id for history in histories])
        self.changes = {
            pk: rest for pk, *rest in Document.objects.filter(pk__in=documents).values_list("pk", "change", "flips")
        }
        captures = chain.from_iterable(self.captures.values())
        self.read = reader_for(
            collection_id, (sha256 for each in captures for sha256 in (each.body_sha256, each.rendered_sha256))
        )


def judge(held: HeldSlice, finished: dict[str, Seen], ads: AdBlocker) -> Iterator[Finding]:
    doubtful = [held.histories[url] for url, seen in finished.items() if _may_differ(held.histories[url], seen)]
    stored = _Stored(held.slice.run.collection_id, doubtful)
    return (_judge(held, url, seen, stored, ads) for url, seen in finished.items())


def _may_differ(history: History, seen: Seen) -> bool:
    content = seen.content if isinstance(seen, Sighting) else None
    return bool(
        content and history.page_id and not (history.known and history.known.fingerprint == content.fingerprint)
    )


def _judge(held: HeldSlice, url: str, seen: Seen, stored: _Stored, ads: AdBlocker) -> Finding:
    history, options = held.histories[url], held.settings.options_for(url, held.lead)
    if (
        isinstance(seen, Sighting)
        and seen.response.redirects
        and (reason := held.settings.why_blocked(seen.response.url))
    ):
        seen = Failure(Cause.EXCLUDED, f"It leads to {seen.response.url}. {reason}")
    if isinstance(seen, Failure):
        finding = failed(url, history, seen)
    elif isinstance(seen, Listing):
        finding = Finding(url, history, None, listing=seen)
    else:
        finding = _judge_page(url, history, seen, options, stored, ads)
    finding.options, finding.lead, finding.depth = options, held.lead, held.slice.depth
    finding.details = held.slice.details.get(url, {})
    return finding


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
        comparison = compare(source_of(baseline, stored.read), now, ads, stored.ignored[history.page_id])
    except DamagedBlob as damage:
        finding.result, finding.capture = Result.CHANGED, Capture.Kind.VERSION
        finding.detail = f"{damage} The page is stored again, since it cannot be compared."
        return
    ignored = comparison.ignored() or "parts that the rule set names" * bool(
        options.rules.ignore and history.known and not comparison.edits
    )
    sentences = [f"Ignored: {ignored}."] if ignored else []
    is_new_view = not baseline.text_from_browser or not baseline.page_options.renders_like(options)
    if comparison.edits:
        _describe_change(finding, comparison, *stored.changes[history.document_id or 0])
        sentences.insert(0, "Reordered." * (comparison.label == "reordered"))
    elif (
        (seen.screenshot and not any(capture.screenshot_sha256 for capture in captures))
        or (seen.images and not any(capture.images and _same_images(capture, options) for capture in captures))
        or (seen.text_from_browser and is_new_view)
    ):
        finding.capture = Capture.Kind.ADDITION
        sentences.insert(0, "A capture with the present options was added.")
    finding.detail = " ".join(sentences)


def _same_images(capture: Capture, options: Options) -> bool:
    used = capture.page_options
    return used.all_images or (not options.all_images and used.rules.images == options.rules.images)


def _describe_change(finding: Finding, comparison: Comparison, earlier: dict[str, Any], flips: int) -> None:
    went, came = comparison.digests()
    finding.result, finding.capture = Result.CHANGED, Capture.Kind.VERSION
    finding.flips = flips + 1 if earlier.get("digests") == [came, went] else 0
    finding.change = {
        "label": comparison.label,
        "edits": len(comparison.edits),
        "excerpt": comparison.excerpt(),
        "digests": [went, came],
    }
