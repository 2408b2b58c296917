"""Writes the report's section on agreement between raters: overall, by guideline version and by round."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from annotator.base.words import count
from annotator.lead.analysis.agreement import coefficients, confusions, part_answers, views
from annotator.lead.analysis.agreement.coded_answers import CodedAnswers
from annotator.lead.analysis.agreement.records import LEAST
from annotator.lead.analysis.agreement.views import AgreementTable
from annotator.lead.report import part_tables
from annotator.lead.report.records import ReportTable
from annotator.lead.report.report_data import ReportData, StudyFacts
from annotator.lead.report.sections import ChartFigure, Heading, Notes, ReportSection, ReviewerAnswer, Tone
from annotator.lead.report.wording import NONE, capitalised, estimate, figure, in_quotes, joined, prose, span
from annotator.lead.rounds import round_agreement
from annotator.lead.rounds import views as round_views
from annotator.model.charts import ChartRow, Dots
from annotator.model.results import RELIABLE, TENTATIVE, Agreement, AlphaReading

_ALPHA = "Krippendorff’s α is 1 for full agreement and 0 for chance."
_ALPHA_INTERVAL = "Intervals of α come from a Bayesian bootstrap over items, with a weak prior."
_OTHER_INTERVAL = "Intervals of measures of marks and texts are Wilson’s, with the variance of a jackknife over items."
_SCOPE = "An interval speaks for these raters on other items, and not for other raters."
_NOT_FOR_CHANCE = "An F1, an overlap or an edit rate makes no allowance for chance, and has no customary threshold."
# From the worst reading to the best. The worst that any question has decides the verdict.
_VERDICTS = {
    AlphaReading.LOW: ("Agreement is low", Tone.WARN),
    AlphaReading.TOO_EARLY: ("More items are needed to tell", Tone.PLAIN),
    AlphaReading.BORDERLINE: (f"Agreement is {views.READINGS[AlphaReading.BORDERLINE]}", Tone.PLAIN),
    AlphaReading.TENTATIVE: (f"Agreement is {views.READINGS[AlphaReading.TENTATIVE]}", Tone.PLAIN),
    AlphaReading.RELIABLE: ("Yes, reliably", Tone.GOOD),
}
_MINUS = re.compile(r"-(?=\d)")
_MAX_CONFUSION_VALUES = 12  # A question with more values gets no confusion matrix.
_MIRRORED = "Mirrored α is taken over the data and a copy with the winners exchanged, so the order of systems is moot."


def _typeset(key: str, table: AgreementTable) -> ReportTable:
    """Return a table for print: its figures have a true minus sign, and a dash stands for one that is lacking."""
    rows = []
    for row in table.rows:
        lacking = NONE if row[0] else ""  # A row with no first cell only adds to the one above it.
        cells = (_MINUS.sub("−", cell) if side == "r" else cell for cell, side in zip(row, table.align, strict=True))
        rows.append([cell or lacking for cell in cells])
    return ReportTable(key, table.title, table.header, rows, table.align, table.caption)


def _may_be_chance(agreement: Agreement) -> bool:
    """Tell whether an alpha that has no reading, as that of rankings, is not clearly above chance."""
    return bool(not agreement.reading and agreement.interval and agreement.interval[0] <= 0)


def _verdict(agreements: Sequence[Agreement]) -> tuple[str, Tone]:
    """Return the verdict on questions that have answers. It says how many it is about, unless it is about all."""
    findings = [
        ("Not independently: a model suggested answers", Tone.WARN, [bool(each.suggested) for each in agreements]),
        ("Not clearly better than chance", Tone.WARN, [_may_be_chance(each) for each in agreements]),
    ]
    for reading, (words, tone) in _VERDICTS.items():
        findings.append((words, tone, [each.reading is reading for each in agreements]))
    for words, tone, holds in findings:
        if all(holds):
            return f"{words}.", tone
        if any(holds):
            return f"{words} on {sum(holds)} of {len(holds)} questions.", Tone.PLAIN if tone is Tone.GOOD else tone
    return "", Tone.PLAIN


def _reviewer_answer(subject: ReportData, agreements: Sequence[Agreement]) -> ReviewerAnswer:
    question = "Do the raters agree?"
    answered = [agreement for agreement in views.without_comments(agreements) if agreement.raters]
    figures = []
    for agreement in answered:
        if not agreement.headline:
            continue
        headline = views.measures(agreement)[0]
        name = "α" if agreement.level.has_alpha else headline.name
        figures.append(f"{name} = {estimate(headline.value, headline.interval)}{subject.on_questions(agreement.name)}")
    if not figures:
        why = (answered or agreements)[0].why_undefined if agreements else "there are no answers"
        return ReviewerAnswer(question, "It cannot be measured.", f"{capitalised(why)}.", Tone.WARN)
    verdict, tone = _verdict(answered)
    detail = f"{joined(figures, 4)}."
    return ReviewerAnswer(question, verdict, detail if detail.startswith("α") else capitalised(detail), tone)


def _interval_methods(agreements: Sequence[Agreement]) -> list[str]:
    """Name the method of each kind of headline interval that there is."""
    sentences = []
    if any(agreement.interval for agreement in agreements):
        sentences.append(_ALPHA_INTERVAL)
    if any(agreement.measures and not agreement.level.has_alpha for agreement in agreements):
        sentences.append(_OTHER_INTERVAL)
    return sentences


def _introduction(subject: ReportData, agreements: Sequence[Agreement]) -> str:
    """Explain those figures that the section holds, and no others."""
    nouns = dict.fromkeys(
        parts.unit if (parts := part_answers.basis_of(asked)) else asked.about.value for asked in subject.questions
    )
    basis = f"Agreement takes one answer from each rater for each {' or '.join(nouns) or 'item'}"
    if subject.study:
        basis += ", and no tie-break or ruling"
    sentences = [f"{basis}."]
    measured = [agreement for agreement in agreements if agreement.headline]
    if any(agreement.level.has_alpha for agreement in measured):
        sentences.append(_ALPHA)
    if any(agreement.level.of_pairs for agreement in measured):
        sentences.append(_MIRRORED)
    if any(not agreement.level.has_alpha for agreement in measured):
        sentences.append(_NOT_FOR_CHANCE)
    if methods := _interval_methods(measured):
        sentences += [*methods, _SCOPE]
    if any(agreement.reading for agreement in measured):
        sentences.append(views.READING_RULE)
    return prose(*sentences)


def _note(subject: ReportData, agreement: Agreement) -> str:
    """Return a question's note. That of a follow-up question says which answers its figure rests on."""
    asked = subject.evidence.asked.get(agreement.name)
    if not (asked and asked.follows and agreement.headline):
        return agreement.note
    condition = (
        f"It is asked only after certain answers to {in_quotes(subject.question_title(asked.follows))}, so its figure "
        "covers only raters who both gave such an answer."
    )
    return prose(condition, agreement.note)


