"""Adding, changing and removing destinations, and what each kind needs."""

from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import unquote
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from pydantic import Field, RootModel, StringConstraints

from harvester.engine.urls import origin_of
from projects import audit
from projects.encryption import encrypt
from projects.errors import Conflict, Invalid
from projects.models import SiteLogin, User
from projects.outbox.retrying import try_now, with_backlog
from projects.queries.seeds import Address, Url
from projects.schemas import Line, Strict
from scheduling.batches.access import lock_for_editor, require_editor
from scheduling.models import Batch, Destination

MOST_DESTINATIONS = 10


class FolderParams(Strict):
    path: Annotated[Line, StringConstraints(min_length=1, max_length=1000)] = Field(
        description="Under a root that the admin allows. A relative one lies under the first."
    )


class S3Params(Strict):
    url: Address = Field(examples=["s3://bucket/prefix"], description="The caller needs an S3 login for the bucket.")


class WebhookParams(Strict):
    url: Url
    secret: Annotated[Line, StringConstraints(min_length=1)]


class Folder(Strict):
    kind: Literal["folder"]
    params: FolderParams


class S3(Strict):
    kind: Literal["s3"]
    params: S3Params


class Webhook(Strict):
    kind: Literal["webhook"]
    params: WebhookParams


class DestinationIn(RootModel[Annotated[Folder | S3 | Webhook, Field(discriminator="kind")]]):
    pass


def destinations_of(batch: Batch) -> QuerySet[Destination]:
    return with_backlog(batch.destinations.select_related("author").order_by("created_at"), "shipments")


def find_destination(user: User, destination_id: UUID) -> Destination:
    visible = Destination.objects.filter(batch__in=Batch.objects.visible_to(user))
    destination: Destination = get_object_or_404(with_backlog(visible, "shipments"), pk=destination_id)
    return destination


@transaction.atomic
def add_destination(user: User, batch: Batch, wanted: Folder | S3 | Webhook) -> Destination:
    """It gets what runs find from now on."""
    batch = lock_for_editor(user, batch)
    if batch.destinations.count() >= MOST_DESTINATIONS:
        raise Conflict(f"A batch has at most {MOST_DESTINATIONS} destinations.")
    params = _usable_params(user, wanted)
    destination = batch.destinations.create(author=user, kind=wanted.kind, sealed_params=encrypt(params))
    audit.record(user, "batch.destination_added", batch, str(destination))
    return find_destination(user, destination.pk)


@transaction.atomic
def change_destination(user: User, destination: Destination, wanted: Folder | S3 | Webhook) -> None:
    """Keep its backlog, and try that at once. From now on it sends with the rights and logins of `user`."""
    batch = lock_for_editor(user, destination.batch)
    params = _usable_params(user, wanted)
    keeps_secret = "secret" in params and params["secret"] == destination.params.get("secret")
    if keeps_secret and destination.author != user and params["url"] != destination.params["url"]:
        raise Invalid("secret", "Someone else set this secret. To send to another address, give one of your own.")
    row = Destination.objects.filter(pk=destination.pk)
    row.update(author=user, kind=wanted.kind, sealed_params=encrypt(params))
    try_now(row)
    audit.record(user, "batch.destination_changed", batch, f"From {destination} to {row.get()}.")


def hand_over_destinations(actor: User, destinations: QuerySet[Destination], heir: User) -> list[Destination]:
    """Make them send with the rights and logins of `heir`, backlogs included. The caller has checked access."""
    handed = list(destinations.select_related("batch").order_by("created_at"))
    rows = Destination.objects.filter(pk__in=[destination.pk for destination in handed])
    rows.update(author=heir)
    try_now(rows)
    for destination in handed:
        audit.record(actor, "batch.destination_reassigned", destination.batch, f"{destination}, to {heir}.")
    return handed


def lacks_login(destination: Destination, user: User) -> bool:
    """Say whether `user` would have to enter an S3 login before it could send in their name."""
    url = destination.params.get("url", "")
    return destination.kind == "s3" and not is_allowed_prefix(url) and not login_for(user, url)


def _usable_params(user: User, wanted: Folder | S3 | Webhook) -> dict[str, str]:
    params = wanted.params.model_dump()
    if isinstance(wanted, Folder):
        params["path"] = str(allowed_folder(wanted.params.path))
    elif isinstance(wanted, S3):
        url = params["url"] = wanted.params.url.rstrip("/")
        if not url.startswith("s3://") or {".", ".."} & set(unquote(url).split("/")):
            raise Invalid("url", "This must look like s3://bucket/prefix.")
        if not is_allowed_prefix(url) and not login_for(user, url):
            raise Invalid("url", f"You have no S3 login for {origin_of(url)}. Add one under Logins first.")
    return params


@transaction.atomic
def remove_destination(user: User, destination: Destination) -> None:
    audit.record(user, "batch.destination_removed", lock_for_editor(user, destination.batch), str(destination))
    destination.delete()


def retry(user: User, destination: Destination) -> None:
    require_editor(user, destination.batch)
    try_now(Destination.objects.filter(pk=destination.pk))


def folder_roots() -> list[str]:
    return [root for root in settings.DESTINATION_ROOTS if "://" not in root]


def allowed_folder(typed: str) -> Path:
    """With its links followed, which could lead out of the root."""
    roots = folder_roots()
    try:
        path = (Path(roots[0]) / typed.strip()).resolve() if roots else None
    except (OSError, RuntimeError):
        path = None
    if path is None or not any(path.is_relative_to(root) for root in roots):
        allowed = f"The folder must lie under {' or '.join(roots)}." if roots else "No folder is allowed."
        raise Invalid("path", f"{allowed} An admin can allow others with HARVESTER_DESTINATION_ROOTS.")
    return path


def is_allowed_prefix(url: str) -> bool:
    """Whether the admin lets anyone write there with the machine's own credentials."""
    return any(f"{url}/".startswith(f"{root}/") for root in settings.DESTINATION_ROOTS)


def login_for(user: User, url: str) -> SiteLogin | None:
    return user.logins.filter(kind=SiteLogin.Kind.S3, site=origin_of(url)).order_by("created_at").last()
