"""All that was left out, in one place."""

from collections import Counter

from annotator.base.words import count
from annotator.lead.report.parts import ReportSection, curled, has, joined, opening, prose, was
from annotator.lead.report.records import ReportTable
from annotator.lead.report.subject import StudyFacts, Subject
from annotator.model.tasks import Flag
from annotator.model.values import State
from annotator.store.key import ledger

_REASONS = 12  # Of one kind of exclusion. The rarer ones are counted together.
_SCREENED = 40
_APART = {
    "set_aside": "By raters who are set aside",
    "not_independent": "Given after seeing the case or the answer",
    "repeated": "A rater’s further answer to the same thing",
    "later_round": "Of a later round",
    "not_planned": "Tie-breaks, gold, practice and repeats",
}


def _by_reason(subject: Subject, what: str, given: Counter[str]) -> list[list[str]]:
    reasons = Counter[str]()
    for reason, number in given.items():
        reasons[subject.names.reason(reason)] += number
    rows = [[what, why or "None given", f"{n:,}"] for why, n in reasons.most_common(_REASONS)]
    rest = sum(n for _, n in reasons.most_common()[_REASONS:])
    return rows + [[what, count(len(reasons) - _REASONS, "other reason"), f"{rest:,}"]] * bool(rest)


def _of_study(part: ReportSection, subject: Subject, study: StudyFacts) -> None:
    census = study.census
    items = census.excluded_items.total()
    units = census.excluded_units.total()
    who = {f"the lead excluded {count(items, 'item')}": items, f"experts excluded {count(units, 'unit')}": units}
    if said := joined(words for words, number in who.items() if number):
        part.tell(f"{opening(said)}.")
    else:
        part.add("Neither the lead nor an expert excluded an item or a unit.")
    rows = _by_reason(subject, "Items, by the lead", census.excluded_items)
    rows += _by_reason(subject, "Units, by an expert", census.excluded_units)
    note = "Their answers stay in the figures of agreement, since dropping disputes would flatter the raters."
    part.add(ReportTable("exclusions", "Exclusions", ("What", "Reason", "Number"), rows, "llr", note))
    if late := len(subject.evidence.excluded & subject.items - census.practice_items):
        part.limits.append(f"{count(late, 'excluded item')} {has(late)} judgments, which may have swayed that choice.")
    erased = Counter[str]()
    for _, detail in ledger.details(study.file, "erase"):
        erased.update(detail["counts"])
    practice = len(census.practice_items)
    flagged = census.flags[Flag.BAD_ITEM]
    part.add(
        prose(
            f"{count(practice, 'item')} served for practice, where raters are shown the answer." * bool(practice),
            f"{count(census.skips, 'task')} {was(census.skips)} skipped." * bool(census.skips),
            f"Raters flagged an item as bad {count(flagged, 'time')}." * bool(flagged),
            f"Erased on request: {joined(count(n, noun) for noun, n in erased.items() if n)}." * bool(+erased),
        )
    )


def _screening(part: ReportSection, subject: Subject) -> None:
    rows = []
    for question, raters in subject.screened.items():
        said = f"Screening left answers of {count(len(raters), 'rater')} out of the scores{subject.on(question)}."
        part.tell(said, "They stay in the figures of agreement.")
        rows += sorted([question, subject.names[name], opening(curled(why))] for name, why in raters.items())
    more = f"Not listed: {len(rows) - _SCREENED:,} more." * (len(rows) > _SCREENED)
    part.add(
        ReportTable(
            "screened", "Raters who were screened out", ("Question", "Rater", "Why"), rows[:_SCREENED], "lll", more
        )
    )


def write(subject: Subject) -> ReportSection:
    part = ReportSection("exclusions", "Exclusions")
    if subject.study:
        _of_study(part, subject, subject.study)
    else:
        part.add("A table does not show what was removed before it was written.")
    _screening(part, subject)
    rows = []
    for asked in subject.evidence.asked.values():
        apart = Counter(
            _APART.get(one.apart, one.apart) if one.apart else one.state.value.replace("_", " ").capitalize()
            for one in asked.answers
            if one.apart or one.state is not State.ANSWERED
        )
        rows += [[asked.name, why, f"{n:,} of {len(asked.answers):,}"] for why, n in apart.most_common()]
    note = "The results by system say what they leave out themselves." * bool(subject.evidence.systems)
    part.add(
        ReportTable("left-out", "Answers that agreement leaves out", ("Question", "Why", "Answers"), rows, "llr", note)
    )
    return part
