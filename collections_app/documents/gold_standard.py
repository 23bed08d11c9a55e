"""The Gold Standard: pages whose right content a user has marked, and how close rule sets come to it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from statistics import fmean

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from collections_app.collections import require_write_access
from collections_app.documents.canvas import Canvas
from collections_app.models import Collection, Document, GoldPage
from harvester.common.errors import Invalid
from harvester.engine.settings.rules import NO_RULES, Rules
from harvester.engine.urls.patterns import matches
from projects.models import Project, User

MOST_PAGES_SCORED = 500
_SHINGLE_WORDS = 4
_WORDS = re.compile(r"[\u3040-\u9fff]|\w+")

# The rules for an address, or None if the page is not to be scored.
RulesFor = Callable[[str], Rules | None]


@dataclass
class Score:
    precision: float
    recall: float
    f1: float
    document: Document | None = None


@transaction.atomic
def mark(user: User, document: Document, numbers: Iterable[int]) -> None:
    """Mark a version in place of any other of its page. No block at all takes the page out of the Gold Standard."""
    require_write_access(user, document.collection)
    blocks = Canvas(document).all_blocks()
    chosen = sorted(set(numbers))
    if not all(0 <= number < len(blocks) for number in chosen):
        raise Invalid("blocks", f"must be numbers from 0 to {len(blocks) - 1}")
    GoldPage.objects.filter(document__page=document.page_id).delete()
    if chosen:
        GoldPage.objects.create(document=document, lines=[blocks[number].text for number in chosen])


def marked_blocks(document: Document) -> list[tuple[str, bool]]:
    """Return each block of the full page, and whether it is marked or, before any marking, would be kept."""
    canvas = Canvas(document)
    gold = GoldPage.objects.filter(document=document).first()
    left = Counter(gold.lines if gold else [block.text for block in canvas.kept(NO_RULES)])
    blocks = []
    for block in canvas.all_blocks():
        blocks.append((block.text, left[block.text] > 0))
        left[block.text] -= 1
    return blocks


def unmarked(collection: Collection) -> QuerySet[Document]:
    """Return the latest version of each page that has no marks in any version."""
    marks = GoldPage.objects.filter(document__page=OuterRef("page"))
    return collection.documents.latest_versions().filter(~Exists(marks))


def scores(collections: QuerySet[Collection], rules_for: RulesFor) -> list[Score]:
    """Score each marked page once, worst first. Where several of its versions have marks, the newest counts."""
    newer = GoldPage.objects.filter(
        document__page=OuterRef("document__page"), document__version__gt=OuterRef("document__version")
    )
    marked = GoldPage.objects.filter(~Exists(newer), document__collection__in=collections)
    pages = marked.select_related("document__page")
    scored = []
    for gold in pages.order_by("pk")[:MOST_PAGES_SCORED]:
        rules = rules_for(gold.document.page.url)
        if rules is None:
            continue
        found = "\n".join(block.text for block in Canvas(gold.document).kept(rules))
        precision, recall, f1 = _overlap("\n".join(gold.lines), found)
        scored.append(Score(precision=precision, recall=recall, f1=f1, document=gold.document))
    return sorted(scored, key=lambda score: score.f1)


def mean_of(scored: list[Score]) -> Score | None:
    if not scored:
        return None
    return Score(
        precision=fmean(score.precision for score in scored),
        recall=fmean(score.recall for score in scored),
        f1=fmean(score.f1 for score in scored),
    )


def only(pattern: str, rules: Rules) -> RulesFor:
    return lambda url: rules if matches(pattern, url) else None


def as_harvested(project: Project) -> RulesFor:
    rule_sets = [(each.pattern, Rules(**each.rules)) for each in project.rule_sets.all()]

    def rules_for(url: str) -> Rules:
        for pattern, rules in rule_sets:
            if matches(pattern, url):
                return rules
        return NO_RULES

    return rules_for


def _overlap(right: str, found: str) -> tuple[float, float, float]:
    """Return the precision, recall and F1 over runs of four words."""
    wanted = _shingles(right)
    got = _shingles(found)
    common = (wanted & got).total()
    if not common:
        return 0, 0, 0
    precision = common / got.total()
    recall = common / wanted.total()
    return precision, recall, 2 * precision * recall / (precision + recall)


def _shingles(text: str) -> Counter[tuple[str, ...]]:
    words = _WORDS.findall(text.casefold())
    if not words:
        return Counter()
    count = max(1, len(words) - _SHINGLE_WORDS + 1)
    return Counter(tuple(words[start : start + _SHINGLE_WORDS]) for start in range(count))
