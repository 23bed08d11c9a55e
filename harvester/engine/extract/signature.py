"""Groups pages whose scripts can be expected to behave alike, so that rendering one tells about them all."""

import hashlib
import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from harvester.engine.urls import host_of

_ACTIVE = 'script,iframe,frame,template[shadowrootmode],body[onload],meta[http-equiv="refresh" i]'
_SCRIPT_TYPES = re.compile(r"|module|.*(?:java|ecma)script.*")
_PLACEHOLDERS = ":is(div,section,main,article,ul,ol,table,tbody,p,span[id],td[id]):blank"
_MARKED_AS_WAITING = ':is(div,section,p)[id]:not(:has(*)):lexbor-contains("loading" i)'
_WRITES_TO_PAGE = re.compile(r"innerHTML|innerText|textContent|document\.write|insertAdjacent|\.(?:html|text)\(")
_STRINGS = re.compile(r""""[^"\n]*"|'[^'\n]*'""")
_TOKENS = re.compile(r"\b(?=[a-zA-Z_]*\d)\w+")


def script_signature(tree: LexborHTMLParser, url: str) -> str:
    """A hash of the page's scripts and frames, and of the gaps that they might fill. Empty if it has none."""
    features = {feature for node in tree.css(_ACTIVE) if (feature := _active_feature(node, url))}
    if not features:
        return ""
    features.update(_placeholders(tree))
    return hashlib.sha256("\n".join([host_of(url), *sorted(features)]).encode()).hexdigest()[:24]


def _active_feature(node: LexborNode, url: str) -> str:
    attributes = node.attributes
    source = (attributes.get("src") or "").partition("?")[0]
    if node.tag != "script":
        # What one frame or redirect shows says nothing about another.
        return f"{node.tag} {url}"
    if not _SCRIPT_TYPES.fullmatch((attributes.get("type") or "").strip().lower()):
        return ""
    if source:
        return source.lstrip("./")
    code = node.text()
    return _TOKENS.sub("0", code if _WRITES_TO_PAGE.search(code) else _STRINGS.sub("''", code))


def _placeholders(tree: LexborHTMLParser) -> Iterator[str]:
    for node in tree.css(f"{_PLACEHOLDERS},{_MARKED_AS_WAITING}"):
        attributes = node.attributes
        if node.tag == "span" and _is_link_target(node):
            continue
        hooks = [attributes.get("id") or attributes.get("class") or ""]
        hooks += [name for name in attributes if name.startswith("data-")]
        if any(hooks):
            yield _TOKENS.sub("0", " ".join(hooks))


def _is_link_target(span: LexborNode) -> bool:
    """An empty span that opens something marks a place to link to; one alone or after a label awaits a value."""
    before, after = span.prev, span.next
    if after is not None and after.is_element_node:
        return True
    has_label = before is not None and before.is_text_node and not before.is_empty_text_node
    return not has_label and span.parent is not None and bool(span.parent.css_first("p,h1,h2,h3,h4,dl"))
