"""Saving and deleting queries."""

from uuid import UUID

from projects.access import require_analyst
from projects.engines.settings import find_engine
from projects.errors import Forbidden, Invalid
from projects.models import SavedQuery, User
from projects.queries.seeds import SeedData, name_for_seed


def require_usable(user: User | None, seed: SeedData) -> None:
    """Whoever writes or starts a query must own its login. No user means the command line."""
    params = seed["params"]
    if user and "login_id" in params and not user.logins.filter(pk=params["login_id"]).exists():
        raise Forbidden("This query signs in with a login that is not yours. Choose one of your own in it.")
    if seed["kind"] == "search" and find_engine(params.get("engine")) is None:
        which = f"named “{params['engine']}”" if "engine" in params else "yet"
        raise Invalid(
            "engine", f"There is no search engine {which}. An admin can add one under Admin › Search engines."
        )


def save_query(user: User, query: SavedQuery, name: str, seed: SeedData) -> SavedQuery:
    require_analyst(user, query.project)
    if seed != query.seed:
        require_usable(user, seed)
    name = name or name_for_seed(seed)
    if (name, seed) != (query.name, query.seed):
        query.name = name
        query.seed = seed
        query.editor = user
        query.save()
    return query


def note_use(user: User, query: SavedQuery, *, batch_id: UUID | None, collection_id: UUID | None) -> None:
    """Remember where a query's editor has put it to work. What others do with it hides it from no one."""
    own = SavedQuery.objects.filter(pk=query.pk, editor=user)
    own.update(batch_id=batch_id)
    if collection_id:
        own.update(collection_id=collection_id)


def delete_query(user: User, query: SavedQuery) -> None:
    require_analyst(user, query.project)
    query.delete()
