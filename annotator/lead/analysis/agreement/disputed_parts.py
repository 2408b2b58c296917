"""Finds the criteria that raters disagree on most, which are those to rewrite."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from annotator.base.progress import advance
from annotator.lead.analysis.agreement import part_answers
from annotator.lead.analysis.agreement.records import DisputedCriterion, DisputedParts
from annotator.lead.analysis.evidence import QuestionEvidence, Rated
from annotator.stats.estimates import Estimate


def _is_split(asked: QuestionEvidence, answers: Sequence[Rated]) -> bool:
    """Tell whether the answers for one part differ by more than the question's tolerance."""
    if len({answer.datum for answer in answers}) == 1:
        return False
    return not (asked.question and asked.question.agree([answer.value for answer in answers]))


def _lower_bound(split: int, rated: int) -> float:
    """Return the lower end of Wilson's interval, by which 1 of 1 comes after 7 of 8."""
    share = split / rated
    return Estimate(value=share, variance=share * (1 - share) / rated, items=rated, answers=rated).wilson()[0]


def _words(asked: QuestionEvidence, noun: str, answer: Rated) -> str:
    """Return a part's words on one line. A table may give only its number, which means nothing in another item."""
    entry = part_answers.entry_of(asked, answer)
    words = " ".join(entry.text.split()) if entry else ""
    return words or f"{noun.capitalize()} {answer.part} of {answer.item}"


def find(asked: QuestionEvidence) -> DisputedParts | None:
    """Return the entries of the items' lists on which raters split, or None if no such entry was rated twice.

    Nothing in them names a system, or says which answers were given.
    """
    if not (asked.parts and part_answers.are_entries(asked)) or part_answers.belong_to_outputs(asked):
        return None
    units: dict[Hashable, list[Rated]] = defaultdict(list)
    for answer in asked.comparable():
        units[answer.item, answer.systems, answer.part].append(answer)
    rated: dict[str, list[str]] = defaultdict(list)  # By a part's words, the item of each output.
    split: dict[str, list[str]] = defaultdict(list)
    for done, answers in enumerate(units.values()):
        advance(done, len(units))
        if len(answers) > 1:
            words = _words(asked, asked.parts.noun, answers[0])
            rated[words].append(answers[0].item)
            if _is_split(asked, answers):
                split[words].append(answers[0].item)
    if not rated:
        return None
    parts = [
        DisputedCriterion(
            text=words,
            split=len(items),
            rated=len(rated[words]),
            lower_bound=_lower_bound(len(items), len(rated[words])),
            in_items=len(set(rated[words])),
            items=frozenset(items),
        )
        for words, items in split.items()
    ]
    parts.sort(key=lambda part: (-part.lower_bound, part.text))
    return DisputedParts(
        question=asked.name,
        prompt=asked.prompt,
        noun=asked.parts.noun,
        whole=asked.about.value,
        parts=tuple(parts),
        compared=len(rated),
    )
