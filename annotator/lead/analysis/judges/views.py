"""The reports on judges as tables and charts, for the command line, the window and the report."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from annotator.base.words import plural_of
from annotator.model.charts import ChartRow, Dots
from annotator.model.judges import RARE_SHARE, SCORES, Beside, JudgeFigure, JudgeReport, JudgeStanding

JudgeCell: TypeAlias = str | JudgeFigure
STANDINGS = {JudgeStanding.PASSES: "Yes", JudgeStanding.FAILS: "Not shown", JudgeStanding.UNTESTED: "Not known"}
_SHORT_TITLES = {"accuracy": "Accuracy", "kappa": "Kappa", "mae": "Mean error"}
_LONGEST_PART = 110  # Characters.


@dataclass(frozen=True, slots=True)
class JudgeTable:
    """A table of figures about judges, in which each cell is a text or a figure."""

    title: str
    header: tuple[str, ...]
    rows: tuple[tuple[JudgeCell, ...], ...]
    caption: str = ""
    items: tuple[frozenset[str], ...] = ()  # Behind each row, where it has any.
    named: bool = False  # Whether each row starts with a user's own words, such as a name.
    outputs: tuple[tuple[str, str], ...] = ()  # The system and the run of each row, where each is about one output.


def _cells(*cells: object) -> tuple[JudgeCell, ...]:
    return tuple(map(_cell, cells))


def _cell(value: object) -> JudgeCell:
    if isinstance(value, JudgeFigure):
        return value
    if value is None:
        return ""
    return f"{value:,}" if isinstance(value, int) else str(value)


def _without_columns(table: JudgeTable, *titles: str) -> JudgeTable:
    """Return a table without its empty columns, and those with these titles."""
    wanted = (column for column, title in enumerate(table.header) if title not in titles)
    kept = [column for column in wanted if any(row[column] for row in table.rows)]
    rows = tuple(tuple(row[column] for column in kept) for row in table.rows)
    return replace(table, header=tuple(table.header[column] for column in kept), rows=rows)


def can_replace(report: JudgeReport) -> str:
    """Say in a word or two whether a judge can replace a rater."""
    return "No" if report.has_shown_fault else STANDINGS[report.standing]


def overview(reports: Sequence[JudgeReport]) -> JudgeTable:
    """Return a row for each judge of one question."""
    key = "mae" if any("mae" in report.scores for report in reports) else "accuracy"
    of_parts: dict[str, list[JudgeFigure | None]] = {
        "First error": [report.scores.get("first_error_strict") for report in reports],
        "F1 with raters": [report.macro_f1.judge if report.macro_f1 else None for report in reports],
    }
    of_parts = {title: column for title, column in of_parts.items() if any(column)}
    rows = tuple(
        _cells(
            report.judge,
            can_replace(report),
            report.test and f"{sum(duel.won for duel in report.test.duels)} of {len(report.test.duels)}",
            report.test and report.test.advantage,
            report.alpha,
            report.scores.get(key),
            *(column[row] for column in of_parts.values()),
            report.verdicts,
            report.unparsable,
        )
        for row, report in enumerate(reports)
    )
    against = "Mean error" if key == "mae" else "Accuracy"
    header = "Judge", "Can replace", "Raters matched", "As good as a rater", "Alpha", against
    table = JudgeTable("LLM judges", (*header, *of_parts, "Verdicts", "Unparsable"), rows, named=True)
    return _without_columns(table, "As good as a rater", "Verdicts") if of_parts else table


def scores(report: JudgeReport) -> JudgeTable:
    """Return a judge's scores against the labels."""
    rows = tuple(_cells(SCORES[key], figure, figure.count) for key, figure in report.scores.items())
    return JudgeTable(f"{report.judge} against the labels", ("Figure", "Value (95% interval)", "Of"), rows)


def verdict_errors(report: JudgeReport) -> JudgeTable:
    """Return how often an automatic verdict is wrong, in each direction. For any other judge it has no rows."""
    errors = report.automatic
    header = "Figure", "Share (95% interval)", "Outputs", "Out of"
    title = f"How often {report.judge} is wrong"
    if not errors or not errors.wrong.count:
        return JudgeTable(title, header, ())
    passes = [output.item for output in errors.outputs if output.false_pass]
    failures = [output.item for output in errors.outputs if not output.false_pass]
    lines = (
        ("Wrong, of all with a label", errors.wrong, passes + failures),
        ("False passes, of those that people failed", errors.false_passes, passes),
        ("False failures, of those that people passed", errors.false_failures, failures),
        ("False passes, of those that it passed", errors.wrong_passes, passes),
        ("False failures, of those that it failed", errors.wrong_failures, failures),
    )
    rows = tuple(_cells(name, figure, len(items), figure.count) for name, figure, items in lines)
    caption = "The people’s labels are taken as right."
    if errors.wrong.interval:
        caption += " The intervals speak for other items like these."
    return JudgeTable(title, header, rows, caption, tuple(frozenset(items) for _, _, items in lines))


