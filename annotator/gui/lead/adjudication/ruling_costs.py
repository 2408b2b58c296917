"""Which causes and which pairs of answers cost most rulings. Each count opens its rulings."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QLayout, QWidget

from annotator.gui.widgets.basics import STRETCH, Label, Line, card, column, row
from annotator.gui.widgets.button import Button
from annotator.gui.words import CAUSES, retold, tr, trn
from annotator.model.cases import Cause
from annotator.model.rulings import Cost, Costs
from annotator.questions.form import Form

Choose = Callable[[str, Sequence[int]], object]
_MOST_PAIRS = 12


def _count(name: str, cases: Sequence[int], choose: Choose, *below: str) -> QLayout:
    link = Button(name, partial(choose, name, cases), look="link")
    details = (row(Line(one, "small"), margins=(4, 0)) for one in below)
    return column(row(link, STRETCH, Label(f"{len(cases):,}", "strong")), *details, gap=0)


def _line(form: Form, cost: Cost, choose: Choose) -> QLayout:
    share = tr(
        "{share} of {n} · 95% interval {low} to {high}",
        share=f"{cost.share:.0%}",
        n=f"{cost.among:,}",
        low=f"{cost.interval[0]:.0%}",
        high=f"{cost.interval[1]:.0%}",
    )
    if isinstance(cost.what, Cause):
        return _count(CAUSES[cost.what], cost.cases, choose, share)
    asked = [form.questions[cost.what.question].prompt] * (len(form.questions) > 1)
    return _count(retold(cost.what.answers), cost.cases, choose, *asked, share)


def cards(form: Form, costs: Costs, choose: Choose) -> list[QWidget]:
    causes: list[QWidget | QLayout] = [_line(form, one, choose) for one in costs.causes]
    if costs.without_cause:
        causes.append(_count(tr("No cause recorded"), costs.without_cause, choose, tr("Left out of the shares")))
    pairs: list[QWidget | QLayout] = [_line(form, one, choose) for one in costs.pairs[:_MOST_PAIRS]]
    if rest := costs.pairs[_MOST_PAIRS:]:
        cases = sorted({case for one in rest for case in one.cases})
        pairs.append(_count(trn("{n} rarer pair", "{n} rarer pairs", len(rest)), cases, choose))
    if costs.without_pair:
        why = tr("Flags, skips, or answers that stood")
        pairs.append(_count(tr("No answers confused"), costs.without_pair, choose, why))
    several = [Label(tr("A ruling can count for several pairs."), "small", wrap=True)]
    counted = sum(len(one.cases) for one in costs.pairs) + len(costs.without_pair)
    return [
        card(Label(tr("Why cases arose"), "heading"), *causes),
        card(Label(tr("Answers that were confused"), "heading"), *pairs, *several * (counted > costs.rulings)),
    ]
