"""How often a judge gives an answer that raters seldom give, where a rater gave it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from annotator.lead.analysis.judges import figures
from annotator.lead.analysis.judges.alignment import Judge, People
from annotator.model.judges import RARE_SHARE, RECALL_GAP, WIDE_RECALL_GAP, RareAnswer
from annotator.model.settings import Level
from annotator.stats import estimates
from annotator.stats.distances import Floats, sums
from annotator.stats.judge_accuracy import Flags

_LEVEL = 0.05
_MIN_ITEMS = 3  # With fewer, one slip makes a wide gap.


@dataclass(frozen=True, slots=True)
class Candidate:
    """An option, or an end of a scale. Each array has an entry for each of the people's answers."""

    caption: str
    given: Flags  # The answer is this one.
    found: Flags  # The answer counts as finding it.
    found_by_judge: Flags  # So does the verdict on the same target.
    options: int = 2  # How many answers it competes with, itself included.


def _scale_ends(people: People, verdicts: Floats) -> Iterator[Candidate]:
    """Yield the outer quarters of a scale. Any value on its side of the middle finds one."""
    low, high = people.ends
    quarter = (high - low) / 4
    middle = (low + high) / 2
    answers = people.answers
    points = np.unique([*answers, low, high])
    lowest = points[points <= low + quarter].max()
    highest = points[points >= high - quarter].min()
    caption = f"{low:g}" if lowest == low else f"{low:g} to {lowest:g}"
    yield Candidate(caption, answers <= lowest, answers < middle, verdicts < middle)
    caption = f"{high:g}" if highest == high else f"{highest:g} to {high:g}"
    yield Candidate(caption, answers >= highest, answers > middle, verdicts > middle)


def candidates(people: People, judge: Judge) -> Iterator[Candidate]:
    """Yield each answer whose recall can be measured. Comparisons and rankings have none."""
    verdicts = judge.values[people.units]
    level = people.asked.level
    if people.numeric:
        yield from _scale_ends(people, verdicts)
    elif level is Level.NOMINAL:
        codes = np.unique(people.answers).tolist()
        for code in codes:
            given = people.answers == code
            yield Candidate(people.caption(int(code)), given, given, verdicts == code, len(codes))
    elif level in (Level.MASI, Level.JACCARD):
        domain = people.domain
        for option in sorted({option for chosen in domain for option in chosen}, key=str):
            codes = [code for code, chosen in enumerate(domain) if option in chosen]
            given = np.isin(people.answers, codes)
            yield Candidate(str(option), given, given, np.isin(verdicts, codes))


def recalls(people: People, judge: Judge) -> tuple[RareAnswer, ...]:
    """Return the judge's recall of each rare answer beside another rater's, the largest shortfall first.

    They rest on the same targets as the judge's agreement.
    """
    among_people = bool((judge.judged & (people.votes > 1)).any())
    kept = (judge.judged & (people.votes >= (2 if among_people else 1)))[people.units]
    rare = []
    leads = []  # Of another rater over the judge.
    decisive = []
    for answer in candidates(people, judge):
        rows = answer.given & kept
        if not 0 < rows.sum() < RARE_SHARE * kept.sum():
            continue
        units = people.units[rows]
        items = people.items[units]
        by_judge = answer.found_by_judge[rows].astype(np.float64)
        by_others = figures.UNDEFINED
        difference = None
        if among_people:
            others = (sums(people.units, answer.found.astype(np.float64))[units] - 1) / (people.votes[units] - 1)
            by_others = figures.share(others, items)
            difference = figures.within(figures.mean(by_judge - others, items, 1, share=True), -1, 1)
            # Among many options, one of ordinary frequency on which raters mostly differ cannot fail a judge.
            decisive.append(others.mean() >= 0.5 or 2 * answer.options * rows.sum() < kept.sum())
            leads.append(estimates.mean(others - by_judge, items))
        missed_items = people.named(units[by_judge == 0])
        rare.append(
            RareAnswer(answer.caption, figures.share(by_judge, items), by_others, difference, items=missed_items)
        )
    if not leads:
        return tuple(sorted(rare, key=lambda answer: answer.judge.value or 0))
    p = estimates.holm(np.array([lead.above_zero() for lead in leads]))
    marked = []
    for recall, lead, chance, counts in zip(rare, leads, p, decisive, strict=True):
        most = RECALL_GAP if chance < _LEVEL else WIDE_RECALL_GAP
        marked.append(replace(recall, missed=bool(counts and lead.items >= _MIN_ITEMS and lead.value > most)))
    return tuple(sorted(marked, key=lambda answer: (not answer.missed, -answer.shortfall)))
