"""Where a link leads, without the parts of its address that differ from one load to the next."""

import re
from urllib.parse import parse_qsl, unquote

from harvester.engine.extract.characters import PROTECTED_LINK, unscrambled
from harvester.engine.extract.reading import DOCUMENT_ENDINGS
from harvester.engine.urls import InvalidUrl, parse_url

_FILE_ENDINGS = (
    *DOCUMENT_ENDINGS,
    *(".odp", ".rtf", ".epub", ".xlsm", ".tsv", ".ics", ".mp3", ".mp4", ".gz", ".tgz", ".bz2", ".xz", ".7z", ".rar"),
    *(".exe", ".msi", ".dmg", ".pkg", ".deb", ".rpm", ".apk", ".appimage", ".iso", ".jar", ".whl", ".bin"),
)
_LONGEST_ADDRESS = 2000
_LONGEST_VALUE = 80
# A UUID, a hash, a time in seconds, or a long run of mixed letters and digits.
_TOKEN = re.compile(
    r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
    r"|(?<![a-zA-Z0-9])(?:(?=\d*[a-fA-F])[0-9a-fA-F]{8,}(?![a-zA-Z0-9])|(?=[a-zA-Z]*\d+[a-zA-Z]+\d)[a-zA-Z0-9]{10,})"
    r"|\d{10,}"
)
# A segment that holds a signature or a server's state, or is a session of its own.
_STATE = re.compile(r";[^/]*|/[^/]*[=!~][^/]*|/\([A-Z]\(.*?\)\)|/(?=[^/]*[a-z][A-Z][^/]*[a-z][A-Z])[\w-]{20,}(?=/)")
# Parameters that say what is asked for. Any other may be a token.
_NAMES_A_THING = re.compile(
    r"(?:(?:file|doc|document|download|attachment|item|product|article|page|form|job|event)_?)?id"
    r"|file|filename|doc|document|download|name|path|year|edition|release|version|product|item|article",
    re.IGNORECASE,
)
_NUMBERED_SERVER = re.compile(r"^(?:www\d*\.|([a-z-]+)\d+(?=\..+\.))")


def target_of(href: str, base: str) -> str:
    """Return a link's steady address, with no host if it stays on the site, or "" if that is not known."""
    href = href.strip()[:_LONGEST_ADDRESS]
    if PROTECTED_LINK in href:
        href = f"mailto:{unscrambled(href.partition('#')[2])}"
    if href.lower().startswith(("mailto:", "tel:")):
        return _printable(href.partition("?")[0].partition(":")[2])
    if not href or href.startswith("#"):
        return ""
    try:
        url = parse_url(href, base)
        own_host = parse_url(base).hostname
    except InvalidUrl:
        return ""
    host = _NUMBERED_SERVER.sub(r"\1", url.hostname)
    if host == _NUMBERED_SERVER.sub(r"\1", own_host):
        host = ""
    path = _TOKEN.sub("…", _printable(_STATE.sub("", url.pathname))).rstrip("/")
    parameters = sorted(
        f"{name}={value}"
        for name, value in parse_qsl(url.search[1:])
        if _names_a_thing(name, value) and len(value) <= _LONGEST_VALUE and not _TOKEN.search(value)
    )
    if not (parameters or is_file(path)) and len(url.search) > _LONGEST_VALUE:
        return ""  # A redirect that counts clicks, whose real target is somewhere in its parameters.
    # After a file's own name, a parameter is there to get past caches.
    query = f"?{_printable('&'.join(parameters))}" if parameters and not is_file(path) else ""
    return f"{host}{path}{query}" or "/"


def _names_a_thing(name: str, value: str) -> bool:
    # A bare number after "v" is there to get past caches, but "1.4" is a release.
    is_release = name.lower() in ("v", "ver") and re.fullmatch(r"\d{1,3}(?:\.\d{1,3}){1,2}", value)
    return bool(is_release or _NAMES_A_THING.fullmatch(name))


def is_file(address: str) -> bool:
    return address.lower().endswith(_FILE_ENDINGS)


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, unquote(text)))
