"""RFC 3161 time stamps of a chain's head."""

import hashlib
import secrets
import urllib.request
from datetime import datetime
from http.client import HTTPException
from typing import TypedDict

from asn1crypto import tsp

_SECONDS = 10
_MOST_BYTES = 2**20


class BadStamp(Exception):
    pass


class _Imprint(TypedDict):
    hashed_message: bytes


class _Statement(TypedDict):
    """What an authority signs: RFC 3161's TSTInfo, as far as it is read here."""

    message_imprint: _Imprint
    gen_time: datetime
    nonce: int | None


def request_stamp(authority: str, head: str, proxy: str = "") -> bytes:
    """Ask for a stamp of `head`, and return the authority's whole reply, as `openssl ts -verify` reads it."""
    nonce = secrets.randbits(63)
    imprint = {"hash_algorithm": {"algorithm": "sha256"}, "hashed_message": hashlib.sha256(head.encode()).digest()}
    query = tsp.TimeStampReq({"version": "v1", "message_imprint": imprint, "nonce": nonce, "cert_req": True})
    request = urllib.request.Request(authority, query.dump(), {"Content-Type": "application/timestamp-query"})
    proxies = {"http": proxy, "https": proxy} if proxy else {}
    opener = urllib.request.build_opener(urllib.request.ProxyHandler(proxies))
    try:
        with opener.open(request, timeout=_SECONDS) as answer:
            reply: bytes = answer.read(_MOST_BYTES)
    except (OSError, HTTPException) as error:
        raise BadStamp(f"the authority gave no stamp: {error}") from None
    if _statement(reply, head)["nonce"] != nonce:
        raise BadStamp("the stamp answers another request")
    return reply


def stamped_at(reply: bytes, head: str) -> datetime:
    """Return the time of a stamp. Who signed it is not checked: which authorities to trust is the reader's choice."""
    return _statement(reply, head)["gen_time"]


def _statement(reply: bytes, head: str) -> _Statement:
    try:
        content = tsp.TimeStampResp.load(reply)["time_stamp_token"]["content"]["encap_content_info"]["content"]
        statement: _Statement = content.parsed.native
        digest = statement["message_imprint"]["hashed_message"]
    except (ValueError, TypeError, KeyError, AttributeError):
        raise BadStamp("the reply holds no time stamp") from None
    if digest != hashlib.sha256(head.encode()).digest():
        raise BadStamp("the stamp is for something else")
    return statement


def stamp_problems(number: int, reply: bytes, head: str) -> list[str]:
    try:
        stamped_at(reply, head)
    except BadStamp as error:
        return [f"The time stamp of record {number} does not hold: {error}."]
    return []
