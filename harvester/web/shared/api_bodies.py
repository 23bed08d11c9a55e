"""Bodies of requests and answers: JSON, YAML and merge patches."""

import json
from collections.abc import Mapping
from typing import Any, TypeVar

import yaml
from django.http import HttpRequest
from ninja.parser import Parser
from ninja.renderers import JSONRenderer
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import to_json

from harvester.common.errors import Invalid
from harvester.common.schemas import Name, Strict, describe_errors

Model = TypeVar("Model", bound=BaseModel)


class _PlainYaml(yaml.SafeLoader):
    """Reads `07:30`, `2027-01-02` and `no` as the text that they are in JSON, and takes no aliases."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):
            raise yaml.YAMLError("aliases are not supported")
        return super().compose_node(parent, index)

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        tag = super().resolve(kind, value, implicit)
        if kind is not yaml.ScalarNode:
            return tag
        is_text_in_json = ":" in value or tag.endswith("timestamp") or value.lower() in ("yes", "no", "on", "off")
        return self.DEFAULT_SCALAR_TAG if is_text_in_json else tag


class JsonOrYaml(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        if "yaml" in (request.content_type or ""):
            return yaml.load(request.body, _PlainYaml)
        return json.loads(request.body)


class Renderer(JSONRenderer):
    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> bytes:
        # Django's encoder cuts times to milliseconds, which would then not work as bounds of a filter.
        return to_json(data)


class NameIn(Strict):
    name: Name


class MergePatch(BaseModel):
    """A JSON merge patch (RFC 7386): what it leaves out stays, and null removes a field."""

    model_config = ConfigDict(extra="allow")

    def applied_to(self, current: Model) -> Model:
        return self.applied_to_data(current.model_dump(mode="json"), type(current))

    def applied_to_data(self, current: Mapping[str, object], shape: type[Model]) -> Model:
        """Return the patched data as a `shape`. Only the result has to be valid, so a patch can mend bad data."""
        patch = self.model_extra or {}
        if unknown := patch.keys() - current.keys() - shape.model_fields.keys():
            raise Invalid(min(unknown), "is not a known field")
        try:
            return shape.model_validate(_merge(dict(current), patch))
        except ValidationError as error:
            raise Invalid("", describe_errors(error.errors())) from None


def _merge(current: Any, patch: Any) -> Any:
    if not isinstance(patch, dict):
        return patch
    merged = {}
    # The params of one kind mean nothing to another.
    if isinstance(current, dict) and not _changes_kind(current, patch):
        merged = dict(current)
    for name, value in patch.items():
        if value is None:
            merged.pop(name, None)
        else:
            merged[name] = _merge(merged.get(name), value)
    return merged


def _changes_kind(current: Mapping[str, object], patch: Mapping[str, object]) -> bool:
    return "params" in current and patch.get("kind") not in (None, current["kind"])
