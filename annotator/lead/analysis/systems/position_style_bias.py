"""What influences comparisons besides the systems: the slot, and the length and formatting of the outputs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite

import numpy as np

from annotator.base.errors import InputError
from annotator.base.progress import advance
from annotator.base.words import count
from annotator.formats.table.rows import plain_name
from annotator.lead.analysis.coded_records import CodedRecords
from annotator.lead.analysis.evidence import Evidence, Rated
from annotator.lead.analysis.systems.pairwise_outcomes import Comparisons
from annotator.lead.analysis.systems.records import Effect, Interval
from annotator.model import intervals
from annotator.stats import bradley_terry
from annotator.stats.codes import CodedColumn, crossed, first_rows
from annotator.stats.standings import Floats, JointEstimate

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Kana and Han, of which each sign is taken as a token.
_TRAITS = {
    "length": ("Length", re.compile(rf"[^\W{_UNSPACED}]+|\S")),
    "headings": ("Headings", re.compile(r"^ {0,3}#{1,6}[ \t]", re.MULTILINE)),
    "lists": ("List items", re.compile(r"^[ \t]*(?:[-*+]|\d+[.)])[ \t]", re.MULTILINE)),
    "bold": ("Bold", re.compile(r"\*\*[^*\n]+\*\*|__[^_\n]+__")),
}
_TEXTS_AT_ONCE = 1000
_STEMS = ("response", "output", "answer", "text")
_SIDES = (("1", "2"), ("a", "b"), ("left", "right"))
_TEXT_COLUMNS = [
    *((stem + first, stem + second) for stem in _STEMS for first, second in _SIDES),
    *((f"left{stem}", f"right{stem}") for stem in _STEMS),
]


@dataclass(frozen=True, slots=True)
class Style:
    """The traits of style that can be held equal, with a note on each that cannot."""

    names: Sequence[str]
    traits: Floats  # A row for each comparison.
    notes: Sequence[str]


def chance(points: float) -> float:
    """Return the chance of a win, for a lead of so many points."""
    return float(1 / (1 + 10 ** (-np.clip(points, -4000, 4000) / 400)))


def _effect(name: str, title: str, effects: JointEstimate, index: int, comparisons: int, subject: str) -> Effect:
    assert effects.intervals is not None
    points = float(effects.points[index])
    low, high = effects.intervals[index].tolist()
    interval: Interval | None = (low, high) if isfinite(low) else None
    sentence = f"Between equal systems, {subject} wins {chance(points):.1%} of the time"
    if interval:
        verdict = "which is significant" if low > 0 or high < 0 else "which may be noise"
        sentence += f" ({intervals.span((chance(low), chance(high)), '.1%')}), {verdict}"
    sentence = f"{sentence}. That is from {count(comparisons, 'comparison')}."
    return Effect(name=name, title=title, points=points, interval=interval, comparisons=comparisons, sentence=sentence)


def slot(compared: Comparisons) -> Effect | str:
    """Return the effect of standing in the earlier slot, or else a sentence on why it is unknown."""
    if not compared.ordered.any():
        return "The effect of slot is unknown: no order on the screen is recorded."
    outcomes = compared.outcomes.only(compared.ordered)
    if not np.isin(
        outcomes.first * outcomes.size + outcomes.second, outcomes.second * outcomes.size + outcomes.first
    ).any():
        return "The effect of slot is unknown: no two systems appear in both orders."
    effects = bradley_terry.fit(outcomes, np.ones((len(outcomes.won), 1))).effects
    return _effect("slot", "The earlier slot", effects, 0, len(outcomes.won), "the output in the earlier slot")


def _text_columns(answers: Sequence[Rated]) -> tuple[str, str] | None:
    """Return the two columns that hold the outputs, if a table of pairs has them."""
    if not answers or len(answers[0].shown) != 2:
        return None
    names = {plain_name(name): name for name in answers[0].cells}
    return next(((names[a], names[b]) for a, b in _TEXT_COLUMNS if a in names and b in names), None)


def has_texts(evidence: Evidence, answers: Sequence[Rated]) -> bool:
    """Tell whether the compared outputs are at hand as text."""
    if evidence.study:
        return bool(evidence.outputs and not evidence.outputs.is_media)
    return bool(_text_columns(answers))


def _counts(evidence: Evidence, compared: Comparisons) -> Floats:
    """Count the traits in the outputs. The axes are comparison, side and trait."""
    texts = evidence.texts()
    columns = _text_columns(compared.answers)
    if columns:
        compared_texts = []
        for answer, outputs in zip(compared.answers, compared.outputs.values(), strict=True):
            in_row = dict(zip(answer.shown, map(answer.cells.get, columns), strict=True))
            compared_texts += [str(in_row.get(name) or texts.get((answer.item, name), "")) for name in outputs]
        comparisons = np.arange(len(compared.answers))
    else:
        items = CodedRecords.of(compared.answers).items
        comparisons = crossed(items.codes, compared.outputs.distinct().codes)  # Several raters make the same one.
        firsts = first_rows(comparisons)
        pairs = zip(items.only(firsts).values(), compared.outputs.only(firsts).values(), strict=True)
        compared_texts = [str(texts.get((item, name), "")) for item, outputs in pairs for name in outputs]
    distinct = CodedColumn.of(compared_texts)
    counts = np.zeros((len(distinct.terms), len(_TRAITS)))
    for start in range(0, len(counts), _TEXTS_AT_ONCE):
        advance(start, len(counts))
        batch = slice(start, start + _TEXTS_AT_ONCE)
        for trait, (_, pattern) in enumerate(_TRAITS.values()):
            counts[batch, trait] = list(map(len, map(pattern.findall, distinct.terms[batch])))
    return counts[distinct.codes].reshape(-1, 2, len(_TRAITS))[comparisons]


def style(evidence: Evidence, compared: Comparisons) -> Style:
    """Measure how the outputs of each comparison differ in style. Refuse outputs that are not text."""
    if not has_texts(evidence, compared.answers):
        cure = "" if evidence.study else " Give them in columns such as `response_a` and `response_b`."
        raise InputError(f"{evidence.subject} has no outputs that are text, so style cannot be held equal.{cure}")
    first, second = _counts(evidence, compared).transpose(1, 0, 2)
    gaps = (first - second) / (first + second + 1)
    names = list[str]()
    notes = []
    traits = np.empty((len(gaps), 0))
    for (name, (title, _)), gap in zip(_TRAITS.items(), gaps.T, strict=True):
        if not gap.any():
            continue
        # Not centred: nought must stay "no difference", whichever system stands first.
        wider = np.column_stack([traits, gap / np.sqrt(np.mean(gap**2))])
        if bradley_terry.determined(compared.outcomes, wider):
            traits = wider
            names.append(name)
        else:
            notes.append(f"{title} cannot be held equal: it cannot be told apart from the systems or the other traits.")
    if not names and not notes:
        notes.append("Compared outputs never differ in length or formatting, so holding those equal changes nothing.")
    return Style(names, traits, notes)


def style_effects(held_equal: Style, effects: JointEstimate) -> tuple[Effect, ...]:
    """Return the effect of each trait that was held equal."""
    subjects = {
        "length": "an output that is longer by a typical gap",
        "headings": "an output with more headings, by a typical gap,",
        "lists": "an output with more list items, by a typical gap,",
        "bold": "an output with more bold, by a typical gap,",
    }
    return tuple(
        _effect(
            name, _TRAITS[name][0], effects, index, int(np.count_nonzero(held_equal.traits[:, index])), subjects[name]
        )
        for index, name in enumerate(held_equal.names)
    )
