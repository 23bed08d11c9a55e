"""Gives a change its verdict: it is major if any one of its differences is."""

from harvester.engine.compare.differences import Row
from harvester.engine.compare.lines import Line
from harvester.engine.compare.significance.kinds import Classifier
from harvester.engine.verdicts import Background, Ground, Significance, Verdict

# So many major differences settle it, and give the reason.
_ENOUGH = 50


def judge(rows: list[Row], before: list[Line], after: list[Line], background: Background) -> Verdict:
    classifier = Classifier(rows, before, after, background)
    grounds: dict[Significance, list[Ground]] = {Significance.MAJOR: [], Significance.MINOR: []}
    for row in (row for row in rows if row.counts):
        ground = Ground(classifier.kind_of(row), classifier.place_of(row))
        overrule = next((each for each in background.overrules if each.covers(ground)), None)
        grounds[overrule.significance if overrule else ground.kind.significance].append(ground)
        if len(grounds[Significance.MAJOR]) >= _ENOUGH:
            break
    significance = Significance.MAJOR if grounds[Significance.MAJOR] else Significance.MINOR
    deciding = list(dict.fromkeys(grounds[significance]))[:_ENOUGH]
    return Verdict(significance, deciding)
