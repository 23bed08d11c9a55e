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
    """Return one page of a table, after the request's search and sort. The first of `sorts` is the default."""
    rows = source if isinstance(source, QuerySet) else source.rows
    if search:
        rows = _matching(rows, search_term(request), search)
    wanted = request.GET.get("sort", "")
    order = sorts.get(wanted.removeprefix("-")) or next(iter(sorts.values()))
    ordering = (*order.split(","), "-pk" if order.startswith("-") else "pk")
    rows = rows.order_by(*ordering)
    paginator = Paginator(rows.reverse() if wanted.startswith("-") else rows, ROWS_PER_PAGE)
    if isinstance(source, QuerySet):
        return paginator.get_page(request.GET.get("page"))
    paginator.count = source.count()
    page = paginator.get_page(request.GET.get("page"))
    if not wanted and page.has_next():
        _fill_from_recent(page, source, ordering)
    return page


def _matching(rows: QuerySet, term: str, fields: tuple[str, ...]) -> QuerySet:
    """Return the rows that have each word of the term in any of the fields."""
    for word in term.split()[:_MOST_SEARCH_WORDS]:
        conditions = [(f"{field}__icontains", word) for field in fields]
        rows = rows.filter(Q(*conditions, _connector=Q.OR))
    return rows


def _fill_from_recent(page: Page, source: LongList, ordering: tuple[str, ...]) -> None:
    """Take the page's rows from the list's recent ones, if those fill it."""
    recent = source.recent(page.end_index())
    if recent is None:
        return
    found = list(recent.order_by(*ordering)[page.start_index() - 1 : page.end_index()])
    if len(found) == ROWS_PER_PAGE:
        page.object_list = found