def _method_sentences(subject: ReportData, agreements: Sequence[Agreement]) -> list[str]:
    """Return a sentence for each kind of headline measure, with its value on each question."""
    figures_by_measure: dict[str, list[str]] = defaultdict(list)
    for agreement in agreements:
        measures = views.measures(agreement)
        if not measures:
            continue
        headline = measures[0]
        name = f"Krippendorff’s {headline.name}" if agreement.level.has_alpha else f"The {headline.name} between raters"
        value = estimate(headline.value, headline.interval)
        noun = subject.evidence.asked[agreement.name].about.value
        basis = f"over {agreement.counted(noun)}{subject.on_questions(agreement.name)}"
        if agreement.parts and agreement.parts.first_failure:
            basis += f" (for which {agreement.parts.noun} fails first, if any)"
        figures_by_measure[name].append(f"{value} {basis}")
    sentences = [f"{name} was {joined(figures, len(figures))}." for name, figures in figures_by_measure.items()]
    if suggested := [agreement.name for agreement in agreements if agreement.suggested and agreement.headline]:
        sentences.append(f"Agreement{subject.on_questions(*suggested)} includes answers that a model had suggested.")
    return [*sentences, *_interval_methods(agreements)]


def _add_limits(section: ReportSection, subject: ReportData, agreement: Agreement) -> None:
    if agreement.comment or not agreement.raters:  # No label rests on it.
        return
    on = subject.on_questions(agreement.name)
    if not agreement.headline:
        section.limits.append(f"Agreement{on} could not be measured, so nothing shows that another rater would concur.")
    if _may_be_chance(agreement):
        section.limits.append(f"Agreement{on} is not clearly better than chance (α from {span(agreement.interval)}).")
    elif agreement.reading is AlphaReading.LOW:
        section.limits.append(
            f"Agreement{on} is low (α = {figure(agreement.alpha)}), so a single label is uncertain. "
            "A mean over many items can still be precise, as its own interval shows."
        )
    elif agreement.reading in (AlphaReading.BORDERLINE, AlphaReading.TOO_EARLY):
        section.limits.append(f"The interval of α{on} is {_MINUS.sub('−', views.reading_sentence(agreement))}")
    if agreement.not_offered:
        section.limits.append(views.not_offered_sentence(agreement, on))
    alone = agreement.left_out.get("alone", 0)
    if agreement.units and alone > agreement.judgments:
        section.limits.append(
            f"Most answers{on} ({alone:,}) have no second answer, and are not in the figure of agreement."
        )


