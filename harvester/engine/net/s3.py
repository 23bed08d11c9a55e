"""Signed S3 addresses. Our own HTTP client then asks for them, so that its guard and limits hold there too."""

from functools import lru_cache
from typing import Any

from harvester.engine.net.logins import Login
from harvester.engine.urls import host_of


def signed_url(url: str, login: Login | None, operation: str, **parameters: str) -> str:
    secret = login.secret if login and login.covers(url) else {}
    signer = _s3_signer(
        key_id=secret.get("key_id") or None,
        secret_key=secret.get("secret_key") or None,
        endpoint=secret.get("endpoint") or None,
        region=secret.get("region") or None,
    )
    return str(signer.generate_presigned_url(operation, {"Bucket": host_of(url), **parameters}))


@lru_cache(maxsize=32)
def _s3_signer(key_id: str | None, secret_key: str | None, endpoint: str | None, region: str | None) -> Any:
    """Return a client that only signs. Given keys or none at all, it never looks for the machine's own credentials."""
    import botocore.session  # Slow to import, and few runs need it.
    from botocore.config import Config

    config = Config(
        signature_version="s3v4" if key_id else botocore.UNSIGNED,
        s3={"addressing_style": "path" if endpoint else "virtual"},
        ignore_configured_endpoint_urls=True,
    )
    keys = {"aws_access_key_id": key_id or "none", "aws_secret_access_key": secret_key or "none"}
    return botocore.session.Session().create_client(
        "s3", region or "us-east-1", endpoint_url=endpoint, config=config, **keys
    )
