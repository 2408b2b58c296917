"""Writes the report's section on exclusions, which gathers all that was left out of the figures."""

from collections import Counter

from annotator.base.words import count
from annotator.lead.analysis.coded_records import CodedRecords
from annotator.lead.analysis.evidence import Rated
from annotator.lead.report.records import ReportTable
from annotator.lead.report.report_data import ReportData, StudyFacts
from annotator.lead.report.sections import ReportSection
from annotator.lead.report.wording import capitalised, curl_quotes, has, joined, prose, was
from annotator.model.tasks import Flag
from annotator.model.values import State
from annotator.store.key import ledger

_MAX_REASONS = 12  # Of one kind of exclusion. The rarer ones are counted together.
_MAX_SCREENED = 40
_WHY_LEFT_OUT = {
    "set_aside": "By raters who are set aside",
    "not_independent": "Given after seeing the case or the answer",
    "repeated": "A rater’s further answer to the same thing",
    "later_round": "Of a later round",
    "not_planned": "Tie-breaks, gold, practice and repeats",
}


def _reason_rows(subject: ReportData, what: str, counts: Counter[str]) -> list[list[str]]:
    reasons = Counter[str]()
    for reason, number in counts.items():
        reasons[subject.names.reason(reason)] += number
    rows = [[what, why or "None given", f"{n:,}"] for why, n in reasons.most_common(_MAX_REASONS)]
    if rest := sum(number for _, number in reasons.most_common()[_MAX_REASONS:]):
        rows.append([what, count(len(reasons) - _MAX_REASONS, "other reason"), f"{rest:,}"])
    return rows


def _add_study_exclusions(section: ReportSection, subject: ReportData, study: StudyFacts) -> None:
    census = study.census
    items = census.excluded_items.total()
    units = census.excluded_units.total()
    clauses = []
    if items:
        clauses.append(f"the lead excluded {count(items, 'item')}")
    if units:
        clauses.append(f"experts excluded {count(units, subject.unit_noun)}")
    if clauses:
        section.add_method(f"{capitalised(joined(clauses))}.")
    else:
        section.add("Neither the lead nor an expert excluded anything.")
    rows = _reason_rows(subject, "Items, by the lead", census.excluded_items)
    rows += _reason_rows(subject, f"{subject.unit_noun.capitalize()}s, by an expert", census.excluded_units)
    note = "Their answers stay in the figures of agreement, since dropping disputes would flatter the raters."
    section.add(ReportTable("exclusions", "Exclusions", ("What", "Reason", "Number"), rows, "llr", note))
    if late := len(subject.evidence.excluded & subject.items - census.practice_items):
        section.limits.append(
            f"{count(late, 'excluded item')} {has(late)} judgments, which may have swayed that choice."
        )
    erased = Counter[str]()
    for _, detail in ledger.details(study.file, "erase"):
        erased.update(detail["counts"])
    remarks = []
    if practice := len(census.practice_items):
        remarks.append(f"{count(practice, 'item')} served for practice, where raters are shown the answer.")
    if census.skips:
        remarks.append(f"{count(census.skips, 'task')} {was(census.skips)} skipped.")
    if flagged := census.flags[Flag.BAD_ITEM]:
        remarks.append(f"Raters flagged an item as bad {count(flagged, 'time')}.")
    if amounts := [count(number, noun) for noun, number in erased.items() if number]:
        remarks.append(f"Erased on request: {joined(amounts)}.")
    section.add(prose(*remarks))


def _add_screening(section: ReportSection, subject: ReportData) -> None:
    rows = []
    for question, raters in subject.screened.items():
        on_question = subject.on_questions(question)
        sentence = f"Screening left answers of {count(len(raters), 'rater')} out of the scores{on_question}."
        section.add_method(sentence, "They stay in the figures of agreement.")
        rows += sorted([question, subject.names[name], capitalised(curl_quotes(why))] for name, why in raters.items())
    note = f"Not listed: {len(rows) - _MAX_SCREENED:,} more." if len(rows) > _MAX_SCREENED else ""
    header = "Question", "Rater", "Why"
    section.add(ReportTable("screened", "Raters who were screened out", header, rows[:_MAX_SCREENED], "lll", note))


def _why_left_out(answer: Rated) -> str:
    """Say why agreement leaves an answer out, or return "" if it counts."""
    if answer.apart:
        return _WHY_LEFT_OUT.get(answer.apart, answer.apart)
    return "" if answer.state is State.ANSWERED else answer.state.value.replace("_", " ").capitalize()


def write(subject: ReportData) -> ReportSection:
    """Write the section on exclusions."""
    section = ReportSection("exclusions", "Exclusions")
    if subject.study:
        _add_study_exclusions(section, subject, subject.study)
    else:
        section.add("A table does not show what was removed before it was written.")
    _add_screening(section, subject)
    rows = []
    for asked in subject.questions:
        left_out = CodedRecords.of(asked.answers).shapes.map(_why_left_out).counter()
        del left_out[""]
        rows += [[asked.name, why, f"{number:,} of {len(asked.answers):,}"] for why, number in left_out.most_common()]
    note = "The results by system say what they leave out themselves." if subject.evidence.systems else ""
    section.add(
        ReportTable("left-out", "Answers that agreement leaves out", ("Question", "Why", "Answers"), rows, "llr", note)
    )
    return section
