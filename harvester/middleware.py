"""What holds for every request."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils import timezone
from django.utils.deprecation import MiddlewareMixin

from projects.api.problems import problem
from projects.errors import Forbidden, Refusal
from projects.web import redirect_back

View = Callable[[HttpRequest], HttpResponseBase]

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def is_api(request: HttpRequest) -> bool:
    return request.path.startswith("/v1/")


def content_security_policy(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", _POLICY)
        return response

    return middleware


def viewers_time_zone(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponseBase:
        with timezone.override(None if is_api(request) else getattr(request.user, "timezone", "") or None):
            return get_response(request)

    return middleware


class SignInRequired(LoginRequiredMiddleware):
    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponseBase | None:
        # The API takes tokens only, and checks them itself. Its description is the same for everyone.
        if is_api(request) or request.path.startswith("/.well-known/"):
            return None
        response = super().process_view(request, *view)
        if response is not None and "HX-Request" in request.headers:
            return HttpResponse(status=401, headers={"HX-Refresh": "true"})
        return response


class Refusals(MiddlewareMixin):
    """Shows why a rule refused, so that no view has to."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, Refusal):
            return None
        if isinstance(error, Forbidden) or request.method != "POST":
            return render(request, "403.html", {"exception": error}, status=error.status)
        messages.error(request, str(error))
        return redirect_back(request, "home")

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        # Django answers these before the API is reached.
        if is_api(request) and response.status_code in (404, 405) and "json" not in response.get("Content-Type", ""):
            allowed = {"Allow": response["Allow"]} if "Allow" in response else {}
            return problem(response.status_code, f"There is no route {request.method} {request.path}.", allowed)
        return response
