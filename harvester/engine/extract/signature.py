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
_PATHS = re.compile(r"""(["'])[\w.:?=&%#-]*[/.][\w./:?=&%#-]*\1""")
_TOKENS = re.compile(r"\b(?=[a-zA-Z_]*\d)\w+")


def active_features(tree: LexborHTMLParser, url: str) -> set[str]:
    """The scripts, frames and redirects that could make a browser show other text."""
    return {feature for node in tree.css(_ACTIVE) if (feature := _active_feature(node, url))}


def script_signature(features: set[str], content: LexborNode | None, url: str) -> str:
    """A hash of the features, and of the gaps in the content that they might fill. Empty if there are no features."""
    if not features:
        return ""
    parts = features | set(_placeholders(content) if content else ())
    return hashlib.sha256("\n".join([host_of(url), *sorted(parts)]).encode()).hexdigest()[:24]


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
    return _TOKENS.sub("0", (_PATHS if _WRITES_TO_PAGE.search(code) else _STRINGS).sub("''", code))


def _placeholders(content: LexborNode) -> Iterator[str]:
    for node in content.css(f"{_PLACEHOLDERS},{_MARKED_AS_WAITING}"):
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
