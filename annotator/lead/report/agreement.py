"""Writes the report's section on agreement between raters: overall, by guideline version and by round."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from annotator.base.words import count
from annotator.lead.analysis.agreement import coefficients, confusions
from annotator.lead.analysis.agreement.coded_answers import CodedAnswers
from annotator.lead.analysis.agreement.records import LEAST, TITLES
from annotator.lead.report.records import ReportTable
from annotator.lead.report.report_data import ReportData, StudyFacts
from annotator.lead.report.sections import ChartFigure, Heading, Notes, ReportSection, ReviewerAnswer, Tone
from annotator.lead.report.wording import NONE, capitalised, estimate, figure, in_quotes, joined, prose, span
from annotator.lead.rounds import round_agreement
from annotator.model.charts import ChartRow, Dots
from annotator.model.results import RELIABLE, TENTATIVE, Agreement, AlphaReading, Measure
from annotator.model.settings import Level

_LEVEL_TITLES = {
    Level.MASI: "MASI distance",
    Level.JACCARD: "Jaccard distance",
    Level.KENDALL: "Kendall distance",
    Level.MIRRORED: "nominal, mirrored",
    Level.GRADED: "ordinal, mirrored",
}
_MEASURE_TITLES = {
    "f1": "F1 at an IoU of 0.5",
    "f1_overlap": "F1 of overlapping spans",
    "f1_exact": "F1 of exact spans",
    "event_f1": "F1 of events",
    "duration_f1": "F1 of the time marked",
    "mean_iou": "mean IoU of matches",
    "mean_dice": "mean Dice of matches",
    "label_alpha": "α of the labels of matches",
    "time_alpha": "α over time",
    "same_first": "agreement on the first place",
    "wer_against_label": "WER against the final label",
}
_METHOD = (
    "Krippendorff’s α is 1 for full agreement and 0 for chance. Its interval is a padded jackknife that leaves out one "
    "item at a time, so it speaks for these raters on other items. The reading follows from the interval: reliable if "
    f"it starts at {RELIABLE} or above, tentative if it starts at {TENTATIVE} or above, "
    "low if it ends below that, and otherwise too early to tell."
)
_MAX_CONFUSION_VALUES = 12  # A question with more values gets no confusion matrix.
_MIRRORED = "Mirrored α is taken over the data and a copy with the winners exchanged, so the order of systems is moot."


def _measures(agreement: Agreement) -> list[Measure]:
    """Return a question's measures under their printed titles, with the headline measure first."""
    measures = []
    if agreement.alpha is not None:
        level = _LEVEL_TITLES.get(agreement.level, agreement.level)
        measures.append(Measure(f"α ({level})", agreement.alpha, agreement.interval))
    for measure in agreement.measures:
        name, _, label = measure.name.partition(":")
        title = _MEASURE_TITLES.get(name, name.replace("_", " "))
        if label:
            title += f" ({label})"
        measures.append(Measure(title, measure.value, measure.interval))
    return measures


def _headline_cells(agreement: Agreement) -> list[str]:
    """Return the value and the interval of the headline measure."""
    measures = _measures(agreement)
    if not measures:
        return ["undefined", NONE]
    return [figure(measures[0].value, ".3f"), span(measures[0].interval, ".3f")]


def _rows(agreement: Agreement) -> Iterator[list[str]]:
    headline, *others = _measures(agreement) or [Measure(NONE, 0, None)]
    yield [
        agreement.name,
        headline.name,
        *_headline_cells(agreement),
        figure(agreement.observed, ".1%"),
        f"{agreement.units:,}",
        f"{agreement.judgments:,}",
        agreement.reading or NONE,
    ]
    for other in others:
        yield ["", other.name, figure(other.value, ".3f"), span(other.interval, ".3f"), "", "", "", ""]


