"""What raters could not see, and what could still have given a system away."""

from annotator.base.words import count
from annotator.lead.checks.api import Checks
from annotator.lead.checks.material import Problem
from annotator.lead.report.parts import Heading, ReportSection, ReviewerAnswer, Tone, prose, was
from annotator.lead.report.records import ReportTable
from annotator.lead.report.subject import StudyFacts, Subject
from annotator.model.findings import Fault, Remedy
from annotator.store.key import ledger, remedies

_QUESTION = "Was it blind?"
# A remedy keeps its finding's id, and not its kind.
_LEAKS = {Problem(kind, key, [], str, ()).id for kind in Fault if kind.unblinds for key in ("", "fixed")}
_REMEDIES = {
    Remedy.MASK: "Masked",
    Remedy.LEVEL: "Levelled",
    Remedy.REENCODE: "Re-encoded",
    Remedy.EXCLUDE: "Excluded",
    Remedy.ACCEPT: "Accepted as it is",
}


def _findings(part: ReportSection, subject: Subject, study: StudyFacts) -> int:
    """Tells how many findings that can unblind were left as they are."""
    found = Checks(study.file).find()
    applied = remedies.standing(study.file)
    rows = [[subject.printed(one.message), "Open" + ", can unblind" * one.unblinds] for one in found]
    rows += [[subject.printed(one.detail["message"]), _REMEDIES[one.remedy]] for one in applied]
    part.add(Heading("Checks of the items"))
    part.add(
        "The items were checked, when this report was made, for outputs that name a system, telltale openings, media "
        "that differ by system, personal data and keys, duplicates, overlap between splits, and empty outputs."
        + " Nothing was found."
        * (not rows)
    )
    part.add(ReportTable("findings", "Findings and their remedies", ("Finding", "Remedy"), rows, "ll"))
    leaks = sum(one.unblinds for one in found) + sum(
        one.remedy is Remedy.ACCEPT and one.finding in _LEAKS for one in applied
    )
    if others := sum(not one.unblinds for one in found):
        part.limits.append(f"The checks of the items have {count(others, 'open finding')} about the material itself.")
    return leaks


def _made_here(part: ReportSection, study: StudyFacts, has_systems: bool) -> None:
    census = study.census
    rating = study.settings.form.rating
    which = f"For the {count(census.made_here, 'judgment')} made in Annotator, r" if census.imported else "R"
    hidden = "system names, item ids" if has_systems else "item ids"
    order = ", and the order of outputs was randomised for each task" * bool(census.shuffled)
    route = "through a hub or in packets," if ledger.times_done(study.file, "hub_init") else "in packets, files"
    part.tell(
        f"{which}aters were not shown {hidden} or metadata{order}.",
        "The program was set to play clips at matched loudness." * (rating.match_loudness and _has_audio(study)),
    )
    part.add(
        prose(
            f"{count(census.in_packets, 'judgment')} {was(census.in_packets)} of tasks that went out {route} "
            "from which that information is absent." * bool(census.in_packets),
            f"{count(census.in_study, 'judgment')} {was(census.in_study)} made in the study file itself, "
            "which shows the "
            "same view, but holds the key for whoever looks." * bool(census.in_study),
            "Length, style or a voice can still give a system away." * has_systems,
        )
    )
    if census.in_study and has_systems:
        part.limits.append(
            f"{count(census.in_study, 'judgment')} {was(census.in_study)} made in the study file, where a rater who "
            "wanted to could have looked the systems up."
        )


def _has_audio(study: StudyFacts) -> bool:
    form = study.settings.form
    return any(one and one.kind == "audio" for one in (*form.fields, form.outputs))


def _unknown(part: ReportSection, said: str) -> None:
    part.tell(said)
    part.limits.append(said)


def write(subject: Subject) -> ReportSection:
    part = ReportSection("blinding", "Blinding")
    study = subject.study
    has_systems = bool(subject.evidence.systems)
    if not study:
        _unknown(
            part,
            "The table does not record what raters were shown"
            + ", or how the order of outputs was chosen" * has_systems
            + ".",
        )
        part.answers.append(
            ReviewerAnswer(_QUESTION, "Not known.", "A table of ratings does not record what raters saw.")
        )
        return part
    census = study.census
    imported = census.imported.total()
    if census.made_here:
        _made_here(part, study, has_systems)
    if imported:
        _unknown(
            part, f"The study does not record what raters were shown for the {count(imported, 'imported judgment')}."
        )
    if census.suggested:
        said = (
            f"{census.suggested:,} of {count(census.judgments, 'judgment')} started from a model’s suggested answers."
        )
        part.tell(said)
        part.limits.append(
            f"{said} Those answers are not independent: agreement is overstated, and labels lean to the model."
        )
    if not census.judgments:
        part.add("No one has judged anything yet.")
    leaks = _findings(part, subject, study) if subject.evidence.metadata else 0
    leaked = f"The checks have {count(leaks, 'finding')} of content that can give a system away." * bool(leaks)
    if leaks and census.judgments:
        part.methods.append(leaked)
        part.limits.append(leaked)
    if not census.judgments or not has_systems:
        return part
    if not census.made_here:
        part.answers.append(ReviewerAnswer(_QUESTION, "Not known.", prose("All judgments were imported.", leaked)))
        return part
    detail = prose(
        "System names were hidden" + ", and outputs came in random order" * bool(census.shuffled) + ".",
        f"That is not known of {count(imported, 'imported judgment')}." * bool(imported),
        "Some rated in the study file, which holds the key." * bool(census.in_study and census.in_packets),
        "Rating was done in the study file, which holds the key." * (not census.in_packets),
        leaked,
    )
    whole = not (leaks or imported)
    tone = Tone.WARN if not whole else Tone.PLAIN if census.in_study else Tone.GOOD
    part.answers.append(ReviewerAnswer(_QUESTION, "Yes." if whole else "In part.", detail, tone))
    return part
