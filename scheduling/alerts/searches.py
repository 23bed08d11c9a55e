"""Saved searches: conditions on a whole project. `telling` tells their users when a run adds text that matches."""

from django.db import transaction
from django.db.models import QuerySet

from harvester.common.errors import Conflict, Invalid
from projects.models import Project, User
from scheduling.models import SavedSearch

MOST_SAVED_SEARCHES = 100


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
