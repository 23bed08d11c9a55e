"""A proxy on loopback, for programs that make their own connections. They have no other way out than past the guard.

It speaks SOCKS5, which suits any traffic, unless it has to pass requests on to an outbound HTTP proxy.
"""

import asyncio
import base64
from contextlib import closing, suppress
from ipaddress import ip_address

import yarl

from harvester.engine.failures import Failure
from harvester.engine.net.address_guard import AddressGuard

_NO_AUTHENTICATION = b"\x05\x00"
_CONNECT = 1
_NAME = 3
_IPV4 = 1
_GRANTED = bytes([5, 0, 0, 1, 0, 0, 0, 0, 0, 0])
_REFUSED = bytes([5, 2, 0, 1, 0, 0, 0, 0, 0, 0])
_CONNECT_SECONDS = 10


class GuardProxy:
    def __init__(self, guard: AddressGuard) -> None:
        self._guard = guard
        self._server: asyncio.Server | None = None
        self._connections: set[asyncio.Task] = set()

    async def start(self) -> str:
        self._server = self._server or await asyncio.start_server(self._accept, "127.0.0.1", 0)
        scheme = "http" if self._guard.proxy else "socks5"
        port = self._server.sockets[0].getsockname()[1]
        return f"{scheme}://127.0.0.1:{port}"

    async def close(self) -> None:
        if self._server:
            self._server.close()
            self._server = None
        for connection in self._connections:
            connection.cancel()
        await asyncio.gather(*self._connections, return_exceptions=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        serve = self._serve_http if self._guard.proxy else self._serve_socks
        connection = asyncio.create_task(serve(reader, writer))
        self._connections.add(connection)
        connection.add_done_callback(self._connections.discard)

    async def _serve_socks(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                site_reader, site_writer = await self._connect(*await _read_socks_request(reader, writer))
            writer.write(_GRANTED)
            await asyncio.gather(_pipe(reader, site_writer), _pipe(site_reader, writer))
        except (Failure, OSError, ValueError, asyncio.IncompleteReadError):
            writer.write(_REFUSED)
        finally:
            writer.close()

    async def _serve_http(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Pass one request on. A connection serves no more, since the next could be for another host."""
        try:
            first, *headers = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").strip().split("\r\n")
            method, target, version = first.split(" ")
            is_tunnel = method == "CONNECT"
            url = yarl.URL(f"//{target}" if is_tunnel else target, encoded=True)
            outbound = yarl.URL(self._guard.proxy)
            host = url.raw_host or ""
            port = url.port or 80
            headers = [line for line in headers if not line.lower().startswith(("connection:", "proxy-"))]
            async with asyncio.timeout(_CONNECT_SECONDS):
                by_proxy = await self._guard.goes_by_proxy(host, port)
                if by_proxy:
                    far_reader, far_writer = await asyncio.open_connection(outbound.host, outbound.port)
                    if outbound.user:
                        headers.append(_proxy_authorization(outbound))
                else:
                    far_reader, far_writer = await self._connect(host, port)
                    first = f"{method} {url.raw_path_qs} {version}"
            if is_tunnel:
                if by_proxy:
                    far_writer.write(_request_head([first, *headers]))
                else:
                    writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
                await asyncio.gather(_pipe(reader, far_writer), _pipe(far_reader, writer))
            else:
                far_writer.write(_request_head([first, *headers, "Connection: close"]))
                with closing(far_writer):
                    far_writer.write(await reader.readexactly(_content_length(headers)))
                    await _pipe(far_reader, writer)
        except (Failure, OSError, ValueError, asyncio.IncompleteReadError, asyncio.LimitOverrunError):
            pass  # Closed with no answer, so that none is taken for the site's.
        finally:
            writer.close()

    async def _connect(self, host: str, port: int) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        *first_choices, last = await self._guard.resolve(host, port)
        for address in first_choices:
            with suppress(OSError):
                return await asyncio.wait_for(asyncio.open_connection(address, port), _CONNECT_SECONDS / 4)
        return await asyncio.open_connection(last, port)


def _proxy_authorization(proxy: yarl.URL) -> str:
    pair = f"{proxy.user}:{proxy.password or ''}".encode()
    return f"Proxy-Authorization: Basic {base64.b64encode(pair).decode()}"


def _request_head(lines: list[str]) -> bytes:
    return ("\r\n".join(lines) + "\r\n\r\n").encode("latin-1")


def _content_length(headers: list[str]) -> int:
    for line in headers:
        if line.lower().startswith("content-length:"):
            return int(line.partition(":")[2])
    return 0


async def _read_socks_request(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> tuple[str, int]:
    _, method_count = await reader.readexactly(2)
    await reader.readexactly(method_count)
    writer.write(_NO_AUTHENTICATION)
    _, command, _, address_type = await reader.readexactly(4)
    if command != _CONNECT:
        raise ValueError("Only CONNECT is served.")
    if address_type == _NAME:
        (length,) = await reader.readexactly(1)
        host = (await reader.readexactly(length)).decode("ascii")
    else:
        host = str(ip_address(await reader.readexactly(4 if address_type == _IPV4 else 16)))
    return host, int.from_bytes(await reader.readexactly(2))


async def _pipe(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        with suppress(OSError):
            while chunk := await reader.read(2**16):
                writer.write(chunk)
                await writer.drain()
    finally:
        writer.close()
