"""Ad and tracker filter lists. The only module that knows which engine applies them."""

import gzip
import re
from functools import cache, cached_property, lru_cache
from pathlib import Path

import adblock
from ahocorasick_rs import AhoCorasick

from harvester.engine.urls import host_of

BUNDLED_LISTS = Path(__file__).parent / "filter_lists"

_CLASSES = re.compile(r"""class=(?:"([^"]*)|'([^']*)|([^\s>]*))""")
_IDS = re.compile(r"""id=["']?([^\s"'>]*)""")
_LITERALS = re.compile(r""""([^"\\]+)"|([\w-]+)""")
# The lists leave these plain names alone, since hiding them by name trips ad-block detectors. Text has no such worry.
_PLAIN_AD_NAMES = frozenset({"ad", "ads", "advert", "adverts", "advertisement", "advertising", "adsbygoogle"})


class AdBlocker:
    def __init__(self, lists: Path) -> None:
        self._lists = lists
        self._rules_for_host = lru_cache(maxsize=256)(self._read_rules_for_host)

    @cached_property
    def _engine(self) -> adblock.Engine:
        filters = adblock.FilterSet()
        for path in sorted(self._lists.glob("*.txt*")):
            content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
            filters.add_filter_list(content.decode(errors="replace"))
        return adblock.Engine(filters)

    def blocks_request(self, url: str, page_url: str, kind: str) -> bool:
        """`kind` is a filter-list type: script, image, xmlhttprequest, subdocument and so on."""
        return bool(self._engine.check_network_urls(url, page_url, kind).matched)

    def hiding_selectors(self, html: str, page_url: str) -> list[str]:
        """The CSS selectors of ad elements, cut down to those that could match `html`."""
        specific, exceptions, generic_rules_apply = self._rules_for_host(host_of(page_url))
        selectors = specific.possible_in(html)
        if generic_rules_apply:
            classes = {name for groups in set(_CLASSES.findall(html)) for name in "".join(groups).split()}
            selectors += self._engine.hidden_class_id_selectors(list(classes), _IDS.findall(html), exceptions)
            selectors += [f".{name}" for name in classes & _PLAIN_AD_NAMES]
        return selectors

    def _read_rules_for_host(self, host: str) -> tuple["_SelectorIndex", set[str], bool]:
        # The lists exempt local addresses to spare developers. Here they are sites like any other.
        is_local = host == "localhost" or not re.search(r"[a-z]\.?$", host)
        rules = self._engine.url_cosmetic_resources(f"https://{'unlisted.invalid' if is_local else host}/")
        return _index(frozenset(rules.hide_selectors)), rules.exceptions, not rules.generichide  # type: ignore[attr-defined]


class _SelectorIndex:
    """Finds in one pass which of hundreds of selectors have their longest literal in a page."""

    def __init__(self, selectors: frozenset[str]) -> None:
        by_literal: dict[str, list[str]] = {}
        for selector in sorted(selectors):
            literals = ["".join(groups) for groups in _LITERALS.findall(selector.partition(":not(")[0])]
            longest = max(literals, key=len, default="<")
            by_literal.setdefault(f"<{longest}" if longest == selector else longest, []).append(selector)
        self._selectors = list(by_literal.values())
        self._search = AhoCorasick(list(by_literal))

    def possible_in(self, html: str) -> list[str]:
        found = {index for index, _, _ in self._search.find_matches_as_indexes(html, overlapping=True)}
        return [selector for index in sorted(found) for selector in self._selectors[index]]


_index = lru_cache(maxsize=64)(_SelectorIndex)


@cache
def ad_blocker(lists: Path = BUNDLED_LISTS) -> AdBlocker:
    """Shared within a process: reading the lists takes a third of a second."""
    return AdBlocker(lists)
