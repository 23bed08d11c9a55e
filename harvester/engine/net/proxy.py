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
_CONNECT, _NAME, _IPV4 = 1, 3, 1
_GRANTED, _REFUSED = (bytes([5, code, 0, 1, 0, 0, 0, 0, 0, 0]) for code in (0, 2))
_CONNECT_SECONDS = 10


class GuardProxy:
    def __init__(self, guard: AddressGuard) -> None:
        self._guard = guard
        self._server: asyncio.Server | None = None
        self._connections: set[asyncio.Task] = set()

    async def start(self) -> str:
        self._server = self._server or await asyncio.start_server(self._accept, "127.0.0.1", 0)
        return f"{'http' if self._guard.proxy else 'socks5'}://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    async def close(self) -> None:
        if self._server:
            self._server.close()
            self._server = None
        for connection in self._connections:
            connection.cancel()
        await asyncio.gather(*self._connections, return_exceptions=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connection = asyncio.create_task((self._pass_on if self._guard.proxy else self._serve)(reader, writer))
        self._connections.add(connection)
        connection.add_done_callback(self._connections.discard)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            async with asyncio.timeout(_CONNECT_SECONDS):
                site_reader, site_writer = await self._connect(*await _read_request(reader, writer))
            writer.write(_GRANTED)
            await asyncio.gather(_pipe(reader, site_writer), _pipe(site_reader, writer))
        except (Failure, OSError, ValueError, asyncio.IncompleteReadError):
            writer.write(_REFUSED)
        finally:
            writer.close()

    async def _pass_on(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """One request to a connection, since the next could be for another host."""
        try:
            first, *headers = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").strip().split("\r\n")
            method, target, version = first.split(" ")
            url, outbound = (
                yarl.URL(f"//{target}" if method == "CONNECT" else target, encoded=True),
                yarl.URL(self._guard.proxy),
            )
            host, port = url.raw_host or "", url.port or 80
            headers = [line for line in headers if not line.lower().startswith(("connection:", "proxy-"))]
            async with asyncio.timeout(_CONNECT_SECONDS):
                if by_proxy := await self._guard.goes_by_proxy(host, port):
                    far_reader, far_writer = await asyncio.open_connection(outbound.host, outbound.port)
                    if outbound.user:
                        pair = f"{outbound.user}:{outbound.password or ''}".encode()
                        headers.append(f"Proxy-Authorization: Basic {base64.b64encode(pair).decode()}")
                else:
                    far_reader, far_writer = await self._connect(host, port)
                    first = f"{method} {url.raw_path_qs} {version}"
            if method == "CONNECT" and not by_proxy:
                writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                far_writer.write(
                    "\r\n".join([first, *headers, *["Connection: close"] * (method != "CONNECT"), "", ""]).encode(
                        "latin-1"
                    )
                )
            if method == "CONNECT":
                await asyncio.gather(_pipe(reader, far_writer), _pipe(far_reader, writer))
                return
            lengths = [line.partition(":")[2] for line in headers if line.lower().startswith("content-length:")]
            with closing(far_writer):
                far_writer.write(await reader.readexactly(int(lengths[0]) if lengths else 0))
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


async def _read_request(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> tuple[str, int]:
    _, method_count = await reader.readexactly(2)
    await reader.readexactly(method_count)
    writer.write(_NO_AUTHENTICATION)
    _, command, _, address_type = await reader.readexactly(4)
    if command != _CONNECT:
        raise ValueError("Only CONNECT is served.")
    if address_type == _NAME:
        host = (await reader.readexactly((await reader.readexactly(1))[0])).decode("ascii")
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
