"""Ignoring a part of a page from now on, and undoing that."""

from collections import defaultdict

from django.db import transaction

from collections_app.collections import require_write_access
from collections_app.models import IgnoreRule, Page
from harvester.engine.compare import Comparison, IgnoredPart
from projects import audit
from projects.errors import Conflict, Invalid
from projects.models import User

_EXAMPLE_LENGTH = 200


def ignored_parts_by_page(page_ids: list[int | None]) -> defaultdict[int | None, list[IgnoredPart]]:
    parts: defaultdict[int | None, list[IgnoredPart]] = defaultdict(list)
    for page_id, part in IgnoreRule.objects.filter(page__in=page_ids).values_list("page", "part"):
        parts[page_id].append(IgnoredPart(**part))
    return parts


def ignored_parts(page_id: int) -> list[IgnoredPart]:
    return ignored_parts_by_page([page_id])[page_id]


@transaction.atomic
def ignore(user: User, page: Page, comparison: Comparison, row: int | None) -> IgnoreRule:
    """One row of a diff. With no row, both forms of everything that differs, for a page that alternates."""
    require_write_access(user, page.collection)
    if row is not None and not 0 <= row < len(comparison.rows):
        raise Invalid("row", "is not a row of this diff")
    if not (comparison.edits if row is None else comparison.rows[row].counts):
        raise Conflict("That does not count as a change, or is already ignored.")
    if row is None:
        part, example = comparison.these_two_forms(), f"Either form of: {comparison.edits[0].line.text}"
    else:
        part, example = comparison.part_at(comparison.rows[row]), comparison.rows[row].line.text
    rule = page.ignore_rules.create(
        part=part.model_dump(), example=example[:_EXAMPLE_LENGTH], author_name=user.username
    )
    audit.record(user, "page.part_ignored", rule, page.url)
    return rule


@transaction.atomic
def stop_ignoring(user: User, rule: IgnoreRule) -> None:
    require_write_access(user, rule.page.collection)
    audit.record(user, "page.part_no_longer_ignored", rule, rule.page.url)
    # What was found unchanged under the rule has to be compared again.
    rule.page.seen.update(settings_key="")
    rule.delete()
