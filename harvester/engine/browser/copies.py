"""Copies of a browser that lies where only root can go, as Playwright's download under /root does."""

import hashlib
import os
import shutil
from pathlib import Path

from filelock import FileLock

COPIES = Path("/var/cache/harvester-browsers")
# Only these are copied, since a browser may have been unpacked among private files.
_CHROMIUM_FILES = (
    "*.pak",
    "*.so",
    "*.so.[0-9]",
    "*snapshot*.bin",
    "*_icd.json",
    "icudtl.dat",
    "chrome_crashpad_handler",
    "locales/*.pak",
    "hyphen-data/*",
)
_LINK_TO_ORIGINAL = ".original"


def copy_for_group(program: Path, group: int) -> Path:
    """Return a copy of `program` that `group` can run but not change. It is made once for each edition."""
    COPIES.mkdir(parents=True, exist_ok=True)
    COPIES.chmod(0o755)
    folder = COPIES / _copy_name(program, group)
    with FileLock(COPIES / "lock", mode=0o600):
        _remove_outdated_copies()
        if not folder.exists():
            _copy(program, folder, group)
    return folder / program.name


def _copy_name(program: Path, group: int) -> str:
    details = program.stat()
    edition = f"{program} {details.st_size} {details.st_mtime_ns} {group}"
    return hashlib.sha256(os.fsencode(edition)).hexdigest()[:16]


def _remove_outdated_copies() -> None:
    for folder in filter(Path.is_dir, COPIES.iterdir()):
        link = folder / _LINK_TO_ORIGINAL
        if not link.exists() or folder.name != _copy_name(link.readlink(), folder.stat().st_gid):
            shutil.rmtree(folder)


def _copy(program: Path, folder: Path, group: int) -> None:
    files = [program]
    # Chromium looks for its data beside its executable. A script that starts it has none.
    if program.with_name("icudtl.dat").exists():
        files += [file for pattern in _CHROMIUM_FILES for file in program.parent.glob(pattern) if file.is_file()]
    folder.mkdir(mode=0o700)
    for file in files:
        copy = folder / file.relative_to(program.parent)
        copy.parent.mkdir(exist_ok=True)
        shutil.copyfile(file, copy)
    for path in (*folder.rglob("*"), folder):
        os.chown(path, 0, group)
        path.chmod(0o750)
    # Last, so that a copy which was cut short counts as outdated.
    (folder / _LINK_TO_ORIGINAL).symlink_to(program)
