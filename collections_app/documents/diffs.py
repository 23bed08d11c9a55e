"""The differences between two stored versions of a page."""

from collections.abc import Iterator
from dataclasses import dataclass
from uuid import UUID

from django.conf import settings

from collections_app.documents.ignoring import ignored_parts
from collections_app.documents.sources import Evidence, most_alike, source_of
from collections_app.models import Document
from harvester.engine.ads import ad_blocker
from harvester.engine.compare import Comparison, compare
from harvester.engine.compare.differences import Row
from harvester.engine.extract.outline import Zone
from projects.errors import Invalid

CONTEXT_ROWS = 2


@dataclass
class Diff:
    # None for a page's first version.
    older: Document | None
    newer: Document
    comparison: Comparison

    def shown_rows(self, *, whole: bool) -> Iterator[tuple[int, Row] | None]:
        """Edits with the content around them, by row number. None stands for content that is left out."""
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
    """From `against`, or else the version before, to `document`."""
    versions = document.page.documents.defer("text")
    older = (versions.filter(uuid=against) if against else versions.filter(version=document.version - 1)).first()
    if against and older is None:
        raise Invalid("against", "is not a version of this page")
    now = source_of(Evidence(document).first)
    before = source_of(most_alike(Evidence(older).captures, now.rendered is not None, now.options)) if older else None
    return Diff(
        older, document, compare(before, now, ad_blocker(settings.FILTER_LISTS), ignored_parts(document.page_id))
    )
