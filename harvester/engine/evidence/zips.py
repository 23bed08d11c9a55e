"""Writes a ZIP file as a stream."""

import hashlib
import io
import time
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

_CHUNK_BYTES = 2**18
# Where the directory gives an entry no extra field, ReplayWeb.page takes its ZIP64 header for data.
_PADDING = b"\x35\xd9\x02\x00\x01\x00"


class ZipStream:
    def __init__(self) -> None:
        self._sink = _Sink()
        self._zip = zipfile.ZipFile(self._sink, "w", zipfile.ZIP_DEFLATED, compresslevel=1)
        self.hashes: dict[str, str] = {}
        self.sizes: dict[str, int] = {}

    def add(self, name: str, chunks: Iterable[bytes]) -> Iterator[bytes]:
        digest = hashlib.sha256()
        size = 0
        # An entry of its own is not deflated.
        entry = zipfile.ZipInfo(name, time.gmtime()[:6]) if name.endswith((".zst", ".gz")) else name
        with self._zip.open(entry, "w", force_zip64=True) as part:
            for chunk in chunks:
                digest.update(chunk)
                size += part.write(chunk)
                if len(self._sink.held) > _CHUNK_BYTES:
                    yield self._sink.take()
        self._zip.getinfo(name).extra = _PADDING
        self.hashes[name] = digest.hexdigest()
        self.sizes[name] = size

    def end(self) -> bytes:
        self._zip.close()
        return self._sink.take()


class _Sink(io.RawIOBase):
    def __init__(self) -> None:
        self.held = bytearray()

    def write(self, data: Any) -> int:
        self.held += data
        return len(data)

    def flush(self) -> None:
        """Do nothing, also once closed: a ZipFile that was given up half-way flushes when it is collected."""

    def take(self) -> bytes:
        taken = bytes(self.held)
        self.held = bytearray()
        return taken
