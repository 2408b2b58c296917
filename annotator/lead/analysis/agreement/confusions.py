"""Which labels raters agree on, and which they take for each other."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations_with_replacement, pairwise

import numpy as np
from numpy.typing import NDArray

from annotator.base.progress import advance
from annotator.base.words import count, plural_of
from annotator.lead.analysis.agreement.coded_answers import NUMERIC, CodedAnswers, alpha_of, figure, units_in
from annotator.lead.analysis.agreement.records import MOST_ROWS, Coefficient
from annotator.model.charts import Matrix, MatrixCell
from annotator.model.settings import Level
from annotator.stats.alpha import FIRST, SECOND, TIED, Ratings, raw_agreement
from annotator.stats.codes import CodedColumn, first_rows, in_order_met
from annotator.stats.distances import Ints, sums

_MOST_CLASSES = 30
_BANDS = 10
_SETS = (Level.MASI, Level.JACCARD)


def _signed(coded: CodedAnswers) -> Ints:
    """Return each shared rating of a comparison, as how far it leans to the first system."""
    signs = {FIRST: 1, SECOND: -1, TIED: 0} if coded.level is Level.MIRRORED else {}
    return np.array([signs.get(datum, datum) for datum in coded.ratings.domain])[coded.ratings.codes[coded.shared]]


def _commonest(codes: Ints, size: int, most: int) -> list[int]:
    """Return the `most` commonest codes, in ascending order."""
    return sorted(np.argsort(-sums(codes, size=size), kind="stable")[:most].tolist())


def _label_masks(coded: CodedAnswers, notes: list[str]) -> Iterator[tuple[str, NDArray[np.bool_]]]:
    """Yield each label, with a mask of the shared ratings that give it."""
    codes = coded.ratings.codes[coded.shared]
    question = coded.asked.question
    size = len(coded.ratings.domain)
    if coded.level.of_pairs:
        yield "A tie", _signed(coded) == 0
    elif coded.has_classes:
        for code in _commonest(codes, size, MOST_ROWS):
            yield coded.caption(code), codes == code
    elif coded.level in _SETS or (coded.asked.question and coded.asked.question.mark_unit):
        if coded.level in _SETS:
            label_sets = [set(coded.ratings.domain[code]) for code in codes]
        else:
            label_sets = [{mark["label"] for mark in coded.answers[place].value} for place in coded.shared]
        times = Counter(label for labels in label_sets for label in labels)
        captions = {label: label for label in sorted(times)}
        if question:
            captions = {option.value: option.caption for option in question.options}
        kept = sorted(captions, key=lambda label: -times[label])[:MOST_ROWS]
        size = len(captions)
        for label, caption in captions.items():
            if label in kept:
                yield caption, np.array([label in labels for labels in label_sets])
        if coded.level not in _SETS:
            notes.append(f"For marks, a label’s α is about whether it is used on the {coded.noun} at all.")
    else:
        return
    if size > MOST_ROWS:
        notes.append(f"Labels are shown for the {MOST_ROWS} commonest of {size:,}.")


def _offered(coded: CodedAnswers, caption: str) -> NDArray[np.bool_]:
    """Return a mask of the shared ratings whose unit's raters were all offered the label with this caption."""
    options = coded.asked.question.options if coded.asked.question else ()
    values = {option.value for option in options if option.caption == caption and isinstance(option.value, str)}
    return coded.answers.shapes.only(coded.shared).where(lambda answer: values.isdisjoint(answer.not_offered))


def per_label(coded: CodedAnswers, notes: list[str]) -> tuple[Coefficient, ...]:
    """Return the alpha of giving each label or not. A figure's units are those on which someone gave the label."""
    if not len(coded.shared):
        return ()
    paired = coded.part(coded.shared)
    figures = []
    for done, (label, gives_label) in enumerate(_label_masks(coded, notes)):
        advance(done, MOST_ROWS)
        offered = _offered(coded, label)
        if not offered.any():
            figures.append(Coefficient(label, None, None, 0, "Undefined: no two raters were offered it."))
            continue
        places = coded.shared[offered]
        part = paired if offered.all() else coded.part(places)
        binary = replace(part, codes=gives_label[offered].astype(np.int64), domain=(0, 1), level=Level.NOMINAL)
        yes = sums(part.units, binary.codes)
        disputed = coded.items(places[((yes > 0) & (yes < sums(part.units)))[part.units]])
        coefficient = figure(label, alpha_of(binary), int(np.count_nonzero(yes)))
        if coefficient.units:
            figures.append(replace(coefficient, observed=raw_agreement(binary), items=disputed))
        else:
            figures.append(replace(coefficient, note="Undefined: nobody gave it."))
    if coded.level.of_pairs:
        signs = np.sign(_signed(coded))
        decided = signs != 0
        won = Ratings(
            units=paired.units[decided],
            items=paired.items[decided],
            codes=np.where(signs > 0, FIRST, SECOND)[decided],
            domain=(0, 1, 2),
            level=Level.MIRRORED,
        ).pairable()
        opposed = (sums(paired.units, np.maximum(signs, 0)) * sums(paired.units, np.minimum(signs, 0)))[paired.units]
        coefficient = figure("The winner, ties aside", alpha_of(won), units_in(won))
        figures.append(replace(coefficient, observed=raw_agreement(won), items=coded.items(coded.shared[opposed != 0])))
    return tuple(figures)


