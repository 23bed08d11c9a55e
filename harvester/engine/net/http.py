"""Plain HTTP: redirects, retries and size limits, behind the address guard and each host's gate."""

import asyncio
import socket
import time
from collections.abc import Mapping

import aiohttp
import yarl
from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.helpers import is_ip_address

from harvester.engine.failures import Cause, Failure
from harvester.engine.net.address_guard import AddressGuard
from harvester.engine.net.logins import Login
from harvester.engine.net.response import Response
from harvester.engine.net.throttle import Gates
from harvester.engine.urls import InvalidUrl, host_of, parse_url
from harvester.engine.urls.blocklist import NOTHING_BLOCKED, Blocklist

# One name by HTTP and by browser, so that a site shows both the same page.
USER_AGENT = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/140.0 Harvester/0.1"
MAX_BODY_BYTES = 50 * 2**20
DRIPPING_AFTER_SECONDS = 10
SLOWEST_BYTES_A_SECOND = 1_000
MAX_REDIRECTS = 20
SEND_SECONDS = 20
PAUSES_BETWEEN_TRIES = (0.25, 1.0)
TIMEOUT = aiohttp.ClientTimeout(total=90, sock_connect=10, sock_read=20)

_HEADERS = {"User-Agent": USER_AGENT, "Accept": "text/html,application/xhtml+xml,*/*;q=0.8", "Accept-Language": "en-US"}
_REDIRECTS = (301, 302, 303, 307, 308)


class HttpClient:
    def __init__(self, guard: AddressGuard, gates: Gates) -> None:
        self._guard = guard
        self._gates = gates
        self._session = _session(aiohttp.TCPConnector(resolver=_GuardedResolver(guard), limit=0))
        # It only ever connects to the proxy, which may itself be at a private address.
        self._proxied = _session(aiohttp.TCPConnector(limit=0), guard.proxy) if guard.proxy else self._session

    async def close(self) -> None:
        await self._session.close()
        await self._proxied.close()

    async def get(
        self,
        url: str,
        headers: Mapping[str, str] | None = None,
        only_for: str | None = None,
        login: Login | None = None,
        blocklist: Blocklist = NOTHING_BLOCKED,
    ) -> Response:
        """Follow redirects to the last answer. With `only_for`, just that address gets `headers`."""
        redirects: list[tuple[int, str]] = []
        jar: aiohttp.CookieJar | None = None
        for _ in range(MAX_REDIRECTS + 1):
            blocklist.require_allowed(url)
            target = yarl.URL(url, encoded=True)
            cookies = {name: morsel.value for name, morsel in jar.filter_cookies(target).items()} if jar else {}
            sent = dict(headers or {}) if only_for in (None, url) else {}
            if login:
                sent |= login.headers_for(url)
                cookies |= login.cookies_for(url)
            response = await self._get_with_retries(url, sent, cookies)
            if login:
                login.absorb(url, response.headers)
            if response.status not in _REDIRECTS or not response.header("location"):
                response.redirects = redirects
                response.cookies = cookies
                return response
            redirects.append((response.status, url))
            # Consent and session checks set a cookie and redirect. It lasts for this one fetch.
            if jar is None:
                jar = aiohttp.CookieJar(unsafe=True, quote_cookie=False)
            if not (login and login.covers(url)):
                set_cookies = [value for name, value in response.headers if name.lower() == "set-cookie"]
                jar.update_cookies_from_headers(set_cookies, target)
            try:
                url = parse_url(response.header("location"), base=url).href
            except InvalidUrl as error:
                raise Failure(Cause.BAD_ANSWER, f"The page redirects to an address that {error}.") from None
        raise Failure(Cause.BAD_ANSWER, f"The page redirects more than {MAX_REDIRECTS} times.")

    async def send(self, method: str, url: str, headers: Mapping[str, str], body: bytes) -> Response:
        """Send a request once, and to this address only: a redirect is the answer."""
        try:
            async with asyncio.timeout(SEND_SECONDS):
                return await self._request(url, headers, cookies={}, method=method, body=body)
        except (aiohttp.ClientError, OSError) as error:
            raise _explain(error, host_of(url)) from None

    async def _get_with_retries(self, url: str, headers: Mapping[str, str] | None, cookies: dict[str, str]) -> Response:
        gate = self._gates[host_of(url)]
        pauses = iter(PAUSES_BETWEEN_TRIES)
        while True:
            pause = next(pauses, None)
            async with gate:
                try:
                    response = await self._request(url, headers, cookies)
                except (aiohttp.ClientError, OSError) as error:
                    if isinstance(error, TimeoutError):
                        gate.struggled()
                    if pause is None:
                        raise _explain(error, host_of(url)) from None
                else:
                    gate.answered(response.status, response.header("retry-after"))
                    is_worth_retrying = response.status >= 500 or response.status in (408, 429)
                    if pause is None or not is_worth_retrying:
                        return response
            await asyncio.sleep(pause)

    async def _request(
        self,
        url: str,
        headers: Mapping[str, str] | None,
        cookies: dict[str, str],
        method: str = "GET",
        body: bytes | None = None,
    ) -> Response:
        target = yarl.URL(url, encoded=True)
        # aiohttp asks no resolver about a numeric host.
        if is_ip_address(target.raw_host):
            await self._guard.resolve(target.raw_host or "", target.port or 0)
        if cookies:
            headers = {**(headers or {}), "Cookie": "; ".join(f"{name}={value}" for name, value in cookies.items())}
        is_proxied = await self._guard.goes_by_proxy(target.raw_host or "", target.port or 0)
        session = self._proxied if is_proxied else self._session
        async with session.request(method, target, headers=headers, data=body, allow_redirects=False) as answer:
            transport = answer.connection and answer.connection.transport
            peer = transport.get_extra_info("peername") if transport else None
            received = [(name.decode("latin-1"), value.decode(errors="replace")) for name, value in answer.raw_headers]
            return Response(
                url,
                answer.status,
                headers=received,
                body=await _read_body(answer),
                server_address=peer[0] if peer else "",
            )


