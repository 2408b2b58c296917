"""Writes the report's section on blinding: what raters could not see, and what could still give a system away."""

from annotator.base.words import count
from annotator.lead.checks.api import Checks
from annotator.lead.checks.checkers import LEAK_IDS
from annotator.lead.core import hidden_parts, placements
from annotator.lead.core.placements import StoredPlacement
from annotator.lead.leaderboard.records import share_shown
from annotator.lead.report.records import ReportTable
from annotator.lead.report.report_data import ReportData, StudyFacts
from annotator.lead.report.sections import Heading, ReportSection, ReviewerAnswer, Tone
from annotator.lead.report.study_counts import Census
from annotator.lead.report.wording import joined, prose, was
from annotator.model.findings import Remedy
from annotator.store.key import ledger, remedies

_QUESTION = "Was it blind?"
_REMEDIES = {
    Remedy.MASK: "Masked",
    Remedy.LEVEL: "Levelled",
    Remedy.REENCODE: "Re-encoded",
    Remedy.EXCLUDE: "Excluded",
    Remedy.ACCEPT: "Accepted as it is",
}


def _add_findings(section: ReportSection, subject: ReportData, study: StudyFacts) -> int:
    """Add the findings of the checks, and return how many that can unblind were left as they are."""
    open_findings = study.findings
    applied_remedies = remedies.standing(study.file)
    rows = [
        [subject.printed(finding.message), "Open, can unblind" if finding.unblinds else "Open"]
        for finding in open_findings
    ]
    rows += [[subject.printed(applied.detail["message"]), _REMEDIES[applied.remedy]] for applied in applied_remedies]
    introduction = (
        "The items were checked, when this report was made, for outputs that name a system, telltale openings, media "
        "that differ by system, personal data and keys, duplicates, overlap between splits, and empty outputs."
    )
    if not rows:
        introduction += " Nothing was found."
    section.add(Heading("Checks of the items"), introduction)
    section.add(ReportTable("findings", "Findings and their remedies", ("Finding", "Remedy"), rows, "ll"))
    if others := sum(not finding.unblinds for finding in open_findings):
        section.limits.append(
            f"The checks of the items have {count(others, 'open finding')} about the material itself."
        )
    open_leaks = sum(finding.unblinds for finding in open_findings)
    accepted_leaks = sum(
        applied.remedy is Remedy.ACCEPT and applied.finding in LEAK_IDS for applied in applied_remedies
    )
    return open_leaks + accepted_leaks


def _add_what_raters_saw(section: ReportSection, subject: ReportData, study: StudyFacts, has_systems: bool) -> None:
    """Describe the blinding of the judgments that were made in Annotator."""
    census = study.census
    who = f"For the {count(census.made_here, 'judgment')} made in Annotator, raters" if census.imported else "Raters"
    hidden = "system names, item ids" if has_systems else "item ids"
    order = ", and the order of outputs was randomised for each task" if census.shuffled else ""
    methods = [f"{who} were not shown {hidden} or metadata{order}."]
    if census.scripted:  # A script can show its user anything.
        which = (
            f"The tasks of the {count(census.made_here, 'judgment')} made in Annotator" if census.imported else "Tasks"
        )
        methods = [f"{which} held no {hidden} or metadata{order}."]
    if study.settings.form.rating.match_loudness and _has_audio(study) and census.scripted < census.made_here:
        methods.append("The program was set to play clips at matched loudness.")
    methods += map(subject.printed, Checks(study.file).hidden())
    section.add_method(*methods)
    if hidden_parts.changed_after_sending(study.file):
        _add_unknown(
            section,
            "Whether raters got reasoning or system prompts changed after rating began, so tasks differ in that.",
        )

    details = []
    if census.in_packets:
        route = "through a hub or in packets," if ledger.times_done(study.file, "hub_init") else "in packets, files"
        details.append(
            f"{count(census.in_packets, 'judgment')} {was(census.in_packets)} of tasks that went out {route} "
            "from which that information is absent."
        )
    if census.in_study:
        details.append(
            f"{count(census.in_study, 'judgment')} {was(census.in_study)} made in the study file itself, "
            "which shows the same view, but holds the key for whoever looks."
        )
    if has_systems:
        details.append("Length, style or a voice can still give a system away.")
    section.add(prose(*details))
    if census.in_study and has_systems:
        section.limits.append(
            f"{count(census.in_study, 'judgment')} {was(census.in_study)} made in the study file, where a rater who "
            "wanted to could have looked the systems up."
        )