def _reviewer_answer(subject: ReportData, agreements: Sequence[Agreement]) -> ReviewerAnswer:
    question = "Do the raters agree?"
    measured = [(agreement, _measures(agreement)[0]) for agreement in agreements if _measures(agreement)]
    if not measured:
        why = agreements[0].why_undefined if agreements else "there are no answers"
        return ReviewerAnswer(question, "It cannot be measured.", f"{capitalised(why)}.", Tone.WARN)
    readings = {agreement.reading for agreement in agreements}
    if readings == {AlphaReading.RELIABLE}:
        verdict = "Yes, reliably."
        tone = Tone.GOOD
    elif readings <= {AlphaReading.RELIABLE, AlphaReading.TENTATIVE}:
        verdict = "Enough for tentative conclusions."
        tone = Tone.PLAIN
    elif AlphaReading.LOW in readings:
        low = sum(agreement.reading is AlphaReading.LOW for agreement in agreements)
        share_low = f" on {low} of {len(agreements)} questions" if len(agreements) > 1 else ""
        verdict = f"Agreement is low{share_low}."
        tone = Tone.WARN
    elif AlphaReading.TOO_EARLY in readings:
        verdict = "Uncertain on some questions." if len(readings) > 1 else "Uncertain."
        tone = Tone.PLAIN
    else:
        verdict = ""
        tone = Tone.PLAIN
    figures = []
    for agreement, headline in measured:
        name = "α" if agreement.level.has_alpha else headline.name
        figures.append(f"{name} = {estimate(headline.value, headline.interval)}{subject.on_questions(agreement.name)}")
    return ReviewerAnswer(question, verdict, f"{joined(figures, 4)}.", tone)


def _method_sentences(subject: ReportData, agreements: Sequence[Agreement]) -> list[str]:
    """Return a sentence for each kind of headline measure, with its value on each question."""
    figures_by_measure: dict[str, list[str]] = defaultdict(list)
    for agreement in agreements:
        measures = _measures(agreement)
        if not measures:
            continue
        headline = measures[0]
        name = f"Krippendorff’s {headline.name}" if agreement.level.has_alpha else f"The {headline.name} between raters"
        value = estimate(headline.value, headline.interval)
        figures_by_measure[name].append(
            f"{value} over {count(agreement.units, 'unit')}{subject.on_questions(agreement.name)}"
        )
    return [f"{name} was {joined(figures, len(figures))}." for name, figures in figures_by_measure.items()]


def _add_limits(section: ReportSection, subject: ReportData, agreement: Agreement) -> None:
    on = subject.on_questions(agreement.name)
    if not _measures(agreement):
        section.limits.append(f"Agreement{on} could not be measured, so nothing shows that another rater would concur.")
    if agreement.reading is AlphaReading.LOW:
        section.limits.append(
            f"Agreement{on} is low (α = {figure(agreement.alpha)}), so a single label is uncertain. "
            "A mean over many items can still be precise, as its own interval shows."
        )
    elif agreement.reading is AlphaReading.TOO_EARLY:
        section.limits.append(
            f"The interval of α{on}, {span(agreement.interval)}, is too wide to say whether raters agree enough."
        )
    alone = agreement.left_out.get("alone", 0)
    if agreement.units and alone > agreement.judgments:
        section.limits.append(
            f"Most answers{on} ({alone:,}) have no second answer, and are not in the figure of agreement."
        )


def _confusion_figure(subject: ReportData, question: str, coded: CodedAnswers) -> ChartFigure | None:
    """Return a question's confusion matrix with names masked, unless it is too small or too large to help."""
    matrix = confusions.confusion(coded, [])
    if not matrix or not 2 < len(matrix.rows) <= _MAX_CONFUSION_VALUES:
        return None

    def axis_title(title: str) -> str:
        return subject.names[title] if title in coded.names else title  # With two raters, the axes bear their names.

    masked = replace(
        matrix,
        rows=tuple(map(subject.names.text, matrix.rows)),
        columns=tuple(map(subject.names.text, matrix.columns)),
        row_title=axis_title(matrix.row_title),
        column_title=axis_title(matrix.column_title),
    )
    return ChartFigure(masked, f"Which answers meet{subject.on_questions(question)}. {matrix.caption}")


def _add_other_coefficients(section: ReportSection, subject: ReportData) -> None:
    """Add the table of coefficients other than alpha, and the confusion matrices."""
    rows = []
    matrices = []
    questions_by_note: dict[str, list[str]] = defaultdict(list)
    for asked in subject.evidence.asked.values():
        coded = CodedAnswers.of(asked, None)
        notes = []
        for coefficient in coefficients.coefficients(coded, coefficients.costs_of(coded, None), LEAST):
            if coefficient.value is None or coefficient.name in ("alpha", "observed"):
                continue
            cells = figure(coefficient.value, ".3f"), span(coefficient.interval, ".3f"), f"{coefficient.units:,}"
            rows.append([asked.name, TITLES[coefficient.name], *cells])
            if coefficient.note:
                notes.append(coefficient.note)
        for note in dict.fromkeys(notes):
            questions_by_note[note].append(asked.name)
        matrices.append(_confusion_figure(subject, asked.name, coded))
    caption = " ".join(
        f"On {joined(map(in_quotes, questions))}: {note}" if len(questions) < len(subject.evidence.asked) else note
        for note, questions in questions_by_note.items()
    )
    header = "Question", "Coefficient", "Value", "95% interval", "Units"
    section.add(ReportTable("coefficients", "The same answers by other coefficients", header, rows, "llrrr", caption))
    section.add(*matrices)


