"""The cards of the rounds page that show agreement by guideline version and by round."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from PySide6.QtWidgets import QLayout, QWidget

from annotator.gui.lead.analysis.agreement import lowest_of, plotted, remarks_on
from annotator.gui.widgets.basics import STRETCH, Label, Line, card, column, pill, row
from annotator.gui.widgets.button import Button
from annotator.gui.widgets.small_charts import grid
from annotator.gui.words import retold, tr, trn
from annotator.lead.rounds.records import Round, RoundChange, VersionAgreement
from annotator.model.item_search import Filter
from annotator.model.reports import Agreement

ShowItems = Callable[[Filter], None]
_STRETCH = (3, 0, 4, 0, 0, 0)


def items_link(show_items: ShowItems, caption: str, items: Iterable[str], about: str) -> Button:
    return Button(caption, partial(show_items, Filter(items=frozenset(items), about=about)), look="link")


def heading(title: str, words: str, *more: QWidget) -> QLayout:
    return row(Label(title, "heading"), (Line(words, "muted"), 1), *more, gap=12)


def _notes(figures: Iterable[tuple[str, Agreement]]) -> QLayout:
    lines = (f"{one.prompt} · {name} · {retold(one.note)}" for name, one in figures if one.note)
    return column(*(Label(line, "small", wrap=True) for line in lines), gap=2)


def _version_name(one: VersionAgreement) -> str:
    name = tr("Version {n}", n=one.guideline) if one.guideline else tr("No known version")
    return name if one.round == 1 else tr("{version}, round {n}", version=name, n=one.round)


def versions_card(versions: Sequence[VersionAgreement], show_items: ShowItems) -> QWidget:
    lowest = lowest_of(one for version in versions for one in version.questions)
    rows = []
    named = []
    for figures in zip(*(version.questions for version in versions), strict=True):
        for version, one in zip(versions, figures, strict=True):
            name = _version_name(version)
            prompt = one.prompt * (version is versions[0])
            link = items_link(show_items, name, version.items, name)
            again = tr("Sent again") if version.fair else tr("Picked units")
            remarks = remarks_on(one) if version.round == 1 else row(pill(again, "warn" * (not version.fair)), STRETCH)
            rows.append((prompt, row(link, STRETCH), *plotted(one, lowest), f"{one.units:,}", remarks))
            named.append((name, one))
    words = tr("Each row has its own units, and some may be harder. A round on the same units is the fairer test.")
    return card(
        heading(tr("Agreement by guideline version"), tr("α with its 95% interval. Dashed lines: 0.667 and 0.8.")),
        grid((tr("Question"), tr("Guideline"), "", "α", tr("Judged twice"), ""), rows, _STRETCH),
        Label(words, "muted", wrap=True),
        _notes(named),
    )


def _verdict(change: RoundChange, *, fair: bool) -> QLayout:
    if not fair:
        return row(pill(tr("Not a fair test"), "warn"), STRETCH)
    if change.difference is None or not change.interval:
        return row(STRETCH)
    low, high = change.interval
    words, tone = (
        (tr("Better"), "good") if low > 0 else (tr("Worse"), "warn") if high < 0 else (tr("No clear change"), "")
    )
    span = Label(tr("{low} to {high}", low=f"{low:+.2f}", high=f"{high:+.2f}"), "muted")
    return row(Label(f"{change.difference:+.2f}", "strong"), span, pill(words, tone), STRETCH, gap=6)


def round_card(found: Round, show_items: ShowItems) -> QWidget:
    before = tr("Round {n}", n=found.round - 1)
    title = tr("Round {n}", n=found.round)
    facts = [
        trn(
            "{n} unit sent again under version {v}",
            "{n} units sent again under version {v}",
            found.units,
            v=found.guideline,
        )
        if found.guideline
        else trn("{n} unit", "{n} units", found.units),
        trn("{n} still out", "{n} still out", found.waiting) * bool(found.waiting),
        found.reason,
    ]
    top = heading(
        title, " · ".join(filter(None, facts)), items_link(show_items, tr("Show the items"), found.items, title)
    )
    notes = [Label(retold(note), "muted", wrap=True) for note in found.notes]
    if not any(one.after.units for one in found.questions):
        return card(top, Label(tr("No unit has two answers in both rounds so far."), wrap=True), *notes)
    lowest = lowest_of(figure for one in found.questions for figure in (one.before, one.after))
    rows: list[Sequence[str | QWidget | QLayout]] = []
    for one in found.questions:
        units = f"{one.after.units:,}"
        verdict = _verdict(one, fair=found.fair)
        rows.append(
            (
                one.before.prompt,
                Label(before),
                *plotted(one.before, lowest),
                units,
                remarks_on(one.before) if not one.before.level.has_alpha else "",
            )
        )
        rows.append(("", Label(title), *plotted(one.after, lowest), units, verdict))
    return card(
        top,
        grid((tr("Question"), "", "", "α", tr("Same units"), tr("Change")), rows, _STRETCH),
        *notes,
        _notes(pair for one in found.questions for pair in ((before, one.before), (title, one.after))),
    )
