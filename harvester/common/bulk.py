"""Many rows at once. `bulk_create` spends several times longer in Python than the database does in SQL."""

import json
from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, models

ROWS_PER_READ = 200
_MOST_PARAMETERS = 30_000
_STORED_AS_THEY_ARE = (models.CharField, models.TextField, models.IntegerField, models.BooleanField)

Row = dict[str, Any]


def insert(
    model: type[models.Model], rows: Sequence[Row], *, unique: Sequence[str] = (), returning: Sequence[str] = ()
) -> list[tuple]:
    """Rows are keyed by column, all alike, and get no defaults. One that clashes on `unique` replaces the old one."""
    if not rows:
        return []
    database = connections[DEFAULT_DB_ALIAS]
    quote, columns = database.ops.quote_name, list(rows[0])
    adapters = [(column, _adapter(model, column)) for column in columns]
    head = f"INSERT INTO {quote(model._meta.db_table)} ({', '.join(map(quote, columns))}) VALUES "
    tail = ""
    if unique:
        updates = ", ".join(f"{quote(column)} = excluded.{quote(column)}" for column in columns)
        tail += f" ON CONFLICT ({', '.join(map(quote, unique))}) DO UPDATE SET {updates}"
    if returning:
        tail += f" RETURNING {', '.join(map(quote, returning))}"
    one_row, step = f"({', '.join(['%s'] * len(columns))})", _MOST_PARAMETERS // len(columns)
    returned: list[tuple] = []
    with database.cursor() as cursor:
        for start in range(0, len(rows), step):
            chunk = rows[start : start + step]
            values = [adapt(row[column]) if adapt else row[column] for row in chunk for column, adapt in adapters]
            cursor.execute(head + ", ".join([one_row] * len(chunk)) + tail, values)
            returned += cursor.fetchall() if returning else []
    return returned


def update(model: type[models.Model], column: str, values_by_pk: Mapping[Any, Any]) -> None:
    database = connections[DEFAULT_DB_ALIAS]
    table, target = map(database.ops.quote_name, (model._meta.db_table, column))
    adapt_value, adapt_pk = (_adapter(model, name) or (lambda value: value) for name in (column, "id"))
    with database.cursor() as cursor:
        rows = [(adapt_value(value), adapt_pk(pk)) for pk, value in values_by_pk.items()]
        cursor.executemany(f"UPDATE {table} SET {target} = %s WHERE id = %s", rows)


def any_row(model: type[models.Model], where: str = "TRUE") -> bool:
    """For what is asked all the time: building the query would cost ten times the answer."""
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(f"SELECT 1 FROM {model._meta.db_table} WHERE {where} LIMIT 1")
        return cursor.fetchone() is not None


def ids_of(rows: models.QuerySet) -> "array[int]":
    return array("q", rows.order_by("pk").values_list("pk", flat=True).iterator())


def in_chunks(rows: models.QuerySet, ids: "array[int]") -> Iterator[list[Any]]:
    """No cursor stays open while a slow client reads."""
    for start in range(0, len(ids), ROWS_PER_READ):
        yield list(rows.filter(pk__in=list(ids[start : start + ROWS_PER_READ])).order_by("pk"))


def _adapter(model: type[models.Model], column: str) -> Callable[[Any], Any] | None:
    database = connections[DEFAULT_DB_ALIAS]
    field: Any = model._meta.get_field(column)
    field = field.target_field if field.is_relation else field
    if isinstance(field, _STORED_AS_THEY_ARE):
        return None
    if isinstance(field, models.JSONField) and database.vendor == "sqlite":
        return lambda value: None if value is None else json.dumps(value)
    return lambda value: None if value is None else field.get_db_prep_value(value, database, prepared=True)