def wrong_verdicts(report: JudgeReport) -> JudgeTable:
    """Return a row for each output on which an automatic verdict and the people differ."""
    outputs = report.automatic.outputs if report.automatic else ()
    columns = {
        "Item": [output.item for output in outputs],
        "System": [output.system for output in outputs],
        "Run": [output.run for output in outputs],
        "Verdict": [output.verdict for output in outputs],
        "People": ["Failed it" if output.false_pass else "Passed it" for output in outputs],
        "Error": ["False pass" if output.false_pass else "False failure" for output in outputs],
    }
    shown = {title: cells for title, cells in columns.items() if any(cells)}
    rows = tuple(zip(*shown.values(), strict=True))
    items = tuple(frozenset([output.item]) for output in outputs)
    runs = tuple((output.system, output.run) for output in outputs if output.system)
    title = f"Where people and {report.judge} differ"
    return JudgeTable(title, tuple(shown), rows, items=items, named=True, outputs=runs)


def classes(report: JudgeReport) -> JudgeTable:
    """Return a judge's precision, recall and F1 for each value."""
    rows = tuple(
        _cells(label.label, label.precision, label.recall, label.f1, label.precision.count, label.recall.count)
        for label in report.classes
    )
    header = "Value", "Precision", "Recall", "F1", "Verdicts", "Labels"
    return JudgeTable(
        "Each value, against the labels", header, rows, items=tuple(label.items for label in report.classes), named=True
    )


def rare_answers(report: JudgeReport) -> JudgeTable:
    """Return a judge's recall of each rare answer, beside a rater's."""
    rows = tuple(
        _cells(answer.label, answer.judge, answer.people, answer.difference, answer.judge.count)
        for answer in report.rare_answers
    )
    caption = (
        f"Where a rater gave an answer that makes up less than {RARE_SHARE:.0%} of all: how often the judge gave it "
        "too, and how often another rater did. On a scale, any value on that side of the middle counts."
    )
    header = "Answer", "Judge", "Another rater", "Difference", "Answers"
    items = tuple(answer.items for answer in report.rare_answers)
    return JudgeTable("Recall of rare answers", header, rows, caption, items, named=True)


def _beside(rows: Sequence[Beside]) -> tuple[tuple[JudgeCell, ...], ...]:
    return tuple(_cells(row.name, row.judge, row.people, row.difference, row.judge.count) for row in rows)


def agreement(report: JudgeReport) -> JudgeTable:
    """Return a judge's agreement with the raters, beside theirs with each other."""
    header = "Figure", "Judge with raters", "Raters with each other", "Difference", "Of"
    return JudgeTable(
        "Agreement", header, _beside(report.beside_raters), "Both rest on what the judge and people rated."
    )


def by_tag(report: JudgeReport) -> JudgeTable:
    """Return a judge's figures for the parts with each tag."""
    rows = []
    for tag in report.tags:
        f1 = tag.macro_f1
        beside = (f1.judge, f1.people if f1.difference else None, f1.difference) if f1 else (None, None, None)
        labelled = max((figure.count for figure in tag.scores.values()), default=0)
        rows.append(_cells(tag.tag, *map(tag.scores.get, _SHORT_TITLES), *beside, labelled))
    header = "Tag", *_SHORT_TITLES.values(), "Macro F1", "Raters’ macro F1", "Difference", "Labels"
    caption = f"Each {report.part_noun} counts under all its tags. The intervals are not corrected for their number."
    items = tuple(tag.items for tag in report.tags)
    return _without_columns(JudgeTable(f"{report.judge} by tag", header, tuple(rows), caption, items, named=True))


def missed_parts(report: JudgeReport) -> JudgeTable:
    """Return the parts on which a judge differs from the labels most often."""
    rows = []
    for part in report.missed_parts:
        words = " ".join(part.text.split())
        if len(words) > _LONGEST_PART:
            words = words[: _LONGEST_PART - 1] + "…"
        rows.append(_cells(words, part.wrong, part.compared, part.verdict, part.label))
    several = plural_of(report.part_noun)
    return JudgeTable(
        title=f"The {several} that it gets most wrong",
        header=(report.part_noun.capitalize(), "Wrong", "Of", "Verdict", "Label"),
        rows=tuple(rows),
        caption=f"{several.capitalize()} with the same words count together, and show their commonest mistake.",
        items=tuple(part.items for part in report.missed_parts),
        named=True,
    )


