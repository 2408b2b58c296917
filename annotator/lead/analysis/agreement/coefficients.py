"""Each coefficient of one question, or the reason why it does not apply."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np

from annotator.base.errors import InputError
from annotator.base.words import count, listed
from annotator.lead.analysis.agreement.coded_answers import (
    MOST_POINTS,
    NUMERIC,
    ONE_VALUE,
    CodedAnswers,
    figure,
    units_in,
)
from annotator.lead.analysis.agreement.records import Coefficient
from annotator.model.settings import Level
from annotator.stats import icc, kappas
from annotator.stats.distances import Floats, sums
from annotator.stats.kappas import Couples, renumbered

Weights: TypeAlias = str | Sequence[Sequence[float]]
Costs: TypeAlias = dict[str, Floats | None]  # For each kind of Cohen's kappa that applies.
_WEIGHTED = ("weighted_kappa_linear", "weighted_kappa_quadratic")
_ICC = ("icc_1_1", "icc_2_1", "icc_3_1", "icc_1_k", "icc_2_k", "icc_3_k")
_MOST_COUPLES = 5_000_000


def _no(why: str, *names: str) -> Iterator[Coefficient]:
    return (Coefficient(name, None, note=f"Does not apply: {why}.") for name in names)


def _why_not(coded: CodedAnswers) -> tuple[str, str, str]:
    """Against coefficients of exact matches, against weighted ones, and against the ICC."""
    level = coded.level
    if level.of_pairs:
        unweighted = "a winner or a tie is no point on a scale" * (level is Level.MIRRORED)
        return "", unweighted, unweighted or "the sign of a grade rests on which system is named first"
    if level is Level.NOMINAL:
        why = "the labels have no order. If they have one, declare the scale"
        return "", why, why
    if level in NUMERIC:
        exact = "measurements seldom match exactly, and a near miss would count as a whole one"
        many = f"there are more than {MOST_POINTS:,} different values. See the ICC"
        return exact * (not coded.has_classes), many * (len(coded.ratings.domain) > MOST_POINTS), ""
    kind = "a ranking" if level is Level.KENDALL else "a set" if level.has_alpha else "a text or a list of marks"
    return (why := f"an answer is {kind}, and not one label or one number"), why, why


def _custom(coded: CodedAnswers, weights: Weights) -> Floats:
    size = len(coded.ratings.domain)
    if not coded.has_classes or coded.level.of_pairs:
        raise InputError("Weights of your own are for labels and scales. Leave them out.")
    try:
        table = np.array([row.split(",") for row in weights.split(";")] if isinstance(weights, str) else weights, float)
    except (ValueError, TypeError):
        table = np.zeros(0)
    fits = table.shape == (size, size) and np.isfinite(table).all() and (table == table.T).all()
    if not fits or table.min() < 0 or table.diagonal().any() or not table.any():
        raise InputError(
            f"The weights must be {size} rows of {size} costs, for {listed(map(coded.caption, range(size)))}: "
            "0 for agreeing, none negative, and the same both ways. For three labels, write 0,1,3;1,0,6;3,6,0."
        )
    return table


def costs_of(coded: CodedAnswers, weights: Weights | None) -> Costs:
    exact, weighted, _ = _why_not(coded)
    costs: Costs = {} if exact else {"cohen_kappa": None}
    if not weighted:
        gaps = np.abs(coded.positions[:, None] - coded.positions)
        costs |= dict(zip(_WEIGHTED, (gaps, gaps**2), strict=True))
    return costs | ({} if weights is None else {"weighted_kappa_custom": _custom(coded, weights)})


def _cohens(coded: CodedAnswers, costs: Costs, least: int, units: int) -> Iterator[Coefficient]:
    sizes = sums(coded.ratings.units)
    if sizes @ (sizes - 1) / 2 > _MOST_COUPLES:
        yield from _no("each unit has too many raters to take them in pairs", *costs)
        return
    couples = Couples.of(coded.ratings.units, coded.raters)
    least = min(least, units)
    _, pair, shared = np.unique(couples.pairs, return_inverse=True, return_counts=True)
    couples = couples.only(shared[pair] >= least)
    pairs = int((shared >= least).sum())
    rest = (shared < least).sum()
    if units and not pairs:
        yield from _no(f"it needs the same two raters on {count(least, 'unit')}, and no two share so many", *costs)
        return
    note = f"Cohen’s and weighted κ are pooled over {count(pairs, 'pair')} of raters." * (len(shared) > 1)
    note += f" Left out: {count(rest, 'pair')} with fewer than {count(least, 'unit')} in common." * bool(rest)
    used = len(np.unique(coded.ratings.units[couples.first]))
    for name, table in costs.items():
        yield figure(name, kappas.cohen(coded.ratings, couples, table), used, note)


def _iccs(coded: CodedAnswers, units: int) -> Iterator[Coefficient]:
    if units < 2:
        yield from (figure(name, None, units, undefined="Undefined: it needs two units or more.") for name in _ICC)
        return
    ratings = coded.ratings
    places = coded.shared
    values = np.array(ratings.domain, dtype=np.float64)[ratings.codes]
    paired = coded.part(places)
    flat = "Undefined: the units’ means do not differ." if np.ptp(values[places]) else ONE_VALUE
    for name, found in icc.one_way(paired.units, paired.items, values[places]).items():
        yield figure(name, found, units, undefined=flat)
    raters = len(np.unique(coded.raters[places]))
    places = places[sums(paired.units)[paired.units] == raters]
    whole = len(places) // raters
    if whole < max(2, units / 2):
        why = f"two-way forms need every rater on every unit, and {whole:,} of {units:,} units have all {raters:,}"
        yield from _no(why, *(name for name in _ICC if "icc_1" not in name))
        return
    paired = coded.part(places)
    note = f"Two-way ICCs rest on the {whole:,} units that all rated." * (whole < units)
    for name, found in icc.two_way(
        paired.units, paired.items, renumbered(coded.raters[places]), values[places]
    ).items():
        yield figure(name, found, whole, note, flat)


def coefficients(coded: CodedAnswers, costs: Costs, least: int) -> tuple[Coefficient, ...]:
    exact, weighted, correlated = _why_not(coded)
    paired = coded.part(coded.shared)
    own = coded.measure(coded.statistic, coded.shared)
    units = units_in(paired)
    found = [own]
    if coded.level.has_alpha:
        found.insert(0, figure("observed", kappas.raw(paired) if units else None, units))
    else:
        found += _no(exact, "alpha")
    if exact:
        found += _no(exact, "fleiss_kappa", "gwet_ac1", "cohen_kappa")
    else:
        found += [
            figure("fleiss_kappa", kappas.fleiss(paired), units),
            figure("gwet_ac1", kappas.ac1(coded.ratings), units),
        ]
    found += _cohens(coded, costs, least, units) if costs else ()
    found += _no(weighted, *_WEIGHTED) if weighted else ()
    found += _no(correlated, *_ICC) if correlated else sorted(_iccs(coded, units), key=lambda one: _ICC.index(one.name))
    return tuple(found)
