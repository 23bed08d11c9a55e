"""Groups pages whose scripts can be expected to behave alike, so that rendering one tells about them all."""

import hashlib
import re
from collections.abc import Iterator
from functools import lru_cache

from selectolax.lexbor import LexborNode

from harvester.engine.extract.outline import Outline, Zone
from harvester.engine.extract.reading import Reading
from harvester.engine.extract.traces import Trace

_TAGS_THAT_MAY_ACT = {Trace.FRAME: ("iframe", "frame"), Trace.REFRESH: ("meta",), Trace.SHADOW_TREE: ("template",)}
_SCRIPT_TYPES = re.compile(r"|module|.*(?:java|ecma)script.*")
_WRITING = ("innerHTML", "innerText", "textContent", "document.write", "insertAdjacent", ".html(", ".text(")
# Makes a space of punctuation, and some letter of each byte that is not ASCII.
_IN_WORDS = bytes(byte if chr(byte).isalnum() else 32 for byte in range(128)) + bytes(97 + n % 26 for n in range(128))
_STRINGS = re.compile(r""""[^"\n]*"|'[^'\n]*'""")
_PATHS = re.compile(r"""(["'])[\w:?=&%#-]*+[/.][\w./:?=&%#-]*+\1""")
_TOKENS = re.compile(r"\b[a-zA-Z_]*+\d\w*")
_WAITING = re.compile(r"(?:loading|please wait)\b.{0,30}|\w[\w ]{2,30}(?:…|\.\.\.)", re.IGNORECASE)
_NEAR_CONTENT = (Zone.CONTENT, Zone.MARGIN)


def script_signature(reading: Reading, url: str) -> str:
    """Return a hash of the scripts and frames and of the gaps that they might fill, or "" if there are none."""
    tree = reading.tree
    tags = [tag for trace, tags in _TAGS_THAT_MAY_ACT.items() if trace in reading.traces for tag in tags]
    others = [node for tag in tags for node in tree.tags(tag)]
    if tree.body:
        others.append(tree.body)
    features = {*map(_script_feature, reading.scripts), *(_feature(node, url) for node in others)} - {""}
    if not features:
        return ""
    features.update(_TOKENS.sub("0", hook) for hook in set(_gaps(reading.outline, reading.stretch)))
    return hashlib.sha256("\n".join(sorted(features)).encode()).hexdigest()[:24]


def script_sources(reading: Reading) -> list[str]:
    return [source for node in reading.scripts if (source := node.attrs.get("src"))]


def _feature(node: LexborNode, url: str) -> str:
    tag = node.tag
    attributes = node.attributes
    redirects = (attributes.get("http-equiv") or "").lower() == "refresh"
    is_active = tag in ("iframe", "frame") or redirects or "shadowrootmode" in attributes or "onload" in attributes
    # What one frame or redirect shows says nothing about another.
    return f"{tag} {url}" if is_active else ""


def _script_feature(node: LexborNode) -> str:
    attributes = node.attributes
    if not _SCRIPT_TYPES.fullmatch((attributes.get("type") or "").strip().lower()):
        return ""
    if source := attributes.get("src"):
        return source.partition("?")[0].lstrip("./")
    return _outline_of_code(node.text_lexbor()[:5000] if node.first_child else "")


@lru_cache(maxsize=128)
def _outline_of_code(code: str) -> str:
    """Return a script's words, without its data and figures. The pages of a site repeat most of theirs."""
    varying_strings = _PATHS if any(map(code.__contains__, _WRITING)) else _STRINGS
    words = varying_strings.sub(" ", code).encode().translate(_IN_WORDS).split()
    return b" ".join([word for word in words if word.isalpha()]).decode()


def _gaps(outline: Outline, stretch: range) -> Iterator[str]:
    blocks = outline.blocks
    for index, node in outline.gaps:
        beside = blocks[max(0, index - 1) : index + 1]
        if beside and beside[0].zone not in _NEAR_CONTENT and beside[-1].zone not in _NEAR_CONTENT:
            continue
        attributes = node.attributes
        if not attributes:
            continue
        hooks = [attributes.get("id") or "", *[name for name in attributes if name.startswith("data-")]]
        if any(hooks) and not (node.tag in ("span", "a") and _is_link_target(node)):
            yield " ".join(hooks)
        elif node.tag in ("div", "section", "ul", "ol", "table") and stretch.start <= index <= stretch.stop:
            yield attributes.get("class") or ""
    yield from ("waiting" for block in blocks if len(block.text) < 45 and _WAITING.fullmatch(block.text))


def _is_link_target(span: LexborNode) -> bool:
    """Tell whether an empty span marks a place to link to.

    One that opens something does. One alone or after a label awaits a value.
    """
    before = span.prev
    after = span.next
    if span.tag == "a" or (after is not None and after.is_element_node):
        return True
    has_label = before is not None and before.is_text_node and not before.is_empty_text_node
    return not has_label and span.parent is not None and bool(span.parent.css_first("p,h1,h2,h3,h4,dl"))
