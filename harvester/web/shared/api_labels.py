"""Filters a list by the labels of jobs."""

from typing import Annotated, Any

from django.db import connection
from django.db.models import BooleanField, F, Func, QuerySet
from pydantic import Field, StringConstraints

from harvester.common.schemas import Line
from harvester.web.shared.api_paging import DatedPaging
from scheduling.models import Batch


class _HasLabel(Func):
    output_field = BooleanField()

    def as_sql(self, *arguments: Any, **options: Any) -> Any:
        sql, parameters = super().as_sql(*arguments, **options)
        return sql, [*parameters, *self.extra["values"]]


class Labelled(DatedPaging):
    labels: list[Annotated[Line, StringConstraints(min_length=1)]] = Field(
        [], description="`key=value`, or a bare `key`. Repeat it, or separate by commas, to require several."
    )

    def labelled(self, batches: QuerySet[Batch]) -> QuerySet[Batch]:
        for texts in self.labels:
            for label in texts.split(","):
                batches = batches.filter(_has_label(label))
        return batches


def _has_label(label: str) -> _HasLabel:
    # Not Django's key lookups, which read a key such as "2027" as an index, and a value such as "true" as JSON.
    each = "json_each" if connection.vendor == "sqlite" else "jsonb_each_text"
    key, has_value, value = label.partition("=")
    condition = "key = %%s"
    values = [key]
    if has_value:
        condition += " AND value = %%s"
        values.append(value)
    template = f"EXISTS (SELECT 1 FROM {each}(%(expressions)s) WHERE {condition})"
    return _HasLabel(F("labels"), template=template, values=values)
