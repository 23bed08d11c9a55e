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
    blocks, chosen = Canvas(document).all_blocks(), sorted(set(numbers))
    if chosen and not 0 <= chosen[0] <= chosen[-1] < len(blocks):
        raise Invalid("blocks", f"must be numbers from 0 to {len(blocks) - 1}")
    GoldPage.objects.filter(document__page=document.page_id).delete()
    if chosen:
        GoldPage.objects.create(document=document, lines=[blocks[number].text for number in chosen])


def marked_blocks(document: Document) -> list[tuple[str, bool]]:
    """Each block of the full page, and whether it is marked. Before any marking, whether it would be kept."""
    canvas, gold = Canvas(document), GoldPage.objects.filter(document=document).first()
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
        if (rules := rules_for(gold.document.page.url)) is not None:
            found = "\n".join(block.text for block in Canvas(gold.document).kept(rules))
            scored.append(Score(*_overlap("\n".join(gold.lines), found), gold.document))
    return sorted(scored, key=lambda score: score.f1)


def mean_of(scored: list[Score]) -> Score | None:
    if not scored:
        return None
    return Score(fmean(s.precision for s in scored), fmean(s.recall for s in scored), fmean(s.f1 for s in scored))


def only(pattern: str, rules: Rules) -> RulesFor:
    return lambda url: rules if matches(pattern, url) else None


def as_harvested(project: Project) -> RulesFor:
    rule_sets = [(each.pattern, Rules(**each.rules)) for each in project.rule_sets.all()]
    return lambda url: next((rules for pattern, rules in rule_sets if matches(pattern, url)), NO_RULES)


def _overlap(right: str, found: str) -> tuple[float, float, float]:
    """Precision, recall and F1 over runs of four words."""
    wanted, got = _shingles(right), _shingles(found)
    if not (common := (wanted & got).total()):
        return 0, 0, 0
    precision, recall = common / got.total(), common / wanted.total()
    return precision, recall, 2 * precision * recall / (precision + recall)


def _shingles(text: str) -> Counter[tuple[str, ...]]:
    words = _WORDS.findall(text.casefold())
    return Counter(
        tuple(words[n : n + _SHINGLE_WORDS]) for n in range(max(bool(words), len(words) - _SHINGLE_WORDS + 1))
    )
