"""Finds where the published guideline and the title do not fit the study's questions."""

from annotator.lead.checks.checked_content import finding_id
from annotator.lead.core import settings
from annotator.lead.core.guideline import guideline_fit, guideline_templates
from annotator.lead.core.settings import Settings
from annotator.model.findings import Fault, Finding, Remedied, Remedy
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import ledger, remedies, units


def findings(file: File) -> list[Finding]:
    """Return a finding for each misfit that the lead has not accepted. One about other labels is a new finding."""
    accepted = {record.finding for record in remedies.standing(file)}
    found = [
        Finding(
            id=finding_id(misfit.kind, "\n".join(sorted(misfit.subjects))),
            kind=misfit.kind,
            unblinds=False,
            message=misfit.message,
            items=(),
            examples=(),
            remedies=(Remedy.ACCEPT,),
        )
        for misfit in guideline_fit.misfits(open_half.guideline(file).text, settings.load(file))
    ]
    return [finding for finding in found if finding.id not in accepted]


def blocking(file: File) -> list[Finding]:
    """Return the open finding, if there is one, that raters would get a template's rules for other questions."""
    if not guideline_templates.source_of(open_half.guideline(file).text):
        return []
    return [finding for finding in findings(file) if finding.blocks]


def without_leftovers(file: File, new: Settings, text: str | None) -> tuple[Settings, str | None]:
    """Return new settings and a new guideline, if any, without the unedited title and rules of a replaced template.

    Nothing is replaced once rating has begun, while there is a draft, or after the lead has accepted those rules.
    """
    published = open_half.guideline(file).text
    wanted = published if text is None else text
    accepted = {record.finding for record in remedies.standing(file)}
    is_accepted = finding_id(Fault.TEMPLATE_GUIDELINE, guideline_templates.source_of(wanted) or "") in accepted
    if is_accepted or units.begun(file) or ledger.guideline_draft(file) is not None:
        return new, text
    new, fitting = guideline_templates.without_leftovers(new, wanted, published)
    return new, text if fitting == wanted else fitting


def accept(file: File, finding: Finding) -> Remedied:
    """Record that the lead leaves a misfit as it is."""
    number = remedies.add(file, finding.id, Remedy.ACCEPT, [], items=[], message=finding.message)
    return Remedied(number, Remedy.ACCEPT, (), (), "Accepted the finding.")
