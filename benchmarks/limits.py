"""Tries input past each limit under a cap on memory and time, and times large pages at two sizes.

usage: python -m benchmarks.limits
"""

import resource
import tempfile
import time
from collections.abc import Callable

from tests.support.hostile import PAST_A_LIMIT
from tests.support.server import Installation
from tests.support.site import Site

MOST_BYTES, MOST_SECONDS = 2**30, 20
SIZES = (5_000, 50_000)
# Ten times the size may take twice as long as being in step would.
MOST_GROWTH = 20

# One of the parts that a page is made of, with a word that is edited between two harvests.
PARTS: dict[str, Callable[[int, str], str]] = {
    "paragraphs": lambda n, word: f"<p>Line {n} says {word}.</p>",
    "table rows": lambda n, word: f"{'<table>' * (n == 0)}<tr><td>Item {n}</td><td>{word}</td></tr>",
    "cells of one row": lambda n, word: f"{'<table><tr>' * (n == 0)}<td>{word} {n}</td>",
    "words of one paragraph": lambda n, word: f"<i>{word} {n}</i> ",
    "numbers of one paragraph": lambda n, word: f"<span>{n}</span> <a>{word.title()}</a> ",
    "lines of code": lambda n, word: f"{'<pre>' * (n == 0)}line({n}, {word})\n",
    "articles": lambda n, word: f"<article><header><a href=/>Top</a></header><p>Text {n}: {word}</p></article>",
    "boxes of links": lambda n, word: f"<p>{word}</p><div><h2>Related</h2><a href=/{n}>More on {n}</a></div>",
}


def capped(harvester: Installation, *arguments: str) -> tuple[str, float]:
    """What a harvest printed, and its seconds."""

    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))

    started = time.perf_counter()
    done = harvester.command("harvest", "--render", "never", *arguments, preexec_fn=cap, timeout=MOST_SECONDS)
    return done.stdout + done.stderr, time.perf_counter() - started


def try_refusals(harvester: Installation, site: Site) -> None:
    def require(cause: str, *arguments: str) -> None:
        said, seconds = capped(harvester, *arguments)
        if cause not in said:
            raise SystemExit(f"Not refused as “{cause}”: {said}")
        print(f"{cause:<36}{seconds:>6.1f} s", flush=True)

    for cause, answer in PAST_A_LIMIT:
        require(cause, site.serve("/", answer))
    require("2,048 characters", site.url("/" + "x" * 2_048))
    for cause, lines in (("200,000", 200_001), ("32 MB", 2_000_000)):
        (listed := harvester.home / "list.txt").write_text("\n".join(site.url(f"/{n}") for n in range(lines)))
        require(cause, "--from", str(listed))


def seconds_for(harvester: Installation, site: Site, name: str, size: int) -> float:
    """To harvest a page, and then to find that every tenth part of it has been edited."""
    total = 0.0
    for result, word in (("new", "yes"), ("changed", "no")):
        page = "".join(PARTS[name](n, "same" if n % 10 else word) for n in range(size))
        said, seconds = capped(harvester, site.serve(f"/{size}", page), "--collection", name, "--json")
        if f'"{result}":1' not in said:
            raise SystemExit(f"A page of {size:,} {name} was not {result}: {said}")
        total += seconds
    return total


def main() -> None:
    site = Site()
    with tempfile.TemporaryDirectory() as home:
        harvester = Installation(home)
        capped(harvester, site.serve("/", "<p>This makes the store."))
        try_refusals(harvester, site)
        start_up = min(seconds_for(harvester, site, name, 1) for name in PARTS)
        for name in PARTS:
            small, large = (seconds_for(harvester, site, name, size) - start_up for size in SIZES)
            print(f"{name:<36}{small:>6.2f} s{large:>6.2f} s", flush=True)
            if large > MOST_GROWTH * max(small, 0.1):
                raise SystemExit(f"Time grows faster than the number of {name}.")


if __name__ == "__main__":
    main()
