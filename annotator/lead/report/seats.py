"""What the report says of seats, from their tasks and judgments as they stand."""

from collections import Counter

from annotator.base.words import count
from annotator.lead.report.parts import ReportSection
from annotator.lead.report.subject import StudyFacts
from annotator.lead.seats import seat_status
from annotator.model.seats import Role
from annotator.store.key import seats as design


def write(part: ReportSection, study: StudyFacts) -> None:
    if not (found := seat_status.every(study.file)):
        return
    worked = [one for one in found if one.done and not one.set_aside]
    roles = Counter(one.role for one in worked)
    stood_in = sum(one.role is Role.SEAT and one.stands_for is not None for one in worked)
    said = [
        f"Tasks were laid out over {count(design.lines(study.file), 'numbered seat')}, "
        "counterbalanced over items and systems, and in a balanced order within each seat."
        if study.settings.form.outputs
        else f"Tasks were laid out over {count(design.lines(study.file), 'numbered seat')}."
    ]
    if study.settings.form.outputs and study.settings.plan.once_per_item and not design.met_twice(study.file):
        said.append("No rater judged one item in two different tasks, other than as a repeat or for practice.")
    said.append(
        f"Of {count(len(worked), 'seated rater')} whose work counts, {sum(one.complete for one in worked):,} finished."
    )
    said += [f"Spares that stood in for a seat: {stood_in:,}."] * bool(stood_in)
    said += [f"Spares that were used besides: {roles[Role.SPARE]:,}."] * bool(roles[Role.SPARE])
    said += [f"Second people in a seat, counted as raters of their own: {roles[Role.SPLIT]:,}."] * bool(
        roles[Role.SPLIT]
    )
    part.tell(*said)
    if shared := sum(one.shared and not one.set_aside for one in found):
        part.limits.append(f"Two people may have used {count(shared, 'seat')}, and were counted as one rater.")
