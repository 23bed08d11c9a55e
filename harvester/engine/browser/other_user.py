"""The user that root starts the browser as. Chromium has no sandbox for root, and root can read everything."""

import os
import pwd
import shutil
import stat
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from harvester.engine.browser.copies import copy_for_group
from harvester.home import home

SCRIPT = Path(__file__).with_name("start_as_user.sh")
_ACCOUNTS = ("harvester-browser", "nobody")
# Neither Debian nor systemd gives this number to an account.
_UNUSED_ID = 65533
_SHARED_TEMPORARY_FOLDERS = ("/tmp", "/var/tmp")


class CannotConfine(Exception):
    """The browser cannot be started as another user. The message gives the reason and the remedy."""


@dataclass(frozen=True)
class BrowserUser:
    name: str
    uid: int
    gid: int
    own_folder: str = ""

    def may(self, permission: str, path: Path) -> bool:
        """Try a permission of test(1), such as -r, as this user. Only a try takes ACLs and mounts into account."""
        switch_user = ["setpriv", f"--reuid={self.uid}", f"--regid={self.gid}", "--clear-groups", "--inh-caps=-all"]
        attempt = subprocess.run(
            [*switch_user, "test", permission, str(path)],
            cwd="/",
            env={"PATH": os.environ.get("PATH", os.defpath)},
            capture_output=True,
            text=True,
        )
        if attempt.returncode != 0 and attempt.stderr:
            raise CannotConfine(
                f"Harvester runs as root, but cannot switch to the user {self.name} ({attempt.stderr.strip()}). "
                "Run Harvester as an ordinary user."
            )
        return attempt.returncode == 0


def choose_user() -> BrowserUser:
    """Return a user for the browser. It is never the home's owner, who could open the home again."""
    if not shutil.which("setpriv"):
        raise CannotConfine(
            "Harvester runs as root, and needs setpriv to start the browser as another user. "
            "Install util-linux, or run Harvester as an ordinary user."
        )
    owner = home().stat().st_uid
    for name in _ACCOUNTS:
        with suppress(KeyError):
            account = pwd.getpwnam(name)
            if account.pw_uid not in (0, owner) and account.pw_gid != 0:
                return BrowserUser(name=name, uid=account.pw_uid, gid=account.pw_gid, own_folder=_own_folder(account))
    return BrowserUser(str(_UNUSED_ID), _UNUSED_ID, _UNUSED_ID)


def close_home_to(user: BrowserUser) -> None:
    """Take permissions off the home until `user` can neither list nor enter it. Its group keeps them if it can."""
    folder = home()
    for permissions in (0, stat.S_IRWXO, stat.S_IRWXG):
        if permissions:
            _take_away(folder, permissions)
        if not user.may("-x", folder) and not user.may("-r", folder):
            return
    raise CannotConfine(
        f"The home {folder} cannot be closed to {user.name}, the browser's user. "
        "Set HARVESTER_HOME to a folder of its own, on a disk that keeps permissions."
    )


def temporary_folder_for(user: BrowserUser) -> str:
    """Return a folder for the browser's profile that `user` can reach."""
    for folder in (tempfile.gettempdir(), *_SHARED_TEMPORARY_FOLDERS):
        if user.may("-w", Path(folder)):
            return folder
    raise CannotConfine(f"{user.name}, the browser's user, can write to no temporary folder. Set TMPDIR to one.")


def program_for(user: BrowserUser, browser: str) -> Path:
    """Return the browser's executable, or a copy if it lies where `user` cannot go, such as under /root."""
    program = Path(browser).absolute()
    if not program.is_file():
        raise FileNotFoundError(f"There is no browser at {program}.")
    if user.may("-x", program) and user.may("-r", program):
        return program
    remedy = "Install the browser where every user can run it."
    try:
        copy = copy_for_group(program.resolve(), user.gid)
    except OSError as error:
        raise CannotConfine(f"{user.name} may not run {program}, and copying it failed ({error}). {remedy}") from None
    if not user.may("-x", copy):
        raise CannotConfine(f"{user.name} may run neither {program} nor its copy {copy}. {remedy}")
    return copy


def script_environment(user: BrowserUser, program: Path, temporary_folder: str) -> dict[str, str]:
    """Return the variables that tell SCRIPT what to start, and as whom."""
    return {
        "BROWSER_UID": str(user.uid),
        "BROWSER_GID": str(user.gid),
        "BROWSER_PROGRAM": str(program),
        "HOME": user.own_folder,
        "TMPDIR": temporary_folder,
    }


def _own_folder(account: pwd.struct_passwd) -> str:
    folder = Path(account.pw_dir)
    if folder.is_dir() and folder.stat().st_uid == account.pw_uid:
        return account.pw_dir
    return ""


def _take_away(folder: Path, permissions: int) -> None:
    mode = stat.S_IMODE(folder.stat().st_mode)
    # Closing a folder such as /tmp or / would break the rest of the machine.
    is_shared = mode & stat.S_ISVTX or folder == folder.parent
    if not is_shared:
        with suppress(OSError):
            folder.chmod(mode & ~permissions)
