"""One spelling for each address."""

import re
from urllib.parse import quote, unquote

from ada_url import URL, HostType

MAX_URL_LENGTH = 2048

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)
_HOST_NAME = re.compile(r"(?:[\w-]{1,63}\.)*[\w-]{1,63}\.?")
_TOP_LEVEL_DOMAIN = re.compile(r"\.[a-z][a-z0-9-]+\.?$")
_HOST = re.compile(r"\w+://(\[[^\]]+\]|[^/:]+)")
_FILE_ADDRESS = re.compile(
    r"(sftp://(?:[a-z0-9.-]{1,253}|\[[0-9a-f:]+\])(?::[1-6]?[0-9]{1,4})?|s3://[a-z0-9.-]{3,63})(/.*)?", re.I
)
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")


class InvalidUrl(ValueError):
    """The text says what is wrong, to follow the address in a sentence."""


def parse_url(text: str, base: str | None = None) -> URL:
    """Read an address as a browser does, and refuse any that we would not fetch."""
    try:
        url = URL(text, base)
    except ValueError:
        raise InvalidUrl("is not a valid web address") from None
    if url.protocol not in ("http:", "https:"):
        raise InvalidUrl("must start with http:// or https://")
    if url.host_type == HostType.DEFAULT and not _is_host_name(url.hostname):
        raise InvalidUrl("does not have a valid host name")
    if url.username or url.password:
        raise InvalidUrl("holds a user name or password, which everyone in the project would see")
    return url


def normalise_url(typed: str) -> str:
    """Return the address under which a page is kept: complete, and without what only tracks a visitor."""
    typed = typed.strip()
    if _CONTROL_CHARACTER.search(typed):
        raise InvalidUrl("holds a control character")
    url = parse_url(typed if _SCHEME.match(typed) else _with_scheme(typed))
    # "#/" and "#!" name a page of a script-built site; any other fragment is a place on a page.
    if not url.hash.startswith(("#/", "#!")):
        url.hash = ""
    if "utm_" in url.search:
        kept = "&".join(pair for pair in url.search[1:].split("&") if not pair.startswith("utm_"))
        url.search = f"?{kept}" if kept else ""
    if len(url.href) > MAX_URL_LENGTH:
        raise InvalidUrl(f"is longer than {MAX_URL_LENGTH:,} characters")
    return str(url.href)


def host_of(normalised_url: str) -> str:
    match = _HOST.match(normalised_url)
    return match[1] if match else ""


def origin_of(normalised_url: str) -> str:
    return "/".join(normalised_url.split("/", 3)[:3])


def site_of(normalised_url: str) -> str:
    """Return a name for the site that is the same with and without "www.", and over HTTP and HTTPS."""
    return origin_of(normalised_url).partition("://")[2].removeprefix("www.")


def normalise_address(typed: str) -> str:
    """Normalise a web address, or that of a file or folder on an SFTP server or in S3."""
    match = _FILE_ADDRESS.fullmatch(typed.strip())
    if match is None:
        if typed.strip().lower().startswith(("sftp:", "s3:")):
            raise InvalidUrl("must look like sftp://host/folder or s3://bucket/prefix, with no user name")
        return normalise_url(typed)
    origin = match[1].lower().removesuffix(":22")
    path = quote(unquote(match[2] or "/"), errors="replace")
    url = origin + path
    if len(url) > MAX_URL_LENGTH:
        raise InvalidUrl(f"is longer than {MAX_URL_LENGTH:,} characters")
    return url


def _with_scheme(typed: str) -> str:
    rest = typed.removeprefix("//")
    if rest.startswith(("/", "\\")):
        raise InvalidUrl("is not a valid web address")
    url = parse_url(f"https://{rest}")
    is_number = url.host_type != HostType.DEFAULT
    # A browser reads "2027" or "1.5" as an IP address; in a list it is a year or a price.
    if is_number and not rest.startswith(("[", url.hostname)):
        raise InvalidUrl("is not a valid web address")
    is_local = is_number or url.port or url.hostname == "localhost"
    if is_local:
        # Certificates are rarely issued for such hosts.
        return f"http://{rest}"
    if not _TOP_LEVEL_DOMAIN.search(url.hostname):
        raise InvalidUrl("is not a valid web address")
    return f"https://{rest}"


def _is_host_name(name: str) -> bool:
    return len(name) < 254 and bool(_HOST_NAME.fullmatch(name))
