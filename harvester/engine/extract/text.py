"""The words that a reader sees, one block to a line."""

import re

from selectolax.lexbor import LexborNode

_NEVER_TEXT = (
    "script style noscript template svg iframe object canvas video audio select textarea button datalist title"
)
_MAYBE_HIDDEN = 'dialog:not([open]),[hidden]:not([hidden="until-found"]),[style*="none" i],[style*="hidden" i]'
_HIDING_STYLE = re.compile(r"(?:^|;)\s*(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
_BLOCKS = (
    ":is(p,div,li,dt,dd,tr,h1,h2,h3,h4,h5,h6,br,hr,td,th,pre,ul,ol,dl,table,caption,blockquote,section,article,main,"
    "header,footer,nav,aside,figure,figcaption,form,fieldset,legend,address,details,summary,center)"
)
# Noncharacters, which no page has a use for: white space in the source must not be mistaken for layout.
_BREAK, _INDENT = "\ufdd0", "\ufdd1"
_LEADING_SPACE = re.compile(r"^[ \t]+", re.MULTILINE)


def drop_unseen(body: LexborNode) -> None:
    for node in body.css(f":is({_NEVER_TEXT.replace(' ', ',')})"):
        node.decompose(recursive=False)
    for node in body.css(_MAYBE_HIDDEN):
        attributes = node.attributes
        is_hidden = (
            node.tag == "dialog" or "hidden" in attributes or _HIDING_STYLE.search(attributes.get("style") or "")
        )
        # An empty one stays: it has no text to lose, and shows where a script may put some.
        if is_hidden and node.tag != "body" and node.first_child is not None:
            node.decompose(recursive=False)


def text_of(root: LexborNode) -> str:
    """Consumes `root`: it is left with marks in it."""
    for node in root.css(_BLOCKS):
        tag = node.tag
        if tag in ("td", "th"):
            node.insert_after(" ")
            continue
        node.insert_before(_BREAK)
        node.insert_after(_BREAK)
        if tag == "pre":
            _keep_lines(node)
    lines = (" ".join(block.split()) for block in root.text().split(_BREAK))
    return "\n".join(line for line in lines if line.strip(_INDENT)).replace(_INDENT, " ")


def _keep_lines(pre: LexborNode) -> None:
    for line_break in pre.css("br,div"):
        line_break.insert_before("\n")
    code = _LEADING_SPACE.sub(lambda indent: _INDENT * len(indent[0].expandtabs(4)), pre.text())
    pre.insert_before(code.replace("\n", _BREAK))
    pre.decompose(recursive=False)
