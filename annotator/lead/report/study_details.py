"""What only the lead knows, and where the report answers the Human Evaluation Datasheet."""

from collections.abc import Mapping, Sequence

from annotator.lead.report.parts import NONE, Facts, ReportSection, ReviewerAnswer, Tone, joined
from annotator.lead.report.records import ReportTable
from annotator.lead.report.subject import Subject
from annotator.model.study_details import Fact, Group, facts_of

_SIGNED = ("authors", "contact", "citation", "url")  # Names that the lead gave for publishing.
_IN_METHODS = ("recruiting", "pay", "consent")
_FIRST = (*_IN_METHODS, "licence", "intended_use")
# The datasheet's questions, their subject in our words, and the parts that answer from the data.
_SHEET = (
    ("1.1–1.3", "The paper, its resources and a contact", ()),
    ("2.1–2.5", "What the systems take in, give out and do, and in which languages", ("design",)),
    ("3.1.1–3.1.3", "How many outputs, how they were picked, and the power that gives", ("design", "results")),
    ("3.2.1–3.2.5", "The raters: number, kind, recruiting, training and background", ("raters", "guideline")),
    ("3.3.1", "Registration beforehand", ("protocol",)),
    ("3.3.2, 3.3.4", "How answers were collected, and what was on screen", ("design", "blinding")),
    ("3.3.3", "Quality control", ("disputes", "raters", "exclusions")),
    ("3.3.5–3.3.8", "Time, place, and the chance to ask", ("design",)),
    ("4.1, 4.2", "What kind of quality each question measures, and in what mode", ("design",)),
    ("4.3.1–4.3.8", "Each question’s name, definition, wording and scale", ("design", "guideline")),
    ("4.3.9, 4.3.10", "From answers to scores, and tests of differences", ("results", "disputes")),
    ("4.3.11", "Agreement between raters, and of each with themselves", ("agreement", "raters")),
    ("5.1–5.4", "Ethics review, personal data and risks", ("blinding",)),
)


def missing(subject: Subject) -> list[str]:
    """Titles, those that every paper needs first."""
    facts = [one for one in facts_of(subject.declared.facts).values() if one.missing]
    return [one.title for one in sorted(facts, key=lambda one: one.name not in _FIRST)]


def _text(subject: Subject, fact: Fact) -> str:
    return subject.names.signed(fact.text) if fact.name in _SIGNED else subject.names.text(fact.text)


def write(subject: Subject) -> ReportSection:
    part = ReportSection("statement", "The lead’s statement")
    facts = facts_of(subject.declared.facts)
    part.add(
        "The data cannot show these things. They stand here in the lead’s own words, and nothing has checked them."
    )
    for group in Group:
        entries = [(one.title, _text(subject, one) or None) for one in facts.values() if one.group is group]
        part.add(Facts(entries, group.capitalize()))
    for fact in (facts[name] for name in _IN_METHODS if not facts[name].missing):
        said = " ".join(_text(subject, fact).split())
        part.methods.append(f"{fact.title}: {said}" + "." * (said[-1] not in ".!?"))
    if unsaid := [facts[name].title.lower() for name in _IN_METHODS if facts[name].missing]:
        part.methods.append(f"[Missing: {joined(unsaid)}.]")
    if not facts["limitations"].missing:
        part.limits.append(f"The lead adds: {_text(subject, facts['limitations'])}")
    if lacking := missing(subject):
        verdict = f"{len(lacking)} of {len(facts)} facts from the lead:"
        part.answers.append(
            ReviewerAnswer("What is missing?", verdict, f"{joined(map(str.lower, lacking), 6)}.", Tone.WARN)
        )
    return part


def _covers(questions: str, number: str) -> bool:
    def parts(text: str) -> tuple[int, ...]:
        return tuple(map(int, text.split(".")))

    ranges = (one.split("–") for one in questions.split(", "))
    return any(parts(ends[0]) <= parts(number) <= parts(ends[-1]) for ends in ranges)


def datasheet(subject: Subject, numbers: Mapping[str, str]) -> ReportSection:
    """`numbers` has the number of each section that the report has."""
    part = ReportSection("datasheet", "Human Evaluation Datasheet")
    facts = facts_of(subject.declared.facts).values()
    part.add("Where this report answers the Human Evaluation Datasheet of Shimorina and Belz (2022), by its numbers.")
    rows: list[Sequence[str]] = []
    for questions, about, keys in _SHEET:
        asked = [one for one in facts if one.heds and any(_covers(questions, n) for n in one.heds.split(", "))]
        found = [number for key, number in numbers.items() if key in keys or (asked and key == "statement")]
        lacking = ", ".join(one.title.lower() for one in asked if one.missing)
        rows.append([questions, about, ", ".join(found) or NONE, lacking or NONE])
    header = "Questions", "About", "Sections", "Missing from the lead"
    part.add(ReportTable("datasheet", "From the datasheet to this report", header, rows, "llll"))
    return part
