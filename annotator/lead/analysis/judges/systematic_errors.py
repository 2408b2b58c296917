"""Finds errors that a test on single answers lets through: in a system's score, and on one kind of part."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from annotator.base.words import count, plural_of
from annotator.lead.analysis.evidence import Evidence
from annotator.lead.analysis.judges import prediction_powered, rare_answers
from annotator.lead.analysis.judges.alignment import Judge, People, judge_of
from annotator.lead.analysis.judges.bias import Scorer
from annotator.lead.analysis.judges.whole_scores import WholeScores
from annotator.model import intervals
from annotator.model.judges import RECALL_GAP, Shortfall
from annotator.model.settings import About, Level
from annotator.stats import estimates
from annotator.stats.distances import Ints, sums

_LEVEL = 0.05
_MIN_ITEMS = 5  # Fewer can hardly show a gap, and would only weaken the other tests through Holm's correction.
_LONGEST_NAME = 110  # Characters. Longer words are not cut, since a report could then not mask a name in them.


@dataclass(frozen=True, slots=True)
class _Gap:
    """A tested difference between the judge and the people."""

    size: float
    p: float
    words: str


def _widest(gaps: Sequence[_Gap], above: float = 0.0) -> _Gap | None:
    """Return the widest gap that is significant after Holm's correction, and is wider than `above`."""
    if not gaps:
        return None
    corrected = estimates.holm(np.array([gap.p for gap in gaps]))
    significant = (gap for gap, p in zip(gaps, corrected, strict=True) if p < _LEVEL and gap.size > above)
    return max(significant, key=lambda gap: gap.size, default=None)


def _scorers(people: People, wholes: WholeScores | None) -> list[Scorer]:
    """Return the ways in which a question scores a system. A choice has the rate of each option."""
    if people.asked.parts:
        return [Scorer(wholes.scored, caption=wholes.name)] if wholes else []
    if people.asked.about is About.ITEM or not Scorer.fits(people):
        return []
    if people.asked.level is Level.NOMINAL and len(people.domain) > 2:
        return [Scorer(people, option) for option in range(len(people.domain))]
    return [Scorer(people)]


def _score_gaps(scorer: Scorer, judge: Judge) -> Iterator[_Gap]:
    """Yield the paired difference in each system's score, over what both the judge and people scored."""
    form = ".1%" if scorer.is_share else ".3f"
    for scores in prediction_powered.by_system(scorer, judge):
        shared = ~np.isnan(scores.by_judge - scores.by_people)
        items = scores.items[shared]
        if len(np.unique(items)) < _MIN_ITEMS:
            continue
        by_judge = scores.by_judge[shared]
        by_people = scores.by_people[shared]
        difference = estimates.mean(by_judge - by_people, items)
        distance = difference.turned(difference.value)
        words = (
            f"its score of {scores.system or 'all items'} differs significantly from people’s "
            f"({scorer.name[0].lower()}{scorer.name[1:]}: {intervals.number(float(by_judge.mean()), form)} "
            f"against {intervals.number(float(by_people.mean()), form)})"
        )
        yield _Gap(distance.value, 2 * distance.above_zero(), words)


def _kinds_of_part(people: People, judge: Judge, noun: str) -> Iterator[tuple[str, Ints]]:
    """Yield the name of each kind of part, and where its answers are in `people.answers`.

    Parts are of a kind if they have the same words, the same tag, or negative points.
    """
    several = plural_of(noun)
    kinds: dict[tuple[str, str], list[int]] = defaultdict(list)
    shared = (judge.judged & (people.votes > 1))[people.units]
    for row in np.flatnonzero(shared).tolist():
        entry = people.entry(int(people.units[row]))
        if words := " ".join(entry.text.split()):
            name = f"the {noun} “{words}”" if len(words) <= _LONGEST_NAME else f"one {noun}"
            kinds[name, words].append(row)
        for tag in entry.tags:
            kinds[f"{several} tagged “{tag}”", ""].append(row)
        if entry.weight < 0:
            kinds[f"{several} with negative points", ""].append(row)
    seen = set()
    for (name, _), rows in kinds.items():
        if len(rows) >= _MIN_ITEMS and tuple(rows) not in seen:
            seen.add(tuple(rows))
            yield name, np.array(rows)


def _recall_gaps(people: People, judge: Judge, noun: str) -> Iterator[_Gap]:
    """Yield how far the judge's recall of each answer lies below another rater's, on each kind of part."""
    kinds = list(_kinds_of_part(people, judge, noun))
    for answer in rare_answers.candidates(people, judge):
        finders = sums(people.units, answer.found.astype(np.float64))
        for name, of_kind in kinds:
            rows = of_kind[answer.given[of_kind]]
            units = people.units[rows]
            items = people.items[units]
            if len(np.unique(items)) < _MIN_ITEMS:
                continue
            by_judge = answer.found_by_judge[rows]
            by_others = (finders[units] - 1) / (people.votes[units] - 1)
            lead = estimates.mean(by_others - by_judge, items)
            words = (
                f"it gets {name} systematically wrong (its recall of “{answer.caption}” there is "
                f"{by_judge.mean():.0%} of {count(len(rows), 'answer')}, and another rater’s is {by_others.mean():.0%})"
            )
            yield _Gap(lead.value, lead.above_zero(), words)


def find(evidence: Evidence, people: People, judge: Judge, wholes: WholeScores | None) -> dict[Shortfall, str]:
    """Return a judge's systematic errors, each as a clause. Results that are hidden stay out of the words."""
    errors = {}
    hides_shares = evidence.hides_shares(people.asked)
    parts = people.asked.parts
    if parts and (gap := _widest(list(_recall_gaps(people, judge, parts.noun)), RECALL_GAP)):
        hidden = f"it gets one kind of {parts.noun} systematically wrong"
        errors[Shortfall.KIND_OF_PART] = hidden if hides_shares else gap.words
    scoring_judge = judge_of(wholes.scored, judge.name, None) if wholes else judge
    if gap := _widest([gap for scorer in _scorers(people, wholes) for gap in _score_gaps(scorer, scoring_judge)]):
        hidden = "its score of a system differs significantly from people’s"
        errors[Shortfall.SYSTEM_SCORE] = hidden if evidence.sealed or hides_shares else gap.words
    return errors
