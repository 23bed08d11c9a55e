"""Making collections, and who may write to them."""

from django.db import transaction

from collections_app.models import Collection
from harvester.common.errors import Forbidden
from projects import audit
from projects.access import require_analyst
from projects.models import Project, User


def may_write(user: User | None, collection: Collection) -> bool:
    return user is not None and Collection.objects.writable_by(user).filter(pk=collection.pk).exists()


def require_write_access(user: User, collection: Collection) -> None:
    if not may_write(user, collection):
        raise Forbidden(f"Only analysts and managers may harvest into “{collection}”.")


@transaction.atomic
def create_collection(user: User, project: Project, name: str) -> Collection:
    require_analyst(user, project)
    collection = Collection.objects.create(project=project, name=name)
    audit.record(user, "collection.created", collection)
    return collection
