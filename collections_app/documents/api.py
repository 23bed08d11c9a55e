from datetime import datetime
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Query, Router
from pydantic import BaseModel, Field

from collections_app.documents import downloads
from collections_app.documents.finding import documents_in, find_document
from collections_app.documents.sources import Evidence
from collections_app.models import Collection, Document
from projects.api.paging import DatedPaging, Listing, listing
from projects.api.problems import answers_with_file
from projects.web import SignedInRequest

router = Router(tags=["Documents"])


class DocumentFilter(DatedPaging):
    url: str = Field("", description="Only the versions of this page.")
    q: str = Field("", max_length=500, description='Words and "phrases" that the title or text must hold.')


class DocumentSummary(BaseModel):
    id: UUID
    url: str
    title: str
    version: int
    harvested_at: datetime


class ImageOut(BaseModel):
    url: str
    sha256: str


class OriginOut(BaseModel):
    kind: str
    name: str
    owner: str
    run_id: UUID


class DocumentOut(DocumentSummary):
    collection_id: UUID
    text: str
    sha256: str
    images: list[ImageOut]
    has_screenshot: bool
    origin: OriginOut


def _summary(document: Document) -> dict[str, Any]:
    return {
        "id": document.uuid,
        "url": document.page.url,
        "title": document.title,
        "version": document.version,
        "harvested_at": document.harvested_at,
    }


@router.get("/collections/{uuid:collection_id}/documents", response=Listing[DocumentSummary])
def list_documents(request: SignedInRequest, collection_id: UUID, query: Query[DocumentFilter]) -> dict[str, Any]:
    collection = get_object_or_404(Collection.objects.visible_to(request.user), pk=collection_id)
    documents = query.within_dates(documents_in(collection, url=query.url, words=query.q), "harvested_at")
    return listing(documents, query, _summary, by="harvested_at")


@router.get("/documents/{uuid:document_id}", response=DocumentOut)
def get_document(request: SignedInRequest, document_id: UUID, full_page: bool = False) -> dict[str, Any]:
    """With `full_page`, `text` is the whole page's, read from the stored source."""
    document = find_document(request.user, document_id)
    evidence = Evidence(document)
    first = evidence.first
    return _summary(document) | {
        "collection_id": document.collection_id,
        "text": evidence.full_page_text() if full_page else document.text,
        "sha256": first.body_sha256,
        "images": evidence.images,
        "has_screenshot": evidence.screenshot_capture is not None,
        "origin": {
            "kind": first.source_kind,
            "name": first.source_name,
            "owner": first.owner_name,
            "run_id": first.run_id,
        },
    }


@router.get("/documents/{uuid:document_id}/screenshot", openapi_extra=answers_with_file("image/jpeg"))
def get_screenshot(request: SignedInRequest, document_id: UUID) -> HttpResponse:
    return downloads.screenshot(find_document(request.user, document_id))


@router.get("/documents/{uuid:document_id}/source", openapi_extra=answers_with_file("application/octet-stream"))
def get_source(request: SignedInRequest, document_id: UUID) -> HttpResponse:
    """The body as it was fetched."""
    return downloads.source(find_document(request.user, document_id))


@router.get("/documents/{uuid:document_id}/images/{sha256}", openapi_extra=answers_with_file("*/*"))
def get_image(request: SignedInRequest, document_id: UUID, sha256: str) -> HttpResponse:
    return downloads.image(find_document(request.user, document_id), sha256)
