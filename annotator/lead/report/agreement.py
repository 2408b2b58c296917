"""Whether raters agree: overall, by guideline version and by round."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from annotator.base.words import count
from annotator.lead.analysis.agreement import coefficients, confusions
from annotator.lead.analysis.agreement.coded_answers import CodedAnswers
from annotator.lead.analysis.agreement.records import LEAST, TITLES
from annotator.lead.report.parts import (
    NONE,
    ChartFigure,
    Heading,
    Notes,
    ReportSection,
    ReviewerAnswer,
    Tone,
    cited,
    estimate,
    figure,
    joined,
    opening,
    prose,
    span,
)
from annotator.lead.report.records import ReportTable
from annotator.lead.report.subject import StudyFacts, Subject
from annotator.lead.rounds import round_agreement
from annotator.model.charts import ChartRow, Dots
from annotator.model.reports import RELIABLE, TENTATIVE, Agreement, AlphaReading, Measure
from annotator.model.settings import Level

_LEVELS = {
    Level.MASI: "MASI distance",
    Level.JACCARD: "Jaccard distance",
    Level.KENDALL: "Kendall distance",
    Level.MIRRORED: "nominal, mirrored",
    Level.GRADED: "ordinal, mirrored",
}
_MEASURES = {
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
_CONFUSED = 12  # Values. Of more there is no matrix.
_MIRRORED = "Mirrored α is taken over the data and a copy with the winners exchanged, so the order of systems is moot."


def _measures(one: Agreement) -> list[Measure]:
    """In words, the headline first."""
    alpha = [] if one.alpha is None else [Measure(f"α ({_LEVELS.get(one.level, one.level)})", one.alpha, one.interval)]
    own = ((each, *each.name.partition(":")) for each in one.measures)
    return alpha + [
        Measure(_MEASURES.get(name, name.replace("_", " ")) + f" ({label})" * bool(label), each.value, each.interval)
        for each, name, _, label in own
    ]


def _cells(one: Agreement) -> list[str]:
    first = next(iter(_measures(one)), None)
    return [figure(first.value, ".3f"), span(first.interval, ".3f")] if first else ["undefined", NONE]


def _rows(one: Agreement) -> Iterator[list[str]]:
    first, *others = [*_measures(one)] or [Measure(NONE, 0, None)]
    counts = f"{one.units:,}", f"{one.judgments:,}"
    yield [one.name, first.name, *_cells(one), figure(one.observed, ".1%"), *counts, one.reading or NONE]
    for other in others:
        yield ["", other.name, figure(other.value, ".3f"), span(other.interval, ".3f"), "", "", "", ""]


def _answer(subject: Subject, found: Sequence[Agreement]) -> ReviewerAnswer:
    question = "Do the raters agree?"
    measured = [(one, _measures(one)[0]) for one in found if _measures(one)]
    if not measured:
        why = found[0].note.partition(": ")[2].partition(".")[0] if found else "there are no answers"
        return ReviewerAnswer(question, "It cannot be measured.", f"{opening(why)}." * bool(why), Tone.WARN)
    readings = {one.reading for one in found}
    if readings == {AlphaReading.RELIABLE}:
        verdict = "Yes, reliably."
        tone = Tone.GOOD
    elif readings <= {AlphaReading.RELIABLE, AlphaReading.TENTATIVE}:
        verdict = "Enough for tentative conclusions."
        tone = Tone.PLAIN
    elif AlphaReading.LOW in readings:
        low = sum(one.reading is AlphaReading.LOW for one in found)
        verdict = "Agreement is low" + f" on {low} of {len(found)} questions" * (len(found) > 1) + "."
        tone = Tone.WARN
    elif AlphaReading.TOO_EARLY in readings:
        verdict = "Uncertain" + " on some questions" * (len(readings) > 1) + "."
        tone = Tone.PLAIN
    else:
        verdict = ""
        tone = Tone.PLAIN
    said = [
        f"{'α' if one.level.has_alpha else first.name} = {estimate(first.value, first.interval)}{subject.on(one.name)}"
        for one, first in measured
    ]
    return ReviewerAnswer(question, verdict, f"{joined(said, 4)}.", tone)


def _methods(subject: Subject, found: Sequence[Agreement]) -> list[str]:
    """A sentence for each measure."""
    said: dict[str, list[str]] = defaultdict(list)
    for one in found:
        for first in _measures(one)[:1]:
            name = f"Krippendorff’s {first.name}" if one.level.has_alpha else f"The {first.name} between raters"
            said[name].append(
                f"{estimate(first.value, first.interval)} over {count(one.units, 'unit')}{subject.on(one.name)}"
            )
    return [f"{name} was {joined(figures, len(figures))}." for name, figures in said.items()]


def _tell(part: ReportSection, subject: Subject, one: Agreement) -> None:
    on = subject.on(one.name)
    if not _measures(one):
        part.limits.append(f"Agreement{on} could not be measured, so nothing shows that another rater would concur.")
    if one.reading is AlphaReading.LOW:
        part.limits.append(
            f"Agreement{on} is low (α = {figure(one.alpha)}), so a single label is uncertain. A mean over many items "
            "can still be precise, as its own interval shows."
        )
    elif one.reading is AlphaReading.TOO_EARLY:
        part.limits.append(
            f"The interval of α{on}, {span(one.interval)}, is too wide to say whether raters agree enough."
        )
    if one.units and (alone := one.left_out.get("alone", 0)) > one.judgments:
        part.limits.append(
            f"Most answers{on} ({alone:,}) have no second answer, and are not in the figure of agreement."
        )


def _in_depth(part: ReportSection, subject: Subject) -> None:
    rows = []
    matrices = []
    notes: dict[str, list[str]] = defaultdict(list)  # The questions that each is about.
    for asked in subject.evidence.asked.values():
        coded = CodedAnswers.of(asked, None)
        every = coefficients.coefficients(coded, coefficients.costs_of(coded, None), LEAST)
        found = [one for one in every if one.value is not None and one.name not in ("alpha", "observed")]
        rows += [
            [asked.name, TITLES[one.name], figure(one.value, ".3f"), span(one.interval, ".3f"), f"{one.units:,}"]
            for one in found
        ]
        for note in dict.fromkeys(one.note for one in found if one.note):
            notes[note].append(asked.name)
        matrix = confusions.confusion(coded, [])
        if matrix and 2 < len(matrix.rows) <= _CONFUSED:
            named = tuple(tuple(map(subject.names.text, side)) for side in (matrix.rows, matrix.columns))
            caption = f"Which answers meet{subject.on(asked.name)}. {matrix.caption}"
            # With two raters, the sides bear their names.
            down, across = (
                subject.names[one] if one in coded.names else one for one in (matrix.row_title, matrix.column_title)
            )
            shown = replace(matrix, rows=named[0], columns=named[1], row_title=down, column_title=across)
            matrices.append(ChartFigure(shown, caption))
    said = " ".join(
        f"On {joined(map(cited, names))}: " * (len(names) < len(subject.evidence.asked)) + note
        for note, names in notes.items()
    )
    header = "Question", "Coefficient", "Value", "95% CI", "Units"
    part.add(
        ReportTable(
            "coefficients",
            "The same answers by other coefficients",
            header,
            rows,
            "llrrr",
            said,
        ),
        *matrices,
    )


def _rounds(part: ReportSection, subject: Subject, study: StudyFacts) -> None:
    if len(study.census.versions) > 1 or any(one.apart == "later_round" for one in subject.answers):
        rows = [
            [f"{version.guideline or 'not known'}", f"{version.round}", one.name, *_cells(one), f"{one.units:,}"]
            for version in round_agreement.versions(study.file, "jackknife")
            for one in version.questions
            if one.units
        ]
        header = "Guideline", "Round", "Question", "Agreement", "95% CI", "Units"
        note = "The rows rest on different units, so a difference between them may come from the items."
        part.add(
            Heading("By version and round"),
            ReportTable("versions", "Agreement by version", header, rows, "lllrrr", note),
        )
    later = round_agreement.rounds(study.file)
    rows = [
        [
            *(f"{again.round}", one.after.name, f"{one.after.units:,}", _cells(one.before)[0], _cells(one.after)[0]),
            *(figure(one.difference, "+.3f"), span(one.interval, "+.3f")),
        ]
        for again in later
        for one in again.questions
    ]
    heads = "Round", "Question", "Units", "Before", "After", "Change", "95% CI"
    note = "On the same units. The change is given only where they were not picked for their disagreement."
    part.add(ReportTable("rounds", "Each later round beside the one before", heads, rows, "llrrrrr", note))
    for again in later:
        sent = f"Round {again.round} sent {count(again.units, 'unit')} out again."
        part.add(prose(sent, *again.notes))
        part.methods.append(sent)
    if later:
        part.methods.append("The agreement given is that of the first round.")


def write(subject: Subject, found: Sequence[Agreement]) -> ReportSection:
    part = ReportSection("agreement", "Agreement", answers=[_answer(subject, found)])
    if not subject.judgments:
        part.add("There are no judgments yet, so there is no agreement to measure.")
        return part
    if not any(one.units or one.measures for one in found):
        part.add("Nothing was answered by two raters, so there is no agreement to measure.")
        for one in found:
            _tell(part, subject, one)
        return part
    takes = "Agreement takes one answer from each rater for each unit" + ", and no tie-break or ruling" * bool(
        subject.study
    )
    part.add(prose(f"{takes}.", _METHOD, _MIRRORED * any(one.level.of_pairs for one in found)))
    header = "Question", "Measure", "Value", "95% CI", "Raw", "Units", "Answers", "Reading"
    note = "Raw is the share of pairs of answers that agree. Units are those with two answers or more."
    rows = [row for one in found for row in _rows(one)]
    part.add(ReportTable("agreement", "Agreement between raters", header, rows, "llrrrrrl", note))
    dots = [
        ChartRow(one.name, one.alpha, one.interval, beside=(f"{one.units:,}",))
        for one in found
        if one.alpha is not None
    ]
    if dots:
        chart = Dots("Agreement", tuple(dots), "α", ("Units",), span=(0, 1), guides=(TENTATIVE, RELIABLE))
        part.add(
            ChartFigure(chart, f"Krippendorff’s α with its 95% interval. The lines are at {TENTATIVE} and {RELIABLE}.")
        )
    part.add(Notes([f"{cited(one.name)}: " * (len(found) > 1) + one.note for one in found if one.note]))
    for one in found:
        _tell(part, subject, one)
    part.methods += _methods(subject, found)
    _in_depth(part, subject)
    if subject.study:
        _rounds(part, subject, subject.study)
    return part
