"""Which labels raters agree on, and which they take for each other."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray

from annotator.base.progress import advance
from annotator.base.words import count
from annotator.lead.analysis.agreement.coded_answers import NUMERIC, CodedAnswers, alpha_of, figure, grouped, units_in
from annotator.lead.analysis.agreement.records import MOST_ROWS, Coefficient
from annotator.model.charts import Matrix, MatrixCell
from annotator.model.settings import Level
from annotator.stats.alpha import FIRST, SECOND, TIED, raw_agreement
from annotator.stats.distances import Ints, sums

_MOST_CLASSES = 30
_BANDS = 10
_SETS = (Level.MASI, Level.JACCARD)
_MARKS = (Level.SPANS, Level.BOXES, Level.POLYGONS, Level.SEGMENTS)


def _signed(coded: CodedAnswers) -> Ints:
    """Each shared rating of a comparison, as how far it leans to the first system."""
    signs = {FIRST: 1, SECOND: -1, TIED: 0} if coded.level is Level.MIRRORED else {}
    return np.array([signs.get(one, one) for one in coded.ratings.domain])[coded.ratings.codes[coded.shared]]


def _commonest(codes: Ints, size: int, most: int) -> list[int]:
    return sorted(np.argsort(-sums(codes, size=size), kind="stable")[:most].tolist())


def _given(coded: CodedAnswers, notes: list[str]) -> Iterator[tuple[str, NDArray[np.bool_]]]:
    """Each label, and which of the shared ratings give it."""
    codes = coded.ratings.codes[coded.shared]
    question = coded.asked.question
    size = len(coded.ratings.domain)
    if coded.level.of_pairs:
        yield "A tie", _signed(coded) == 0
    elif coded.has_classes:
        yield from ((coded.caption(code), codes == code) for code in _commonest(codes, size, MOST_ROWS))
    elif coded.level in _SETS or coded.level in _MARKS:
        held = [
            set(coded.ratings.domain[code]) if coded.level in _SETS else {one["label"] for one in answer.value}
            for code, answer in zip(codes, map(coded.answers.__getitem__, coded.shared), strict=True)
        ]
        times = Counter(label for labels in held for label in labels)
        captions = dict(question.options) if question else {label: label for label in sorted(times)}
        kept = sorted(captions, key=lambda label: -times[label])[:MOST_ROWS]
        size = len(captions)
        yield from ((captions[one], np.array([one in labels for labels in held])) for one in captions if one in kept)
        notes += ["For marks, a label’s α is about whether it is used on a unit at all."] * (coded.level in _MARKS)
    else:
        return
    notes += [f"Labels are shown for the {MOST_ROWS} commonest of {size:,}."] * (size > MOST_ROWS)


def per_label(coded: CodedAnswers, notes: list[str]) -> tuple[Coefficient, ...]:
    """A figure's units are those on which someone gave the label."""
    if not len(coded.shared):
        return ()
    paired = coded.part(coded.shared)
    found = []
    sizes = sums(paired.units)
    for done, (label, given) in enumerate(_given(coded, notes)):
        advance(done, MOST_ROWS)
        binary = replace(paired, codes=given.astype(np.int64), domain=(0, 1), level=Level.NOMINAL)
        yes = sums(paired.units, binary.codes)
        parted = coded.items(coded.shared[((yes > 0) & (yes < sizes))[paired.units]])
        one = figure(label, alpha_of(binary), int(np.count_nonzero(yes)))
        found.append(
            replace(one, observed=raw_agreement(binary), items=parted)
            if one.units
            else replace(one, note="Undefined: nobody gave it.")
        )
    if coded.level.of_pairs:
        signs = np.sign(_signed(coded))
        won = replace(paired, codes=np.where(signs > 0, FIRST, SECOND), domain=(0, 1, 2), level=Level.MIRRORED)
        won = replace(won, **{key: getattr(won, key)[signs != 0] for key in ("units", "items", "codes")}).pairable()
        opposed = (sums(paired.units, np.maximum(signs, 0)) * sums(paired.units, np.minimum(signs, 0)))[paired.units]
        one = figure("The winner, ties aside", alpha_of(won), units_in(won))
        found.append(replace(one, observed=raw_agreement(won), items=coded.items(coded.shared[opposed != 0])))
    return tuple(found)


