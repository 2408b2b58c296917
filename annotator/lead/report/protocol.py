"""Whether the plan was fixed beforehand, what changed since, and who looked early."""

from dataclasses import replace

from annotator.base.words import count
from annotator.lead.protocol import deviations
from annotator.lead.report.parts import Facts, Heading, Notes, ReportSection, ReviewerAnswer, Tone, prose, was
from annotator.lead.report.records import ReportTable
from annotator.lead.report.subject import Subject
from annotator.model.protocol import ProtocolState, moment

_QUESTION = "Was the plan fixed first?"


def _freezing(part: ReportSection, subject: Subject, state: ProtocolState) -> str:
    if not (frozen := state.frozen):
        part.limits += [
            "The protocol was not frozen, so the analysis may have been chosen with the answers in view."
        ] * bool(subject.judgments)
        return ""
    entries = [
        ("Main comparison", subject.names.text(frozen.main_comparison) or "None was stated"),
        ("Exclusion rules", subject.names.text(frozen.exclusion_rules) or "None were stated"),
        ("Sample", f"{count(frozen.items, 'item')}, with an overlap of {frozen.overlap:,}"),
        ("Guideline", f"Version {frozen.guideline}"),
    ]
    part.add(Facts(entries, "As first frozen"))
    when = (
        f"after {count(frozen.judgments, 'judgment')} had come in"
        if frozen.judgments
        else "before any judgment came in"
    )
    changes = len(state.changes)
    later = f"{count(changes, 'change')} {was(changes)}" if changes else "no change was"
    said = f"The protocol was frozen {when}, and {later} recorded afterwards."
    part.limits += [said] * bool(frozen.judgments or changes)
    return said


def _hiding(part: ReportSection, state: ProtocolState) -> str:
    if not (hidden := state.hidden):
        return ""
    since = f", from when {count(hidden.judgments, 'judgment')} had come in" * bool(hidden.judgments)
    until = (
        "were hidden from the lead until the study was closed"
        if state.closed
        else "are hidden from the lead until the study is closed"
    )
    looks = f", except for {count(len(state.looks), 'early look')}" * bool(state.looks)
    if state.looks:
        part.limits.append(
            "Results by system were seen before the study was closed. The intervals do not allow for "
            "stopping or changing the study on what was seen."
        )
    return f"Results by system {until}{since}{looks}."


def write(subject: Subject) -> ReportSection:
    part = ReportSection("protocol", "Protocol")
    if not subject.study:
        part.add("A table of ratings does not record whether its protocol was fixed beforehand.")
        return part
    state = deviations.state(subject.study.file)
    part.add(prose(*state.notes))
    said = [_freezing(part, subject, state), _hiding(part, state)]
    if state.late:
        said.append(f"After the study was closed, {count(state.late, 'judgment')} arrived and {was(state.late)} taken.")
        part.limits.append(said[-1])
    part.methods += filter(None, said)
    rows = [[moment(one.when), subject.names.text(one.text)] for one in state.changes]
    part.add(ReportTable("changes", "Later changes", ("When", "Change"), rows, "ll"))
    if state.looks:
        looks = (replace(look, reason=subject.names.reason(look.reason)) for look in state.looks)
        part.add(Heading("Early looks"), Notes([str(look) for look in looks]))
    if not state.frozen:
        part.answers.append(ReviewerAnswer(_QUESTION, "Not on record.", prose("The protocol was not frozen.", *said)))
    elif state.frozen.judgments:
        part.answers.append(ReviewerAnswer(_QUESTION, "No.", prose(*said), Tone.WARN))
    elif state.changes or state.looks or state.late:
        part.answers.append(ReviewerAnswer(_QUESTION, "Yes, with departures.", prose(*said), Tone.WARN))
    else:
        part.answers.append(ReviewerAnswer(_QUESTION, "Yes.", prose(*said), Tone.GOOD))
    return part
