"""A SOCKS5 proxy on loopback. The browser has no other way out, so the guard sees every connection."""

import asyncio
from contextlib import suppress
from ipaddress import ip_address

from harvester.engine.addresses import AddressGuard
from harvester.engine.failures import Failure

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
        return f"socks5://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    async def close(self) -> None:
        if self._server:
            self._server.close()
            self._server = None
        for connection in self._connections:
            connection.cancel()
        await asyncio.gather(*self._connections, return_exceptions=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connection = asyncio.create_task(self._serve(reader, writer))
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
