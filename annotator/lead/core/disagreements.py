"""Lists the ways in which raters disagree on one item."""

from collections.abc import Iterator, Mapping
from itertools import combinations

from annotator.lead.core import labels, offered_labels
from annotator.lead.core.item_history import ItemHistory, Opinion, voters_by_target
from annotator.model.values import Target, Value
from annotator.questions import conditions
from annotator.questions.form import Form


def find_disagreements(form: Form, history: ItemHistory) -> Iterator[tuple[str, str]]:
    """Yield a question's name and how two answers to it differ, once for each target and kind of difference."""
    return among(form, voters_by_target(history))


def among(form: Form, item_voters: Mapping[Target, list[Opinion]]) -> Iterator[tuple[str, str]]:
    """Yield the same, given each rater's one opinion for each of the item's targets."""
    failures: dict[int, dict[Target, int]] = {}
    for target, voters in item_voters.items():
        if target.part:  # What a rater says after their own first failure is optional, and no disagreement.
            for voter in voters:
                if id(voter) not in failures:
                    failures[id(voter)] = conditions.first_failures(form.questions, voter.values)
            voters = [voter for voter in voters if not conditions.is_after(target, failures[id(voter)])]
        distinct: list[Value] = []
        for voter in offered_labels.comparable(voters, target):
            if voter.values[target] not in distinct:
                distinct.append(voter.values[target])
        if len(distinct) > 1:
            question = form.questions[target.question]
            contrasts = {way for pair in combinations(distinct, 2) for way in labels.contrasts(question, *pair)}
            for contrast in sorted(contrasts):
                yield target.question, contrast
