"""Tables that search, sort and page."""

from collections.abc import Mapping
from typing import Any, Protocol

from django.core.paginator import Page, Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest

ROWS_PER_PAGE = 50
_MOST_SEARCH_WORDS = 30


def search_term(request: HttpRequest) -> str:
    return request.GET.get("q", "").replace("\x00", "").strip()[:500]


class LongList(Protocol):
    """Rows that have a quicker way to their number, and to the newest of them, than to be read whole."""

    @property
    def rows(self) -> QuerySet: ...

    def count(self) -> int: ...

    def recent(self, wanted: int, upto: Any = None) -> QuerySet | None: ...


def table(
    request: HttpRequest, source: QuerySet | LongList, *, search: tuple[str, ...] = (), sorts: Mapping[str, str]
) -> Page:
    """One page of a table, after the request's search and sort. The first of `sorts` is the default."""
    rows = source if isinstance(source, QuerySet) else source.rows
    if search:
        for word in search_term(request).split()[:_MOST_SEARCH_WORDS]:
            rows = rows.filter(Q(*((f"{field}__icontains", word) for field in search), _connector=Q.OR))
    wanted = request.GET.get("sort", "")
    order = sorts.get(wanted.removeprefix("-")) or next(iter(sorts.values()))
    ordering = (*order.split(","), "-pk" if order.startswith("-") else "pk")
    rows = rows.order_by(*ordering)
    paginator = Paginator(rows.reverse() if wanted.startswith("-") else rows, ROWS_PER_PAGE)
    if isinstance(source, QuerySet):
        return paginator.get_page(request.GET.get("page"))
    paginator.count = source.count()
    page = paginator.get_page(request.GET.get("page"))
    if not wanted and page.has_next() and (recent := source.recent(page.end_index())) is not None:
        found = list(recent.order_by(*ordering)[page.start_index() - 1 : page.end_index()])
        page.object_list = found if len(found) == ROWS_PER_PAGE else page.object_list
    return page
