"""Makes a form that is sent twice count once, as after a double click or a reload.

Django masks the CSRF token anew in every page, so the token and the values together name one filled-in form. A view
that has changed something answers with a redirect, and a repeat gets that same redirect without reaching the view.
"""

import time
from collections.abc import Callable
from contextlib import suppress

from django.contrib import messages
from django.db import DatabaseError, InterfaceError
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.utils.crypto import salted_hmac

from harvester.web.shared.views import redirect_back
from projects.models import Submission

_LONGEST_WAIT_SECONDS = 25
_POLL_SECONDS = 0.05

View = Callable[[HttpRequest], HttpResponseBase]


def count_each_form_once(get_response: View) -> View:
    """Return the middleware that answers a repeated form with the first one's redirect."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if not _is_filled_in_form(request):
            return get_response(request)
        key = _key_of(request)
        give_up_at = time.monotonic() + _LONGEST_WAIT_SECONDS
        while time.monotonic() < give_up_at:
            submission, is_first = Submission.objects.get_or_create(key=key)
            if is_first:
                return _answer_first(request, submission, get_response)
            if submission.led_to:
                return HttpResponseRedirect(submission.led_to)
            time.sleep(_POLL_SECONDS)
        messages.info(request, "You have already sent this, and Harvester is still working on it.")
        return redirect_back(request, "home")

    return middleware


def _is_filled_in_form(request: HttpRequest) -> bool:
    """Tell a form from an API call, and from a page's own requests for its previews."""
    if request.method != "POST" or "HX-Request" in request.headers or request.path.startswith("/v1/"):
        return False
    return request.user.is_authenticated and "csrfmiddlewaretoken" in request.POST


def _key_of(request: HttpRequest) -> str:
    uploads = [(field, upload.name, upload.size) for field, files in request.FILES.lists() for upload in files]
    sent = (request.user.pk, request.path, list(request.POST.lists()), uploads)
    # Keyed, since the values may hold a password.
    return salted_hmac("submission", repr(sent), algorithm="sha256").hexdigest()


def _answer_first(request: HttpRequest, submission: Submission, get_response: View) -> HttpResponseBase:
    response = get_response(request)
    row = Submission.objects.filter(pk=submission.pk)
    with suppress(DatabaseError, InterfaceError):  # The view's own answer says so if the database is away.
        if isinstance(response, HttpResponseRedirect):
            row.update(led_to=response.url)
        else:
            row.delete()  # It showed errors or a file, and may be sent again.
    return response
