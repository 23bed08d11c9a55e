"""Whose rights a batch runs with."""

from django.db import transaction
from django.db.models import QuerySet

from harvester.common.errors import Conflict, Forbidden, Invalid
from harvester.common.retry_queue import try_now
from projects import audit
from projects.access import require_admin
from projects.models import User
from scheduling.alerts.create import alert, those_responsible
from scheduling.batches.access import lock, lock_for_editor, may_edit
from scheduling.models import Batch, BatchQuerySet, Destination


@transaction.atomic
def take_ownership(user: User, batch: Batch) -> None:
    """Make `user` the owner of a batch that has none."""
    batch = lock_for_editor(user, batch)
    if batch.owner_id == user.pk:
        return
    if not Batch.objects.filter(pk=batch.pk, owner=None).update(owner=user, halt_reported=False):
        raise Conflict(f"“{batch}” already has an owner: {batch.owner}.")
    audit.record(user, "batch.ownership_taken", batch)


@transaction.atomic
def give_up_ownership(user: User, batch: Batch) -> None:
    if not Batch.objects.filter(pk=batch.pk, owner=user).update(owner=None, halt_reported=False):
        raise Forbidden("Only its owner may remove themselves from a batch.")
    audit.record(user, "batch.ownership_removed", batch)
    report_halts(Batch.objects.filter(pk=batch.pk), f"{user} gave it up.")


def reassign(admin: User, batch: Batch, new_owner: User | None) -> None:
    require_admin(admin)
    hand_over(admin, batch, new_owner)


@transaction.atomic
def hand_over(actor: User, batch: Batch, new_owner: User | None, *, owner_leaves: bool = False) -> None:
    """Give a batch a new owner. The caller has checked that `actor` may decide this.

    Destinations go along if their author can no longer send with them, or is the owner and leaves.
    """
    batch = lock_for_editor(actor, batch)
    if new_owner and not may_edit(new_owner, batch):
        where = batch.collection or batch.project
        raise Invalid("username", f"{new_owner} may not harvest into “{where}”, which “{batch}” needs.")
    if batch.owner == new_owner:
        return
    audit.record(actor, "batch.reassigned", batch, detail=f"From {batch.owner or 'no one'} to {new_owner or 'no one'}.")
    Batch.objects.filter(pk=batch.pk).update(owner=new_owner, halt_reported=False)
    if new_owner:
        leaver = batch.owner if owner_leaves else None
        batch.owner = new_owner
        handed = hand_over_destinations(actor, _stranded_destinations(batch, leaver), new_owner)
        message = _message_to_new_owner(actor, batch, new_owner=new_owner, handed=handed)
        alert([new_owner], batch, kind="ownership_assigned", message=message)
    else:
        report_halts(Batch.objects.filter(pk=batch.pk))


def _message_to_new_owner(actor: User, batch: Batch, *, new_owner: User, handed: list[Destination]) -> str:
    sentences = [f"{actor} made you the owner of “{batch}”. It runs with your rights."]
    if handed:
        sentences.append(f"So do its destinations {', '.join(map(str, handed))}.")
    lacking = [f"“{query}”" for query in batch.queries_lacking_login]
    lacking += [str(destination) for destination in handed if lacks_login(destination, new_owner)]
    if lacking:
        sentences.append(f"Enter a login of your own for: {', '.join(lacking)}.")
    return " ".join(sentences)


def _stranded_destinations(batch: Batch, leaver: User | None) -> QuerySet[Destination]:
    authors = User.objects.filter(pk__in=batch.destinations.values("author"))
    staying = [author for author in authors if author != leaver]
    able = [author for author in staying if Batch.objects.visible_to(author).filter(pk=batch.pk).exists()]
    return batch.destinations.exclude(author__in=able)


def require_owner_can_follow(batch: Batch) -> None:
    """Refuse a new target that the owner may not write to, since the edit would stop the batch."""
    if batch.owner and not may_edit(batch.owner, batch):
        raise Invalid("collection_id", f"The batch's owner, {batch.owner}, may not harvest into “{batch.collection}”.")


@transaction.atomic
def report_halts(batches: BatchQuerySet, remark: str = "") -> None:
    """Tell the managers, once, of each of these batches that cannot run with its owner's rights."""
    for batch in batches.with_owner_access().select_related("owner", "project", "collection").order_by("pk"):
        is_halted = bool(batch.halt_reason)
        changed = Batch.objects.filter(pk=batch.pk, halt_reported=not is_halted).update(halt_reported=is_halted)
        if changed and is_halted:
            if batch.owner:
                kind = "no_access"
                remedy = "Restore the access, or ask an admin to reassign it."
            else:
                kind = "no_owner"
                remedy = "Edit it to take it over."
            message = " ".join(filter(None, [f"“{batch}” no longer runs.", batch.halt_reason, remark, remedy]))
            batch.halt_reported = True
            alert(those_responsible(batch), batch, kind=kind, message=message)


@transaction.atomic
def set_watching(user: User, batch: Batch, watching: bool) -> None:
    if not lock(batch.pk):
        return
    if watching:
        batch.watchers.add(user)
    else:
        batch.watchers.remove(user)


def hand_over_destinations(actor: User, destinations: QuerySet[Destination], heir: User) -> list[Destination]:
    """Make them send with the rights and logins of `heir`, backlogs included. The caller has checked access."""
    handed = list(destinations.select_related("batch").order_by("created_at"))
    rows = Destination.objects.filter(pk__in=[destination.pk for destination in handed])
    rows.update(author=heir)
    try_now(rows)
    for destination in handed:
        audit.record(actor, "batch.destination_reassigned", destination.batch, detail=f"{destination}, to {heir}.")
    return handed


def lacks_login(destination: Destination, user: User) -> bool:
    """Say whether `user` would have to enter a login before it could send in their name."""
    return destination.target is not None and destination.target.lacks_login(user)
