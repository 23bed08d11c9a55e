"""Lists, newest first. A cursor names the last row seen, so rows that arrive meanwhile shift nothing."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from django.core import signing
from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from pydantic import BaseModel, Field

from harvester.common.errors import Invalid
from harvester.common.schemas import Moment
from harvester.web.shared.tables import LongList

Item = TypeVar("Item")

_FEW = 100


class Paging(BaseModel):
    per_page: int = Field(10, ge=1, le=100)
    page: str | None = Field(None, description="The `next_page` of the answer before.")


class DatedPaging(Paging):
    created_after: Moment | None = None
    created_before: Moment | None = None

    def within_dates(self, rows: QuerySet, field: str = "created_at") -> QuerySet:
        if self.created_after:
            rows = rows.filter(Q((f"{field}__gt", self.created_after)))
        return rows.filter(Q((f"{field}__lt", self.created_before))) if self.created_before else rows


class Listing(BaseModel, Generic[Item]):
    items: list[Item]
    total: int
    next_page: str | None


def listing(
    source: QuerySet | LongList, paging: Paging, show: Callable[[Any], Any] = lambda row: row, by: str = "created_at"
) -> dict[str, Any]:
    rows = source if isinstance(source, QuerySet) else source.rows
    signer, wanted, value, after_cursor = signing.Signer(salt=rows.model._meta.label), paging.per_page + 1, None, Q()

    def first(candidates: QuerySet) -> list[Any]:
        return list(candidates.filter(after_cursor).order_by(f"-{by}", "-pk")[:wanted])

    if paging.page:
        try:
            value, pk = signer.unsign_object(paging.page)
            after_cursor = (Q((f"{by}__lt", value)) | Q((by, value), pk__lt=pk)) & Q((f"{by}__lte", value))
            rows.filter(after_cursor)
        except (signing.BadSignature, ValidationError, ValueError):
            raise Invalid("page", "is not a cursor of this list") from None
    total = rows.order_by().values("pk").count() if isinstance(source, QuerySet) else source.count()
    recent = None if isinstance(source, QuerySet) or total <= _FEW else source.recent(wanted, value)
    found = [] if recent is None else first(recent)
    found = found if len(found) == wanted else first(rows)
    last = found[paging.per_page - 1] if len(found) == wanted else None
    return {
        "items": [show(row) for row in found[: paging.per_page]],
        "total": total,
        "next_page": signer.sign_object([str(getattr(last, by)), str(last.pk)]) if last else None,
    }
