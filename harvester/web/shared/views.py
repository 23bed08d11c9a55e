"""What the views of all resources share."""

from collections.abc import Iterable

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.utils.http import content_disposition_header, url_has_allowed_host_and_scheme
from django.utils.text import slugify

from projects.models import User


class SignedInRequest(HttpRequest):
    user: User


def redirect_back(request: HttpRequest, otherwise: str) -> HttpResponse:
    back = request.headers.get("Referer", "")
    is_our_page = url_has_allowed_host_and_scheme(back, request.get_host()) and "//" in back
    return redirect(back if is_our_page else otherwise)


def download(chunks: Iterable[bytes], media_type: str, name: str, ending: str) -> StreamingHttpResponse:
    disposition = content_disposition_header(True, f"{slugify(name) or 'export'}.{ending}") or ""
    return StreamingHttpResponse(chunks, content_type=media_type, headers={"Content-Disposition": disposition})
