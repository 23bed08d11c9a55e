"""Decides under which settings, and from which capture, a version is to be read.

The options are those of the batch that stored the version, or else of the oldest batch that has seen it. So two
batches never take turns. Where no batch has, they are those of the last run that checked the page.
"""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import F, OuterRef, Subquery
from django.utils import timezone
from pydantic import ValidationError

from collections_app.models import Capture, Collection, Document, LastSeenRow, LogLine, Page, Run
from collections_app.models.captured import load_files
from collections_app.models.present import reading_of
from collections_app.models.runs import HARVESTED
from collections_app.run_settings import FrozenRuleSet
from harvester.engine.settings.options import Options
from harvester.engine.settings.rules import NO_RULES, Rules
from harvester.engine.urls.patterns import matches


@dataclass(frozen=True, kw_only=True)
class Choice:
    options: Options
    chosen_at: datetime
    # The capture that made the version.
    first: Capture
    # The captures that fit the options best. The later ones stand in for one that is damaged.
    captures: list[Capture]


class Chooser:
    """Holds what is needed to choose for some latest versions of one collection, as it is at one moment."""

    def __init__(self, collection: Collection, documents: list[Document]) -> None:
        page_ids = [document.page_id for document in documents]
        self._now = timezone.now()
        self._batch_options = _options_of_batches(collection)
        self._rule_sets = [
            FrozenRuleSet(each.pattern, each.rules, each.editor_id) for each in collection.project.rule_sets.all()
        ]
        self._rules: dict[str, Rules] = {}
        self._last_checks = _last_checks(page_ids)
        self.captures = load_files(Capture.objects.filter(document__in=documents).order_by("pk"))
        self._captures: defaultdict[int | None, list[Capture]] = defaultdict(list)
        for capture in self.captures:
            self._captures[capture.document_id].append(capture)
        seen = LastSeenRow.objects.filter(page__in=page_ids, version=F("page__version"))
        self._seen = set(seen.values_list("page", "source_id"))

    def choose(self, document: Document) -> Choice | None:
        """Return None for a version that has lost its captures."""
        captures = self._captures[document.pk]
        if not captures:
            return None
        batch_id = self._deciding_batch(document, captures[0])
        if batch_id:
            options = self._batch_options[batch_id]
            chosen_at = self._now
        else:
            options, chosen_at = self._last_used_options(document, captures[0])
        options = options.for_page(self._rules_for(document.page, batch_id))
        fitting = _fitting_captures(document, captures, options)
        return Choice(options=options, chosen_at=chosen_at, first=captures[0], captures=fitting)

    def _deciding_batch(self, document: Document, first: Capture) -> UUID | None:
        if first.source_id in self._batch_options:
            return first.source_id
        return next((pk for pk in self._batch_options if (document.page_id, pk) in self._seen), None)

    def _last_used_options(self, document: Document, first: Capture) -> tuple[Options, datetime]:
        # Old log lines are folded away, so the last reading may know of a later run than the log does.
        known = [(first.options, first.fetched_at)]
        if reading := reading_of(document):
            known.append((reading.options, reading.chosen_at))
        if check := self._last_checks.get(document.page_id):
            known.append(check)
        options, at = max(known, key=lambda each: each[1])
        return Options(**options), at

    def _rules_for(self, page: Page, batch_id: UUID | None) -> Rules:
        rule_set = next((each for each in self._rule_sets if matches(each.pattern, page.url)), None)
        if rule_set is None:
            return NO_RULES
        if rule_set.pattern not in self._rules:
            self._rules[rule_set.pattern] = Rules.model_validate(rule_set.rules)
        rules = self._rules[rule_set.pattern]
        if not rules.steps:
            return rules
        # Steps decide which capture is read, and a run leaves out a colleague's steps under its owner's login.
        checks = page.checks.filter(run__source_id=batch_id) if batch_id else page.checks.all()
        line = checks.filter(result__in=HARVESTED).select_related("run").order_by("pk").last()
        if line is None:
            return rules
        return rule_set.rules_for(line.run.frozen_settings.seeds[line.seed], line.run.owner_id)


def _options_of_batches(collection: Collection) -> dict[UUID, Options]:
    """Return the options of the batches that harvest into a collection, oldest batch first."""
    found = {}
    for pk, options in collection.batches.order_by("created_at", "pk").values_list("pk", "config__options"):
        # A batch whose settings cannot be read does not run, and has no say.
        with suppress(ValidationError):
            found[pk] = Options.model_validate(options or {})
    return found


def _last_checks(page_ids: list[int]) -> dict[int, tuple[dict[str, object], datetime]]:
    """Return the options and the time of the last run that harvested each page."""
    last = LogLine.objects.filter(page=OuterRef("pk"), result__in=HARVESTED).order_by("-pk").values("pk")[:1]
    line_ids = list(Page.objects.filter(pk__in=page_ids).values_list(Subquery(last), flat=True))
    lines = list(LogLine.objects.filter(pk__in=line_ids).values_list("page", "run", "at"))
    runs = Run.objects.filter(pk__in={run_id for _, run_id, _ in lines})
    options = dict(runs.values_list("pk", "settings__options"))
    return {page_id: (options[run_id], at) for page_id, run_id, at in lines if run_id in options}


def _fitting_captures(document: Document, captures: list[Capture], options: Options) -> list[Capture]:
    """Return the captures that were fetched most as these options would have it, earliest first."""
    if len(captures) == 1:
        return captures
    with_same_steps = [each for each in captures if each.page_options.rules.steps == options.rules.steps]
    if not with_same_steps:
        # The next run supplies one. Until then the source stays the same.
        reading = reading_of(document)
        return [each for each in captures if reading and each.pk == reading.capture_id] or captures[:1]

    def fit(capture: Capture) -> tuple[bool, bool]:
        is_fetched_alike = capture.text_from_browser == (options.render != "never")
        return is_fetched_alike, capture.text_from_browser and capture.page_options.renders_like(options)

    best = max(map(fit, with_same_steps))
    return [each for each in with_same_steps if fit(each) == best]
