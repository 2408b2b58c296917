"""Writes the report's section on the raters, under pseudonyms: their work, training, consent and warnings."""

from collections.abc import Sequence
from statistics import median

from annotator.base.words import count, duration
from annotator.lead.raters import aside_categories, rater_quality
from annotator.lead.raters.records import RaterReport, RaterTrait
from annotator.lead.report.records import ReportTable
from annotator.lead.report.report_data import STAND_INS, ReportData, StudyFacts
from annotator.lead.report.sections import Heading, Notes, ReportSection
from annotator.lead.report.wording import NONE, in_quotes, joined, prose, was
from annotator.model.settings import Purpose
from annotator.store import intakes, judgments, open_half

_MAX_LISTED = 40  # With more raters, the table has the busiest, and those with a remark.
_FEW_RATERS = 5
_SET_ASIDE_LIMIT = (
    "Raters were set aside after they had answered. Dropping those who disagree raises agreement by itself."
)


def _out_of(hits: float, among: int) -> str:
    return f"{hits:,} of {among:,}" if among else NONE


def _judgments(study: StudyFacts, report: RaterReport) -> int:
    """Count a rater's judgments as the whole report does: without those that a correction voided."""
    return report.progress.done - study.census.outdated[report.name]


def _row(subject: ReportData, study: StudyFacts, report: RaterReport) -> list[str]:
    progress = report.progress
    practice = progress.practice
    remarks = []
    if progress.set_aside is not None:
        remarks.append("Set aside")
    if practice.failed and practice.total > 0:
        remarks.append("Failed practice, and admitted" if progress.admitted else "Failed practice")
    remarks += dict.fromkeys(subject.names.text(warning.headline) for warning in report.warnings)
    return [
        subject.names[report.name],
        f"{_judgments(study, report):,}",
        f"{progress.skipped:,}" if progress.skipped else NONE,
        NONE if progress.median_seconds is None else duration(progress.median_seconds),
        _out_of(practice.right, practice.done),
        _out_of(*report.total(RaterTrait.GOLD)),
        _out_of(*report.total(RaterTrait.CONSISTENCY)),
        "; ".join(remarks) or NONE,
    ]


def _table(header: Sequence[str], rows: list[list[str]], align: str, note: str) -> ReportTable:
    """Return the table of raters, without its empty columns. The rows must come busiest first."""
    has_remarks = align[-1] == "l"
    kept = [row for place, row in enumerate(rows) if place < _MAX_LISTED or (has_remarks and row[-1] != NONE)]
    if len(kept) < len(rows):
        note = prose(note, f"Not listed: {count(len(rows) - len(kept), 'rater')} with no more work than these.")
    columns = [column for column in range(len(header)) if any(row[column] != NONE for row in kept)]
    return ReportTable(
        key="raters",
        title="The raters, under pseudonyms",
        header=[header[column] for column in columns],
        rows=[[row[column] for column in columns] for row in kept],
        align="".join(align[column] for column in columns),
        note=note,
    )


def _total(reports: Sequence[RaterReport], trait: RaterTrait) -> tuple[int, int]:
    """Return the hits and the trials of a trait, summed over all raters."""
    totals = [report.total(trait) for report in reports]
    return sum(hits for hits, _ in totals), sum(trials for _, trials in totals)


def _add_quality_control(section: ReportSection, study: StudyFacts, reports: Sequence[RaterReport]) -> None:
    """Describe practice, gold answers, repeated tasks and feedback."""
    plan = study.settings.plan
    practices = [report.progress.practice for report in reports if report.progress.practice.done]
    kept = [report for report in reports if report.progress.set_aside is None]
    whose = " by raters whose work counts" if len(kept) < len(reports) else ""
    gold_right, gold_answers = _total(kept, RaterTrait.GOLD)
    repeats_same, repeats = _total(kept, RaterTrait.CONSISTENCY)
    sentences = []
    if practices:
        lengths = {practice.done for practice in practices}
        tasks = count(max(lengths), "practice task")
        if len(lengths) > 1:
            tasks = f"up to {tasks}"
        passed = sum(practice.passed for practice in practices)
        outcome = f"; {passed:,} reached the pass mark of {plan.pass_mark:.0%}" if plan.pass_mark else ""
        sentences.append(f"{count(len(practices), 'rater')} first did {tasks} with feedback{outcome}.")
    if gold_answers:
        gold_tasks = study.census.purposes[Purpose.GOLD]
        hidden = f", with {count(gold_tasks, 'hidden gold task')}" if gold_tasks else ""
        sentences.append(
            f"Where gold answers were known{hidden}, {_out_of(gold_right, gold_answers)} answers{whose} matched them "
            f"({gold_right / gold_answers:.0%})."
        )
    if repeats:
        sentences.append(
            f"On repeated tasks, {_out_of(repeats_same, repeats)} answers{whose} were the same as before "
            f"({repeats_same / repeats:.0%})."
        )
    if study.census.with_feedback:
        told = count(study.census.with_feedback, study.settings.form.unit_noun)
        sentences.append(f"Raters got the expert’s ruling on {told} as feedback.")
    section.add_method(*sentences)
    amounts = {"practice": len(practices), "gold answers": gold_answers, "repeated tasks": repeats}
    if absent := [name for name, amount in amounts.items() if not amount]:
        section.add(f"The study records no {joined(absent, conjunction='or')}{whose}.")
    if not gold_answers:
        section.limits.append(
            "The study records no test of the raters against gold answers, so their accuracy is not known."
        )


