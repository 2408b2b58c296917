"""What the report says of consent, intake forms and care. It gives no one's intake answers."""

from annotator.base.words import count
from annotator.lead.report.parts import ReportSection, cited, joined
from annotator.lead.report.subject import StudyFacts
from annotator.store import intakes, judgments, open_half


def write(part: ReportSection, study: StudyFacts) -> None:
    care = study.settings.form.care
    intake = study.settings.form.intake
    said = []
    if intake.consent:
        worked = open_half.who_judged(study.file)
        agreed = worked & {one.rater for one in intakes.every(study.file) if one.consent}
        said.append(f"Consent is on record for {len(agreed):,} of {count(len(worked), 'rater')}.")
        part.limits += ["Some raters’ consent is not on record in the study."] * (agreed != worked)
    if intake.questions:
        said.append(f"Raters were given an intake form of {count(len(intake.questions), 'question')}.")
    if asked := list(dict.fromkeys(cited(rule.question) for rule in study.settings.requirements)):
        said.append(f"Their answers to {joined(asked)} decided who got which items.")
    if care.warning:
        said.append(f"Each item was covered until the rater revealed it, under the warning {cited(care.warning)}")
        said[-1] += "." * (care.warning[-1] not in ".!?")
    if (declined := judgments.declined(study.file)) or care.decline:
        said.append(f"Raters could decline an item, and did so {count(declined, 'time')}.")
        part.limits += ["Raters declined some items, so who judged what was not left to chance alone."] * bool(declined)
    if care.break_minutes:
        said.append(f"They were reminded to take a break after {care.break_minutes:g} minutes of work.")
    caps = [count(care.daily_tasks, "task")] * bool(care.daily_tasks)
    if caps := caps + [f"{care.daily_minutes:g} minutes"] * bool(care.daily_minutes):
        said.append(f"A day’s work was capped at {' or '.join(caps)}.")
    part.tell(*said)
