"""Secrets at rest, under a key that is derived from the installation's secret key."""

import base64
import json
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac


def encrypt(value: Any) -> str:
    return _cipher().encrypt(json.dumps(value).encode()).decode()


def decrypt(token: str) -> Any:
    """Return the value, or None if the secret key is no longer the one that it was stored under."""
    try:
        return json.loads(_cipher().decrypt(token))
    except InvalidToken:
        return None


def _cipher() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(salted_hmac("stored-secrets", "", algorithm="sha256").digest()))