def _classes(coded: CodedAnswers, notes: list[str]) -> tuple[list[str], Ints]:
    """The captions, and each shared rating's place among them; -1 where it has none."""
    codes = coded.ratings.codes[coded.shared]
    size = len(coded.ratings.domain)
    if coded.has_classes:
        kept = _commonest(codes, size, _MOST_CLASSES)
        places = np.full(size, -1)
        places[kept] = range(len(kept))
        notes += [f"Confusions are shown for the {len(kept)} commonest labels of {size:,}."] * (size > len(kept))
        return [coded.caption(code) for code in kept], places[codes]
    values = np.array(coded.ratings.domain, dtype=np.float64)
    edges = np.linspace(values[0], values[-1], _BANDS + 1)
    captions = [f"{edges[at]:.4g} to {'under ' * (at < _BANDS - 1)}{edges[at + 1]:.4g}" for at in range(_BANDS)]
    return captions, np.searchsorted(edges[1:-1], values[codes] + 1e-9 * np.ptp(values), "right")


def _pairs(coded: CodedAnswers, classes: Ints, *, ordered: bool) -> dict[tuple[int, int], tuple[int, set[str]]]:
    """For each two classes, the number of pairs of answers with them, and their items. The higher class is first."""
    totals: Counter[tuple[int, int]] = Counter()
    items: dict[tuple[int, int], set[str]] = defaultdict(set)
    units = grouped(coded.ratings.units[coded.shared])
    for done, places in enumerate(units):
        advance(done, len(units))
        answers = coded.shared[places]
        given = classes[places].tolist()
        if ordered:
            first, second = given if coded.raters[answers[0]] < coded.raters[answers[1]] else given[::-1]
            found = {(first, second): 1}
        else:
            times = Counter(given)
            found = {
                (a, b): times[a] * times[b] if a != b else times[a] * (times[a] - 1) // 2
                for a, b in combinations_with_replacement(sorted(times, reverse=True), 2)
            }
        for key, number in found.items():
            if number:
                totals[key] += number
                items[key].add(coded.answers[answers[0]].item)
    return {key: (totals[key], items[key]) for key in totals}


def _cell(number: int, items: set[str], *, same: bool) -> MatrixCell:
    return MatrixCell(number, f"on {count(len(items), 'item')}" * bool(number), frozenset(items), muted=same)


def _of_comparisons(coded: CodedAnswers) -> Matrix:
    """Each pair is turned to face the winner of its firmer answer, so that neither side nor name can show."""
    top = 1 if coded.level is Level.MIRRORED else int(np.abs(_signed(coded)).max(initial=1))
    found = {(a, b): (0, set[str]()) for a in range(top + 1) for b in range(-a, a + 1)}
    for (a, b), (number, items) in _pairs(coded, _signed(coded), ordered=False).items():
        key = (a, b) if a >= -b else (-b, -a)
        found[key] = found[key][0] + number, found[key][1] | items

    def caption(lean: int, winner: str) -> str:
        return winner + f", by {abs(lean)}" * (coded.level is Level.GRADED) if lean else "A tie"

    return Matrix(
        "Confusions",
        tuple(caption(lean, "A winner") for lean in range(top, -1, -1)),
        tuple(caption(lean, "The same winner" if lean > 0 else "The other") for lean in range(top, -top - 1, -1)),
        {(top - a, top - b): _cell(*one, same=a == b) for (a, b), one in found.items()},
        "The firmer answer",
        "The other answer",
        ",.0f",
        caption="Pairs of answers to one comparison, whichever side or system they favour. Grey cells agree.",
    )


def confusion(coded: CodedAnswers, notes: list[str]) -> Matrix | None:
    if not len(coded.shared):
        return None
    if coded.level.of_pairs:
        return _of_comparisons(coded)
    if not coded.has_classes and coded.level not in NUMERIC:
        notes.append("There is no confusion matrix, since an answer is not one label or one number.")
        return None
    captions, classes = _classes(coded, notes)
    raters = [coded.names[at] for at in np.unique(coded.raters[coded.shared])]
    two = len(raters) == 2
    size = len(captions)
    found = _pairs(coded, classes, ordered=two)
    cells = {
        (a, b): _cell(*found.get((a, b), (0, set())), same=a == b)
        for a in range(size)
        for b in range(size)
        if two or b <= a
    }
    first, second = raters if two else ("One answer", "The other answer")
    caption = "Units by each rater’s answer." if two else "Pairs of answers to one unit, each counted once."
    names = tuple(captions)
    return Matrix("Confusions", names, names, cells, first, second, ",.0f", caption=f"{caption} Grey cells agree.")
