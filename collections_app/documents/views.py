from uuid import UUID

from django.db.models import Count, Max
from django.http import HttpResponse
from django.shortcuts import render

from collections_app.documents import downloads
from collections_app.documents.finding import find_document
from collections_app.documents.sources import Evidence
from projects.web import SignedInRequest

_LONGEST_HISTORY = 100


def document_page(request: SignedInRequest, document_id: UUID) -> HttpResponse:
    document = find_document(request.user, document_id)
    evidence, view = Evidence(document), request.GET.get("view", "text")
    text = evidence.full_page_text() if view == "full" else document.text
    history = document.page.captures.select_related("document").only(
        "kind", "fetched_at", "page", "document__uuid", "document__version"
    )
    context = {
        "document": document,
        "evidence": evidence,
        "view": view,
        "lines": text.split("\n") if text else [],
        "history": history.order_by("-pk")[:_LONGEST_HISTORY],
        "checks": document.checks.aggregate(count=Count("pk"), last=Max("at")),
    }
    return render(request, "documents/document.html", context)


def source(request: SignedInRequest, document_id: UUID) -> HttpResponse:
    return downloads.source(find_document(request.user, document_id))


def screenshot(request: SignedInRequest, document_id: UUID) -> HttpResponse:
    return downloads.screenshot(find_document(request.user, document_id))


def image(request: SignedInRequest, document_id: UUID, sha256: str) -> HttpResponse:
    return downloads.image(find_document(request.user, document_id), sha256)
