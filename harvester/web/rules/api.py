from datetime import datetime
from uuid import UUID

from django.shortcuts import get_object_or_404
from ninja import Query, Router, Schema, Status
from pydantic import BaseModel, StrictInt

from collections_app.documents import gold_standard
from collections_app.documents.finding import find_document
from harvester.common.schemas import Strict
from harvester.engine.settings.rules import Rules
from harvester.web.rules.views import find_rule_set, score_collection
from harvester.web.shared.api_bodies import MergePatch
from harvester.web.shared.api_paging import Listed, Listing, Paging, listing
from harvester.web.shared.lookups import find_collection, find_project
from harvester.web.shared.views import SignedInRequest
from harvester.workflows import rule_changes
from projects import rule_sets
from projects.models import RuleSet
from projects.queries.seeds import Patterns
from projects.rule_sets import RuleSetIn

router = Router(tags=["Rule sets"])


class RuleSetOut(Schema):
    id: UUID
    project_id: UUID
    name: str
    pattern: str
    priority: int
    rules: Rules
    created_at: datetime


class BlocklistIn(Strict):
    patterns: Patterns


class BlocklistOut(BaseModel):
    patterns: list[str]


class MarksIn(Strict):
    blocks: list[StrictInt]


class BlockOut(BaseModel):
    number: int
    text: str
    marked: bool


class MarksOut(BaseModel):
    blocks: list[BlockOut]


class ScoreOut(BaseModel):
    precision: float
    recall: float
    f1: float


class PageScore(ScoreOut):
    document_id: UUID
    url: str


class GoldOut(BaseModel):
    mean: ScoreOut | None
    pages: list[PageScore]


@router.get("/projects/{uuid:project_id}/rule_sets", response=Listing[RuleSetOut])
def list_rule_sets(request: SignedInRequest, project_id: UUID, query: Query[Paging]) -> Listed[RuleSet]:
    return listing(find_project(request, project_id).rule_sets.all(), query)


@router.post("/projects/{uuid:project_id}/rule_sets", response={201: RuleSetOut})
def create_rule_set(request: SignedInRequest, project_id: UUID, body: RuleSetIn) -> Status[RuleSet]:
    return Status(
        201, rule_changes.save_rule_set(request.user, RuleSet(project=find_project(request, project_id)), body)
    )


@router.get("/rule_sets/{uuid:rule_set_id}", response=RuleSetOut)
def get_rule_set(request: SignedInRequest, rule_set_id: UUID) -> RuleSet:
    return find_rule_set(request, rule_set_id)


@router.patch("/rule_sets/{uuid:rule_set_id}", response=RuleSetOut)
def patch_rule_set(request: SignedInRequest, rule_set_id: UUID, body: MergePatch) -> RuleSet:
    rule_set = find_rule_set(request, rule_set_id)
    return rule_changes.save_rule_set(request.user, rule_set, body.applied_to(RuleSetIn.of(rule_set)))


@router.delete("/rule_sets/{uuid:rule_set_id}", response={204: None})
def delete_rule_set(request: SignedInRequest, rule_set_id: UUID) -> Status[None]:
    rule_changes.delete_rule_set(request.user, find_rule_set(request, rule_set_id))
    return Status(204, None)


@router.get("/projects/{uuid:project_id}/blocklist", response=BlocklistOut)
def get_blocklist(request: SignedInRequest, project_id: UUID) -> BlocklistOut:
    return BlocklistOut(patterns=find_project(request, project_id).blocklist)


@router.put("/projects/{uuid:project_id}/blocklist", response=BlocklistOut)
def set_blocklist(request: SignedInRequest, project_id: UUID, body: BlocklistIn) -> BlocklistOut:
    rule_sets.set_blocklist(request.user, find_project(request, project_id), body.patterns)
    return get_blocklist(request, project_id)


@router.get("/documents/{uuid:document_id}/gold", response=MarksOut)
def get_marks(request: SignedInRequest, document_id: UUID) -> MarksOut:
    blocks = gold_standard.marked_blocks(find_document(request.user, document_id))
    shown = [BlockOut(number=number, text=text, marked=marked) for number, (text, marked) in enumerate(blocks)]
    return MarksOut(blocks=shown)


@router.put("/documents/{uuid:document_id}/gold", response=MarksOut)
def set_marks(request: SignedInRequest, document_id: UUID, body: MarksIn) -> MarksOut:
    """The numbers of the blocks that are the page's right content. None takes it out of the Gold Standard."""
    gold_standard.mark(request.user, find_document(request.user, document_id), body.blocks)
    return get_marks(request, document_id)


@router.get("/collections/{uuid:collection_id}/gold", response=GoldOut)
def get_gold_score(request: SignedInRequest, collection_id: UUID, rule_set_id: UUID | None = None) -> GoldOut:
    """Worst pages first."""
    collection = find_collection(request, collection_id)
    rule_set = get_object_or_404(collection.project.rule_sets, pk=rule_set_id) if rule_set_id else None
    scored = score_collection(collection, rule_set)
    pages = [
        PageScore(**dict(_show_score(each)), document_id=each.document.uuid, url=each.document.page.url)
        for each in scored
        if each.document
    ]
    mean = gold_standard.mean_of(scored)
    return GoldOut(mean=_show_score(mean) if mean else None, pages=pages)


def _show_score(score: gold_standard.Score) -> ScoreOut:
    return ScoreOut(precision=score.precision, recall=score.recall, f1=score.f1)
