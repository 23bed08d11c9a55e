"""Opens a user's private key. The key itself says how long that takes, so it is done in a process that can be ended."""

import json
import subprocess
import sys

_SECONDS = 20


def unlocked(key: str, passphrase: str) -> str:
    """Return the same key without a passphrase, or raise ValueError with the reason."""
    command = [sys.executable, "-P", "-m", __name__]
    try:
        done = subprocess.run(
            command, input=json.dumps([key, passphrase]), capture_output=True, text=True, timeout=_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise ValueError(f"This key takes more than {_SECONDS} seconds to open.") from None
    if not done.returncode:
        return done.stdout
    if "passphrase" in done.stderr.lower() or "decrypt" in done.stderr.lower():
        raise ValueError("The password does not open this key. Give its passphrase as the password.")
    raise ValueError("This is not a private key in OpenSSH or PEM format, which starts with “-----BEGIN”.")


if __name__ == "__main__":
    import asyncssh

    key, passphrase = json.load(sys.stdin)
    try:
        print(asyncssh.import_private_key(key.strip(), passphrase or None).export_private_key().decode())
    except ValueError as error:
        sys.exit(str(error))
