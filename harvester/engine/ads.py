"""Ad and tracker filter lists. The only module that knows which engine applies them."""

import gzip
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import adblock
from ahocorasick_rs import BytesAhoCorasick, Implementation
from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from harvester.engine.urls import host_of

BUNDLED_LISTS = Path(__file__).parent / "filter_lists"

_FIRST_NAME = re.compile(r"^##[.#]([\w-]+)", re.MULTILINE)
_LITERALS = re.compile(r""""([^"\\]+)"|([\w-]+)""")


class AdBlocker:
    def __init__(self, lists: Path) -> None:
        self._lists = lists
        self._rules_for_host = lru_cache(maxsize=1024)(self._read_rules_for_host)

    def _read_lists(self) -> Iterator[str]:
        for path in sorted(self._lists.glob("*.txt*")):
            content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
            yield content.decode(errors="replace")

    @cached_property
    def _engine(self) -> adblock.Engine:
        filters = adblock.FilterSet()
        for rules in self._read_lists():
            filters.add_filter_list(rules)
        return adblock.Engine(filters)

    @cached_property
    def _named(self) -> set[str]:
        """The classes and ids that generic rules start from. Asking the engine about every other name is slow."""
        return {name for rules in self._read_lists() for name in _FIRST_NAME.findall(rules)}

    @cached_property
    def _generic(self) -> "_SelectorIndex":
        return _SelectorIndex(self._engine.url_cosmetic_resources("https://unlisted.invalid/").hide_selectors)

    def blocks_request(self, url: str, page_url: str, kind: str) -> bool:
        """`kind` is a filter-list type: script, image, xmlhttprequest, subdocument and so on."""
        return bool(self._engine.check_network_urls(url, page_url, kind).matched)

    def ads_in(self, tree: LexborHTMLParser, page_url: str) -> "PageAds":
        specific, exceptions, generic_rules_apply = self._rules_for_host(host_of(page_url))
        ads = PageAds(tree, exceptions, generic_rules_apply)
        html = tree.raw_html
        body = html[max(0, html.find(b"<body")) :]
        ads.apply([selector for selector, literal in specific if literal in body])
        ads.apply_generic(self._generic.possible_in(body))
        return ads

    def rules_for_names(self, classes: str | None, element_id: str | None) -> list[str]:
        """The generic rules that start from one of these classes or from this id."""
        names = classes.split() if classes else []
        if self._named.isdisjoint(names) and element_id not in self._named:
            return []
        return self._engine.hidden_class_id_selectors(names, [element_id or ""], set())

    def hiding_selectors(self, html: str, page_url: str) -> list[str]:
        tree = LexborHTMLParser(html)
        ads = self.ads_in(tree, page_url)
        for names in {(node.attributes.get("class"), node.id) for node in tree.css(":is([class],[id])")}:
            ads.apply_generic(self.rules_for_names(*names))
        return sorted(ads.selectors)

    def _read_rules_for_host(self, host: str) -> tuple[list[tuple[str, bytes]], set[str], bool]:
        # The lists exempt local addresses to spare developers. Here they are sites like any other.
        if host == "localhost" or not re.search(r"[a-z]\.?$", host):
            return [], set(), True
        rules: Any = self._engine.url_cosmetic_resources(f"https://{host}/")
        specific = [(selector, _literal(selector)) for selector in rules.hide_selectors - self._generic.selectors]
        return specific, rules.exceptions, not rules.generichide


class PageAds:
    """The ad elements of one page, as far as they have been found."""

    def __init__(self, tree: LexborHTMLParser, exceptions: set[str], generic_rules_apply: bool) -> None:
        self._tree, self._tried, self._generic_rules_apply = tree, set(exceptions), generic_rules_apply
        self.selectors: set[str] = set()
        self.element_ids: set[int] = set()

    def apply_generic(self, selectors: list[str]) -> None:
        if self._generic_rules_apply:
            self.apply(selectors)

    def apply(self, selectors: list[str]) -> None:
        for selector in set(selectors) - self._tried:
            self._tried.add(selector)
            # Lists also hold selectors that only a browser extension understands.
            with suppress(SelectolaxError):
                if found := self._tree.css(selector):
                    self.selectors.add(selector)
                    self.element_ids.update(node.mem_id for node in found)


def _literal(selector: str) -> bytes:
    """A piece of text that any page must hold for the selector to match."""
    literals = ["".join(groups) for groups in _LITERALS.findall(re.split(r":not\(|:has|,", selector)[0])]
    longest = max(literals, key=len, default="<")
    return (f"<{longest}" if longest == selector else longest).encode()


class _SelectorIndex:
    """Finds in one pass which of hundreds of selectors have their longest literal in a page."""

    def __init__(self, selectors: set[str]) -> None:
        self.selectors = selectors
        by_literal: dict[bytes, list[str]] = {}
        for selector in sorted(selectors):
            by_literal.setdefault(_literal(selector), []).append(selector)
        self._groups = list(by_literal.values())
        self._search = BytesAhoCorasick(list(by_literal), implementation=Implementation.DFA)

    def possible_in(self, html: bytes) -> list[str]:
        if not self._groups:
            return []
        found = {index for index, _, _ in self._search.find_matches_as_indexes(html, overlapping=True)}
        return [selector for index in found for selector in self._groups[index]]


@cache
def ad_blocker(lists: Path = BUNDLED_LISTS) -> AdBlocker:
    """Shared within a process: reading the lists takes a third of a second."""
    return AdBlocker(lists)
