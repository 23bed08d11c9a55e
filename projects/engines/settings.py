"""The search engines that admins set up."""

from typing import Literal

from django.db import transaction

from harvester.common.encryption import decrypt, encrypt
from harvester.common.errors import Invalid
from harvester.common.flat_kinds import read_flat, with_params_of
from harvester.common.kinds import UnknownKind
from harvester.common.schemas import Name, Strict
from harvester.engine.discover import searches
from projects import audit
from projects.access import require_admin
from projects.engines.kinds import ENGINE_KINDS
from projects.models import SearchEngine, User


@with_params_of(ENGINE_KINDS)
class EngineIn(Strict):
    name: Name
    kind: Literal[ENGINE_KINDS.names]  # type: ignore[name-defined]


@transaction.atomic
def add_engine(admin: User, wanted: EngineIn) -> SearchEngine:
    require_admin(admin)
    if SearchEngine.objects.filter(name__iexact=wanted.name).exists():
        raise Invalid("name", f"There is already an engine named “{wanted.name}”.")
    kind = ENGINE_KINDS.named(wanted.kind)
    params = read_flat(kind, wanted).checked().params.model_dump(mode="json")
    for secret in kind.secret_params():
        params[secret] = encrypt(params[secret])
    engine = SearchEngine.objects.create(name=wanted.name, kind=wanted.kind, params=params)
    audit.record(admin, "search_engine.added", engine)
    return engine


def find_engine(name: str | None) -> searches.SearchClient | None:
    """Return the engine of this name. No name means the first that was set up."""
    engines = SearchEngine.objects.order_by("created_at")
    if name:
        engines = engines.filter(name__iexact=name)
    stored = engines.first()
    if stored is None:
        return None
    try:
        kind = ENGINE_KINDS.named(stored.kind)
    except UnknownKind as error:
        return searches.UnusableSearch(url="", reason=str(error))
    secrets = {secret: decrypt(stored.params[secret]) or "" for secret in kind.secret_params()}
    return kind.restored(stored.params | secrets).engine()
