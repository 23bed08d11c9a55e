"""API tokens. Only their hashes are stored."""

import hashlib
import secrets
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from projects import audit
from projects.models import ApiToken, User

_USE_IS_NOTED_EVERY = timedelta(minutes=5)


@transaction.atomic
def create_token(actor: User | None, user: User, name: str) -> tuple[ApiToken, str]:
    secret = f"hv_{secrets.token_urlsafe(32)}"
    token = ApiToken.objects.create(user=user, name=name, sha256=_hash(secret))
    audit.record(actor, "token.created", token, detail=f"For {user}.")
    return token, secret


@transaction.atomic
def revoke_token(token: ApiToken) -> None:
    audit.record(token.user, "token.revoked", token)
    token.delete()


def user_of_token(secret: str) -> User | None:
    token = ApiToken.objects.select_related("user").filter(sha256=_hash(secret), user__is_active=True).first()
    if token is None:
        return None
    now = timezone.now()
    if token.last_used_at is None or now - token.last_used_at > _USE_IS_NOTED_EVERY:
        ApiToken.objects.filter(pk=token.pk).update(last_used_at=now)
    return token.user


def _hash(secret: str) -> str:
    # A fast hash is enough: the secret is 256 random bits, not a password.
    return hashlib.sha256(secret.encode()).hexdigest()