def _add_versions(section: ReportSection, subject: ReportData, study: StudyFacts) -> None:
    """Add agreement by guideline version and round, if there is more than one of either."""
    if len(study.census.versions) > 1 or any(answer.apart == "later_round" for answer in subject.answers):
        rows = [
            [
                f"{version.guideline or 'not known'}",
                f"{version.round}",
                agreement.name,
                *_headline_cells(agreement),
                f"{agreement.units:,}",
            ]
            for version in round_agreement.versions(study.file, "jackknife")
            for agreement in version.questions
            if agreement.units
        ]
        header = "Guideline", "Round", "Question", "Agreement", "95% interval", "Units"
        note = "The rows rest on different units, so a difference between them may come from the items."
        section.add(
            Heading("By version and round"),
            ReportTable("versions", "Agreement by version", header, rows, "lllrrr", note),
        )


def _add_rounds(section: ReportSection, study: StudyFacts) -> None:
    """Add each later round beside the one before it."""
    later_rounds = round_agreement.rounds(study.file)
    rows = [
        [
            f"{later_round.round}",
            change.after.name,
            f"{change.after.units:,}",
            _headline_cells(change.before)[0],
            _headline_cells(change.after)[0],
            figure(change.difference, "+.3f"),
            span(change.interval, "+.3f"),
        ]
        for later_round in later_rounds
        for change in later_round.questions
    ]
    header = "Round", "Question", "Units", "Before", "After", "Change", "95% interval"
    note = "On the same units. The change is given only where they were not picked for their disagreement."
    section.add(ReportTable("rounds", "Each later round beside the one before", header, rows, "llrrrrr", note))
    for later_round in later_rounds:
        sentence = f"Round {later_round.round} sent {count(later_round.units, 'unit')} out again."
        section.add(prose(sentence, *later_round.notes))
        section.methods.append(sentence)
    if later_rounds:
        section.methods.append("The agreement given is that of the first round.")


def write(subject: ReportData, agreements: Sequence[Agreement]) -> ReportSection:
    """Write the section from each question's measured agreement."""
    section = ReportSection("agreement", "Agreement", answers=[_reviewer_answer(subject, agreements)])
    if not subject.judgments:
        section.add("There are no judgments yet, so there is no agreement to measure.")
        return section
    if not any(agreement.units or agreement.measures for agreement in agreements):
        section.add("Nothing was answered by two raters, so there is no agreement to measure.")
        for agreement in agreements:
            _add_limits(section, subject, agreement)
        return section
    basis = "Agreement takes one answer from each rater for each unit"
    if subject.study:
        basis += ", and no tie-break or ruling"
    has_pairs = any(agreement.level.of_pairs for agreement in agreements)
    section.add(prose(f"{basis}.", _METHOD, _MIRRORED if has_pairs else ""))
    header = "Question", "Measure", "Value", "95% interval", "Raw", "Units", "Answers", "Reading"
    note = "Raw is the share of pairs of answers that agree. Units are those with two answers or more."
    rows = [row for agreement in agreements for row in _rows(agreement)]
    section.add(ReportTable("agreement", "Agreement between raters", header, rows, "llrrrrrl", note))
    dots = [
        ChartRow(agreement.name, agreement.alpha, agreement.interval, beside=(f"{agreement.units:,}",))
        for agreement in agreements
        if agreement.alpha is not None
    ]
    if dots:
        chart = Dots("Agreement", tuple(dots), "α", ("Units",), span=(0, 1), guides=(TENTATIVE, RELIABLE))
        section.add(
            ChartFigure(chart, f"Krippendorff’s α with its 95% interval. The lines are at {TENTATIVE} and {RELIABLE}.")
        )
    notes = [
        f"{in_quotes(agreement.name)}: {agreement.note}" if len(agreements) > 1 else agreement.note
        for agreement in agreements
        if agreement.note
    ]
    section.add(Notes(notes))
    for agreement in agreements:
        _add_limits(section, subject, agreement)
    section.methods += _method_sentences(subject, agreements)
    _add_other_coefficients(section, subject)
    if subject.study:
        _add_versions(section, subject, subject.study)
        _add_rounds(section, subject.study)
    return section
