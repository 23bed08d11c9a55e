"""Adding, changing and removing a batch's triggers."""

from collections.abc import Sequence
from uuid import UUID

from django.db import transaction
from django.shortcuts import get_object_or_404

from harvester.common.errors import Conflict
from projects import audit
from projects.models import User
from scheduling.batches.access import lock_for_editor
from scheduling.batches.next_fire import arm, replan_deliveries
from scheduling.models import Batch, Trigger
from scheduling.schedules.conditions import Condition, in_zone_of

MOST_TRIGGERS = 100


def find_trigger(user: User, trigger_id: UUID) -> Trigger:
    return get_object_or_404(Trigger.objects.filter(batch__in=Batch.objects.visible_to(user)), pk=trigger_id)


@transaction.atomic
def add_trigger(
    user: User, batch: Batch, name: str, condition: Condition, *, in_form: bool = False, starts_chain: bool = False
) -> Trigger:
    """Add a trigger. `in_form` makes it the one that the batch's form shows as its Schedule.

    Whoever picks "after the last run finishes" in a page expects the batch to run without being started by hand, so
    the pages ask for `starts_chain`. A script makes the first run itself.
    """
    batch = lock_for_editor(user, batch)
    if batch.triggers.count() >= MOST_TRIGGERS:
        raise Conflict(f"A batch has at most {MOST_TRIGGERS} triggers.")
    Batch.objects.filter(pk=batch.pk).update(schedule_chosen=True)
    trigger = Trigger(batch=batch, name=name, made_in_form=in_form)
    trigger.condition = in_zone_of(condition, user.timezone)
    arm(trigger, batch, start_chain=starts_chain)
    audit.record(user, "batch.trigger_added", batch, detail=trigger.condition.summary())
    return trigger


@transaction.atomic
def change_trigger(
    user: User, trigger: Trigger, name: str, condition: Condition, *, starts_chain: bool = False
) -> Trigger:
    batch, trigger = _lock(user, trigger)
    old_name = trigger.name
    old_condition = trigger.readable_condition
    was_due = trigger.next_fire_at is not None
    trigger.name = name
    trigger.condition = in_zone_of(condition, user.timezone)
    if trigger.condition == old_condition:
        trigger.save()
    else:
        arm(trigger, batch, start_chain=starts_chain or was_due)
    if trigger.name != old_name or trigger.condition != old_condition:
        audit.record(user, "batch.trigger_changed", batch, detail=trigger.condition.summary())
    return trigger


@transaction.atomic
def set_enabled(user: User, trigger: Trigger, enabled: bool) -> Trigger:
    batch, trigger = _lock(user, trigger)
    if trigger.enabled != enabled or trigger.next_fire_at is None:
        trigger.enabled = enabled
        arm(trigger, batch)
        action = "batch.trigger_enabled" if enabled else "batch.trigger_disabled"
        audit.record(user, action, batch, detail=str(trigger))
    return trigger


@transaction.atomic
def delete_trigger(user: User, trigger: Trigger) -> None:
    batch, trigger = _lock(user, trigger)
    audit.record(user, "batch.trigger_deleted", batch, detail=str(trigger))
    trigger.delete()
    replan_deliveries(batch)


@transaction.atomic
def set_triggers(user: User, batch: Batch, wanted: Sequence[tuple[str, Condition]]) -> None:
    """Make these names and conditions the batch's triggers. One that it has already keeps its id and its next slot."""
    left = list(lock_for_editor(user, batch).triggers.order_by("created_at"))
    others = []
    for name, condition in wanted:
        condition = in_zone_of(condition, user.timezone)
        if same := next((each for each in left if (each.name, each.readable_condition) == (name, condition)), None):
            left.remove(same)
        else:
            others.append((name, condition))
    added = []
    for name, condition in others:
        if namesake := next((each for each in left if each.name == name), None):
            left.remove(namesake)
            change_trigger(user, namesake, name, condition=condition)
        else:
            added.append((name, condition))
    for trigger in left:
        delete_trigger(user, trigger)
    for name, condition in added:
        add_trigger(user, batch, name, condition=condition)


def _lock(user: User, trigger: Trigger) -> tuple[Batch, Trigger]:
    batch = lock_for_editor(user, trigger.batch)
    return batch, get_object_or_404(batch.triggers, pk=trigger.pk)
