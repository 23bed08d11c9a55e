"""The inbox, one change by itself, and a batch's pages."""

from dataclasses import replace
from uuid import UUID

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from collections_app.documents import feed
from collections_app.documents.finding import find_document
from collections_app.models import Collection, Review, ReviewState
from collections_app.reviewing.batch_pages import pages_of
from collections_app.reviewing.inbox import MOST_COUNTED, Inbox, Row, collections_in
from collections_app.reviewing.marks import find_review, review_of
from harvester.engine.verdicts import Significance
from harvester.web.changes.forms import FilterForm, SeenRow
from harvester.web.changes.pane import Pane
from harvester.web.shared.lookups import find_project
from harvester.web.shared.tables import table
from harvester.web.shared.views import SignedInRequest
from projects.models import HARVESTING, Membership, Project
from scheduling.batches.access import find_batch
from scheduling.models import Batch

_MOST_BATCHES_OFFERED = 200


def inbox_page(request: SignedInRequest) -> HttpResponse:
    user = request.user
    filters = FilterForm.of(request)
    inbox = filters.inbox(user)
    collections = collections_in(user, inbox.project_id)
    seen = feed.look_at(user, collections)
    rows, has_more = inbox.rows(before=filters.value("before"))
    opened = _opened(inbox, filters.value("open"), rows)
    is_minor = inbox.significance is Significance.MINOR
    writable = Collection.objects.writable_by(user)
    context = {
        "filters": filters,
        "inbox": inbox,
        "rows": [(row, SeenRow.of(row.head), seen.has_passed(row.head.capture)) for row in rows],
        "older_than": rows[-1].head.pk if has_more and rows else None,
        "pane": Pane(inbox, opened, SeenRow.of(opened)) if opened else None,
        "tabs": [*ReviewState.choices, ("all", "All")],
        "new": _counted(replace(inbox, state=ReviewState.NEW.value)),
        "minor": "" if is_minor or inbox.event else _counted(replace(inbox, significance=Significance.MINOR)),
        "projects": Project.objects.visible_to(user).order_by("name"),
        "batches": _batches_to_offer(inbox),
        "has_changes": bool(rows) or Review.objects.filter(collection__in=collections).exists(),
        "may_review": writable.filter(pk__in={row.head.collection_id for row in rows}).exists(),
        "colleagues": _colleagues(rows),
    }
    return render(request, "changes/inbox.html", context)


def _opened(inbox: Inbox, change_id: UUID | None, rows: list[Row]) -> Review | None:
    asked = Review.objects.visible_to(inbox.user).for_display().filter(uuid=change_id).first() if change_id else None
    return asked or (rows[0].head if rows else None)


def _counted(inbox: Inbox) -> str:
    count = inbox.count()
    if count > MOST_COUNTED:
        return f"{MOST_COUNTED:,}+"
    return f"{count:,}" if count else ""


def _batches_to_offer(inbox: Inbox) -> list[Batch]:
    batches = Batch.objects.visible_to(inbox.user).only("name")
    if inbox.project_id:
        batches = batches.filter(project=inbox.project_id)
    offered = list(batches.order_by("name")[:_MOST_BATCHES_OFFERED])
    if inbox.source_id and all(batch.pk != inbox.source_id for batch in offered):
        offered += batches.filter(pk=inbox.source_id)
    return offered


def _colleagues(rows: list[Row]) -> list[str]:
    projects = {row.head.collection.project_id for row in rows}
    members = Membership.objects.filter(project__in=projects, role__in=HARVESTING, user__is_active=True)
    return sorted(set(members.values_list("user__username", flat=True)))


def project_inbox(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    query = request.GET.dict() | {"project": str(find_project(request, project_id).pk)}
    return redirect(reverse("change-list", query=query))


def change_page(request: SignedInRequest, change_id: UUID) -> HttpResponse:
    """Show one row by itself. The inbox's script takes its pane from here."""
    head = find_review(request.user, change_id)
    seen = SeenRow.parse(request.GET["row"]) if "row" in request.GET else SeenRow.of(head)
    pane = Pane(FilterForm.of(request).inbox(request.user), head, seen)
    template = "changes/pane.html" if "HX-Request" in request.headers else "changes/change.html"
    return render(request, template, {"pane": pane})


def review_of_document(request: SignedInRequest, document_id: UUID) -> HttpResponse:
    return redirect(review_of(find_document(request.user, document_id)))


def batch_pages(request: SignedInRequest, batch_id: UUID) -> HttpResponse:
    batch = find_batch(request.user, batch_id)
    pages = pages_of(request.user, batch.pk, batch.collection_id)
    # Databases disagree on where nulls sort.
    pages = pages.annotate(has_changed=Q(changed_at__isnull=False))
    sorts = {"page": "url", "checked": "-checked_at", "changed": "-has_changed,-changed_at"}
    page = table(request, pages, search=("url", "title"), sorts=sorts)
    return render(request, "changes/batch_pages.html", {"batch": batch, "page": page})
