"""Changes to a project's rule sets, after which its pages are read again."""

from django.db import transaction

from collections_app.present.tasks import request_reading
from projects import rule_sets
from projects.models import Project, RuleSet, User


@transaction.atomic
def save_rule_set(user: User, rule_set: RuleSet, wanted: rule_sets.RuleSetIn) -> RuleSet:
    saved = rule_sets.save_rule_set(user, rule_set, wanted)
    request_reading(saved.project.collections.all())
    return saved


@transaction.atomic
def delete_rule_set(user: User, rule_set: RuleSet) -> None:
    rule_sets.delete_rule_set(user, rule_set)
    request_reading(rule_set.project.collections.all())


@transaction.atomic
def import_rule_sets(user: User, project: Project, content: bytes) -> list[RuleSet]:
    imported = rule_sets.import_rule_sets(user, project, content)
    request_reading(project.collections.all())
    return imported
