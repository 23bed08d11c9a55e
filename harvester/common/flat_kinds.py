"""Requests that hold a kind's params beside `kind`, and not under `params`, as those for logins and engines do."""

from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import BaseModel, Field, ValidationError, create_model

from harvester.common.errors import Invalid
from harvester.common.kinds import Kinds, KindT
from harvester.common.schemas import explain_error

Request = TypeVar("Request", bound=BaseModel)


def with_params_of(kinds: Kinds[Any]) -> Callable[[type[Request]], type[Request]]:
    """Give a request's schema a field for each param of each kind. All may be left out: only one kind is chosen."""

    def decorate(schema: type[Request]) -> type[Request]:
        fields: dict[str, Any] = {}
        for kind in kinds:
            for name, param in kind.param_fields().items():
                default = "" if param.is_required() else param.default
                fields.setdefault(name, (param.rebuild_annotation(), Field(default, description=param.description)))
        return create_model(schema.__name__, __base__=schema, __module__=schema.__module__, **fields)

    return decorate


def read_flat(kind: type[KindT], request: BaseModel) -> KindT:
    """Return a value of `kind` with the params that the request holds. Those of other kinds are passed over."""
    params = {name: getattr(request, name) for name in kind.param_fields() if getattr(request, name) != ""}
    try:
        return kind.model_validate({"kind": kind.kind_name(), "params": params})
    except ValidationError as error:
        first = error.errors()[0]
        field = str(first["loc"][1]) if len(first["loc"]) > 1 else ""
        raise Invalid(field, explain_error(first)) from None
