"""Names for things that Harvester makes by itself."""

from collections.abc import Iterable
from itertools import count

from projects.models import NAME_LENGTH


def unused_name(name: str, taken: Iterable[str]) -> str:
    """Return `name`, with a number after it if it is taken."""
    folded = {each.casefold() for each in taken}
    numbers = count(2)
    candidate = name
    while candidate.casefold() in folded:
        suffix = f" ({next(numbers)})"
        candidate = name[: NAME_LENGTH - len(suffix)] + suffix
    return candidate
