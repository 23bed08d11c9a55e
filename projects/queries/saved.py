"""Saving and deleting queries."""

from typing import Any

from projects.access import require_analyst
from projects.models import SavedQuery, User
from projects.queries.seeds import name_for_seed


def save_query(user: User, query: SavedQuery, name: str, seed: dict[str, Any]) -> SavedQuery:
    require_analyst(user, query.project)
    query.name, query.seed = name or name_for_seed(seed), seed
    query.save()
    return query


def delete_query(user: User, query: SavedQuery) -> None:
    require_analyst(user, query.project)
    query.delete()