def _add_care(section: ReportSection, study: StudyFacts) -> None:
    """Describe consent, the intake form and the care of raters. No one's intake answers are given."""
    care = study.settings.form.care
    intake = study.settings.form.intake
    sentences = []
    if intake.consent:
        worked = open_half.who_judged(study.file)
        agreed = worked & {form.rater for form in intakes.every(study.file) if form.consent}
        sentences.append(f"Consent is on record for {len(agreed):,} of {count(len(worked), 'rater')}.")
        if agreed != worked:
            section.limits.append("Some raters’ consent is not on record in the study.")
    if intake.questions:
        sentences.append(f"Raters were given an intake form of {count(len(intake.questions), 'question')}.")
    if deciding_questions := list(dict.fromkeys(in_quotes(rule.question) for rule in study.settings.requirements)):
        sentences.append(f"Their answers to {joined(deciding_questions)} decided who got which items.")
    if care.warning:
        full_stop = "" if care.warning[-1] in ".!?" else "."
        sentences.append(
            "The window was set to cover each item until the rater revealed it, "
            f"under the warning {in_quotes(care.warning)}{full_stop}"
        )
    declined = judgments.declined(study.file)
    if declined or care.decline:
        sentences.append(f"Raters could decline an item, and did so {count(declined, 'time')}.")
    if declined:
        section.limits.append("Raters declined some items, so who judged what was not left to chance alone.")
    if care.break_minutes:
        sentences.append(f"The window was set to suggest a break after {care.break_minutes:g} minutes of work.")
    caps = []
    if care.daily_tasks:
        caps.append(count(care.daily_tasks, "task"))
    if care.daily_minutes:
        caps.append(f"{care.daily_minutes:g} minutes")
    if caps:
        sentences.append(f"A day’s work was capped at {' or '.join(caps)}.")
    section.add_method(*sentences)


def _add_study_raters(section: ReportSection, subject: ReportData, study: StudyFacts) -> None:
    reports = [report for report in rater_quality.reports(study.file) if report.progress.done]
    reports.sort(key=lambda report: (-_judgments(study, report), subject.names[report.name]))
    header = "Rater", "Judgments", "Skips", "Median time", "Practice right", "Gold right", "Repeats same", "Remarks"
    note = ""
    if any(report.warnings for report in reports):
        note = (
            "A remark on a habit appears where the gap to the others is large and beyond chance, "
            "by Holm’s method at 5%."
        )
    if outdated := study.census.outdated.total():
        note = prose(note, f"Not counted: {count(outdated, 'judgment')} made before the item was corrected.")
    section.add(_table(header, [_row(subject, study, report) for report in reports], "lrrrrrrl", note))
    kept = [report.progress for report in reports if report.progress.set_aside is None]
    if times := [progress.median_seconds for progress in kept if progress.median_seconds]:
        section.add(f"The middle rater’s median active time for a task was {duration(median(times))}.")
    section.add(Heading("Training and quality control"))
    _add_quality_control(section, study, reports)
    _add_care(section, study)
    aside = {subject.names[report.name]: report for report in reports if report.progress.set_aside is not None}
    if aside:
        their_judgments = count(sum(_judgments(study, report) for report in aside.values()), "judgment")
        section.add_method(
            f"{count(len(aside), 'rater')} {was(len(aside))} set aside, and {their_judgments} with them."
        )
        categories = aside_categories.categories(study.file)
        section.add(Notes([f"{name}: {categories[aside[name].name].words.lower()}." for name in sorted(aside)]))
        section.limits.append(_SET_ASIDE_LIMIT)
    else:
        section.add("No rater’s judgments are set aside.")
    if warned := sum(bool(report.warnings) and report.progress.set_aside is None for report in reports):
        section.limits.append(f"The figures include the answers of {count(warned, 'rater')} whose habits stand out.")


def write(subject: ReportData) -> ReportSection:
    """Write the section on the raters."""
    section = ReportSection("raters", "Raters")
    if not subject.judgments:
        section.add("No one has judged anything yet.")
        return section
    if not subject.names_raters:
        section.add("The table does not say who or what judged.")
        section.limits.append("The table names no raters, so the answers may be one person’s or a program’s.")
        return section
    section.add(
        prose(f"{subject.raters_phrase} took part.", "A pseudonym says nothing of a name, or of the order of joining.")
    )
    if subject.study:
        _add_study_raters(section, subject, subject.study)
    else:
        answers = subject.answers_by_rater()
        rows = [
            [subject.names[name], f"{number:,}", f"{number / answers.total():.1%}"]
            for name, number in answers.most_common()
        ]
        section.add(_table(("Rater", f"{subject.judgment_noun.capitalize()}s", "Share"), rows, "lrr", ""))
        section.add("A table of ratings does not say how raters were trained or tested.")
        if aside := subject.answers_by_rater(lambda answer: answer.apart == "set_aside"):
            section.add_method(f"The table marks {count(len(aside), 'rater')} as set aside, whom the results omit.")
            section.limits.append(_SET_ASIDE_LIMIT)
    if simulated := subject.simulated:
        section.chief_limits.append(
            f"{count(simulated, 'rater')} {was(simulated)} simulated. Such answers measure no real system."
        )
    counted = subject.answers_by_rater(lambda answer: not answer.apart)
    if subject.has_only_stand_ins:
        section.add_method(STAND_INS)
        section.limits.append(STAND_INS)
    elif 0 < len(counted) < _FEW_RATERS:
        section.limits.append(
            f"The figures rest on {count(len(counted), 'rater')}. Other people might judge differently."
        )
    elif counted:
        largest_share = max(counted.values()) / counted.total()
        if largest_share > max(0.25, 2 / len(counted)):
            section.limits.append(
                f"One rater gave {largest_share:.0%} of the answers, and weighs that much in the figures."
            )
    return section
