"""What the inbox's buttons and keys do. Each comes with the inbox's filters in its address."""

from uuid import UUID

from django.contrib import messages
from django.db import transaction
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST

from collections_app.models import Review, ReviewState
from collections_app.reviewing import ignoring, marks
from collections_app.reviewing.inbox import ROWS_PER_PAGE, Inbox
from harvester.common.errors import Invalid
from harvester.web.changes.forms import CommentForm, FilterForm, SeenRow
from harvester.web.changes.pane import Pane
from harvester.web.shared.forms import form_page
from harvester.web.shared.views import SignedInRequest, redirect_back


@require_POST
def act(request: SignedInRequest) -> HttpResponse:
    """Mark or assign the ticked rows, or the one that is open."""
    inbox = FilterForm.of(request).inbox(request.user)
    rows = [SeenRow.parse(text) for text in request.POST.getlist("row")[:ROWS_PER_PAGE]]
    if not rows:
        raise Invalid("row", "Tick at least one change first.")
    heads = [marks.find_review(request.user, row.change_id) for row in rows]
    for head in heads:
        marks.require_reviewer(request.user, head.collection)
    if "state" in request.POST:
        overtaken = _mark(request, inbox, dict(zip(rows, heads, strict=True)))
    else:
        overtaken = _assign(request, inbox, dict(zip(rows, heads, strict=True)))
    if overtaken:
        return _back(request, overtaken[0].uuid)
    # The script names the row that is to be open next.
    return _back(request, request.POST.get("then", heads[0].uuid))


def _mark(request: SignedInRequest, inbox: Inbox, heads: dict[SeenRow, Review]) -> list[Review]:
    """Mark the rows, and return those that a colleague has marked otherwise since they were shown."""
    state = request.POST["state"]
    if state not in ReviewState.values:
        raise Invalid("state", "Choose new, reviewed or important.")
    count = 0
    overtaken = []
    for row, head in heads.items():
        count += marks.mark(request.user, inbox.in_row(head, row.state), ReviewState(state))
        head.refresh_from_db(fields=["state", "marked_by"])
        if head.state != state:
            overtaken.append(head)
            said = f"{head.marked_by} has marked “{head.title[:80]}” as {head.state} meanwhile, so it stays so."
            messages.warning(request, said)
    if count:
        messages.success(request, f"Marked {count:,} change{pluralize(count)} as {state}.")
    return overtaken


def _assign(request: SignedInRequest, inbox: Inbox, heads: dict[SeenRow, Review]) -> list[Review]:
    """Assign the rows, and return those that a colleague has given to someone else since they were shown."""
    username = request.POST.get("assignee", "").replace("\x00", "") or None
    count = 0
    overtaken = []
    with transaction.atomic():
        for row, head in sorted(heads.items(), key=lambda each: each[1].pk):
            as_seen = Q(assignee=row.assignee) | Q(assignee=None)
            changes = inbox.in_row(head, row.state) | Review.objects.filter(pk=head.pk)
            count += marks.assign(request.user, changes.filter(as_seen), head.collection, username)
            head.refresh_from_db(fields=["assignee"])
            if head.assignee and head.assignee.lower() != (username or "").lower():
                overtaken.append(head)
    for head in overtaken:
        messages.warning(request, f"“{head.title[:80]}” has been assigned to {head.assignee} meanwhile, and stays so.")
    if count:
        messages.success(request, f"Assigned {count:,} change{pluralize(count)} to {username or 'no one'}.")
    return overtaken


@require_POST
def review_all(request: SignedInRequest) -> HttpResponse:
    """Mark as reviewed all that is new under the filters, but nothing that has arrived since the page was shown."""
    newest = FilterForm(request.POST)
    newest.full_clean()
    changes = FilterForm.of(request).inbox(request.user).changes()
    shown = changes.filter(state=ReviewState.NEW, pk__lt=newest.value("before") or 0)
    count = marks.mark(request.user, shown, ReviewState.REVIEWED)
    messages.success(request, f"Marked {count:,} change{pluralize(count)} as reviewed.")
    return _back(request, None)


@require_POST
def comment(request: SignedInRequest, change_id: UUID) -> HttpResponse:
    head = marks.find_review(request.user, change_id)
    marks.require_reviewer(request.user, head.collection)
    form = CommentForm(request.POST)

    def save() -> HttpResponse:
        marks.add_comment(request.user, head, form.cleaned_data["text"])
        return _back(request, head.uuid)

    pane = Pane(FilterForm.of(request).inbox(request.user), head, SeenRow.of(head))
    return form_page(request, form, save, template="changes/change.html", pane=pane)


@require_POST
def delete_comment(request: SignedInRequest, comment_id: UUID) -> HttpResponse:
    marks.delete_comment(request.user, marks.find_comment(request.user, comment_id))
    messages.success(request, "The comment is deleted.")
    return redirect_back(request, "change-list")


@require_http_methods(["GET", "POST"])
def ignore(request: SignedInRequest, change_id: UUID) -> HttpResponse:
    head = marks.find_review(request.user, change_id)
    pane = Pane(FilterForm.of(request).inbox(request.user), head, SeenRow.of(head))
    if request.method == "GET":
        context = {"pane": pane, "covers": ignoring.what_it_covers(request.user, head)}
        return render(request, "changes/ignore.html", context)
    done = ignoring.ignore_everywhere(request.user, head, pane.changes)
    said = f"Ignored from now on, on {done.pages:,} page{pluralize(done.pages)}. Each page's History can undo it."
    messages.success(request, said)
    if done.left:
        messages.warning(request, f"There was no time for {done.left:,} more. Ignore it again to go on with them.")
    return _back(request, head.uuid if done.left else None)


def _back(request: SignedInRequest, opened: UUID | str | None) -> HttpResponse:
    """Return to the inbox as it was filtered, with one change open."""
    query = {name: value for name, value in request.GET.dict().items() if name not in ("open", "row")}
    if opened:
        query["open"] = str(opened)
    return redirect(reverse("change-list", query=query))
