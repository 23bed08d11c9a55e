"""A private feed as Atom: one entry for each change, newest first, in pages as RFC 5005 has them."""

import re
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.utils.feedgenerator import Atom1Feed
from django.views.decorators.http import require_safe

from collections_app.models import Review
from collections_app.reviewing.inbox import collections_in, newest_ids
from collections_app.reviewing.private_feeds import feed_with_secret
from collections_app.reviewing.reports import Entry, reported
from harvester.home import public_url
from harvester.web.changes.forms import FilterForm

ENTRIES_PER_PAGE = 500

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class _PagedAtom(Atom1Feed):
    def add_root_elements(self, handler: Any) -> None:
        super().add_root_elements(handler)
        if self.feed["next_url"]:
            handler.addQuickElement("link", "", {"rel": "next", "href": self.feed["next_url"]})


@login_not_required
@require_safe
def atom(request: HttpRequest, secret: str) -> HttpResponse:
    feed = feed_with_secret(secret)
    if feed is None:
        raise Http404
    collections = collections_in(feed.maker, feed.project_id)
    changes = reported(collections, important_only=feed.important_only)
    if before := FilterForm.of(request).value("before"):
        changes = changes.filter(pk__lt=before)
    ids = newest_ids(changes, collections, ENTRIES_PER_PAGE + 1)
    url = public_url() + request.path
    document = _PagedAtom(
        title=_for_xml(str(feed)),
        link=public_url() + reverse("changes", args=[feed.project_id]),
        description="",
        author_name="Harvester",
        feed_url=url,
        feed_guid=feed.pk.urn,
        next_url=f"{url}?before={ids[-2]}" if len(ids) > ENTRIES_PER_PAGE else None,
    )
    shown = Review.objects.filter(pk__in=ids[:ENTRIES_PER_PAGE]).for_display().prefetch_related("comments")
    with timezone.override(feed.maker.timezone or None):
        for review in shown.order_by("-pk"):
            _add_entry(document, review)
    headers = {"Cache-Control": "private, no-cache", "X-Robots-Tag": "noindex"}
    return HttpResponse(document.writeString("utf-8"), content_type=document.content_type, headers=headers)


def _add_entry(document: Atom1Feed, review: Review) -> None:
    entry = Entry([review])
    found_at = review.capture.fetched_at
    moments = [found_at, review.marked_at or found_at, *(comment.created_at for comment in entry.comments)]
    document.add_item(
        title=_for_xml(f"{review.capture.event.capitalize()}: {review.title}"),
        link=public_url() + review.get_absolute_url(),
        description=_for_xml(render_to_string("changes/entry.html", {"entry": entry, "site": public_url()})),
        unique_id=review.uuid.urn,
        pubdate=found_at,
        updateddate=max(moments),
        categories=[review.state],
    )


def _for_xml(text: str) -> str:
    return _NOT_IN_XML.sub(" ", text)
