"""The reports on judges as tables and charts, for the command line, the window and the report."""

from collections.abc import Sequence
from dataclasses import dataclass

from annotator.model.charts import ChartRow, Dots
from annotator.model.judges import SCORES, Beside, JudgeFigure, JudgeReport


@dataclass(frozen=True, slots=True)
class JudgeTable:
    title: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    caption: str = ""
    items: tuple[frozenset[str], ...] = ()  # Behind each row, where it has any.
    named: bool = False  # Whether each row starts with a user's own words, such as a name.


def _text(*cells: object) -> tuple[str, ...]:
    return tuple("" if cell is None else f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in cells)


def overview(reports: Sequence[JudgeReport]) -> JudgeTable:
    """Of the judges of one question."""
    key = "mae" if any("mae" in one.scores for one in reports) else "accuracy"
    rows = tuple(
        _text(
            one.judge,
            one.standing.value,
            one.test and f"{sum(duel.won for duel in one.test.duels)} of {len(one.test.duels)}",
            one.test and one.test.advantage,
            one.scores.get(key),
            one.verdicts,
            one.unparsable,
        )
        for one in reports
    )
    against = "Mean error" if key == "mae" else "Accuracy"
    return JudgeTable(
        "Judges",
        ("Judge", "Test", "Raters matched", "As good as a rater", against, "Verdicts", "Unparsable"),
        rows,
        named=True,
    )


def scores(found: JudgeReport) -> JudgeTable:
    rows = tuple(_text(SCORES[key], one, one.count) for key, one in found.scores.items())
    return JudgeTable(f"{found.judge} against the labels", ("Figure", "Value (95% interval)", "Of"), rows)


def classes(found: JudgeReport) -> JudgeTable:
    rows = tuple(
        _text(one.label, one.precision, one.recall, one.f1, one.precision.count, one.recall.count)
        for one in found.classes
    )
    header = "Value", "Precision", "Recall", "F1", "Verdicts", "Labels"
    return JudgeTable("Each value", header, rows, items=tuple(one.items for one in found.classes), named=True)


def _beside(rows: Sequence[Beside]) -> tuple[tuple[str, ...], ...]:
    return tuple(_text(one.name, one.judge, one.people, one.difference, one.judge.count) for one in rows)


def agreement(found: JudgeReport) -> JudgeTable:
    header = "Figure", "Judge with raters", "Raters with each other", "Difference", "Of"
    return JudgeTable("Agreement", header, _beside(found.agreement), "Both on the same units.")


def duels(found: JudgeReport) -> JudgeTable:
    """It holds the raters' real names."""
    rows = tuple(
        _text(
            one.rater,
            one.judge_as_good,
            one.rater_lead,
            f"{one.p:.3g}",
            "yes" if one.won else "no",
            one.rater_lead.count,
        )
        for one in (found.test.duels if found.test else ())
    )
    caption = (
        "Each rater and the judge are scored against the other raters. The judge matches a rater whose lead is shown "
        "to be below the margin (epsilon), with the Benjamini-Yekutieli correction."
    )
    header = "Rater", "Judge as good", "Rater’s lead", "p", "Matched", "Of"
    return JudgeTable("In place of each rater (alternative annotator test)", header, rows, caption, named=True)


def biases(found: JudgeReport) -> JudgeTable:
    rows = _beside(found.biases)
    if found.flips:
        rows += (_text("The verdict changes with the order", found.flips, None, None, found.flips.count),)
    clear = [one.name[0].lower() + one.name[1:] for one in found.biases if one.differs]
    said = f"It differs from people in: {'; '.join(clear)}." if clear else "No difference from people is clear."
    caption = f"{said} People’s figures are for the same outputs, wherever they saw them." * bool(found.biases)
    header = "Figure", "Judge", "People", "Difference", "Of"
    return JudgeTable("Bias", header, rows, caption, tuple(one.items for one in found.biases))


_JOINED = "The judge’s verdicts, corrected by the units that people judged too. The judge alone can be biased."


def estimates(found: JudgeReport) -> JudgeTable:
    rows = tuple(
        _text(one.system or "All items", one.powered, one.people, one.judge, one.people.count, one.judge.count)
        for one in found.estimates
    )
    header = "System", "Both joined", "People alone", "Judge alone", "By people", "By the judge"
    return JudgeTable(
        f"{found.estimated}, from the judge and people (prediction-powered)", header, rows, _JOINED, named=True
    )


def sheets(found: JudgeReport) -> list[JudgeTable]:
    return [one for make in (scores, classes, agreement, duels, biases, estimates) if (one := make(found)).rows]


def _row(label: str, figure: JudgeFigure, *, muted: bool = False) -> ChartRow:
    note = "undefined" if figure.value is None else ""
    return ChartRow(label, figure.value, figure.interval, note, (f"{figure.count:,}",), muted=muted)


def judges_chart(reports: Sequence[JudgeReport]) -> Dots | None:
    """Of the judges of one question."""
    rows = tuple(_row(one.judge, one.test.advantage, muted=not one.test.passed) for one in reports if one.test)
    caption = "How often each is at least as near to the other raters as a rater is. Hollow dots do not pass the test."
    title = "As good as a rater"
    axis = "Advantage probability"
    return Dots(title, rows, axis, ("Answers",), ".1%", (0.4, 1.0), caption=caption) if rows else None


def estimates_chart(found: JudgeReport) -> Dots | None:
    """None where the judge adds nothing to the people."""
    if all(one.powered.count == one.people.count or one.powered.value is None for one in found.estimates):
        return None
    rows = tuple(
        row
        for one in found.estimates
        for row in (_row(one.system or "All items", one.powered), _row("people alone", one.people, muted=True))
    )
    style = ".1%" if found.estimates[0].judge.share else ".2f"
    return Dots(
        f"{found.estimated}, with the help of {found.judge}", rows, found.estimated, ("Units",), style, caption=_JOINED
    )
