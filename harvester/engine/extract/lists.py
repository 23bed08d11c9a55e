"""Gives the blocks of a list their depth, and the numbers that the page shows."""

import re

from selectolax.lexbor import LexborNode

from harvester.engine.extract.blocks import DESCRIPTIONS, Block, Outline, Zone

_DEEPEST = 8
_INTEGER = re.compile(r"\s*(-?\d{1,9})")
_STYLE = re.compile(r"list-style(?:-type)?\s*:\s*([\w-]+)")
_TYPE_OF_STYLE = {
    **dict.fromkeys(("lower-alpha", "lower-latin"), "a"),
    **dict.fromkeys(("upper-alpha", "upper-latin"), "A"),
    **dict.fromkeys(("none", "disc", "circle", "square"), ""),
    "lower-roman": "i",
    "upper-roman": "I",
}
_ROMAN_DIGITS = ("", "a", "aa", "aaa", "ab", "b", "ba", "baa", "baaa", "ac")


def mark_lists(outline: Outline, zones: tuple[Zone, ...]) -> None:
    """Mark the items that open in one of these zones."""
    blocks = outline.blocks
    numbers: dict[int, str] = {}
    for item in outline.items:
        first = blocks[item.start]
        if first.tag in DESCRIPTIONS:
            first = next((block for block in blocks[item.start : item.end] if block.tag not in DESCRIPTIONS), first)
        if first.zone not in zones or not _opens(first, item.element):
            continue
        parent = item.element.parent or item.element
        first.group = parent.mem_id
        if parent.tag == "ol":
            if item.element.mem_id not in numbers:
                numbers |= _numbers_in(parent)
            first.number = numbers[item.element.mem_id]
        for block in blocks[item.start : item.end]:
            if block.depth < _DEEPEST:
                block.depth += 1


def _opens(block: Block, item: LexborNode) -> bool:
    """Tell whether an item opens with its own words. One that opens with a box is a card or a post."""
    if block.group:
        return False
    if block.tag == "li":
        return True
    parent = block.element.parent
    is_child = parent is not None and parent.mem_id == item.mem_id
    return is_child and (block.tag == "p" or not (item.attributes or block.element.attributes.get("class")))


def _numbers_in(ordered: LexborNode) -> dict[int, str]:
    attributes = ordered.attributes
    items = [child for child in ordered.iter() if child.tag == "li"]
    step = -1 if "reversed" in attributes else 1
    kind = attributes.get("type") or "1"
    if style := _STYLE.search(attributes.get("style") or ""):
        kind = _TYPE_OF_STYLE.get(style[1], kind)
    number = _integer(attributes.get("start"), default=len(items) if step < 0 else 1)
    numbers = {}
    for item in items:
        number = _integer(item.attributes.get("value"), default=number)
        numbers[item.mem_id] = _written(number, kind) if kind else ""
        number += step
    return numbers


def _integer(text: str | None, default: int) -> int:
    found = _INTEGER.match(text or "")
    return int(found[1]) if found else default


def _written(number: int, kind: str) -> str:
    if kind not in ("a", "A", "i", "I") or not 0 < number < 4000:
        return str(number)
    written = ""
    if kind in "aA":
        while number:
            number, letter = divmod(number - 1, 26)
            written = chr(ord("a") + letter) + written
    else:
        for letters in ("ivx", "xlc", "cdm", "m  "):
            number, digit = divmod(number, 10)
            written = _ROMAN_DIGITS[digit].translate(str.maketrans("abc", letters)) + written
    return written.upper() if kind.isupper() else written
