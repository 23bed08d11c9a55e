"""Writes a batch of findings: documents, captures, validators and log lines, all in the caller's transaction."""

from collections import Counter
from dataclasses import replace
from datetime import datetime, timedelta
from uuid import uuid4

from django.db.models import F
from django.utils import timezone

from collections_app import bulk, search
from collections_app.evidence import chain
from collections_app.evidence.captures import NewCapture, add_captures
from collections_app.harvesting.findings import Finding
from collections_app.harvesting.history import settings_key
from collections_app.harvesting.leads import PAGE, Lead
from collections_app.harvesting.spreading import Spread
from collections_app.models import Capture, Change, Document, LogLine, Page, Result, Run, Seen
from collections_app.models.runs import HARVESTED
from collections_app.storage import Meanwhile, Pack
from harvester.engine.errands import Sighting
from harvester.engine.evidence.records import RECORD_VERSION, FirstText, RecordedFile, Role, make_record
from harvester.engine.extract import EXTRACTOR_VERSION
from harvester.engine.statuses import NOT_MODIFIED
from harvester.engine.urls import host_of

Visited = tuple[str, Lead]

_THE_PRESENT = timedelta(seconds=2)


class Recording:
    """Files go to storage first, outside the transaction, which then stays short."""

    def __init__(self, run: Run, findings: list[Finding], meanwhile: Meanwhile | None = None) -> None:
        self._findings = findings
        self.pack = Pack(run.collection_id, meanwhile)
        for finding in findings:
            for sha256, content in finding.repairs.items():
                self.pack.add(content, sha256)
        self._captures = {
            finding.url: _capture(run, finding, finding.sighting, self.pack)
            for finding in findings
            if finding.capture and finding.sighting and not finding.lead.is_for_links
        }

    def commit(self, run: Run) -> set[Visited]:
        """`run` and its collection must be locked. Returns the visits that are done with."""
        visited = _still_current(run, self._findings)
        left_out = []
        if run.frozen_settings.discovers:
            spread = Spread(run)
            visited = spread.without_repeats(visited)
            left_out = spread.grow(visited)
        findings = [finding for finding in visited if finding.result and not finding.lead.is_for_links]
        _update_pages(run, findings, timezone.now())
        _add_documents(run, [finding for finding in findings if finding.capture == Capture.Kind.VERSION])
        captures = [(each, new) for each in findings if each.capture for new in _placed(each, self._captures[each.url])]
        _add_captures(run, captures)
        named = {file.sha256 for _, capture in captures for file in capture.files}
        self.pack.keep_only(named | {sha256 for finding in self._findings for sha256 in finding.repairs})
        self.pack.register()
        _remember(run, [finding for finding in findings if finding.result in HARVESTED])
        write_log(run, findings + left_out)
        return {(finding.url, finding.lead) for finding in visited}


def write_log(run: Run, findings: list[Finding]) -> None:
    now = timezone.now()
    lists_items = [seed.following.items for seed in run.frozen_settings.seeds]
    lines = [
        {
            "run_id": run.pk,
            "url": finding.url,
            "page_id": finding.history.page_id,
            "result": str(finding.result),
            "cause": str(finding.cause),
            "detail": finding.detail,
            "http_status": finding.http_status,
            "document_id": finding.history.document_id if finding.result in HARVESTED else None,
            "delivered": finding.is_delivery,
            "is_routine": not (finding.is_delivery or finding.capture),
            "is_start": finding.is_wanted(lists_items=lists_items[finding.lead.seed]),
            "seed": finding.lead.seed,
            "modified_at": _modified_at(finding, run),
            "retry": None
            if finding.result in (*HARVESTED, Result.EXCLUDED)
            else [finding.lead, finding.depth, finding.details.stored()],
            "at": now,
        }
        for finding in findings
    ]
    bulk.insert(LogLine, lines)
    run.tally = dict(Counter(run.tally) + Counter(str(finding.result) for finding in findings))
    run.deliveries += sum(bool(line["delivered"]) for line in lines)
    run.total += sum(finding.lead.role != PAGE and finding.lead.is_start for finding in findings)
    run.save(update_fields=["tally", "deliveries", "total"])


def _modified_at(finding: Finding, run: Run) -> datetime | None:
    """A source that stamps every answer with the present time says nothing by it."""
    if listed := finding.details.modified_at:
        is_of_file = finding.details.stamp is not None
        return listed if is_of_file or listed < run.created_at - _THE_PRESENT else None
    return finding.sighting.response.modified_at() if finding.sighting else None


def _still_current(run: Run, findings: list[Finding]) -> list[Finding]:
    """If another run has moved a page on meanwhile, either fetch may be the older. Ours is then made again."""
    pages = Page.objects.filter(collection=run.collection_id, url__in=[finding.url for finding in findings])
    stored = {url: (version, gone_at) for url, version, gone_at in pages.values_list("url", "version", "gone_at")}
    return [
        replace(finding, history=replace(finding.history))  # Copied: the commit fills them in, and may be undone.
        for finding in findings
        if not finding.sighting
        or stored.get(finding.url, (0, None)) == (finding.history.version, finding.history.gone_at)
    ]


