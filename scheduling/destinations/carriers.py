"""How a document reaches each kind of destination. Sending one twice does no harm."""

import asyncio
import base64
import binascii
import hashlib
import hmac
import mimetypes
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from urllib.parse import unquote, urlsplit
from uuid import uuid5

import fsspec
from django.conf import settings
from pydantic_core import to_json

from collections_app.documents.sources import Evidence, source_of
from collections_app.models import Document
from harvester.engine.failures import Failure
from harvester.engine.http import HttpClient
from harvester.engine.logins import Login
from harvester.engine.s3 import signed_url
from harvester.engine.throttle import Gates
from harvester.engine.urls import origin_of
from projects.logins.storing import OpenedLogin
from projects.models import User
from projects.outbox.retrying import NotSent
from scheduling.destinations.editing import allowed_folder, is_allowed_prefix, login_for
from scheduling.models import Destination

Request = Callable[[str, str, dict[str, str], bytes], None]


@contextmanager
def carrier_for(destination: Destination, author: User) -> Iterator[Callable[[Document], None]]:
    url = destination.params.get("url", "")
    if destination.kind == "folder":
        yield partial(_as_files, partial(_write, allowed_folder(destination.params["path"])), destination)
    elif destination.kind == "webhook":
        with _requests() as request:
            yield partial(_post, request, destination)
    elif (stored := login_for(author, url)) and (opened := OpenedLogin.open(str(stored.pk), author, "")):
        with _requests() as request:
            yield partial(_as_files, partial(_put, request, opened.login, url), destination)
    elif is_allowed_prefix(url):
        yield partial(_as_files, partial(_upload, url), destination)
    else:
        raise NotSent(f"{author} has no S3 login for {origin_of(url)}.")


def _description(destination: Destination, document: Document) -> dict[str, object]:
    return {
        "id": document.uuid,
        "job_id": destination.batch_id,
        "collection_id": document.collection_id,
        "url": document.page.url,
        **{name: getattr(document, name) for name in ("version", "harvested_at", "title", "author", "published_on")},
        "sha256": Evidence(document).body_sha256,
        "text": document.text,
    }


def _as_files(store: Callable[[str, bytes], None], destination: Destination, document: Document) -> None:
    """The description comes last, so that whoever finds it finds the source too. No site has a say in the names."""
    response = source_of(Evidence(document).first).response
    source = f"{document.uuid}.source{mimetypes.guess_extension(response.media_type) or ''}"
    store(source, response.body)
    store(f"{document.uuid}.json", to_json(_description(destination, document) | {"source": source}, indent=2))


def _write(folder: Path, name: str, content: bytes) -> None:
    draft = folder / f".{name}.part"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        draft.unlink(missing_ok=True)
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(folder / name)
    except OSError as error:
        raise NotSent(f"The folder cannot be written to: {error.strerror}.") from None


def _put(request: Request, login: Login, url: str, name: str, content: bytes) -> None:
    key = f"{unquote(urlsplit(url).path)}/{name}".lstrip("/")
    request("PUT", signed_url(url, login, "put_object", Key=key), {}, content)


def _upload(url: str, name: str, content: bytes) -> None:
    try:
        files, path = fsspec.url_to_fs(unquote(url))
        files.pipe_file(f"{path}/{name}", content)
    except Exception as error:  # s3fs passes on those of botocore as well as its own.
        raise NotSent(f"S3 did not take the file ({type(error).__name__}).") from None


def _post(request: Request, destination: Destination, document: Document) -> None:
    """Signed as the Standard Webhooks specification has it."""
    key, now, secret = str(uuid5(destination.pk, str(document.uuid))), int(time.time()), destination.params["secret"]
    event = {"type": "document.added", "timestamp": document.harvested_at, "data": _description(destination, document)}
    body = to_json(event)
    signature = hmac.digest(_signing_key(secret), f"{key}.{now}.".encode() + body, hashlib.sha256)
    headers = {
        "Content-Type": "application/json",
        "Idempotency-Key": key,
        "Webhook-Id": key,
        "Webhook-Timestamp": str(now),
        "Webhook-Signature": f"v1,{base64.b64encode(signature).decode()}",
    }
    request("POST", destination.params["url"], headers, body)


def _signing_key(secret: str) -> bytes:
    with suppress(binascii.Error, ValueError):
        if secret.startswith("whsec_"):
            return base64.b64decode(secret.removeprefix("whsec_") + "==")
    return secret.encode()


@contextmanager
def _requests() -> Iterator[Request]:
    async def open_client() -> HttpClient:
        return HttpClient(settings.ADDRESS_GUARD, Gates(1))

    def request(method: str, url: str, headers: dict[str, str], body: bytes) -> None:
        try:
            status = runner.run(client.send(method, url, headers, body)).status
        except Failure as failure:
            raise NotSent(failure.detail) from None
        if not 200 <= status < 300:
            raise NotSent(f"It answered {status}.")

    with asyncio.Runner() as runner:
        client = runner.run(open_client())
        try:
            yield request
        finally:
            runner.run(client.close())
