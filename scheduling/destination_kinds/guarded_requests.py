"""HTTP requests to a destination. They pass the address guard, and follow no redirect."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.conf import settings

from harvester.common.retry_queue import NotSent
from harvester.engine.failures import Failure

# Takes the method, address, headers and body. Raises `NotSent` unless the answer is a success.
Request = Callable[[str, str, dict[str, str], bytes], None]


@contextmanager
def guarded_requests() -> Iterator[Request]:
    # Slow to import, and a scheduler seldom needs them.
    from harvester.engine.net.http import HttpClient
    from harvester.engine.net.throttle import Gates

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
