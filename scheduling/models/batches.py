import json
from datetime import datetime
from functools import cached_property
from typing import Self
from uuid import uuid4

from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.urls import reverse
from pydantic import ValidationError

from collections_app.models import Collection, Run
from harvester.engine.failures import Cause
from projects.models import HARVESTING, NAME_LENGTH, READING, Membership, Project, Record, Role, User
from projects.queries.kinds import is_readable_seed, read_seed
from projects.queries.seeds import login_of
from scheduling.schedules.conditions import Condition, read_condition


class State(models.TextChoices):
    """A batch is in the first of these that holds."""

    NO_OWNER = "no_owner", "No owner"
    NO_ACCESS = "no_access", "No access"
    PAUSED = "paused", "Paused"
    DISABLED = "disabled", "Disabled"
    UNSCHEDULED = "unscheduled", "Not scheduled"
    WAITING = "waiting", "Waiting"
    SCHEDULED = "scheduled", "Scheduled"


class BatchQuerySet(models.QuerySet["Batch"]):
    def visible_to(self, user: User, roles: tuple[Role, ...] = READING) -> Self:
        """Keep the batches that `user` may see in one of `roles`. A batch is as hidden as its target."""
        untargeted = Q(collection=None, project__in=Project.objects.visible_to(user, roles))
        return self.filter(untargeted | Q(collection__in=Collection.objects.visible_to(user, roles)))

    def editable_by(self, user: User) -> Self:
        return self.visible_to(user, HARVESTING)

    def with_owner_access(self) -> Self:
        in_project = Membership.objects.filter(project=OuterRef("project"), user=OuterRef("owner"), role__in=HARVESTING)
        in_target = Collection.objects.granted_to(OuterRef("owner"), HARVESTING).filter(pk=OuterRef("collection"))
        has_rights = Q(owner__is_superuser=True) | Q(Exists(in_project), collection=None) | Q(Exists(in_target))
        return self.annotate(
            owner_has_access=models.Case(models.When(has_rights, owner__is_active=True, then=True), default=False)
        )


class Batch(Record):
    project = models.ForeignKey(Project, models.CASCADE, related_name="batches")
    name = models.CharField(max_length=NAME_LENGTH)
    collection = models.ForeignKey(Collection, models.SET_NULL, null=True, related_name="batches")
    owner = models.ForeignKey(User, models.SET_NULL, null=True, related_name="batches")
    watchers = models.ManyToManyField(User, related_name="watched_batches")
    labels = models.JSONField(default=dict)
    # Options, filters and criteria: the API's `config`, but for its seeds.
    config = models.JSONField(default=dict)

    suspended = models.BooleanField(default=False)
    paused_at = models.DateTimeField(null=True)
    pause_cause = models.CharField(max_length=20, blank=True)
    pause_message = models.TextField(blank=True)
    # The managers know that it has no owner, or none with access.
    halt_reported = models.BooleanField(default=False)
    # The paused run that its owner was last told is in the way.
    held_up_by = models.UUIDField(null=True)
    # Until then, the form fills in the inferred schedule.
    schedule_chosen = models.BooleanField(default=False)
    # Of the last run that was not stopped.
    last_outcome = models.CharField(max_length=10, blank=True)

    objects = BatchQuerySet.as_manager()

    # From `with_owner_access`.
    owner_has_access: bool
    # From `concerns.with_state`.
    state: str
    next_fire_at: datetime | None
    last_run_at: datetime | None
    # From `health.by_health`.
    rank: int

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("batch", args=[self.pk])

    @property
    def is_on_hold(self) -> bool:
        return self.suspended or self.paused_at is not None or self.collection_id is None

    @property
    def state_label(self) -> str:
        return str(State(self.state).label)

    @property
    def next_run_at(self) -> datetime | None:
        return self.next_fire_at if self.state == State.SCHEDULED else None

    @property
    def pause_remedy(self) -> str:
        return Cause(self.pause_cause).remedy if self.pause_cause else ""

    @cached_property
    def queries_lacking_login(self) -> list["BatchQuery"]:
        """Return the queries whose login the owner does not have.

        Logins never go along with a batch, so a new owner has to enter their own.
        """
        own = {str(pk) for pk in self.owner.logins.values_list("pk", flat=True)} if self.owner else set()
        return [query for query in self.queries.all() if login_of(query.seed) not in (None, *own)]

    @property
    def halt_reason(self) -> str:
        """Return why it cannot run with its owner's rights. Empty if it can."""
        if self.owner is None:
            return "It has no owner."
        if not self.owner.is_active:
            return f"Its owner, {self.owner}, has been deactivated."
        if not self.owner_has_access:
            return f"Its owner, {self.owner}, may no longer harvest into “{self.collection or self.project}”."
        return ""


class BatchQuery(models.Model):
    """A batch's copy of a query. It knows nothing of the saved query that it came from."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="queries")
    name = models.CharField(max_length=NAME_LENGTH, blank=True)
    seed = models.JSONField()
    # Its place in the batch. Queries with the same position are in the order in which they were added.
    position = models.PositiveIntegerField(default=0)
    # What runs and monitoring know it by.
    key = models.UUIDField(default=uuid4)
    # When the last run started that harvested any of its pages.
    looked_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["position", "pk"]

    def __str__(self) -> str:
        if self.name:
            return self.name
        return read_seed(self.seed).default_name() if self.is_readable else "A query"

    @cached_property
    def is_readable(self) -> bool:
        return is_readable_seed(self.seed)

    @property
    def summary(self) -> str:
        return read_seed(self.seed).describe() if self.is_readable else "Its stored settings cannot be read."


class Trigger(Record):
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="triggers")
    name = models.CharField(max_length=NAME_LENGTH, blank=True)
    kind = models.CharField(max_length=20)
    params = models.JSONField(null=True)
    enabled = models.BooleanField(default=True)
    made_in_form = models.BooleanField(default=False)
    # None while it is disabled, its batch is on hold, or it waits for a run to finish.
    next_fire_at = models.DateTimeField(null=True, db_index=True)

    def __str__(self) -> str:
        return self.name or self.summary

    @property
    def summary(self) -> str:
        condition = self.readable_condition
        return condition.summary() if condition else "A schedule that cannot be read"

    @property
    def readable_condition(self) -> Condition | None:
        """Return the condition, or None if what is stored has been damaged. Pages must open even then."""
        try:
            return self.condition
        except ValidationError:
            return None

    @property
    def condition(self) -> Condition:
        return read_condition(json.dumps({"kind": self.kind, "params": self.params}))

    @condition.setter
    def condition(self, condition: Condition) -> None:
        self.kind = condition.kind
        self.params = condition.model_dump().get("params")


class Execution(models.Model):
    trigger = models.ForeignKey(Trigger, models.CASCADE, related_name="executions", db_index=False)
    scheduled_at = models.DateTimeField()
    executed_at = models.DateTimeField()
    # More than one for a catch-up.
    slots = models.PositiveIntegerField()
    run_id = models.UUIDField(null=True)
    reason = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["trigger", "scheduled_at"], name="one_firing_per_slot")]


class OpenRun(models.Model):
    """A batch's run whose end has yet to be acted on."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="+")
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="open_runs")
    # By value: deleting the trigger must not turn its run into a manual one.
    trigger_id = models.UUIDField(null=True)
    started_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    # In the order of the run's seeds.
    query_keys = models.JSONField()


class SiteTrouble(models.Model):
    """How many of a batch's runs in a row could not harvest a starting page on this host."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="troubles", db_index=False)
    host = models.CharField(max_length=255)
    runs_in_a_row = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["batch", "host"], name="one_trouble_per_site")]
