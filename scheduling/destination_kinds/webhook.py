"""A webhook, whose requests are signed as the Standard Webhooks specification has it."""

import base64
import hashlib
import hmac
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Annotated, Literal

from pydantic import StringConstraints
from pydantic_core import to_json

from harvester.common.kinds import Shown
from harvester.common.schemas import Line, Strict
from harvester.engine.urls import origin_of
from projects.models import User
from projects.queries.seeds import Url
from scheduling.destination_kinds.base import DestinationKind, Send
from scheduling.destination_kinds.guarded_requests import Request, guarded_requests
from scheduling.destination_kinds.parcels import Parcel

_SECRET_HELP = "Each request is signed with it. It is not shown again."


class WebhookParams(Strict):
    url: Annotated[Url, Shown("Address")]
    secret: Annotated[Line, StringConstraints(min_length=1), Shown(help=_SECRET_HELP, secret=True)]


class Webhook(DestinationKind):
    label = "A webhook"
    # Its path may hold a token.
    private_params = ("url",)

    kind: Literal["webhook"]
    params: WebhookParams

    def summary(self) -> str:
        return origin_of(self.params.url)

    @contextmanager
    def connect(self, author: User) -> Iterator[Send]:
        with guarded_requests() as request:
            yield partial(self._post, request)

    def _post(self, request: Request, parcel: Parcel) -> None:
        now = int(time.time())
        description = parcel.description
        body = to_json({"type": "document.added", "timestamp": description.harvested_at, "data": description})
        signature = hmac.digest(self._signing_key(), f"{parcel.key}.{now}.".encode() + body, hashlib.sha256)
        headers = {
            "Content-Type": "application/json",
            "Idempotency-Key": parcel.key,
            "Webhook-Id": parcel.key,
            "Webhook-Timestamp": str(now),
            "Webhook-Signature": f"v1,{base64.b64encode(signature).decode()}",
        }
        request("POST", self.params.url, headers, body)

    def _signing_key(self) -> bytes:
        secret = self.params.secret
        if secret.startswith("whsec_"):
            with suppress(ValueError):
                return base64.b64decode(secret.removeprefix("whsec_") + "==")
        return secret.encode()
