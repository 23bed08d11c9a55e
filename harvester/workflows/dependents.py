"""Deleting a login or a search engine: what uses it, and telling its owners."""

from dataclasses import dataclass, field
from typing import TypeVar

from django.db import transaction
from django.db.models import Q

from collections_app.query_access import queries_visible_to
from projects import audit
from projects.access import require_admin
from projects.channels.sending import raise_alerts
from projects.models import Alert, SavedQuery, SearchEngine, SiteLogin, User
from scheduling.alerts.create import alert, those_responsible
from scheduling.models import Batch, BatchQuery, Destination

Query = TypeVar("Query", BatchQuery, SavedQuery)


@dataclass
class Dependents:
    batches: list[Batch] = field(default_factory=list)
    queries: list[SavedQuery] = field(default_factory=list)

    def visible_to(self, user: User) -> "Dependents":
        batches = Batch.objects.visible_to(user).filter(pk__in=[batch.pk for batch in self.batches])
        queries = queries_visible_to(user).filter(pk__in=[query.pk for query in self.queries])
        return Dependents(list(batches.order_by("name")), list(queries.order_by("name")))


def dependents_of_login(login: SiteLogin) -> Dependents:
    """Return the queries that sign in with it, and the batches that have such a query or send with it."""
    signs_in = Q(seed__params__login_id=str(login.pk))
    sending = [
        destination.batch_id
        for destination in Destination.objects.filter(author=login.owner_id)
        if destination.target and destination.target.login_of(login.owner) == login
    ]
    batches = Batch.objects.filter(Q(pk__in=BatchQuery.objects.filter(signs_in).values("batch")) | Q(pk__in=sending))
    return Dependents(list(batches.order_by("name")), list(SavedQuery.objects.filter(signs_in).order_by("name")))


@transaction.atomic
def delete_login(login: SiteLogin) -> None:
    """Delete a login. The queries keep naming it, so that none goes on without signing in."""
    reason = f"{login.owner} deleted the login for {login.site}"
    _tell(
        dependents_of_login(login),
        login.owner,
        kind="login_deleted",
        reason=reason,
        remedy="Choose another login in it.",
    )
    audit.record(login.owner, "login.deleted", login)
    login.delete()


def dependents_of_engine(engine: SearchEngine) -> Dependents:
    batch_ids = [query.batch_id for query in _searches_with(engine, BatchQuery)]
    return Dependents(list(Batch.objects.filter(pk__in=batch_ids).order_by("name")), _searches_with(engine, SavedQuery))


@transaction.atomic
def remove_engine(admin: User, engine: SearchEngine) -> None:
    """Remove a search engine.

    A query that used it as the first engine is given its name, so that it does not move to the next.
    """
    require_admin(admin)
    reason = f"{admin} removed the search engine “{engine}”"
    _tell(
        dependents_of_engine(engine), admin, kind="engine_removed", reason=reason, remedy="Choose another engine in it."
    )
    queries: list[BatchQuery | SavedQuery] = [*_searches_with(engine, BatchQuery), *_searches_with(engine, SavedQuery)]
    for query in queries:
        query.seed["params"].setdefault("engine", engine.name)
        query.save(update_fields=["seed"])
    audit.record(admin, "search_engine.removed", engine)
    engine.delete()


def _searches_with(engine: SearchEngine, kind: type[Query]) -> list[Query]:
    is_first = engine == SearchEngine.objects.order_by("created_at").first()
    default = engine.name if is_first else ""
    searches = kind.objects.filter(seed__kind="search").order_by("name")
    return [each for each in searches if each.seed["params"].get("engine", default).lower() == engine.name.lower()]


def _tell(dependents: Dependents, actor: User, *, kind: str, reason: str, remedy: str) -> None:
    for batch in dependents.batches:
        message = f"{reason}, which “{batch}” uses. That part of the batch fails until it is mended. {remedy}"
        alert(those_responsible(batch), batch, kind=kind, message=message)
    for query in dependents.queries:
        if query.editor and query.editor != actor:
            message = f"{reason}, which your saved query “{query}” uses. {remedy}"
            raise_alerts([Alert(user=query.editor, kind=kind, message=message, project=query.project)])
