"""A judge's verdicts against the labels."""

from collections.abc import Callable

import numpy as np

from annotator.lead.analysis.judges import figures
from annotator.lead.analysis.judges.alignment import Judge, People
from annotator.model.judges import ClassScore, JudgeFigure
from annotator.model.settings import Level
from annotator.stats import judge_accuracy
from annotator.stats.alpha import FIRST, SECOND, TIED
from annotator.stats.distances import Floats, Ints, mid_ranks
from annotator.stats.judge_accuracy import Flags

_BY_SLOT = ("Slot A wins", "Slot B wins", "Tie")
_BY_NAME = ("The first by name wins", "The second by name wins", "Tie")


def _through(found: JudgeFigure, change: Callable[[float], float]) -> JudgeFigure:
    if found.value is None:
        return found
    bounds = found.interval and (change(found.interval[0]), change(found.interval[1]))
    return JudgeFigure(change(found.value), bounds, found.count, found.share)


def _ranks(values: Floats) -> Floats:
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return mid_ranks(counts.astype(np.float64))[codes]


def errors(people: People, judge: Judge, scored: Flags) -> dict[str, JudgeFigure]:
    labels = people.labels[scored]
    items = people.items[scored]
    verdicts = judge.values[scored]
    verdicts = np.where(np.isnan(verdicts), people.worst(labels), verdicts)
    off = verdicts - labels
    step = (people.ends[1] - people.ends[0]) / 4
    found = {
        "mae": figures.within(figures.mean(np.abs(off), items, step), 0),
        "rmse": _through(figures.within(figures.mean(off**2, items, step**2), 0), lambda value: value**0.5),
        "offset": figures.mean(off, items, step),
    }
    for name, x, y in (("pearson", verdicts, labels), ("spearman", _ranks(verdicts), _ranks(labels))):
        value, interval = judge_accuracy.correlation(x, y, items) or (None, None)
        found[name] = JudgeFigure(value, interval, len(items))
    return found


def _codes(values: Floats, turned: Flags) -> Ints:
    """A pair's winner goes by the slot in which the judge saw it."""
    codes = np.nan_to_num(values, nan=-1).astype(np.int64)
    return np.where(turned & (codes != TIED) & (codes >= 0), FIRST + SECOND - codes, codes)


def matches(people: People, judge: Judge, scored: Flags) -> tuple[dict[str, JudgeFigure], tuple[ClassScore, ...]]:
    labels, verdicts = (_codes(one, judge.turned)[scored] for one in (people.labels, judge.values))
    items = people.items[scored]
    units = np.flatnonzero(scored)
    right = labels == verdicts
    found = {"accuracy": figures.share(right, items)}
    if not (people.paired or people.asked.level is Level.NOMINAL):
        return found, ()
    averages = map(figures.as_share, judge_accuracy.macro(labels, verdicts, items))
    found |= zip(("precision", "recall", "f1"), averages, strict=True)
    sides = _BY_SLOT if all(one.ordered for one in judge.given) else _BY_NAME
    classes = []
    for code in np.union1d(labels, verdicts[verdicts >= 0]).tolist():
        said = verdicts == code
        true = labels == code
        precision, recall, overlap = (figures.share(right[among], items[among]) for among in (said, true, said | true))
        f1 = _through(overlap, lambda value: 2 * value / (1 + value))
        caption = sides[code] if people.paired else people.caption(code)
        classes.append(ClassScore(caption, precision, recall, f1, people.named(units[said != true])))
    return found, tuple(classes)
