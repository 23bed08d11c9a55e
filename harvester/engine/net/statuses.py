"""Which HTTP answers are the page, and which are not."""

from http import HTTPStatus

from harvester.engine.failures import Cause, Failure

NOT_MODIFIED = 304
MISSING = (404, 410)
_CAUSES = {401: Cause.BLOCKED, 403: Cause.BLOCKED, 451: Cause.BLOCKED, 429: Cause.RATE_LIMITED}


def require_page(status: int) -> None:
    if status not in (200, 201, 203):
        raise failure_for(status)


def failure_for(status: int) -> Failure:
    if status in MISSING:
        cause = Cause.NOT_FOUND
    elif status >= 500:
        cause = Cause.SERVER_ERROR
    else:
        cause = _CAUSES.get(status, Cause.BAD_ANSWER)
    phrase = next((f" {known.phrase}" for known in HTTPStatus if known == status), "")
    return Failure(cause, f"The site answered {status}{phrase}.", status)
