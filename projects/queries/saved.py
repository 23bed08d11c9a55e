"""Saving and deleting queries."""

from uuid import UUID

from projects.access import require_analyst
from projects.engines.settings import find_engine
from projects.errors import Forbidden
from projects.models import SavedQuery, User
from projects.queries.seeds import Seed


def require_usable(user: User | None, seed: Seed) -> None:
    """Whoever writes or starts a query must own its login. No user means the command line."""
    login_id = seed.params.login_id
    if user and login_id and not user.logins.filter(pk=login_id).exists():
        raise Forbidden("This query signs in with a login that is not yours. Choose one of your own in it.")
    seed.require_usable(find_engine)


def save_query(user: User, query: SavedQuery, name: str, seed: Seed) -> SavedQuery:
    require_analyst(user, query.project)
    stored = seed.stored()
    if stored != query.seed:
        require_usable(user, seed)
    name = name or seed.default_name()
    if (name, stored) != (query.name, query.seed):
        query.name = name
        query.seed = stored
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
