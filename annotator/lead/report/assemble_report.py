"""Joins the parts into a report."""

from collections.abc import Sequence
from importlib.metadata import version

from annotator.base.progress import advance
from annotator.base.words import count
from annotator.lead.report import (
    agreement,
    blinding,
    design,
    disputes,
    exclusions,
    guideline,
    html,
    judges,
    protocol,
    raters,
    study_details,
    systems,
)
from annotator.lead.report.parts import Notes, Pasted, ReportSection, ReviewerAnswer, prose
from annotator.lead.report.records import Report, ReportTable
from annotator.lead.report.subject import Subject
from annotator.model.reports import Agreement
from annotator.model.tasks import now

_SECTIONS = (
    "results",
    "agreement",
    "disputes",
    "judges",
    "limits",
    "design",
    "protocol",
    "blinding",
    "raters",
    "exclusions",
    "statement",
)
_APPENDICES = {"guideline": "A", "datasheet": "B"}
_METHODS = (
    "design",
    "blinding",
    "raters",
    "agreement",
    "disputes",
    "exclusions",
    "results",
    "judges",
    "protocol",
    "statement",
)


def _front(subject: Subject) -> html.Front:
    counts = {
        "item": len(subject.items),
        "system": len(subject.evidence.systems),
        "simulated rater" if 0 < subject.simulated == len(subject.raters) else "rater": len(subject.raters),
        "judgment": subject.judgments,
    }
    source = "a study" if subject.study else "a table of ratings"
    title = (subject.names.text if subject.study else subject.names.file)(subject.evidence.title)
    return html.Front(
        "A table of ratings" if title == "the DataFrame" else title,
        subject.declared.facts.get("authors", ""),
        f"Made from {source} on {now()[:10]} by Annotator {version('annotator')}",
        [(f"{n:,}", noun + "s" * (n != 1)) for noun, n in counts.items() if n or noun != "system"],
    )


def assemble(subject: Subject, measured: Sequence[Agreement]) -> Report:
    writers = design, protocol, blinding, raters, disputes, exclusions, study_details, guideline
    written = {
        one.key: one
        for one in (agreement.write(subject, measured), systems.write(subject), judges.write(subject))
        if one
    }
    for done, writer in enumerate(writers):
        advance(done, len(writers))
        part = writer.write(subject)
        written[part.key] = part
    limits = [prose(line) for key in (*_SECTIONS, "guideline") if key in written for line in written[key].limits]
    limits = sorted(dict.fromkeys(limits), key=lambda line: " simulated." not in line)
    written["limits"] = ReportSection("limits", "Limits")
    written["limits"].add(
        "These follow from this report’s own data." if limits else "The data show no limit of their own so far.",
        Notes(limits, numbered=True),
    )
    if limits:
        more = f"The report lists {count(len(limits) - 1, 'further limit')}." * (len(limits) > 1)
        written["limits"].answers.append(ReviewerAnswer("What limits it?", "", prose(limits[0], more)))
    methods = prose(*(sentence for key in _METHODS if key in written for sentence in written[key].methods))
    parts = [
        ReportSection("methods", "Methods", [Pasted(methods)]),
        *(written[key] for key in _SECTIONS if key in written),
    ]
    numbers = {one.key: str(n) for n, one in enumerate(parts, 1)} | _APPENDICES
    parts += [written["guideline"], study_details.datasheet(subject, numbers)]
    front = _front(subject)
    tables = tuple(block for part in parts for block in part.blocks if isinstance(block, ReportTable))
    lacking = tuple(study_details.missing(subject))
    return Report(front.title, methods, tables, tuple(limits), lacking, html.render(front, parts, numbers))
