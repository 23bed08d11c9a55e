"""Whether a page has changed. Both sides are read afresh from their sources, under the same settings."""

import re
from collections import Counter
from dataclasses import dataclass

from harvester.engine.ads import AdBlocker
from harvester.engine.extract import Content, extract, extract_html
from harvester.engine.options import Options
from harvester.engine.response import Response

_WORDS = re.compile(r"\w+")


@dataclass
class Source:
    """What one fetch brought back, and the options that it was made with."""

    response: Response
    options: Options
    # Set only where the text comes from the browser.
    rendered: str | None = None

    def content(self, options: Options, ads: AdBlocker) -> Content:
        if self.rendered is None:
            return extract(self.response, options, ads)
        return extract_html(self.rendered, self.response.url, options, ads)


def has_changed(before: Source, now: Source, ads: AdBlocker) -> bool:
    options = now.options
    # Under other options, the browser may now show what it was not asked to show then.
    if now.rendered is None or (before.rendered is None and before.options != options):
        before, now = Source(before.response, options), Source(now.response, options)
    return before.content(options, ads).fingerprint != now.content(options, ads).fingerprint


def adds_text(plain: Content, rendered: Content) -> bool:
    """Whether the browser shows any word that plain HTTP does not."""
    if plain.fingerprint == rendered.fingerprint:
        return False
    return plain.is_empty or bool(Counter(_WORDS.findall(rendered.text)) - Counter(_WORDS.findall(plain.text)))
