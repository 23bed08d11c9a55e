"""Lists, newest first. A cursor names the last row seen, so rows that arrive meanwhile shift nothing."""

from collections.abc import Callable
from typing import Any, Generic, TypedDict, TypeVar, overload

from django.core import signing
from django.core.exceptions import ValidationError
from django.db.models import Model, Q, QuerySet
from pydantic import BaseModel, Field

from harvester.common.errors import Invalid
from harvester.common.schemas import Moment
from harvester.web.shared.tables import LongList

Item = TypeVar("Item")
Row = TypeVar("Row", bound=Model)

_MOST_ROWS_READ_WHOLE = 100


class Paging(BaseModel):
    per_page: int = Field(10, ge=1, le=100)
    page: str | None = Field(None, description="The `next_page` of the answer before.")


class DatedPaging(Paging):
    created_after: Moment | None = None
    created_before: Moment | None = None

    def within_dates(self, rows: QuerySet, field: str = "created_at") -> QuerySet:
        if self.created_after:
            rows = rows.filter(Q((f"{field}__gt", self.created_after)))
        if self.created_before:
            rows = rows.filter(Q((f"{field}__lt", self.created_before)))
        return rows


class Listing(BaseModel, Generic[Item]):
    items: list[Item]
    total: int
    next_page: str | None


class Listed(TypedDict, Generic[Item]):
    """What a route returns for a `Listing`. Its items may be rows, which ninja reads into the route's schema."""

    items: list[Item]
    total: int
    next_page: str | None


@overload
def listing(source: QuerySet[Row] | LongList, paging: Paging, *, by: str = ...) -> Listed[Row]: ...


@overload
def listing(
    source: QuerySet | LongList, paging: Paging, show: Callable[[Any], Item], *, by: str = ...
) -> Listed[Item]: ...


def listing(
    source: QuerySet | LongList, paging: Paging, show: Callable[[Any], Any] = lambda row: row, *, by: str = "created_at"
) -> Listed[Any]:
    """Return the page that `paging` asks for, in descending order of the field `by`."""
    rows = source if isinstance(source, QuerySet) else source.rows
    last_value = None
    after_cursor = Q()
    if paging.page:
        last_value, after_cursor = _read_cursor(rows, paging.page, by)
    # The extra row tells whether there is a next page.
    wanted = paging.per_page + 1

    def newest_of(candidates: QuerySet) -> list[Any]:
        return list(candidates.filter(after_cursor).order_by(f"-{by}", "-pk")[:wanted])

    found = []
    if isinstance(source, QuerySet):
        total = rows.order_by().values("pk").count()
    else:
        total = source.count()
        recent = source.recent(wanted, last_value) if total > _MOST_ROWS_READ_WHOLE else None
        if recent is not None:
            found = newest_of(recent)
    if len(found) < wanted:
        found = newest_of(rows)
    on_page = found[: paging.per_page]
    return Listed(
        items=[show(row) for row in on_page],
        total=total,
        next_page=_write_cursor(rows, on_page[-1], by) if len(found) == wanted else None,
    )


def with_items(listed: Listed[Any], items: list[Item]) -> Listed[Item]:
    """Return the same page with other items, for those that are worked out for a whole page at once."""
    return Listed(items=items, total=listed["total"], next_page=listed["next_page"])


def _read_cursor(rows: QuerySet, cursor: str, by: str) -> tuple[str, Q]:
    """Return the last row's value of the field `by`, and the condition for the rows that follow it."""
    try:
        value, pk = _signer_for(rows).unsign_object(cursor)
        after_cursor = (Q((f"{by}__lt", value)) | Q((by, value), pk__lt=pk)) & Q((f"{by}__lte", value))
        rows.filter(after_cursor)  # Raises if the values do not fit the fields.
    except (signing.BadSignature, ValidationError, ValueError):
        raise Invalid("page", "is not a cursor of this list") from None
    return value, after_cursor


def _write_cursor(rows: QuerySet, last: Model, by: str) -> str:
    return _signer_for(rows).sign_object([str(getattr(last, by)), str(last.pk)])


def _signer_for(rows: QuerySet) -> signing.Signer:
    return signing.Signer(salt=rows.model._meta.label)
