"""Agreement of each two raters, on the units that both answered."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from annotator.base.progress import advance
from annotator.base.words import count
from annotator.lead.analysis.agreement.coded_answers import CodedAnswers, figure, grouped, withheld
from annotator.lead.analysis.agreement.coefficients import Costs
from annotator.lead.analysis.agreement.records import Coefficient, Pair
from annotator.model.settings import Level
from annotator.stats import kappas, ratio_estimates
from annotator.stats.distances import Ints, sums
from annotator.stats.kappas import Couples
from annotator.stats.ratio_estimates import Sums

MOST_RATERS = 40
_ERROR_RATES = {Level.TRANSCRIPT: "wer", Level.SEGMENTS: "der"}


def _error_rate(coded: CodedAnswers, name: str, references: Ints, others: Ints) -> Coefficient:
    assert coded.asked.question
    items: dict[str, Sums] = defaultdict(Counter)
    for reference, other in zip(references, others, strict=True):
        one = coded.answers[reference]
        items[one.item].update(coded.asked.question.sums_against(one.value, [coded.answers[other].value]))
        items[one.item]["units"] += 1  # Or an item whose reference is empty would lose its errors.
    rate = ratio_estimates.RatioFigure(
        name, lambda totals: totals["errors"] / totals["labelled"], ("units", "errors", "labelled")
    )
    found = ratio_estimates.estimate(rate, list(items.values()), "jackknife")
    return figure(name, found, len(references), undefined="Undefined: the reference is empty.")


def _figures(coded: CodedAnswers, couples: Couples, costs: Costs) -> Iterator[Coefficient]:
    units = len(couples.pairs)
    places = np.r_[couples.first, couples.second]
    for name, table in costs.items():
        yield figure(name, kappas.cohen(coded.ratings, couples, table), units)
    if not costs:
        yield coded.measure(coded.statistic, places)
    if coded.level.has_alpha:
        yield figure("observed", kappas.raw(coded.part(places)), units)
    if rate := _ERROR_RATES.get(coded.level):
        yield _error_rate(coded, f"{rate}_against_first", couples.first, couples.second)
        yield _error_rate(coded, f"{rate}_against_second", couples.second, couples.first)


def of_raters(
    coded: CodedAnswers, costs: Costs, least: int, notes: list[str]
) -> tuple[tuple[str, ...], tuple[Pair, ...]]:
    """The raters of the matrix, and those of their pairs that share a unit."""
    loads = sums(coded.raters[coded.shared], size=len(coded.names))
    busiest = np.sort(np.argsort(-loads, kind="stable")[: min(MOST_RATERS, np.count_nonzero(loads))])
    if np.count_nonzero(loads) > len(busiest):
        notes.append(f"Pairs are shown for the {len(busiest)} busiest raters of {np.count_nonzero(loads):,}.")
    places = np.flatnonzero(np.isin(coded.raters, busiest))
    among = Couples.of(coded.ratings.units[places], coded.raters[places])
    every = Couples(places[among.first], places[among.second], among.pairs)
    codes = coded.ratings.codes
    main = next((name for name in ("weighted_kappa_quadratic", "cohen_kappa") if name in costs), coded.statistic)
    found = []
    groups = grouped(every.pairs)
    for done, group in enumerate(groups):
        advance(done, len(groups))
        couples = every.only(group)
        figures = [withheld(main, len(group), least)] if len(group) < least else _figures(coded, couples, costs)
        first, second = (coded.names[coded.raters[side[0]]] for side in (couples.first, couples.second))
        parted = coded.items(couples.first[codes[couples.first] != codes[couples.second]])
        found.append(Pair(first, second, tuple(sorted(figures, key=lambda one: one.name != main)), parted))
    if few := sum(len(group) < least for group in groups):
        notes.append(f"Withheld: {count(few, 'pair')} of raters with fewer than {count(least, 'unit')} in common.")
    return tuple(coded.names[at] for at in busiest), tuple(found)