def _has_audio(study: StudyFacts) -> bool:
    form = study.settings.form
    return any(field and field.kind == "audio" for field in (*form.fields, form.outputs))


def _add_unknown(section: ReportSection, sentence: str) -> None:
    """State something that is not on record, in the section, the methods and the limits."""
    section.add_method(sentence)
    section.limits.append(sentence)


def _showing(placement: StoredPlacement) -> int:
    """Count the tasks of a placement that showed its system."""
    return sum(not draw.mixed_in for batch in placement.batches for draw in batch)


def _add_placements(section: ReportSection, study: StudyFacts) -> str:
    """Say how often each placed system was on screen. Return a caveat if any was in most of its tasks."""
    placed = [placement for placement in placements.every(study.file) if placement.spent]
    if not placed:
        return ""
    shares = [
        f"{placement.system} was in {share_shown(_showing(placement), placement.spent)} of its placement."
        for placement in placed
    ]
    section.add(prose(*shares, "One rater’s share can be higher."))
    frequent = [placement for placement in placed if 2 * _showing(placement) > placement.spent]
    if not frequent:
        return ""
    total = sum(placement.spent for placement in frequent)
    names = joined(placement.system for placement in frequent)
    caveat = (
        f"In the batches for {names}, the system being placed was in "
        f"{share_shown(sum(map(_showing, frequent)), total)}, so a rater who knew what the batches were for "
        "could guess that it was on screen."
    )
    section.add_method(caveat)
    section.limits.append(caveat)
    return caveat


def _reviewer_answer(census: Census, leak_sentence: str) -> ReviewerAnswer:
    """Answer whether the study was blind. `leak_sentence` says what can give a system away, if anything can."""
    if not census.made_here:
        return ReviewerAnswer(_QUESTION, "Not known.", prose("All judgments were imported.", leak_sentence))
    imported = census.imported.total()
    order = ", and outputs came in random order" if census.shuffled else ""
    sentences = [f"System names were hidden{order}."]
    if imported:
        sentences.append(f"That is not known of {count(imported, 'imported judgment')}.")
    if census.scripted:
        sentences.append(f"A script submitted {count(census.scripted, 'judgment')}, and what it showed is not known.")
    if not census.in_packets:
        sentences.append("Rating was done in the study file, which holds the key.")
    elif census.in_study:
        sentences.append("Some rated in the study file, which holds the key.")
    detail = prose(*sentences, leak_sentence)
    if leak_sentence or imported or census.scripted:
        return ReviewerAnswer(_QUESTION, "In part.", detail, Tone.WARN)
    return ReviewerAnswer(_QUESTION, "Yes.", detail, Tone.PLAIN if census.in_study else Tone.GOOD)


def write(subject: ReportData) -> ReportSection:
    """Write the section on blinding."""
    section = ReportSection("blinding", "Blinding")
    study = subject.study
    has_systems = bool(subject.evidence.systems)
    if not study:
        order = ", or how the order of outputs was chosen" if has_systems else ""
        _add_unknown(section, f"The table does not record what raters were shown{order}.")
        section.answers.append(
            ReviewerAnswer(_QUESTION, "Not known.", "A table of ratings does not record what raters saw.")
        )
        return section
    census = study.census
    imported = census.imported.total()
    if census.made_here:
        _add_what_raters_saw(section, subject, study, has_systems)
    placement_caveat = _add_placements(section, study)
    if imported:
        _add_unknown(
            section, f"The study does not record what raters were shown for the {count(imported, 'imported judgment')}."
        )
    if census.suggested:
        sentence = (
            f"{census.suggested:,} of {count(census.judgments, 'judgment')} started from a model’s suggested answers."
        )
        section.add_method(sentence)
        section.limits.append(
            f"{sentence} Those answers are not independent: agreement is overstated, and labels lean to the model."
        )
    if not census.judgments:
        section.add("No one has judged anything yet.")
    leaks = _add_findings(section, subject, study) if subject.evidence.metadata else 0
    if not census.judgments:
        return section
    leak_sentence = ""
    if leaks:
        leak_sentence = f"The checks have {count(leaks, 'finding')} of content that can give a system away."
        section.methods.append(leak_sentence)
        section.limits.append(leak_sentence)
    if has_systems:
        section.answers.append(_reviewer_answer(census, prose(leak_sentence, placement_caveat)))
    return section
