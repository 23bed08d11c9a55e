"""Takes uv out of its wheel, for a Python that has neither pip nor venv, such as Debian's."""

import hashlib
import io
import json
import platform
import sys
import zipfile
from pathlib import Path
from urllib.request import Request, urlopen

INDEX = "https://pypi.org/simple/uv/"


def main(target: Path) -> None:
    system = "macosx" if sys.platform == "darwin" else "manylinux" if platform.libc_ver()[0] else "musllinux"
    with urlopen(Request(INDEX, headers={"Accept": "application/vnd.pypi.simple.v1+json"})) as answer:
        files = json.load(answer)["files"]
    *_, wheel = (
        file
        for file in files
        if system in file["filename"] and platform.machine() in file["filename"] and not file.get("yanked")
    )
    with urlopen(wheel["url"]) as answer:
        content = answer.read()
    if hashlib.sha256(content).hexdigest() != wheel["hashes"]["sha256"]:
        sys.exit(f"The download of {wheel['filename']} is damaged. Try again.")
    archive = zipfile.ZipFile(io.BytesIO(content))
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(archive.read(next(name for name in archive.namelist() if name.endswith("/scripts/uv"))))
    target.chmod(0o755)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
