"""Bodies, screenshots and images: compressed, stored once per collection, and found by their hash.

A batch of them goes into one pack file, so that a write costs one sync or upload and not one per page.
"""

import errno
import hashlib
import io
import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import IO, Any

import zstandard
from django.conf import settings

from collections_app import bulk
from collections_app.models import Blob
from projects.errors import Conflict

MAX_BLOB_BYTES = 2**29
_HASHES_PER_QUERY = 5_000
_RESERVE = 200 * 2**20


class DamagedBlob(Conflict):
    """The store no longer holds what was put into it."""


class Pack:
    """Use in order: `add`, `write`, and then `register` in the transaction that refers to the blobs."""

    def __init__(self, collection_id: uuid.UUID) -> None:
        self._collection_id = collection_id
        name = uuid.uuid4().hex
        self._name = f"{name[:2]}/{name}.zst"
        self._contents: dict[str, bytes] = {}
        self._rows: list[bulk.Row] = []
        self._is_begun = False

    def add(self, content: bytes | None, sha256: str = "") -> str:
        if content is None:
            return ""
        sha256 = sha256 or hashlib.sha256(content).hexdigest()
        self._contents[sha256] = content
        return sha256

    def write(self) -> None:
        for blob in _find(self._collection_id, self._contents):
            del self._contents[blob.sha256]
        if not self._contents:
            return
        if is_nearly_full():
            raise OSError(errno.ENOSPC, "the disk is full")
        self._is_begun = True
        compressor, offset = zstandard.ZstdCompressor(level=1), 0
        files, path = _locate(self._collection_id, self._name)
        with _as_os_errors(), files.open(path, "wb") as file:
            for sha256, content in self._contents.items():
                length = file.write(compressor.compress(content))
                place = {"pack": self._name, "offset": offset, "length": length}
                self._rows.append({"collection_id": self._collection_id, "sha256": sha256, **place})
                offset += length
            if getattr(files, "local_file", False):
                # On disk before the database speaks of it.
                file.flush()
                os.fsync(file.fileno())
        self._contents.clear()

    def register(self) -> None:
        bulk.insert(Blob, self._rows, unique=("collection_id", "sha256"))

    def discard(self) -> None:
        files, path = _locate(self._collection_id, self._name)
        if not self._is_begun:
            return
        with suppress(OSError), _as_os_errors():
            files.rm_file(path)


def is_nearly_full() -> bool:
    """The last of the room is left to the database, which needs it to say so."""
    folders = [
        settings.HOME,
        *[Path(settings.STORAGE_URL.removeprefix("file://"))] * ("s3://" not in settings.STORAGE_URL),
    ]
    disks = [shutil.disk_usage(folder) for folder in folders if folder.exists()]
    return any(disk.free < min(disk.total / 10, _RESERVE) for disk in disks)


def read_blob(collection_id: uuid.UUID, sha256: str) -> bytes:
    return reader_for(collection_id, [sha256])(sha256)


def reader_for(collection_id: uuid.UUID, hashes: Iterable[str]) -> Callable[[str], bytes]:
    """Looks them up together, and reads each when it is asked for."""
    blobs = {blob.sha256: blob for blob in _find(collection_id, hashes)}

    def read(sha256: str) -> bytes:
        if sha256 not in blobs:
            raise DamagedBlob(f"The stored file {sha256} is missing.")
        return unpack(frame_of(blobs[sha256]), sha256)

    return read


def frame_of(blob: Blob) -> bytes:
    """Its bytes as they are stored, compressed."""
    files, path = _locate(blob.collection_id, blob.pack)
    try:
        with _as_os_errors():
            return bytes(files.cat_file(path, start=blob.offset, end=blob.offset + blob.length))
    except FileNotFoundError:
        raise DamagedBlob(f"The stored file {blob.sha256} is missing.") from None


def unpack(frame: bytes, sha256: str) -> bytes:
    with suppress(zstandard.ZstdError):
        if 0 <= zstandard.frame_content_size(frame) <= MAX_BLOB_BYTES:
            content = zstandard.decompress(frame)
            if hashlib.sha256(content).hexdigest() == sha256:
                return content
    raise DamagedBlob(f"The stored file {sha256} does not match its hash.")


def overwrite(blobs: Iterable[Blob]) -> None:
    """With zeros, so that the others in their packs stay where they are."""
    for blob in blobs:
        files, path = _locate(blob.collection_id, blob.pack)
        with suppress(FileNotFoundError), _editable(files, path) as file:
            file.seek(blob.offset)
            file.write(bytes(blob.length))


@contextmanager
def _editable(files: Any, path: str) -> Iterator[IO[bytes]]:
    if getattr(files, "local_file", False):
        with files.open(path, "r+b") as file:
            yield file
    else:  # An object can only be replaced whole.
        yield (copy := io.BytesIO(files.cat_file(path)))
        files.pipe_file(path, copy.getvalue())


@contextmanager
def _as_os_errors() -> Iterator[None]:
    """s3fs lets some of botocore's errors through, such as that the server cannot be reached."""
    try:
        yield
    except Exception as error:
        if type(error).__module__.startswith(("botocore", "aiobotocore", "aiohttp")):
            raise OSError(errno.EIO, "the storage server cannot be used") from error
        raise


def open_pack(collection_id: uuid.UUID, pack: str, mode: str) -> IO[bytes]:
    files, path = _locate(collection_id, pack)
    file: IO[bytes] = files.open(path, mode)
    return file


def remove_files(collection_id: uuid.UUID) -> None:
    files, path = _locate(collection_id, "")
    with suppress(FileNotFoundError):
        files.rm(path, recursive=True)


def load_driver() -> None:
    """The file system itself must be made after a fork, since S3's has a thread."""
    import fsspec

    fsspec.get_filesystem_class(fsspec.utils.get_protocol(settings.STORAGE_URL))


def _find(collection_id: uuid.UUID, hashes: Iterable[str]) -> list[Blob]:
    found, remaining = [], iter(hashes)
    while chunk := list(islice(remaining, _HASHES_PER_QUERY)):
        found += list(Blob.objects.filter(collection=collection_id, sha256__in=chunk))
    return found


def _locate(collection_id: uuid.UUID, pack: str) -> tuple[Any, str]:
    files, root = _file_system(settings.STORAGE_URL)
    return files, f"{root}/{collection_id}/{pack}"


@cache
def _file_system(url: str) -> tuple[Any, str]:
    import fsspec  # Slow to import, and most commands never touch a file.

    # Other machines write there too, so no listing may be remembered.
    options = {"use_listings_cache": False} if "://" in url.removeprefix("file://") else {"auto_mkdir": True}
    files, root = fsspec.url_to_fs(url, **options)
    return files, root
