"""Finds errors that a test on single answers lets through: in a system's score, and on one kind of part."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from annotator.base.words import count, plural_of
from annotator.lead.analysis.evidence import Evidence
from annotator.lead.analysis.judges import prediction_powered, rare_answers, whole_scores
from annotator.lead.analysis.judges.alignment import Judge, People, judge_of
from annotator.lead.analysis.judges.bias import Scorer
from annotator.lead.analysis.judges.whole_scores import WholeScores
from annotator.model import intervals
from annotator.model.judges import RECALL_GAP, SCORE_GAP, Shortfall
from annotator.model.settings import About, Level
from annotator.stats import judge_gaps
from annotator.stats.distances import Floats, Ints, sums
from annotator.stats.judge_gaps import Gap, PairedScores

_LONGEST_NAME = 110  # Characters. Longer words are not cut, since a report could then not mask a name in them.
_AS_WIDE = 0.1  # A gap in recall that is this near to another tells of the same fault.
_MOST_KINDS = 3  # That are named beside the first.


@dataclass(frozen=True, slots=True)
class _Miss:
    """An answer that a judge misses on one kind of part."""

    kind: str
    answer: str
    rows: frozenset[int]  # Where raters gave it on such a part, in `people.answers`.
    gap: Gap


def _scorers(people: People) -> list[Scorer]:
    """Return the ways in which a question without parts scores a system. A choice has the rate of each option."""
    if people.asked.about is About.ITEM or not Scorer.fits(people):
        return []
    if people.asked.level is Level.NOMINAL and len(people.domain) > 2:
        return [Scorer(people, option) for option in range(len(people.domain))]
    return [Scorer(people)]


def _score_gaps(scorer: Scorer, judge: Judge, labels: Floats, least: float) -> Iterator[tuple[str, Gap | None]]:
    """Yield each system with the gap in its score. `labels` holds the score that each target's label gives."""
    people = scorer.people
    by_rater = scorer(people.answers)
    by_judge = scorer(judge.values)
    for system in prediction_powered.by_system(scorer, judge):
        sides = np.full(len(people.keys), -1)
        sides[system.units] = system.sides
        rows = (sides[people.units] >= 0) & ~np.isnan(by_judge[people.units])
        units = people.units[rows]
        is_second = sides[units] == 1
        scores = PairedScores(
            units=units,
            items=people.items[units],
            raters=people.raters[rows],
            by_rater=np.where(is_second, 1 - by_rater[rows], by_rater[rows]),
            by_judge=np.where(is_second, 1 - by_judge[units], by_judge[units]),
            by_label=np.where(is_second, 1 - labels[units], labels[units]),
        )
        yield system.system, judge_gaps.score_gap(scores, least)


def _reversal(gaps: Mapping[str, Gap], form: str) -> str:
    """Describe the highest two systems whose order the judge reverses, or return "" if there are none.

    The raters' own scores and the labels must agree on their order, so that a ranking does not say otherwise.
    """
    by_raters = sorted(gaps, key=lambda system: -gaps[system].by_raters)
    for upper, lower in combinations(by_raters, 2):
        if gaps[upper].by_judge >= gaps[lower].by_judge or (gaps[upper].by_labels or 0) <= (gaps[lower].by_labels or 0):
            continue
        of_judge = [intervals.number(gaps[system].by_judge, form) for system in (lower, upper)]
        of_raters = [intervals.number(gaps[system].by_raters, form) for system in (upper, lower)]
        if len(set(of_judge)) == len(set(of_raters)) == 2:  # They do not print as a tie.
            return (
                f"on these items it scores {lower} above {upper} ({' against '.join(of_judge)}), "
                f"where the raters score {upper} above {lower} ({' against '.join(of_raters)})"
            )
    return ""


def _score_error(evidence: Evidence, people: People, judge: Judge, wholes: WholeScores | None) -> str:
    """Describe the widest significant gap in a system's score, and any change of order. Return "" for no gap."""
    gaps: dict[tuple[str, Scorer], Gap | None] = {}
    if wholes:
        by_rater = whole_scores.of_each_rater(evidence, people, wholes)
        scorer = Scorer(by_rater, caption=wholes.name)
        reported = dict(zip(wholes.scored.keys, wholes.scored.mean(wholes.scored.answers), strict=True))
        labels = np.array([reported.get(key, np.nan) for key in by_rater.keys])
        for system, gap in _score_gaps(scorer, judge_of(by_rater, judge.name, None), labels, SCORE_GAP):
            gaps[system, scorer] = gap
    elif not people.asked.parts:
        low, high = people.ends
        for scorer in _scorers(people):
            for system, gap in _score_gaps(scorer, judge, scorer(people.labels), SCORE_GAP * (high - low)):
                gaps[system, scorer] = gap
    if not (widest := judge_gaps.widest(gaps)):
        return ""
    (system, scorer), gap = widest
    further = "is significantly further from the raters’ than theirs are from each other"
    if evidence.sealed or evidence.hides_shares(people.asked):
        return f"its score of a system {further}"
    form = ".1%" if scorer.is_share else ".3f"
    error = (
        f"its score of {system or 'all items'} {further} ({scorer.name[0].lower()}{scorer.name[1:]}: "
        f"{intervals.number(gap.by_judge, form)} against {intervals.number(gap.by_raters, form)}, "
        f"on {count(gap.items, 'item')})"
    )
    of_scorer = {name: other for (name, scored_by), other in gaps.items() if other and scored_by == scorer}
    reversal = _reversal(of_scorer, form)
    return f"{error}; {reversal}" if reversal else error


