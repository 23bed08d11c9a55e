"""Answers past Harvester's limits, each under the words of its refusal. The benchmarks use these too."""

import gzip
import itertools

from tests.support.site import Answer

PAST_A_LIMIT = [
    ("redirects more than 20 times", lambda _: Answer("", 302, {"Location": "/"})),
    ("larger than 50 MB", lambda _: Answer(itertools.repeat(b"x" * 2**20, 9_999))),
    ("larger than 50 MB", lambda _: Answer(gzip.compress(b"x" * 2**20) * 5_000, headers={"Content-Encoding": "gzip"})),
    ("nests more than 10,000 elements", lambda _: Answer("<div>" * 200_000)),
    ("1,500 different styles", lambda _: Answer("".join(f"<b id={n}><p>x" for n in range(5_000)))),
    ("more than 1,000,000 tags", lambda _: Answer("<br>" * 1_000_001)),
    ("20,000 attributes", lambda _: Answer(f"<p {' '.join(f'a{n}' for n in range(200_000))}>x")),
]
