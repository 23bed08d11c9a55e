"""When words appeared on a page, and when they went.

The index knows only stored texts, and an option or a rule set can leave words out of those. So a version that lacks the
words is read again under the settings of the versions that have them.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import groupby

from collections_app.documents.rereading import READING_FIELDS, UNREADABLE, read_again, reading_key
from collections_app.documents.sources import fetch_of, most_alike
from collections_app.models import Capture, Document, Page, PresentReading
from collections_app.search import Search
from harvester.engine.compare.lines import Fetch
from harvester.engine.settings.options import Options

# A series of versions is read again at this many places or more, and more closely where the answers differ.
_SAMPLES = 8

# Whether a version has the words. None where its captures cannot tell.
Answer = bool | None


@dataclass
class Appearance:
    """An unbroken series of a page's versions that hold the words."""

    first: Document
    # The version in which they were no longer there.
    ended_by: Document | None


@dataclass
class _Reading:
    """A way to read the page that has shown the words."""

    options: Options
    needs_browser: bool


def appearances(page: Page, words: str) -> list[Appearance]:
    holding = _versions_holding(page, Search(words))
    spans = _unbroken_spans(holding)
    bounds = page.documents.filter(version__in=[bound for span in spans for bound in (span.start, span.stop)])
    by_version = {document.version: document for document in bounds.defer("text")}
    return [Appearance(by_version[span.start], by_version.get(span.stop)) for span in spans]


def _unbroken_spans(versions: list[int]) -> list[range]:
    """Group ascending version numbers into ranges without gaps."""
    spans: list[range] = []
    for version in versions:
        if spans and spans[-1].stop == version:
            spans[-1] = range(spans[-1].start, version + 1)
        else:
            spans.append(range(version, version + 1))
    return spans


def _versions_holding(page: Page, search: Search) -> list[int]:
    indexed = set(search.narrow(page.documents.all()).values_list("version", flat=True))
    captures = page.captures.filter(kind=Capture.Kind.VERSION).order_by("version")
    keys = {capture.version: reading_key(capture) for capture in captures.only("page", "version", *READING_FIELDS)}
    # The index holds the present text of a version that was read again.
    differing = PresentReading.objects.filter(document__page=page).exclude(text=None).defer("text")
    read_anew = {each.capture.version: each for each in differing.select_related("capture")}
    for version, present in read_anew.items():
        keys[version] = f"{present.page_options.key()} {present.extractor_version} {reading_key(present.capture)}"
    # For each of the settings that have shown the words, one version in which they did.
    examples = {key: version for version, key in keys.items() if version in indexed}

    @cache
    def reading_of(example: int) -> _Reading:
        if present := read_anew.get(example):
            return _reading_that_shows(search, present.capture, present.page_options)
        capture = captures.get(version=example)
        return _reading_that_shows(search, capture, capture.page_options)

    holding = set(indexed)
    for (is_indexed, key), group in groupby(keys, lambda version: (version in indexed, keys[version])):
        other_examples = [version for other_key, version in examples.items() if other_key != key]
        if is_indexed or not other_examples:
            continue
        readings = [reading_of(version) for version in other_examples]
        ask = partial(_holds, page=page, search=search, readings=readings)
        for version, answer in _sample(list(group), cache(ask)).items():
            # Words that can no longer be seen have not been seen to go, unless these settings show them elsewhere.
            is_presumed = answer is None and key not in examples and version - 1 in holding
            if answer or is_presumed:
                holding.add(version)
    return sorted(holding)


def _reading_that_shows(search: Search, capture: Capture, options: Options) -> _Reading:
    needs_browser = capture.text_from_browser
    with suppress(*UNREADABLE):
        source = fetch_of(capture)
        if not _shows(search, source, options):
            # An earlier extractor took them for content.
            options = options.changed(full_page=True)
        needs_browser = needs_browser and not _shows(search, replace(source, rendered=None), options)
    return _Reading(options, needs_browser)


def _holds(version: int, *, page: Page, search: Search, readings: list[_Reading]) -> Answer:
    captures = list(page.captures.filter(document__version=version))
    answers: list[Answer] = []
    for reading in readings:
        capture = most_alike(captures, reading.needs_browser, reading.options)
        try:
            is_shown = _shows(search, fetch_of(capture), reading.options)
        except UNREADABLE:
            is_shown = False
        if is_shown:
            return True
        used = capture.page_options
        had_no_browser = used.render == "never" and not capture.text_from_browser
        could_not_show = reading.needs_browser and (had_no_browser or used.rules.steps != reading.options.rules.steps)
        answers.append(None if could_not_show else False)
    return False if False in answers else None


def _shows(search: Search, source: Fetch, options: Options) -> bool:
    return search.matches(read_again(source, options) or "")


def _sample(versions: list[int], ask: Callable[[int], Answer]) -> dict[int, Answer]:
    """Return an answer for each version, in order. Those between two near ones that agree are taken to agree too."""
    near = len(versions) // _SAMPLES

    def answers(stretch: list[int]) -> dict[int, Answer]:
        if len(stretch) <= 2:
            return {version: ask(version) for version in stretch}
        if len(stretch) <= near and ask(stretch[0]) == ask(stretch[-1]):
            return dict.fromkeys(stretch, ask(stretch[0]))
        middle = len(stretch) // 2
        return answers(stretch[: middle + 1]) | answers(stretch[middle:])

    return answers(versions)