def _kinds_of_part(people: People, judge: Judge, noun: str) -> Iterator[tuple[str, Ints]]:
    """Yield the name of each kind of part, and where its answers are in `people.answers`.

    Parts are of a kind if they have the same words, negative points, or the same tag.
    """
    several = plural_of(noun)
    kinds: dict[tuple[str, str], list[int]] = defaultdict(list)
    shared = (judge.judged & (people.votes > 1))[people.units]
    for row in np.flatnonzero(shared).tolist():
        entry = people.entry(int(people.units[row]))
        if words := " ".join(entry.text.split()):
            name = f"the {noun} “{words}”" if len(words) <= _LONGEST_NAME else f"one {noun}"
            kinds[name, words].append(row)
        if entry.weight < 0:
            kinds[f"{several} with negative points", ""].append(row)
        for tag in entry.tags:
            kinds[f"{several} tagged “{tag}”", ""].append(row)
    seen = set()
    for (name, _), rows in kinds.items():
        if len(rows) >= judge_gaps.MIN_ITEMS and tuple(rows) not in seen:
            seen.add(tuple(rows))
            yield name, np.array(rows)


def _misses(people: People, judge: Judge, noun: str) -> list[_Miss]:
    """Return the significant gaps in the recall of an answer on a kind of part, the widest first."""
    kinds = list(_kinds_of_part(people, judge, noun))
    gaps: dict[tuple[int, str], Gap | None] = {}
    given: dict[tuple[int, str], Ints] = {}
    for answer in rare_answers.candidates(people, judge):
        finders = sums(people.units, answer.found.astype(np.float64))
        for number, (_, of_kind) in enumerate(kinds):
            rows = of_kind[answer.given[of_kind]]
            units = people.units[rows]
            by_judge = answer.found_by_judge[rows].astype(np.float64)
            by_others = (finders[units] - 1) / (people.votes[units] - 1)
            gaps[number, answer.caption] = judge_gaps.recall_gap(by_judge, by_others, people.items[units], RECALL_GAP)
            given[number, answer.caption] = rows
    return [
        _Miss(kind=kinds[number][0], answer=caption, rows=frozenset(given[number, caption].tolist()), gap=gap)
        for (number, caption), gap in judge_gaps.significant(gaps).items()
    ]


def _separate_faults(misses: list[_Miss]) -> Iterator[_Miss]:
    """Yield each fault once, under the broadest kind of part on which it is about as wide. The widest comes first."""
    while misses:
        widest = misses[0]
        as_wide = [miss for miss in misses if miss.rows >= widest.rows and miss.gap.size >= widest.gap.size - _AS_WIDE]
        broadest = max(as_wide, key=lambda miss: len(miss.rows))
        yield broadest
        misses = [miss for miss in misses if miss.rows.isdisjoint(broadest.rows)]


def _part_error(evidence: Evidence, people: People, judge: Judge, noun: str) -> str:
    """Describe the kinds of part on which the judge misses an answer. Return "" if there are none."""
    if not (misses := _misses(people, judge, noun)):
        return ""
    if evidence.hides_shares(people.asked):
        return f"on one kind of {noun} it misses an answer that raters find"
    worst, *others = _separate_faults(misses)
    gap = worst.gap
    error = (
        f"on {worst.kind} it misses an answer that raters find (its recall of “{worst.answer}” is {gap.by_judge:.0%}, "
        f"and another rater’s is {gap.by_raters:.0%}, on {count(gap.items, 'item')})"
    )
    other_kinds = list(dict.fromkeys(miss.kind for miss in others if miss.kind != worst.kind))
    if rest := other_kinds[_MOST_KINDS:]:
        other_kinds[_MOST_KINDS:] = [f"{count(len(rest), 'more kind')} of {noun}"]
    return f"{error}, and likewise on {' and on '.join(other_kinds)}" if other_kinds else error


def find(evidence: Evidence, people: People, judge: Judge, wholes: WholeScores | None) -> dict[Shortfall, str]:
    """Return a judge's systematic errors, each as a clause. Results that are hidden stay out of the words."""
    parts = people.asked.parts
    errors = {
        Shortfall.KIND_OF_PART: _part_error(evidence, people, judge, parts.noun) if parts else "",
        Shortfall.SYSTEM_SCORE: _score_error(evidence, people, judge, wholes),
    }
    return {shortfall: clause for shortfall, clause in errors.items() if clause}
