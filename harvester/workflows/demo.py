"""The project that harvests the demo site."""

from django.conf import settings
from django.db import transaction

from collections_app.collections import create_collection
from harvester import demo_site
from projects.access import active_admins
from projects.models import Project, SavedQuery
from projects.queries.kinds.static_list import url_list_seed
from projects.saved_queries import save_query
from projects.workspaces import create_project
from scheduling.batches import editing, start_runs
from scheduling.models import BatchQuery
from scheduling.schedules.conditions import Interval, IntervalParams
from scheduling.triggers.editing import add_trigger

_NAME = "Harbour notices"


@transaction.atomic
def set_up_demo() -> None:
    """Set up the demo project, but only under `up --demo`, and once there is an admin to own it."""
    admin = active_admins().order_by("pk").first()
    if not settings.DEMO_PORT or admin is None:
        return
    seed = url_list_seed([f"http://127.0.0.1:{settings.DEMO_PORT}{path}" for path in demo_site.PAGES])
    if project := Project.objects.filter(built_in="demo").first():
        # The site may be on another port this time.
        project.queries.filter(name=_NAME).update(seed=seed.stored())
        BatchQuery.objects.filter(batch__project=project, name=_NAME).update(seed=seed.stored())
        return
    project = create_project(admin, "Demo")
    Project.objects.filter(pk=project.pk).update(built_in="demo")
    query = save_query(admin, SavedQuery(project=project), name=_NAME, seed=seed)
    batch = editing.copy_into_new_batch(admin, query, _NAME, tells=True)
    config = batch.config | {"options": {"screenshots": True}}
    editing.change(admin, batch, {"collection": create_collection(admin, project, _NAME), "config": config})
    every_minute = Interval(kind="interval", params=IntervalParams(every="1m"))
    add_trigger(admin, batch, name="", condition=every_minute, in_form=True)
    start_runs.run_now(admin, batch)
