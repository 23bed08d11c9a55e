"""What admins do when people leave, come back or change their duties."""

from django.db import transaction
from django.db.models import F

from collections_app.models import Collection, Run
from harvester.workflows.membership import changing_access, set_role
from projects import audit
from projects.access import require_admin
from projects.errors import Conflict, Invalid
from projects.models import Project, Role, User
from scheduling.batches import ownership
from scheduling.models import Batch


@transaction.atomic
def hand_over_everything(admin: User, leaver: User, heir: User, *, with_personal_project: bool) -> None:
    """All of the leaver's batches, or none if the heir lacks access to one."""
    require_admin(admin)
    if heir == leaver:
        raise Invalid("username", "Choose someone else.")
    if with_personal_project and (project := Project.objects.filter(personal_for=leaver).first()):
        Project.objects.filter(pk=project.pk).update(personal_for=None)
        set_role(admin, project, heir, Role.MANAGER)
    for batch in leaver.batches.order_by("pk"):
        ownership.reassign(admin, batch, heir)


def set_status(admin: User, user: User, *, active: bool, is_admin: bool) -> None:
    """A deactivated user's sessions and password links end for good. Their tokens work again once they are active."""
    require_admin(admin)
    if user == admin and not (active and is_admin):
        raise Conflict("You cannot take away your own access. Ask another admin.")
    writing_to = Collection.objects.filter(pk__in=Run.objects.active().filter(owner=user).values("collection"))
    with changing_access(writing_to, Batch.objects.filter(owner=user)):
        if user.is_active != active:
            audit.record(admin, "user.activated" if active else "user.deactivated", user)
        if user.is_superuser != is_admin:
            audit.record(admin, "user.made_admin" if is_admin else "user.no_longer_admin", user)
        if not active:
            ended = {"session_number": F("session_number") + 1, "link_number": F("link_number") + 1}
            User.objects.filter(pk=user.pk).update(**ended)
        user.is_active = active
        user.is_superuser = is_admin
        user.save(update_fields=["is_active", "is_superuser"])


@transaction.atomic
def delete_user(admin: User, user: User) -> None:
    """Projects, documents and batches stay. The batches wait for a new owner."""
    require_admin(admin)
    if user == admin:
        raise Conflict("You cannot delete yourself. Ask another admin.")
    orphans = Batch.objects.filter(pk__in=list(user.batches.values_list("pk", flat=True)))
    audit.record(admin, "user.deleted", user)
    remark = f"The user {user} was deleted."
    user.delete()
    orphans.update(halt_reported=False)
    ownership.report_halts(orphans, remark)
