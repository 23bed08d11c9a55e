"""A project's rule sets and its blocklist."""

import json
from typing import Any

from django.db import transaction
from pydantic import Field, StrictInt, TypeAdapter, ValidationError
from w3lib.encoding import html_to_unicode

from harvester.engine.rules import Rules
from projects import audit
from projects.access import require_analyst
from projects.api.problems import describe_errors
from projects.errors import Invalid
from projects.models import Project, RuleSet, User
from projects.queries.seeds import Pattern
from projects.schemas import Name, Strict

MAX_FILE_BYTES = 2**20


class RuleSetIn(Strict):
    name: Name
    pattern: Pattern = Field(description="The addresses that it covers.", examples=["example.org/news/*"])
    priority: StrictInt = Field(0, ge=-(10**6), le=10**6, description="Where several match, the highest is used.")
    rules: Rules = Rules()

    @classmethod
    def of(cls, rule_set: RuleSet) -> "RuleSetIn":
        return cls(**{name: getattr(rule_set, name) for name in cls.model_fields})

    def stored(self) -> dict[str, Any]:
        return self.model_dump() | {"rules": self.rules.model_dump(mode="json", exclude_defaults=True)}


@transaction.atomic
def save_rule_set(user: User, rule_set: RuleSet, wanted: RuleSetIn) -> RuleSet:
    require_analyst(user, rule_set.project)
    for name, value in wanted.stored().items():
        setattr(rule_set, name, value)
    rule_set.editor = user
    rule_set.save()
    audit.record(user, "rule_set.saved", rule_set)
    return rule_set


@transaction.atomic
def delete_rule_set(user: User, rule_set: RuleSet) -> None:
    require_analyst(user, rule_set.project)
    audit.record(user, "rule_set.deleted", rule_set)
    rule_set.delete()


def export_rule_sets(project: Project) -> list[dict[str, Any]]:
    return [RuleSetIn.of(rule_set).stored() for rule_set in project.rule_sets.all()]


@transaction.atomic
def import_rule_sets(user: User, project: Project, content: bytes) -> list[RuleSet]:
    """All or none. One with the name of an existing set replaces it."""
    require_analyst(user, project)
    if len(content) > MAX_FILE_BYTES:
        raise Invalid("file", "The file is larger than 1 MB.")
    try:
        data = json.loads(html_to_unicode(None, content)[1], strict=False)
        wanted = TypeAdapter(list[RuleSetIn]).validate_python([data] if isinstance(data, dict) else data)
    except ValidationError as error:
        raise Invalid("file", f"These are not rule sets: {describe_errors(error.errors())}.") from None
    except (ValueError, RecursionError) as error:
        raise Invalid("file", f"This is not JSON: {error}.") from None
    return [
        save_rule_set(user, project.rule_sets.filter(name=each.name).first() or RuleSet(project=project), each)
        for each in wanted
    ]


@transaction.atomic
def set_blocklist(user: User, project: Project, patterns: list[str]) -> None:
    require_analyst(user, project)
    project.blocklist = list(dict.fromkeys(patterns))
    project.save(update_fields=["blocklist"])
    audit.record(user, "project.blocklist_set", project, ", ".join(project.blocklist)[:1000])