def _session(connector: aiohttp.TCPConnector, proxy: str | None = None) -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=connector,
        proxy=proxy,
        cookie_jar=aiohttp.DummyCookieJar(),
        headers=_HEADERS,
        timeout=TIMEOUT,
        read_bufsize=2**18,
        max_line_size=2**16,
        max_field_size=2**16,
    )


async def _read_body(answer: aiohttp.ClientResponse) -> bytes:
    chunks = []
    size = 0
    started = time.monotonic()
    async for chunk in answer.content.iter_any():
        size += len(chunk)
        if max(size, answer.content_length or 0) > MAX_BODY_BYTES:
            raise Failure(Cause.BAD_ANSWER, f"The answer is larger than {MAX_BODY_BYTES // 2**20} MB.", answer.status)
        least_expected = (time.monotonic() - started - DRIPPING_AFTER_SECONDS) * SLOWEST_BYTES_A_SECOND
        if size < least_expected:
            raise Failure(Cause.BAD_ANSWER, "The answer drips in at less than 1 kB a second.", answer.status)
        chunks.append(chunk)
    return b"".join(chunks)


def _explain(error: Exception, host: str) -> Failure:
    match error:
        case aiohttp.ClientConnectorCertificateError():
            reason = getattr(error.certificate_error, "verify_message", error.certificate_error)
            return Failure(Cause.CERTIFICATE, f"The certificate of {host} is not valid: {reason}.")
        case aiohttp.ClientProxyConnectionError():
            return Failure(Cause.UNREACHABLE, "The outbound proxy could not be reached.")
        case aiohttp.ClientHttpProxyError():
            return Failure(Cause.UNREACHABLE, f"The outbound proxy answered {error.status} for {host}.")
        case aiohttp.ClientSSLError():
            return Failure(Cause.UNREACHABLE, f"No secure connection to {host} could be made. Try http://.")
        case aiohttp.ClientConnectorDNSError() | socket.gaierror():
            return Failure(Cause.UNREACHABLE, f"The name {host} was not found.")
        case TimeoutError():
            return Failure(Cause.UNREACHABLE, f"{host} did not answer in time.")
        case aiohttp.ClientConnectorError():
            return Failure(Cause.UNREACHABLE, f"Could not connect to {host} on port {error.port}.")
        case aiohttp.ClientPayloadError() | aiohttp.ClientResponseError():
            return Failure(Cause.BAD_ANSWER, f"The answer from {host} was cut short or damaged.")
    return Failure(Cause.UNREACHABLE, f"{host} closed the connection without an answer.")


class _GuardedResolver(AbstractResolver):
    def __init__(self, guard: AddressGuard) -> None:
        self._guard = guard

    async def resolve(self, host: str, port: int = 0, family: int = socket.AF_INET) -> list[ResolveResult]:
        return [
            ResolveResult(
                hostname=host,
                host=address,
                port=port,
                family=socket.AF_INET6 if ":" in address else socket.AF_INET,
                proto=0,
                flags=socket.AI_NUMERICHOST,
            )
            for address in await self._guard.resolve(host, port)
        ]

    async def close(self) -> None:
        """There is nothing to close."""
