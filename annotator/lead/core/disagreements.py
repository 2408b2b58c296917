"""The ways in which raters part on one item."""

from collections.abc import Iterator
from itertools import combinations

from annotator.lead.core import labels
from annotator.lead.core.item_history import ItemHistory, one_each
from annotator.questions.form import Form


def partings(form: Form, dossier: ItemHistory) -> Iterator[tuple[str, str]]:
    """A question's name, and how two answers to it differ, once for each target."""
    opinions = [one for record in dossier.units for one in record.opinions]
    for target in dict.fromkeys(target for one in opinions for target in one.values):
        question = form.questions[target.question]
        ways = set()
        for first, second in combinations((one.values[target] for one in one_each(opinions, target)), 2):
            if first != second:
                ways |= labels.contrasts(question, first, second)
        yield from ((target.question, way) for way in sorted(ways))
