"""Cards that show which causes and which pairs of answers cost the most rulings. Each count opens its rulings."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QLayout, QWidget

from annotator.gui.widgets.basics import STRETCH, Label, Line, card, column, row
from annotator.gui.widgets.button import Button
from annotator.gui.words import CAUSES, retold, tr, trn
from annotator.model import intervals
from annotator.model.cases import Cause
from annotator.model.rulings import Cost, Costs
from annotator.questions.form import Form

Choose = Callable[[str, Sequence[int]], object]
_MOST_PAIRS = 12


def _count_link(name: str, cases: Sequence[int], choose: Choose, *below: str) -> QLayout:
    link = Button(name, partial(choose, name, cases), look="link")
    details = (row(Line(text, "small"), margins=(4, 0)) for text in below)
    return column(row(link, STRETCH, Label(f"{len(cases):,}", "strong")), *details, gap=0)


def _cost_link(form: Form, cost: Cost, choose: Choose) -> QLayout:
    share = tr(
        "{share} of {n} · {interval}",
        share=f"{cost.share:.0%}",
        n=f"{cost.among:,}",
        interval=retold(intervals.named_span(cost.interval, ".0%")),
    )
    if isinstance(cost.what, Cause):
        return _count_link(CAUSES[cost.what], cost.cases, choose, share)
    details = [share]
    if len(form.questions) > 1:
        details.insert(0, form.questions[cost.what.question].prompt)
    return _count_link(retold(cost.what.answers), cost.cases, choose, *details)


def cards(form: Form, costs: Costs, choose: Choose) -> list[QWidget]:
    """Build a card of causes and a card of confused answers. A click calls `choose` with a name and its cases."""
    causes: list[QWidget | QLayout] = [_cost_link(form, cost, choose) for cost in costs.causes]
    if costs.without_cause:
        causes.append(_count_link(tr("No cause recorded"), costs.without_cause, choose, tr("Left out of the shares")))
    pairs: list[QWidget | QLayout] = [_cost_link(form, cost, choose) for cost in costs.pairs[:_MOST_PAIRS]]
    if rarer := costs.pairs[_MOST_PAIRS:]:
        cases = sorted({case for cost in rarer for case in cost.cases})
        pairs.append(_count_link(trn("{n} rarer pair", "{n} rarer pairs", len(rarer)), cases, choose))
    if costs.without_pair:
        why = tr("Flags, skips, or answers that stood")
        pairs.append(_count_link(tr("No answers confused"), costs.without_pair, choose, why))
    counted = sum(len(cost.cases) for cost in costs.pairs) + len(costs.without_pair)
    if counted > costs.rulings:
        pairs.append(Label(tr("A ruling can count for several pairs."), "small", wrap=True))
    return [
        card(Label(tr("Why cases arose"), "heading"), *causes),
        card(Label(tr("Answers that were confused"), "heading"), *pairs),
    ]
