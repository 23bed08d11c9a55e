"""The Query tab, as routes."""

from datetime import datetime
from typing import Any
from uuid import UUID

from ninja import Query, Router, Schema, Status
from pydantic import Field

from collections_app.queries.access import queries_visible_to
from collections_app.queries.views import find_query
from collections_app.runs.control import run_query_once
from collections_app.runs.schemas import RunOut
from collections_app.views import find_collection
from harvester.common.schemas import OptionalName, Strict
from harvester.engine.settings.options import Options
from harvester.workflows import previews
from projects.api.bodies import MergePatch
from projects.api.paging import DatedPaging, Listing, listing
from projects.models import SavedQuery
from projects.queries import saved
from projects.queries.kinds import AnySeed
from projects.web import SignedInRequest, find_project
from scheduling.batches import editing
from scheduling.batches.access import find_batch
from scheduling.batches.api import JobOut, show_job

router = Router(tags=["Queries"])


class QueryIn(Strict):
    name: OptionalName = ""
    seed: AnySeed


class QueryOut(Schema):
    id: UUID
    project_id: UUID
    name: str
    seed: AnySeed
    created_at: datetime


class QueryPreviewIn(Strict):
    seed: AnySeed


class PreviewedPageOut(Schema):
    url: str
    result: str
    detail: str
    title: str | None
    text: str | None


class QueryPreviewOut(Schema):
    id: UUID
    finished: bool
    message: str
    pages: list[PreviewedPageOut]


class RunOnceIn(Strict):
    collection_id: UUID
    options: Options = Options()


class CopyIn(Strict):
    job_id: UUID | None = Field(None, description="The job that the query joins. Without it, a new job is made.")
    name: OptionalName = Field("", description="Of the new job. The query's, by default.")


@router.get("/projects/{uuid:project_id}/queries", response=Listing[QueryOut])
def list_queries(request: SignedInRequest, project_id: UUID, query: Query[DatedPaging]) -> dict[str, Any]:
    queries = queries_visible_to(request.user).filter(project=find_project(request, project_id))
    return listing(query.within_dates(queries), query)


@router.post("/projects/{uuid:project_id}/queries", response={201: QueryOut})
def create_query(request: SignedInRequest, project_id: UUID, body: QueryIn) -> Status[SavedQuery]:
    query = SavedQuery(project=find_project(request, project_id))
    return Status(201, saved.save_query(request.user, query, body.name, body.seed))


@router.get("/queries/{uuid:query_id}", response=QueryOut)
def get_query(request: SignedInRequest, query_id: UUID) -> SavedQuery:
    return find_query(request, query_id)


@router.patch("/queries/{uuid:query_id}", response=QueryOut)
def patch_query(request: SignedInRequest, query_id: UUID, body: MergePatch) -> SavedQuery:
    query = find_query(request, query_id)
    wanted = body.applied_to(QueryIn(name=query.name, seed=query.seed))
    return saved.save_query(request.user, query, wanted.name, wanted.seed)


@router.delete("/queries/{uuid:query_id}", response={204: None})
def delete_query(request: SignedInRequest, query_id: UUID) -> Status[None]:
    saved.delete_query(request.user, find_query(request, query_id))
    return Status(204, None)


@router.post("/queries/{uuid:query_id}/runs", response={201: RunOut})
def run_query(request: SignedInRequest, query_id: UUID, body: RunOnceIn) -> Status[RunOut]:
    query, collection = find_query(request, query_id), find_collection(request, body.collection_id)
    return Status(201, RunOut.of(run_query_once(request.user, query, collection, body.options)))


@router.post("/queries/{uuid:query_id}/copy", response={201: JobOut})
def copy_query_into_job(request: SignedInRequest, query_id: UUID, body: CopyIn) -> Status[JobOut]:
    user, query = request.user, find_query(request, query_id)
    if body.job_id:
        editing.copy_into_batch(user, query, find_batch(user, body.job_id))
    job_id = body.job_id or editing.copy_into_new_batch(user, query, body.name or query.name).pk
    return Status(201, show_job(request, job_id))


@router.post("/projects/{uuid:project_id}/previews", response={201: QueryPreviewOut})
def start_preview(request: SignedInRequest, project_id: UUID, body: QueryPreviewIn) -> Status[dict[str, Any]]:
    """Fetches the first pages that a seed finds, and stores nothing in the project. Poll it until it is `finished`."""
    run = previews.start_preview(request.user, find_project(request, project_id), body.seed)
    return Status(201, get_preview(request, run.pk))


@router.get("/previews/{uuid:preview_id}", response=QueryPreviewOut)
def get_preview(request: SignedInRequest, preview_id: UUID) -> dict[str, Any]:
    run = previews.find_preview(request.user, preview_id)
    return {"id": run.pk, "finished": not run.is_active, "message": run.message, "pages": previews.previewed_pages(run)}
