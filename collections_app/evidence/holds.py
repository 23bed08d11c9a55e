"""Legal holds, under which nothing in a collection can be deleted."""

from django.db import transaction
from django.db.models import QuerySet

from collections_app.models import Collection
from harvester.common.errors import Conflict
from projects import audit
from projects.access import require_manager
from projects.models import User


@transaction.atomic
def set_hold(user: User, collection: Collection, on_hold: bool) -> None:
    require_manager(user, collection.project)
    collection.on_hold = on_hold
    if Collection.objects.filter(pk=collection.pk).exclude(on_hold=on_hold).update(on_hold=on_hold):
        audit.record(user, "collection.held" if on_hold else "collection.released", collection)


def lock_unless_held(collections: QuerySet[Collection], *, keeps_runs_out: bool = False) -> list[Collection]:
    """Lock the collections and return them, or refuse if one is on hold.

    With `keeps_runs_out`, no run can be made for them meanwhile. The caller must then wait for no batch's lock.
    """
    locked = list(collections.select_for_update(no_key=not keeps_runs_out).order_by("pk"))
    for collection in locked:
        if collection.on_hold:
            raise Conflict(f"“{collection}” is on hold, so nothing in it can be deleted.")
    return locked