def duels(report: JudgeReport) -> JudgeTable:
    """Return the test of a judge in place of each rater. It holds the raters' real names."""
    rows = tuple(
        _cells(
            duel.rater,
            duel.judge_as_good,
            duel.rater_lead,
            f"{duel.p:.3g}",
            "yes" if duel.won else "no",
            duel.rater_lead.count,
        )
        for duel in (report.test.duels if report.test else ())
    )
    caption = (
        "Each rater and the judge are scored against the other raters. The judge matches a rater whose lead is shown "
        "to be below the margin (epsilon), with the Benjamini-Yekutieli correction."
    )
    header = "Rater", "Judge as good", "Rater’s lead", "p", "Matched", "Of"
    return JudgeTable("In place of each rater (alternative annotator test)", header, rows, caption, named=True)


def biases(report: JudgeReport) -> JudgeTable:
    """Return what a judge favours, beside what people do."""
    rows = _beside(report.biases)
    if report.flips:
        rows += (_cells("The verdict changes with the order", report.flips, None, None, report.flips.count),)
    clear = [bias.name[0].lower() + bias.name[1:] for bias in report.biases if bias.differs]
    finding = f"It differs from people in: {'; '.join(clear)}." if clear else "No difference from people is clear."
    caption = f"{finding} People’s figures are for the same outputs, wherever they saw them." if report.biases else ""
    header = "Figure", "Judge", "People", "Difference", "Of"
    return JudgeTable("Bias", header, rows, caption, tuple(bias.items for bias in report.biases))


def estimates_caption(report: JudgeReport) -> str:
    """Say how the joined estimates were made, and what they assume."""
    caption = "The judge’s verdicts, corrected by those that people checked. The judge alone can be biased."
    if not report.stratified:
        return caption
    return (
        f"{caption} The checked ones are not known to be a random sample, so the correction is made for each "
        "verdict separately. It assumes that nothing but the verdict decided what people checked."
    )


def estimates(report: JudgeReport) -> JudgeTable:
    """Return each system's score from the judge and the people."""
    rows = tuple(
        _cells(
            estimate.system or "All items",
            "none" if estimate.powered.value is None else estimate.powered,
            estimate.people,
            estimate.judge,
            estimate.people.count,
            estimate.judge.count,
        )
        for estimate in report.estimates
    )
    header = "System", "Both joined", "People, where they checked", "Judge alone", "By people", "By the judge"
    title = f"{report.estimated}, from the judge and people (prediction-powered)"
    return JudgeTable(title, header, rows, estimates_caption(report), named=True)


def all_tables(report: JudgeReport) -> list[JudgeTable]:
    """Return each of a judge's tables that has rows."""
    makers = rare_answers, scores, classes, agreement, missed_parts, duels, biases, estimates
    tables = (make(report) for make in makers)
    return [table for table in tables if table.rows]


def _row(label: str, figure: JudgeFigure, *, muted: bool = False) -> ChartRow:
    note = "undefined" if figure.value is None else ""
    return ChartRow(label, figure.value, figure.interval, note, (f"{figure.count:,}",), muted=muted)


def judges_chart(reports: Sequence[JudgeReport]) -> Dots | None:
    """Return a chart of the tested judges of one question, if any was tested."""
    rows = tuple(
        _row(report.judge, report.test.advantage, muted=report.standing is not JudgeStanding.PASSES)
        for report in reports
        if report.test
    )
    caption = "How often each is at least as near to the other raters as a rater is. Filled dots can replace a rater."
    title = "As good as a rater"
    axis = "Advantage probability"
    return Dots(title, rows, axis, ("Answers",), ".1%", (0.4, 1.0), caption=caption) if rows else None


def estimates_chart(report: JudgeReport) -> Dots | None:
    """Return a chart of the prediction-powered scores, or None where the judge adds nothing to the people."""
    if all(
        estimate.powered.count == estimate.people.count or estimate.powered.value is None
        for estimate in report.estimates
    ):
        return None
    rows = []
    for estimate in report.estimates:
        rows.append(_row(estimate.system or "All items", estimate.powered))
        if not report.picked_by_verdict:
            rows.append(_row("people alone", estimate.people, muted=True))
    style = ".1%" if report.estimates[0].judge.share else ".2f"
    return Dots(
        f"{report.estimated}, with the help of {report.judge}",
        tuple(rows),
        report.estimated,
        ("Rated",),
        style,
        span=(0, 1) if report.estimates[0].judge.share and not any(row.interval for row in rows) else None,
        caption=estimates_caption(report),
    )
