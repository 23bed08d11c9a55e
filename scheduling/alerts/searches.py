"""Saved searches: their users are told when a run adds text that matches."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q, QuerySet

from collections_app.documents.rereading import texts_before_and_after
from collections_app.models import Collection, Document, Result, Run, SourceKind
from collections_app.search import Search
from harvester.common import bulk
from harvester.common.errors import Conflict, Invalid
from harvester.home import public_url
from projects.channels.sending import raise_alerts
from projects.models import Alert, Project, User
from scheduling.models import SavedSearch

MOST_SAVED_SEARCHES = 100
_MOST_PAGES_NAMED = 10


class _Match(NamedTuple):
    url: str
    document_path: str
    snippet: str


def searches_of(user: User) -> QuerySet[SavedSearch]:
    return user.saved_searches.filter(project__in=Project.objects.visible_to(user)).select_related("project")


@transaction.atomic
def save_search(user: User, project: Project, words: str) -> SavedSearch:
    """Save a search. The caller has found the project among those that the user may see."""
    if not any(map(str.isalnum, words)):
        raise Invalid("words", "Give at least one word to look for.")
    if len(words) > SavedSearch.LONGEST:
        raise Invalid("words", f"A saved search has at most {SavedSearch.LONGEST} characters.")
    if user.saved_searches.count() >= MOST_SAVED_SEARCHES:
        raise Conflict(f"A user has at most {MOST_SAVED_SEARCHES} saved searches.")
    return user.saved_searches.get_or_create(project=project, words=" ".join(words.split()))[0]


def report_matches(run: Run, first_harvests: Iterable[int]) -> None:
    """Send one alert to each user whose saved searches match what the run added.

    All is new to a seed in `first_harvests`, so its new pages are no news.
    """
    saved = SavedSearch.objects.filter(project=run.collection.project_id).select_related("user").order_by("created_at")
    has_news = run.counts[Result.NEW] or run.counts[Result.CHANGED]
    if not has_news or not saved:
        return
    stored = run.log.filter(Q(result=Result.CHANGED) | Q(result=Result.NEW) & ~Q(seed__in=first_harvests))
    documents = Document.objects.filter(pk__in=stored.values("document")).without_minor()
    for user in {each.user for each in saved}:
        if not Collection.objects.visible_to(user).filter(pk=run.collection_id).exists():
            continue
        own_searches = [each.words for each in saved if each.user == user]
        found = {}
        for words in own_searches:
            if matches := list(_matches(Search(words), documents)):
                found[words] = matches
        if found:
            _alert_user(user, run, found)


def _matches(search: Search, documents: QuerySet[Document]) -> Iterator[_Match]:
    """Yield a match for each document that gained the words."""
    for chunk in bulk.in_chunks(Document.objects.select_related("page"), bulk.ids_of(search.narrow(documents))):
        for document in chunk:
            if added := search.added_text(*texts_before_and_after(document)):
                snippet = " ".join("".join(text for _, text in search.snippet(added)).split())
                yield _Match(document.page.url, document.get_absolute_url(), snippet)


def _alert_user(user: User, run: Run, found: dict[str, list[_Match]]) -> None:
    pages = {match.url: match for matches in found.values() for match in matches}
    words = ", ".join(f"“{each}”" for each in found)
    first = next(iter(pages))
    others = f" and {len(pages) - 1:,} more" if len(pages) > 1 else ""
    alert = Alert(
        user=user,
        kind="search_matched",
        message=f"“{run}” added text that matches {words}, on {first}{others}.",
        project_id=run.collection.project_id,
        collection_id=run.collection_id,
        job_id=run.source_id if run.source_kind == SourceKind.BATCH else None,
        run_id=run.pk,
    )
    named = list(pages.values())[:_MOST_PAGES_NAMED]
    details = [f"{match.url}\n{match.snippet}\n{public_url()}{match.document_path}" for match in named]
    raise_alerts([alert], "\n\n".join(details))
