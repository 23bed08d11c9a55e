"""Picking documents out of a collection."""

from uuid import UUID

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from collections_app import search
from collections_app.models import Collection, Document
from harvester.engine.urls import InvalidUrl, normalise_url
from projects.models import User


def find_document(user: User, document_id: UUID) -> Document:
    documents = Document.objects.visible_to(user).select_related("page", "collection__project")
    return get_object_or_404(documents, uuid=document_id)


def documents_in(collection: Collection, *, url: str = "", words: str = "") -> QuerySet[Document]:
    documents = collection.documents.select_related("page").defer("text")
    if url:
        try:
            documents = documents.filter(page__in=collection.pages.filter(url=normalise_url(url)))
        except InvalidUrl:
            return documents.none()
    return search.matching(documents, words) if words.strip() else documents
