"""Carries a new secret across a redirect, to the one page that shows it."""

from typing import Any

from django.http import HttpRequest

from harvester.common.encryption import decrypt, encrypt


def keep_for_next_page(request: HttpRequest, name: str, secret: Any) -> None:
    request.session[f"shown once: {name}"] = encrypt(secret)


def take_kept(request: HttpRequest, name: str) -> Any:
    """Return the secret and forget it, or return None if there is none."""
    sealed = request.session.pop(f"shown once: {name}", None)
    return decrypt(sealed) if sealed else None
