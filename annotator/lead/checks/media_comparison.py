"""Decides which traits of their media tell systems apart."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np

from annotator.base.progress import advance
from annotator.base.words import quoted
from annotator.lead.checks.checked_content import ItemContent
from annotator.media.traits import MediaTrait

_MOST = 0.8
_LEAST_SHARE_GAP = 0.1
_CHANCE = 0.02  # The significance level of each test, over all systems.

_ByItem = Mapping[int, MediaTrait]  # One trait of one system's outputs.


class TraitDifference(NamedTuple):
    """A value of one trait that is typical of one system, beside one that is typical of another."""

    system: str
    trait: MediaTrait
    other_system: str
    other_trait: MediaTrait

    def __str__(self) -> str:
        return (
            f"{self.trait.name} ({self.trait.words} for {quoted(self.system)}, "
            f"{self.other_trait.words} for {quoted(self.other_system)})"
        )


def differences(traits: Mapping[ItemContent, Collection[MediaTrait]]) -> dict[str, TraitDifference]:
    """Return one difference for each trait that tells any two systems apart, by the trait's name."""
    tables: dict[tuple[str, int], dict[str, dict[int, MediaTrait]]] = defaultdict(lambda: defaultdict(dict))
    for part, part_traits in traits.items():
        for trait in part_traits:
            tables[trait.name, trait.variant][part.name][part.item] = trait
    by_name: dict[str, TraitDifference] = {}
    for (name, _), systems in tables.items():
        values = {trait for by_item in systems.values() for trait in by_item.values()}
        if name not in by_name and len(values) > 1:
            difference = next(_compare(systems), None)
            if difference:
                by_name[name] = difference
    return by_name


def _compare(systems: Mapping[str, _ByItem]) -> Iterator[TraitDifference]:
    """Yield the differences that one trait shows between systems: pair by pair, then each against the rest."""
    pairs = list(combinations(sorted(systems), 2))
    measured = any(trait.margin for by_item in systems.values() for trait in by_item.values())
    for system, other in pairs:
        advance()
        first = systems[system]
        second = systems[other]
        if measured:
            values = _measured_apart(first, second)
        else:
            values = _steadily_apart(first, second, len(pairs)) or _disjoint(first, second, len(pairs))
        if values:
            yield TraitDifference(system, values[0], other, values[1])
    if pairs and not measured:
        yield from _overrepresented(systems)


def _middle(traits: Collection[MediaTrait]) -> MediaTrait:
    return sorted(traits, key=lambda trait: trait.amount)[len(traits) // 2]


def _measured_apart(first: _ByItem, second: _ByItem) -> tuple[MediaTrait, MediaTrait] | None:
    """Return two systems' median measurements, if one is higher by the margin nearly always."""
    margin = next(iter(first.values())).margin
    shared = [item for item in first if item in second]
    if len(shared) >= 3:
        gaps = np.array([first[item].amount - second[item].amount for item in shared])
        if max(np.mean(gaps >= margin), np.mean(gaps <= -margin)) >= _MOST:
            return _middle([first[item] for item in shared]), _middle([second[item] for item in shared])
    elif min(len(first), len(second)) >= 5:
        gaps = np.subtract.outer(_spread(first), _spread(second))
        if gaps.min() >= margin or gaps.max() <= -margin:
            return _middle(first.values()), _middle(second.values())
    return None


def _spread(by_item: _ByItem) -> list[float]:
    """Return the amounts that most outputs lie above, and below."""
    return list(np.quantile([trait.amount for trait in by_item.values()], [1 - _MOST, _MOST]))


def _usual(traits: Collection[MediaTrait]) -> tuple[MediaTrait, float]:
    """Return the most common value, and its share."""
    trait, times = Counter(traits).most_common(1)[0]
    return trait, times / len(traits)


def _steadily_apart(first: _ByItem, second: _ByItem, comparisons: int) -> tuple[MediaTrait, MediaTrait] | None:
    """Return a value of each of two systems, if they differ on most items and one is constant or always higher."""
    shared = [item for item in first if item in second]
    if len(shared) < 2:
        usual, share = _usual(first.values())
        other_usual, other_share = _usual(second.values())
        constant = share == other_share == 1 and min(len(first), len(second)) >= 3
        return (usual, other_usual) if constant and usual != other_usual else None
    differing = [(first[item], second[item]) for item in shared if first[item] != second[item]]
    if len(differing) < _MOST * len(shared):
        return None
    least_share = _MOST if len(shared) >= 10 else 1  # Among few items, "nearly constant" comes about by chance.
    constant_sides = sum(_usual([side[item] for item in shared])[1] >= least_share for side in (first, second))
    if constant_sides == 2 or (constant_sides == 1 and len(shared) >= 5):
        return Counter(differing).most_common(1)[0][0]
    higher = [pair for pair in differing if pair[0].amount > pair[1].amount]
    lower = [pair for pair in differing if pair[0].amount < pair[1].amount]
    leading = max(higher, lower, key=len)
    if len(leading) < _MOST * len(shared):
        return None
    from scipy.stats import binomtest

    return leading[0] if binomtest(len(leading), len(differing)).pvalue * comparisons < _CHANCE else None


def _disjoint(first: _ByItem, second: _ByItem, comparisons: int) -> tuple[MediaTrait, MediaTrait] | None:
    """Return the usual values of two systems, if no value occurs in both and they repeat too often for chance."""
    values = set(first.values())
    other_values = set(second.values())
    if values & other_values:
        return None
    # Of all the ways to deal these files to two systems, at most this many keep each value on one side.
    separating = 2 ** (len(values) + len(other_values))
    if separating * comparisons * round(1 / _CHANCE) >= math.comb(len(first) + len(second), len(first)):
        return None
    return _usual(first.values())[0], _usual(second.values())[0]


def _follows_the_item(system_traits: _ByItem, others: Collection[_ByItem]) -> bool:
    """Tell whether a system has the same value as the others wherever they share an item."""
    matches = [trait == other[item] for other in others for item, trait in system_traits.items() if item in other]
    return len(matches) >= 2 and all(matches)


def _overrepresented(systems: Mapping[str, _ByItem]) -> Iterator[TraitDifference]:
    """Find values that one system has more often than the rest, by Fisher's exact test with Bonferroni's correction."""
    counts = {system: Counter(by_item.values()) for system, by_item in systems.items()}
    overall = Counter(trait for by_item in systems.values() for trait in by_item.values())
    total = overall.total()
    tests = (len(overall) - 1) * len(systems)
    for system, system_traits in sorted(systems.items()):
        advance()
        others = {name: by_item for name, by_item in systems.items() if name != system}
        for trait, times in counts[system].most_common():
            share_gap = times / len(system_traits) - (overall[trait] - times) / (total - len(system_traits))
            if times < 2 or share_gap < _LEAST_SHARE_GAP or _follows_the_item(system_traits, others.values()):
                continue
            from scipy.stats import hypergeom

            if hypergeom.sf(times - 1, total, overall[trait], len(system_traits)) * tests < _CHANCE:
                other = min(others, key=lambda name: counts[name][trait] / len(others[name]))
                contrast, _ = _usual([value for value in others[other].values() if value != trait])
                yield TraitDifference(system, trait, other, contrast)