def _classes(coded: CodedAnswers, notes: list[str]) -> tuple[list[str], Ints]:
    """Return the captions of the matrix, and each shared rating's place among them: -1 where it has none."""
    codes = coded.ratings.codes[coded.shared]
    size = len(coded.ratings.domain)
    if coded.has_classes:
        kept = _commonest(codes, size, _MOST_CLASSES)
        places = np.full(size, -1)
        places[kept] = range(len(kept))
        if size > len(kept):
            notes.append(f"Confusions are shown for the {len(kept)} commonest labels of {size:,}.")
        return [coded.caption(code) for code in kept], places[codes]
    values = np.array(coded.ratings.domain, dtype=np.float64)
    edges = np.linspace(values[0], values[-1], _BANDS + 1)
    captions = [f"{low:.4g} to under {high:.4g}" for low, high in pairwise(edges[:-1])]
    captions.append(f"{edges[-2]:.4g} to {edges[-1]:.4g}")
    return captions, np.searchsorted(edges[1:-1], values[codes] + 1e-9 * np.ptp(values), "right")


def _pairs(coded: CodedAnswers, classes: Ints, *, ordered: bool) -> dict[tuple[int, int], tuple[int, set[str]]]:
    """Return, for each two classes, the number of pairs of answers that have them, and their items.

    The higher class is first; or if `ordered`, that of the first of the two raters.
    """
    totals: Counter[tuple[int, int]] = Counter()
    items: dict[tuple[int, int], set[str]] = defaultdict(set)
    rows = np.argsort(coded.raters[coded.shared], kind="stable")  # So that a unit's classes are in its raters' order.
    units = in_order_met(coded.ratings.units[coded.shared])
    unit_items = coded.answers.items.only(coded.shared[first_rows(units)])
    by_unit = CodedColumn.of(classes[rows].tolist()).by_group(units[rows])
    for unit_classes, alike in by_unit.groups().items():
        advance()
        names = unit_items.only(alike).values()
        if ordered:
            first, second = unit_classes
            unit_pairs = {(first, second): 1}
        else:
            times = Counter(unit_classes)
            unit_pairs = {
                (a, b): times[a] * times[b] if a != b else times[a] * (times[a] - 1) // 2
                for a, b in combinations_with_replacement(sorted(times, reverse=True), 2)
            }
        for key, number in unit_pairs.items():
            if number:
                totals[key] += number * len(alike)
                items[key].update(names)
    return {key: (totals[key], items[key]) for key in totals}


def _cell(number: int, items: set[str], *, same: bool) -> MatrixCell:
    return MatrixCell(number, f"on {count(len(items), 'item')}" if number else "", frozenset(items), muted=same)


def _of_comparisons(coded: CodedAnswers) -> Matrix:
    """Return the confusion matrix of comparisons.

    Each pair is turned to face the winner of its firmer answer, so that neither side nor name can show.
    """
    top = 1 if coded.level is Level.MIRRORED else int(np.abs(_signed(coded)).max(initial=1))
    folded = {(a, b): (0, set[str]()) for a in range(top + 1) for b in range(-a, a + 1)}
    for (a, b), (number, items) in _pairs(coded, _signed(coded), ordered=False).items():
        key = (a, b) if a >= -b else (-b, -a)
        folded[key] = folded[key][0] + number, folded[key][1] | items

    def caption(lean: int, winner: str) -> str:
        if not lean:
            return "A tie"
        return f"{winner}, by {abs(lean)}" if coded.level is Level.GRADED else winner

    leans = range(top, -top - 1, -1)
    return Matrix(
        title="Confusions",
        rows=tuple(caption(lean, "A winner") for lean in range(top, -1, -1)),
        columns=tuple(caption(lean, "The same winner" if lean > 0 else "The other") for lean in leans),
        cells={(top - a, top - b): _cell(number, items, same=a == b) for (a, b), (number, items) in folded.items()},
        row_title="The firmer answer",
        column_title="The other answer",
        style=",.0f",
        caption="Pairs of answers to one comparison, whichever side or system they favour. Grey cells agree.",
    )


def confusion(coded: CodedAnswers, notes: list[str]) -> Matrix | None:
    """Return the confusion matrix, if the question has one. Anything that limits it is added to `notes`."""
    if not len(coded.shared):
        return None
    if coded.level.of_pairs:
        return _of_comparisons(coded)
    if not coded.has_classes and coded.level not in NUMERIC:
        notes.append("There is no confusion matrix, since an answer is not one label or one number.")
        return None
    captions, classes = _classes(coded, notes)
    raters = [coded.names[rater] for rater in np.unique(coded.raters[coded.shared])]
    two_raters = len(raters) == 2
    size = len(captions)
    pairs = _pairs(coded, classes, ordered=two_raters)
    cells = {
        (a, b): _cell(*pairs.get((a, b), (0, set())), same=a == b)
        for a in range(size)
        for b in range(size)
        if two_raters or b <= a
    }
    first, second = raters if two_raters else ("One answer", "The other answer")
    caption = f"Pairs of answers to one {coded.noun}, each counted once."
    if two_raters:
        caption = f"{plural_of(coded.noun).capitalize()} by each rater’s answer."
    return Matrix(
        title="Confusions",
        rows=tuple(captions),
        columns=tuple(captions),
        cells=cells,
        row_title=first,
        column_title=second,
        style=",.0f",
        caption=f"{caption} Grey cells agree.",
    )
