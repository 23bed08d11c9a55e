"""The first rows of a list of documents or captures, and their number, without reading all that collections hold."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.core.cache import cache
from django.core.exceptions import EmptyResultSet
from django.db.models import Max, OuterRef, Q, QuerySet, Subquery, Sum

from collections_app.models import Collection, ReadingTask

# Filters leave rows out, so more are looked at than are shown.
_LOOKED_AT_PER_ROW = 4
_MOST_IDS_PER_ROW_LOOKED_AT = 20


@dataclass
class Newest:
    """A list of rows, newest first. `select` builds it, and is given the lowest id that it need consider."""

    collections: QuerySet[Collection]
    select: Callable[[int], QuerySet]
    field: str
    # None where it has to be counted.
    known_count: int | None = None
    # Whether nothing but a new link in a collection's chain, or reading again, can alter it.
    follows_chains: bool = True

    @cached_property
    def rows(self) -> QuerySet:
        return self.select(0)

    def count(self) -> int:
        if self.known_count is not None:
            return self.known_count
        rows = self.rows.order_by().values("pk")
        try:
            state = rows.query.sql_with_params(), list(self.collections.values_list("pk", "chain_head"))
        except EmptyResultSet:
            return 0
        if not self.follows_chains:
            return rows.count()
        # Reading again changes what a search finds, and adds no link.
        tasks = ReadingTask.objects.filter(collection__in=self.collections).order_by("pk")
        key = hashlib.sha256(repr((state, list(tasks.values_list("pk", "changed")))).encode()).hexdigest()
        return int(cache.get_or_set(key, rows.count) or 0)

    def recent(self, wanted: int, upto: Any = None) -> QuerySet | None:
        """Return those of `rows` from some point on. If they are `wanted` or more, they begin as `rows` do."""
        everything = self.rows.model.objects.all()
        if upto:
            everything = everything.filter(Q((f"{self.field}__lte", upto)))
        own = everything.filter(collection=OuterRef("pk")).order_by(f"-{self.field}").values(self.field)
        depth = wanted * _LOOKED_AT_PER_ROW
        since = self.collections.aggregate(since=Max(Subquery(own[depth : depth + 1])))["since"]
        if since is None:
            return None
        window = everything.filter(Q((f"{self.field}__gte", since)), collection__in=self.collections)
        too_many = _MOST_IDS_PER_ROW_LOOKED_AT * depth
        ids = list(window.values_list("pk", flat=True)[:too_many])
        if not ids or len(ids) >= too_many:
            return None
        return self.select(min(ids)).filter(pk__in=ids)


def documents_in(collections: QuerySet[Collection]) -> int:
    return collections.aggregate(total=Sum("document_count"))["total"] or 0
