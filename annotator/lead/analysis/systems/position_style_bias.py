"""What sways comparisons besides the systems: the slot, and the length and formatting of the outputs."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isfinite

import numpy as np

from annotator.base.errors import InputError
from annotator.base.progress import advance
from annotator.base.words import count
from annotator.formats.table.rows import plain_name
from annotator.lead.analysis.evidence import Evidence, Rated
from annotator.lead.analysis.systems.pairwise_outcomes import Comparisons
from annotator.lead.analysis.systems.records import Effect, Interval
from annotator.stats import bradley_terry
from annotator.stats.standings import Floats, JointEstimate

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Kana and Han, of which each sign is taken as a token.
_TRAITS = {
    "length": ("Length", re.compile(rf"[^\W{_UNSPACED}]+|\S")),
    "headings": ("Headings", re.compile(r"^ {0,3}#{1,6}[ \t]", re.MULTILINE)),
    "lists": ("List items", re.compile(r"^[ \t]*(?:[-*+]|\d+[.)])[ \t]", re.MULTILINE)),
    "bold": ("Bold", re.compile(r"\*\*[^*\n]+\*\*|__[^_\n]+__")),
}
_TEXT_COLUMNS = [
    *(
        (stem + a, stem + b)
        for stem in ("response", "output", "answer", "text")
        for a, b in ("12", "ab", ("left", "right"))
    ),
    *((f"left{stem}", f"right{stem}") for stem in ("response", "output", "answer", "text")),
]


@dataclass(frozen=True, slots=True)
class Style:
    names: Sequence[str]
    traits: Floats  # A row for each bout.
    notes: Sequence[str]


def chance(points: float) -> float:
    """Of a win, for a lead of so many points."""
    return float(1 / (1 + 10 ** (-np.clip(points, -4000, 4000) / 400)))


def _effect(name: str, title: str, found: JointEstimate, at: int, comparisons: int, subject: str) -> Effect:
    assert found.intervals is not None
    points = float(found.points[at])
    (low, high) = found.intervals[at].tolist()
    interval: Interval | None = (low, high) if isfinite(low) else None
    sentence = f"Between equal systems, {subject} wins {chance(points):.1%} of the time"
    if interval:
        verdict = "which is more than noise" if low > 0 or high < 0 else "which may be noise"
        sentence += f" ({chance(low):.1%} to {chance(high):.1%}), {verdict}"
    return Effect(
        name, title, points, interval, comparisons, f"{sentence}. That is from {count(comparisons, 'comparison')}."
    )


def slot(found: Comparisons) -> Effect | str:
    """Or else why it is unknown."""
    if not found.ordered.any():
        return "The effect of slot is unknown: no order on the screen is recorded."
    bouts = found.bouts.only(found.ordered)
    if not np.isin(bouts.first * bouts.size + bouts.second, bouts.second * bouts.size + bouts.first).any():
        return "The effect of slot is unknown: no two systems appear in both orders."
    effects = bradley_terry.fit(bouts, np.ones((len(bouts.won), 1))).effects
    return _effect("slot", "The earlier slot", effects, 0, len(bouts.won), "the output in the earlier slot")


def _text_columns(answers: Sequence[Rated]) -> tuple[str, str] | None:
    """Of a table of pairs that holds both outputs."""
    names = {plain_name(name): name for one in answers[:1] if len(one.shown) == 2 for name in one.cells}
    return next(((names[a], names[b]) for a, b in _TEXT_COLUMNS if a in names and b in names), None)


def has_texts(evidence: Evidence, answers: Sequence[Rated]) -> bool:
    if evidence.study:
        return bool(evidence.outputs and not evidence.outputs.is_media)
    return bool(_text_columns(answers))


def _counts(evidence: Evidence, found: Comparisons) -> Floats:
    """By bout, side and trait."""
    texts = evidence.texts()
    columns = _text_columns(found.answers)
    known: dict[str, list[int]] = {}
    rows = []
    for number, (one, *sides) in enumerate(zip(found.answers, found.bouts.first, found.bouts.second, strict=True)):
        advance(number, len(found.answers))
        own: Mapping[str, object] = dict(zip(one.shown, map(one.cells.get, columns), strict=True)) if columns else {}
        for name in (found.systems[side] for side in sides):
            text = str(own.get(name) or texts.get((one.item, name), ""))
            if text not in known:
                known[text] = [len(pattern.findall(text)) for _, pattern in _TRAITS.values()]
            rows.append(known[text])
    return np.array(rows, float).reshape(-1, 2, len(_TRAITS))


def style(evidence: Evidence, found: Comparisons) -> Style:
    if not has_texts(evidence, found.answers):
        cure = "" if evidence.study else " Give them in columns such as `response_a` and `response_b`."
        raise InputError(f"Style cannot be held equal: {evidence.title} has no outputs that are text.{cure}")
    a, b = _counts(evidence, found).transpose(1, 0, 2)
    gaps = (a - b) / (a + b + 1)
    names = list[str]()
    notes = []
    traits = np.empty((len(gaps), 0))
    for (name, (title, _)), gap in zip(_TRAITS.items(), gaps.T, strict=True):
        if not gap.any():
            continue
        # Not centred: nought must stay "no difference", whichever system stands first.
        wider = np.column_stack([traits, gap / np.sqrt(np.mean(gap**2))])
        if bradley_terry.determined(found.bouts, wider):
            traits = wider
            names.append(name)
        else:
            notes.append(f"{title} cannot be held equal: it cannot be told apart from the systems or the other traits.")
    if not names and not notes:
        notes.append("Compared outputs never differ in length or formatting, so holding those equal changes nothing.")
    return Style(names, traits, notes)


def style_effects(held: Style, effects: JointEstimate) -> tuple[Effect, ...]:
    subjects = {
        "length": "an output that is longer by a typical gap",
        "headings": "an output with more headings, by a typical gap,",
        "lists": "an output with more list items, by a typical gap,",
        "bold": "an output with more bold, by a typical gap,",
    }
    return tuple(
        _effect(name, _TRAITS[name][0], effects, at, int(np.count_nonzero(held.traits[:, at])), subjects[name])
        for at, name in enumerate(held.names)
    )
