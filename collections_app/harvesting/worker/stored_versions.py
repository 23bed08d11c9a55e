"""Loads the stored versions that visits ask for.

Visits run in the event loop, where the ORM cannot be used. So they wait, and the worker answers them all together.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from django.db import Error

from collections_app.documents.sources import Evidence, fetch_of, most_alike
from collections_app.harvesting.leases import LeaseLost
from collections_app.harvesting.stored_pages import StoredPage
from collections_app.harvesting.worker.backgrounds import Backgrounds
from collections_app.models import Capture, Document, Run
from collections_app.models.captured import load_files
from collections_app.storage import DamagedBlob, Meanwhile, reader_for
from harvester.engine.compare.lines import Fetch
from harvester.engine.evidence.records import FileRole
from harvester.engine.failures import Cause, Failure
from harvester.engine.settings.options import Options
from harvester.engine.visit.result import EarlierVersion, StoredText, StoredVersion, VisitResult

logger = logging.getLogger(__name__)

# The first to ask waits this long for others, since one round of queries can answer them all.
_GATHER_SECONDS = 0.02


@dataclass(frozen=True, kw_only=True)
class _Question:
    page: StoredPage
    options: Options
    visit: VisitResult
    answer: asyncio.Future[StoredVersion]


class StoredVersions:
    def __init__(self, meanwhile: Meanwhile) -> None:
        self._meanwhile = meanwhile
        self._questions: defaultdict[Run, list[_Question]] = defaultdict(list)
        self.need_attention = asyncio.Event()

    async def load(self, run: Run, page: StoredPage, options: Options, visit: VisitResult) -> StoredVersion:
        loop = asyncio.get_running_loop()
        if not self._questions:
            loop.call_later(_GATHER_SECONDS, self.need_attention.set)
        question = _Question(page=page, options=options, visit=visit, answer=loop.create_future())
        self._questions[run].append(question)
        return await question.answer

    def answer(self) -> None:
        """Answer the visits that are waiting. Call it while the event loop stands still."""
        self.need_attention.clear()
        while self._questions:
            run, questions = self._questions.popitem()
            self._answer(run, [each for each in questions if not each.answer.cancelled()])

    def _answer(self, run: Run, questions: list[_Question]) -> None:
        captures = load_files(Capture.objects.filter(document__in=[each.page.document_id for each in questions]))
        by_document: defaultdict[int | None, list[Capture]] = defaultdict(list)
        for capture in captures:
            by_document[capture.document_id].append(capture)
        backgrounds = Backgrounds(run, [each.page for each in questions])
        sources = (
            file.sha256 for each in captures for file in each.files if file.role in (FileRole.BODY, FileRole.RENDERED)
        )
        read = reader_for(run.collection_id, sources, self._meanwhile)
        try:
            for question in questions:
                _answer_one(question, by_document[question.page.document_id], backgrounds, read=read)
                self._meanwhile()
        except OSError as error:
            # A server that is away is waited for once, and not for each page.
            logger.error("Stored pages could not be read: %s", error)
            reason = error.strerror or "the storage cannot be used"
            for question in questions:
                if not question.answer.done():
                    detail = f"The stored version could not be read for comparing: {reason}."
                    question.answer.set_exception(Failure(Cause.STORAGE, detail))


def _answer_one(
    question: _Question, captures: list[Capture], backgrounds: Backgrounds, *, read: Callable[[str], bytes]
) -> None:
    try:
        question.answer.set_result(_stored_version(question, captures, backgrounds, read=read))
    except (OSError, Error, LeaseLost):
        raise
    except Exception as error:
        # Let through, it would end the worker, and count against every page that the worker holds.
        question.answer.set_exception(error)


def _stored_version(
    question: _Question, captures: list[Capture], backgrounds: Backgrounds, *, read: Callable[[str], bytes]
) -> StoredVersion:
    if not captures:
        raise Failure(Cause.EXCLUDED, "The page was deleted while it was being checked.")
    capture = most_alike(captures, question.visit.text_from_browser, question.options)
    baseline: Fetch | StoredText
    damage = ""
    try:
        baseline = fetch_of(capture, read)
    except DamagedBlob as error:
        damage = str(error)
        fetched = question.visit.files_by_hash()
        try:
            baseline = fetch_of(capture, lambda sha256: fetched.get(sha256) or read(sha256))
        except DamagedBlob:
            capture = next(each for each in captures if each.kind == Capture.Kind.VERSION)
            title, text = Document.objects.values_list("title", "text").get(captures=capture)
            baseline = StoredText(title, text)
    files = [file for each in captures for file in each.files]
    return StoredVersion(
        baseline=baseline,
        options=capture.page_options,
        text_from_browser=capture.text_from_browser,
        ignored=backgrounds.ignored(question.page),
        background=backgrounds.background(question.page),
        last_major=_earlier_version(backgrounds.last_major_seen(question.page), question),
        has_unseen_major=backgrounds.has_unseen_major(question.page),
        has_screenshot=any(file.role == FileRole.SCREENSHOT for file in files),
        image_urls=frozenset(file.url for file in files if file.role == FileRole.IMAGE),
        file_hashes=frozenset(file.sha256 for file in files),
        damage=damage,
    )


def _earlier_version(document: Document | None, question: _Question) -> EarlierVersion | None:
    if document is None:
        return None
    capture = most_alike(Evidence(document).captures, question.visit.text_from_browser, question.options)
    try:
        return EarlierVersion(document.version, fetch_of(capture))
    except DamagedBlob:
        return None
