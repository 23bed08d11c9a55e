"""What keeps a page that has taken over the browser away from Harvester's data."""

import os
import pwd
import re
from dataclasses import dataclass

# Chromium says one of these when the kernel refuses it a namespace. The first is Playwright's rewording of the second.
_SANDBOX_REFUSALS = (
    "Chromium sandboxing failed!",
    "No usable sandbox!",
    "Failed to move to new namespace",
    "The SUID sandbox helper binary",
)
_MACHINE_VARIABLES = re.compile(r"PATH|TZ|LANG|LANGUAGE|LD_LIBRARY_PATH|(LC|FONTCONFIG|SSL_CERT|CHROME|CHROMIUM)_\w+")
_ACCOUNT_VARIABLES = re.compile(r"HOME|USER|LOGNAME|TMPDIR|DBUS_SESSION_BUS_ADDRESS|XDG_\w+")


@dataclass(frozen=True)
class Confinement:
    """How a browser that has started is confined."""

    is_sandboxed: bool
    user: str
    can_read_home: bool

    @property
    def warning(self) -> str:
        """Tell an admin why there is no sandbox and how to get one. It is empty if there is one."""
        if self.is_sandboxed:
            return ""
        access = "can" if self.can_read_home else "cannot"
        return (
            "This machine does not allow Chromium's sandbox, because it refuses user namespaces. "
            f"Pages are opened without it, as the user {self.user}, who {access} read Harvester's home. "
            "Start a container with deploy/seccomp.json, or allow user namespaces as docs/deployment.md describes."
        )


def is_sandbox_refusal(error: Exception) -> bool:
    return any(refusal in str(error) for refusal in _SANDBOX_REFUSALS)


def own_user_name() -> str:
    try:
        return pwd.getpwuid(os.geteuid()).pw_name
    except KeyError:
        return str(os.geteuid())


def machine_environment() -> dict[str, str]:
    """Return the variables that any browser needs. Others may hold a secret, whatever they are called."""
    return {name: value for name, value in os.environ.items() if _MACHINE_VARIABLES.fullmatch(name)}


def account_environment() -> dict[str, str]:
    """Return the variables that a browser needs when it runs as Harvester's own user."""
    return {name: value for name, value in os.environ.items() if _ACCOUNT_VARIABLES.fullmatch(name)}
