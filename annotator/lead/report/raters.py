"""The raters under pseudonyms: their work, practice, gold and warnings."""

from collections import Counter
from collections.abc import Sequence
from statistics import median

from annotator.base.words import count, duration
from annotator.lead.raters import rater_quality, rater_status
from annotator.lead.raters.records import RaterReport, RaterTrait
from annotator.lead.report import care
from annotator.lead.report.parts import NONE, Heading, Notes, ReportSection, joined, prose, was
from annotator.lead.report.records import ReportTable
from annotator.lead.report.subject import StudyFacts, Subject
from annotator.model.settings import Purpose

_LISTED = 40  # Raters. Of more, the busiest are listed, and those with something to note.
_FEW = 5


def _of(hits: int, among: int) -> str:
    return f"{hits:,} of {among:,}" if among else NONE


def _row(subject: Subject, one: RaterReport) -> list[str]:
    progress = one.progress
    practice = one.progress.practice
    remarks = [
        *["Set aside"] * (progress.set_aside is not None),
        *["Failed practice" + ", and admitted" * progress.admitted] * (practice.failed and practice.total > 0),
        *dict.fromkeys(subject.names.text(sign.headline) for sign in one.warnings),
    ]
    return [
        subject.names[one.name],
        f"{progress.done:,}",
        f"{progress.skipped:,}" if progress.skipped else NONE,
        NONE if progress.median_seconds is None else duration(progress.median_seconds),
        _of(practice.right, practice.done),
        _of(*one.total(RaterTrait.GOLD)),
        _of(*one.total(RaterTrait.CONSISTENCY)),
        "; ".join(remarks) or NONE,
    ]


def _table(header: Sequence[str], rows: list[list[str]], align: str, note: str) -> ReportTable:
    """The rows come busiest first. A column with nothing in it goes."""
    kept = [row for n, row in enumerate(rows) if n < _LISTED or (align[-1] == "l" and row[-1] != NONE)]
    cut = f"Not listed: {count(len(rows) - len(kept), 'rater')} with no more work than these." * (len(kept) < len(rows))
    used = [n for n in range(len(header)) if any(row[n] != NONE for row in kept)]
    cells = [[row[n] for n in used] for row in kept]
    sides = "".join(align[n] for n in used)
    return ReportTable(
        "raters", "The raters, under pseudonyms", [header[n] for n in used], cells, sides, prose(note, cut)
    )


def _safeguards(part: ReportSection, study: StudyFacts, reports: Sequence[RaterReport]) -> None:
    purposes = study.census.purposes
    plan = study.settings.plan
    practised = [one.progress.practice for one in reports if one.progress.practice.done]
    gold, same = (
        [sum(one.total(trait)[n] for one in reports) for n in (0, 1)]
        for trait in (RaterTrait.GOLD, RaterTrait.CONSISTENCY)
    )
    said = []
    if practised:
        passed = f"; {sum(one.passed for one in practised):,} reached the pass mark of {plan.pass_mark:.0%}"
        tasks = count(max(one.done for one in practised), "practice task")
        most = "up to " * (len({one.done for one in practised}) > 1)
        said.append(
            f"{count(len(practised), 'rater')} first did {most}{tasks} with feedback{passed * bool(plan.pass_mark)}."
        )
    if gold[1]:
        hidden = f", with {count(purposes[Purpose.GOLD], 'hidden gold task')}" * bool(purposes[Purpose.GOLD])
        said.append(
            f"Where gold answers were known{hidden}, {_of(*gold)} answers matched them ({gold[0] / gold[1]:.0%})."
        )
    if same[1]:
        said.append(f"On repeated tasks, {_of(*same)} answers were the same as before ({same[0] / same[1]:.0%}).")
    if told := study.census.told:
        said.append(f"Raters got the expert’s ruling on {count(told, 'unit')} as feedback.")
    part.tell(*said)
    done = {"practice": practised, "gold answers": gold[1], "repeated tasks": same[1]}
    if absent := [name for name, any_ in done.items() if not any_]:
        part.add(f"The study records no {joined(absent).replace(' and ', ' or ')}.")
    if not gold[1]:
        part.limits.append(
            "The study records no test of the raters against gold answers, so their accuracy is not known."
        )


def _of_study(part: ReportSection, subject: Subject, study: StudyFacts) -> None:
    reports = [one for one in rater_quality.reports(study.file) if one.progress.done]
    reports.sort(key=lambda one: (-one.progress.done, subject.names[one.name]))
    header = "Rater", "Judgments", "Skips", "Median time", "Practice right", "Gold right", "Repeats same", "Remarks"
    note = "A remark on a habit appears where the gap to the others is large and beyond chance, by Holm’s method at 5%."
    rows = [_row(subject, one) for one in reports]
    part.add(_table(header, rows, "lrrrrrrl", note * any(one.warnings for one in reports)))
    if times := [one.progress.median_seconds for one in reports if one.progress.median_seconds]:
        part.add(f"The middle rater’s median active time for a task was {duration(median(times))}.")
    part.add(Heading("Training and quality control"))
    _safeguards(part, study, reports)
    care.write(part, study)
    aside = {subject.names[one.name]: one.progress for one in reports if one.progress.set_aside is not None}
    if aside:
        judgments = count(sum(one.done for one in aside.values()), "judgment")
        part.tell(f"{count(len(aside), 'rater')} {was(len(aside))} set aside, and {judgments} with them.")
        categories = rater_status.categories(study.file)
        part.add(Notes([f"{name}: {categories[aside[name].name].words.lower()}." for name in sorted(aside)]))
        part.limits.append(
            "Raters were set aside after they had answered. Dropping those who disagree raises agreement by itself."
        )
    else:
        part.add("No rater’s judgments are set aside.")
    if warned := sum(bool(one.warnings) and one.progress.set_aside is None for one in reports):
        part.limits.append(f"The figures include the answers of {count(warned, 'rater')} whose habits stand out.")


def write(subject: Subject) -> ReportSection:
    part = ReportSection("raters", "Raters")
    if not subject.judgments:
        part.add("No one has judged anything yet.")
        return part
    answers = Counter(one.rater for one in subject.answers)
    part.add(prose(f"{subject.who} took part.", "A pseudonym says nothing of a name, or of the order of joining."))
    if subject.study:
        _of_study(part, subject, subject.study)
    else:
        rows = [[subject.names[name], f"{n:,}", f"{n / answers.total():.1%}"] for name, n in answers.most_common()]
        part.add(_table(("Rater", "Judgments", "Share"), rows, "lrr", ""))
        part.add("A table of ratings does not say how raters were trained or tested.")
    if made_up := subject.simulated:
        part.limits.append(f"{count(made_up, 'rater')} {was(made_up)} simulated. Such answers measure no real system.")
    counted = Counter(one.rater for one in subject.answers if not one.apart)
    if 0 < len(counted) < _FEW:
        part.limits.append(f"The figures rest on {count(len(counted), 'rater')}. Other people might judge differently.")
    elif counted and (busiest := max(counted.values()) / counted.total()) > max(0.25, 2 / len(counted)):
        part.limits.append(f"One rater gave {busiest:.0%} of the answers, and weighs that much in the figures.")
    return part
