"""The differences between two stored versions of a page."""

from collections.abc import Iterator
from dataclasses import dataclass
from uuid import UUID

from collections_app.documents.ignoring import TrackedRule, rules_of
from collections_app.documents.versions import compare_versions
from collections_app.models import Document
from harvester.common.errors import Invalid
from harvester.engine.compare import Comparison
from harvester.engine.compare.differences import Row
from harvester.engine.extract.outline import Zone

CONTEXT_ROWS = 2


@dataclass
class Diff:
    # None for a page's first version.
    older: Document | None
    newer: Document
    comparison: Comparison
    ignore_rules: list[TrackedRule]

    def other_than(self, document: Document) -> Document | None:
        return self.older if document == self.newer else self.newer

    def shown_rows(self, *, whole: bool) -> Iterator[tuple[int, Row] | None]:
        """Yield the edits and the content around them, by row number. None stands for content that is left out."""
        rows = [
            (number, row)
            for number, row in enumerate(self.comparison.rows)
            if row.counts or (row.after and row.after.zone is Zone.CONTENT)
        ]
        edits = [place for place, (_, row) in enumerate(rows) if row.counts]
        near = {place + step for place in edits for step in range(-CONTEXT_ROWS, CONTEXT_ROWS + 1)}
        for place, numbered in enumerate(rows):
            if whole or place in near:
                yield numbered
            elif place == 0 or place - 1 in near:
                yield None


def diff_of(document: Document, against: UUID | None) -> Diff:
    """Compare `document` with `against`, or else with the version before it. The diff goes from older to newer."""
    versions = document.page.documents.defer("text")
    if against:
        other = versions.filter(uuid=against).first()
        if other is None:
            raise Invalid("against", "is not a version of this page")
    else:
        other = versions.filter(version=document.version - 1).first()
    older = other
    newer = document
    if other and other.version > document.version:
        older = document
        newer = other
    rules = rules_of(document.page)
    comparison = compare_versions(older, newer, [rule.part for rule in rules])
    return Diff(older=older, newer=newer, comparison=comparison, ignore_rules=rules)
