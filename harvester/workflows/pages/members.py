"""Members of a project, and who may see a collection."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from collections_app.models import Collection
from collections_app.views import find_collection
from harvester.workflows import deletion, membership
from harvester.workflows.pages.forms import CollectionForm, HeirForm, MemberForm
from projects.access import require_manager
from projects.accounts.users import find_user
from projects.edit_forms import saves_in_turn
from projects.models import HARVESTING, Project, Role, User
from projects.web import SignedInRequest, find_project, form_page, posted
from scheduling.models import Batch


def members(request: SignedInRequest, project_id: UUID) -> HttpResponse:
    project = find_project(request, project_id)
    require_manager(request.user, project)
    form = MemberForm(posted(request))

    def save() -> HttpResponse:
        user, role = find_user(form.cleaned_data["username"]), Role(form.cleaned_data["role"])
        if membership.batches_stopped_by(project, user, role).exists():
            return redirect(f"member-{role}", project.pk, user.pk)
        membership.set_role(request.user, project, user, role)
        messages.success(request, f"{user} is now {'an' if role == Role.ANALYST else 'a'} {role}.")
        return _after_change(request, project)

    memberships = project.memberships.select_related("user").order_by("user__username")
    return form_page(
        request, form, save, "projects/members.html", project=project, memberships=memberships, roles=Role.choices
    )


def lower_role(request: SignedInRequest, project_id: UUID, user_id: int, role: str = "") -> HttpResponse:
    """Removes or demotes a member, after showing which batches that stops."""
    project = find_project(request, project_id)
    require_manager(request.user, project)
    member = get_object_or_404(User, pk=user_id, memberships__project=project)
    new_role = Role(role) if role else None
    colleagues = User.objects.filter(memberships__project=project, memberships__role__in=HARVESTING).exclude(pk=user_id)
    form = HeirForm(colleagues, posted(request), optional=True)

    def save() -> HttpResponse:
        membership.set_role(request.user, project, member, new_role, heir=form.cleaned_data["username"])
        return _after_change(request, project)

    batches = membership.batches_stopped_by(project, member, new_role)
    context = {"project": project, "member": member, "role": role, "batches": batches}
    return form_page(request, form, save, "projects/lower_role.html", **context)


def _after_change(request: SignedInRequest, project: Project) -> HttpResponse:
    still_manages = Project.objects.visible_to(request.user, (Role.MANAGER,)).filter(pk=project.pk).exists()
    return redirect("members", project.pk) if still_manages else redirect("project-list")


@saves_in_turn(Collection, pk="collection_id")
def collection_settings(request: SignedInRequest, collection_id: UUID) -> HttpResponse:
    collection = find_collection(request, collection_id)
    require_manager(request.user, collection.project)
    form = CollectionForm(collection, posted(request))

    def save() -> HttpResponse:
        wanted = {name: form.cleaned_data[name] for name in ("name", "restricted", "members")}
        membership.change_collection(request.user, collection, **wanted)
        for batch in Batch.objects.filter(collection=collection).exclude(owner=None).with_owner_access():
            if batch.halt_reason:
                messages.warning(request, f"“{batch}” does not run. {batch.halt_reason}")
        return redirect(collection)

    return form_page(request, form, save, "collections/settings.html", collection=collection)


def delete_collection(request: SignedInRequest, collection_id: UUID) -> HttpResponse:
    collection = find_collection(request, collection_id)
    require_manager(request.user, collection.project)
    if request.method == "POST":
        deletion.delete_collection(request.user, collection)
        messages.success(request, f"The collection “{collection}” is deleted.")
        return redirect(collection.project)
    return render(request, "collections/delete.html", {"collection": collection, "batches": collection.batches.all()})