def _alpha_figure(subject: ReportData, agreements: Sequence[Agreement]) -> ChartFigure | None:
    """Return the chart of each question's alpha. It draws the thresholds only if a reading uses them."""
    dots = tuple(
        ChartRow(
            subject.question_title(agreement.name),
            agreement.alpha,
            agreement.interval,
            beside=(f"{agreement.units:,}",),
        )
        for agreement in agreements
        if agreement.alpha is not None
    )
    if not dots:
        return None
    chart = Dots("Agreement", dots, "α", ("Rated twice",), span=(0, 1))
    caption = "Krippendorff’s α with its 95% interval."
    if not any(agreement.reading for agreement in agreements):
        return ChartFigure(chart, caption)
    chart = replace(chart, guides=(TENTATIVE, RELIABLE))
    return ChartFigure(chart, f"{caption} The lines are at {TENTATIVE} and {RELIABLE}.")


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
    by_question = {}
    matrices = []
    questions_by_note: dict[str, list[str]] = defaultdict(list)
    for asked in subject.evidence.asked.values():
        if not asked.level.has_alpha:  # Marks and texts have no further coefficient, and no matrix.
            continue
        coded = CodedAnswers.of(asked, None)
        others = [
            coefficient
            for coefficient in coefficients.coefficients(coded, coefficients.costs_of(coded, None), LEAST)
            if coefficient.value is not None and coefficient.name not in ("alpha", "observed")
        ]
        by_question[asked.name] = others
        for note in dict.fromkeys(coefficient.note for coefficient in others if coefficient.note):
            questions_by_note[note].append(asked.name)
        if not subject.evidence.hides_shares(asked):
            matrices.append(_confusion_figure(subject, asked.name, coded))
    caption = " ".join(
        f"On {joined(map(in_quotes, map(subject.question_title, questions)))}: {note}"
        if len(questions) < len(subject.evidence.asked)
        else note
        for note, questions in questions_by_note.items()
    )
    section.add(_typeset("coefficients", views.other_coefficients(by_question, caption)))
    section.add(*matrices)


def _add_versions(section: ReportSection, subject: ReportData, study: StudyFacts) -> None:
    """Add agreement by guideline version and round, if there is more than one of either."""
    if len(study.census.versions) > 1 or subject.any_apart("later_round"):
        table = round_views.by_version(round_agreement.versions(study.file, "jackknife"))
        section.add(Heading("By version and round"), _typeset("versions", table))


def _add_rounds(section: ReportSection, study: StudyFacts) -> None:
    """Add each later round beside the one before it."""
    later_rounds = round_agreement.rounds(study.file)
    section.add(_typeset("rounds", round_views.changes(later_rounds)))
    for later_round in later_rounds:
        sent = count(later_round.units, study.settings.form.unit_noun)
        sentence = f"Round {later_round.round} sent {sent} out again."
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
    if not any(agreement.units for agreement in views.without_comments(agreements)):
        aside = ", comments aside" if any(agreement.units for agreement in agreements) else ""
        section.add(f"Nothing was answered by two raters{aside}, so there is no agreement to measure.")
        for agreement in agreements:
            _add_limits(section, subject, agreement)
        return section
    section.add(_introduction(subject, agreements))
    section.add(_typeset("agreement", views.summary(agreements)))
    section.add(_alpha_figure(subject, agreements))
    notes = [
        f"{in_quotes(subject.question_title(agreement.name))}: {note}" if len(agreements) > 1 else note
        for agreement in agreements
        if (note := _note(subject, agreement))
    ]
    section.add(Notes(notes))
    for agreement in agreements:
        _add_limits(section, subject, agreement)
    section.methods += _method_sentences(subject, agreements)
    _add_other_coefficients(section, subject)
    for number, asked in enumerate(subject.questions, 1):
        section.add(part_tables.agreement_by_tag(subject, f"agreement-by-tag-{number}", asked))
        section.add(part_tables.most_disputed(subject, f"most-disputed-{number}", asked))
    if subject.study:
        _add_versions(section, subject, subject.study)
        _add_rounds(section, subject.study)
    return section
