"""Finds the links to other pages that have kept their words and lead somewhere else.

Unlike a link to a file, such a link is no line of its own until then, or each new paragraph would be several edits.
"""

from collections import Counter
from functools import cache

from harvester.engine.compare.lines import Line, link_line
from harvester.engine.extract.targets import target_of


def with_retargeted_links(before: list[Line], after: list[Line]) -> tuple[list[Line], list[Line]]:
    """Return both versions, with a line under each such link that says where it leads."""
    if [line.hrefs for line in before if line.hrefs] == [line.hrefs for line in after if line.hrefs]:
        return before, after
    old = _linking_lines(before)
    new = _linking_lines(after)
    went: dict[Line, list[str]] = {}
    came: dict[Line, list[str]] = {}
    in_both = cache(lambda: _all_targets(before) & _all_targets(after))
    for key in old.keys() & new.keys():
        if len(old[key]) != len(new[key]):
            continue
        for old_line, new_line in zip(old[key], new[key], strict=True):
            if old_line.hrefs == new_line.hrefs:
                continue
            old_targets = _targets(old_line)
            new_targets = _targets(new_line)
            gone = [target for target in old_targets if target not in new_targets]
            come = [target for target in new_targets if target not in old_targets]
            is_repeated = bool(key[1])
            # Items that swap places take their "Read more" along.
            has_only_moved = is_repeated and in_both().issuperset(gone + come)
            if gone and come and not has_only_moved:
                went[old_line] = gone
                came[new_line] = come
    return _with_lines(before, went), _with_lines(after, came)


def _linking_lines(lines: list[Line]) -> dict[tuple[str, str], list[Line]]:
    """Return the lines with links by their text. One like "Read more" is known by the last line with other words."""
    counts = Counter(line.plain for line in lines)
    found: dict[tuple[str, str], list[Line]] = {}
    above = ""
    for line in lines:
        is_repeated = counts[line.plain] > 1
        if line.hrefs:
            found.setdefault((line.plain, above if is_repeated else ""), []).append(line)
        if not is_repeated:
            above = line.plain
    return found


def _targets(line: Line) -> list[str]:
    return list(dict.fromkeys(filter(None, (target_of(href, line.base) for href in line.hrefs))))


def _all_targets(lines: list[Line]) -> set[str]:
    return {target for line in lines for target in _targets(line)}


def _with_lines(lines: list[Line], targets: dict[Line, list[str]]) -> list[Line]:
    extended = []
    for line in lines:
        extended.append(line)
        extended += [link_line(target, line.zone) for target in targets.get(line, ())]
    return extended