def _update_pages(run: Run, findings: list[Finding], now: datetime) -> None:
    answered = {finding.url: (finding, finding.sighting) for finding in findings if finding.sighting}
    rows = []
    for url, (finding, sighting) in answered.items():
        history = finding.history
        history.version += finding.capture == Capture.Kind.VERSION
        rows.append(
            {
                "collection_id": run.collection_id,
                "url": url,
                "host": host_of(url),
                "version": history.version,
                "checked_at": now,
                "gone_at": (history.gone_at or now) if finding.result == Result.GONE else None,
                "script_built": history.script_built or sighting.script_built,
            }
        )
    for url, page_id in bulk.insert(Page, rows, unique=("collection_id", "url"), returning=("url", "id")):
        answered[url][0].history.page_id = page_id


def _add_documents(run: Run, findings: list[Finding]) -> None:
    rows = [
        {
            "uuid": uuid4(),
            "collection_id": run.collection_id,
            "page_id": finding.history.page_id,
            "version": finding.history.version,
            "harvested_at": finding.sighting.response.received_at,
            **vars(finding.sighting.content.metadata),
            "text": finding.sighting.content.text,
        }
        for finding in findings
        if finding.sighting and finding.sighting.content
    ]
    ids = dict(bulk.insert(Document, rows, returning=("page_id", "id")))
    for finding in findings:
        finding.history.document_id = ids[finding.history.page_id]
        if finding.change:
            finding.change.document_id = finding.history.document_id
    Change.objects.bulk_create(finding.change for finding in findings if finding.change)
    search.index(sorted((ids[row["page_id"]], str(row["title"]), str(row["text"])) for row in rows))


def _add_captures(run: Run, captures: list[tuple[Finding, NewCapture]]) -> None:
    records = []
    for finding, capture in captures:
        first_text = None
        if capture.row["kind"] == Capture.Kind.VERSION and finding.sighting and finding.sighting.content:
            first_text = FirstText(finding.sighting.content.metadata.title, finding.sighting.content.text)
        records.append(make_record(capture.row, finding.url, capture.files, first_text))
    ids = add_captures([capture for _, capture in captures])
    chain.extend(run.collection, zip(ids, records, strict=True))


def _remember(run: Run, findings: list[Finding]) -> None:
    # Saved with the document: a validator saved alone would hide this change behind a 304.
    rows, not_modified = [], []
    for finding in findings:
        history, sighting = finding.history, finding.sighting
        if sighting is None or sighting.response.status == NOT_MODIFIED:
            not_modified.append(history.page_id)
        elif read := sighting.content or history.known:
            rows.append(
                {
                    "page_id": history.page_id,
                    "source_id": run.source_id,
                    "version": history.version,
                    "settings_key": settings_key(finding.options),
                    "links": read.links,
                    "likeness": read.likeness,
                    "lacking_images": sighting.lacking_images,
                    "fingerprint": read.fingerprint,
                    "body_sha256": sighting.response.sha256,
                    "script_signature": sighting.script_signature,
                    "final_url": sighting.response.url,
                    "validators": sighting.response.validators(),
                    "surroundings": sighting.content.checksums if sighting.content else read.surroundings,
                    "fetched_at": sighting.response.received_at,
                    "not_modified_count": 0,
                }
            )
    bulk.insert(Seen, rows, unique=("page_id", "source_id"))
    if not_modified:
        seen = Seen.objects.filter(page__in=not_modified, source_id=run.source_id)
        seen.update(not_modified_count=F("not_modified_count") + 1)


def _capture(run: Run, finding: Finding, sighting: Sighting, pack: Pack) -> NewCapture:
    response = sighting.response
    row = {
        "collection_id": run.collection_id,
        "kind": str(finding.capture),
        "fetched_at": response.received_at,
        "final_url": response.url,
        "http_status": response.status,
        "headers": response.public_headers,
        "redirects": response.redirects,
        "server_address": response.server_address,
        "record_version": RECORD_VERSION,
        "text_from_browser": sighting.text_from_browser,
        "extractor_version": EXTRACTOR_VERSION,
        "notes": " ".join(sighting.notes),
        "run_id": run.pk,
        "source_kind": run.source_kind,
        "source_id": run.source_id,
        "source_name": run.source_name,
        "owner_name": run.owner_name,
        "options": run.frozen_settings.options.model_dump(),
        "rules": finding.options.rules.as_recorded,
    }
    return NewCapture(row, _files(sighting, pack))


def _files(sighting: Sighting, pack: Pack) -> list[RecordedFile]:
    """Add a fetch's files to `pack`, and return them."""
    files = [RecordedFile(Role.BODY, pack.add(sighting.response.body, sighting.response.sha256))]
    if sighting.rendered is not None:
        files.append(RecordedFile(Role.RENDERED, pack.add(sighting.rendered.encode())))
    if sighting.screenshot is not None:
        files.append(RecordedFile(Role.SCREENSHOT, pack.add(sighting.screenshot)))
    for image in sighting.images:
        files.append(RecordedFile(Role.IMAGE, pack.add(image.body), image.url, image.media_type))
    return files


def _placed(finding: Finding, capture: NewCapture) -> list[NewCapture]:
    """Return a finding's captures, now that its page and document have ids."""
    history = finding.history
    document_id = None if finding.capture == Capture.Kind.GONE else history.document_id
    row = capture.row | {"page_id": history.page_id, "version": history.version, "document_id": document_id}
    captures = [NewCapture(row, capture.files)]
    if finding.capture == Capture.Kind.VERSION and history.gone_at is not None:
        # The return goes with the new version. The old one did not come back, and stays gone.
        sources = [file for file in capture.files if file.role in (Role.BODY, Role.RENDERED)]
        captures.append(NewCapture(row | {"kind": Capture.Kind.BACK.value, "notes": ""}, sources))
    return captures
