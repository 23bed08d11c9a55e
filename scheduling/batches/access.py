"""Finding a batch for a user, and holding it while it is changed."""

from uuid import UUID

from django.http import Http404
from django.shortcuts import get_object_or_404

from harvester.common.errors import Forbidden
from projects.models import User
from scheduling.batches.concerns import with_state
from scheduling.models import Batch


def find_batch(user: User, batch_id: UUID) -> Batch:
    batches = with_state(Batch.objects.visible_to(user)).select_related("project", "collection", "owner")
    batch: Batch = get_object_or_404(batches, pk=batch_id)
    return batch


def may_edit(user: User | None, batch: Batch) -> bool:
    return user is not None and Batch.objects.editable_by(user).filter(pk=batch.pk).exists()


def require_editor(user: User, batch: Batch) -> None:
    if not may_edit(user, batch):
        raise Forbidden(f"Only analysts and managers of “{batch.project}” may change or run its batches.")


def lock(batch_id: UUID) -> Batch | None:
    """Lock a batch, and return it as it now stands.

    Whatever changes a batch or its triggers, or starts its runs, holds this lock.
    """
    return Batch.objects.select_for_update(no_key=True).filter(pk=batch_id).first()


def lock_for_editor(user: User, batch: Batch) -> Batch:
    locked = lock(batch.pk)
    if locked is None:
        raise Http404("This batch has been deleted.")
    require_editor(user, locked)
    return locked
