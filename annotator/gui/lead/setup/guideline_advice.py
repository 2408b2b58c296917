"""What the Guideline page says under a draft that does not fit the study's questions."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from annotator.base.words import listed
from annotator.gui.words import tr, trn
from annotator.model.findings import Fault
from annotator.tables import guideline_fit, guideline_merges, guideline_outline, study_start


class DraftFix(Enum):
    """A change to the draft that the page can make."""

    START_FROM_LABELS = auto()
    ADD_SECTIONS = auto()
    FOLD_MERGED_LABELS = auto()


@dataclass(frozen=True)
class DraftAdvice:
    """What is wrong with a draft, if anything, and the fix to offer with its button's caption."""

    text: str
    fix: DraftFix | None = None
    caption: str = ""


def advise(draft: str, settings: dict[str, Any]) -> DraftAdvice:
    """Return the advice for a draft in a study with these settings."""
    study_settings = study_start.checked(settings)
    misfits = {misfit.kind: misfit.message for misfit in guideline_fit.misfits(draft, study_settings)}
    misfits.pop(Fault.TEMPLATE_TITLE, None)
    if not draft.strip() or Fault.TEMPLATE_GUIDELINE in misfits:
        text = misfits.get(Fault.TEMPLATE_GUIDELINE, tr("Raters have no guideline."))
        return DraftAdvice(text, DraftFix.START_FROM_LABELS, tr("Start from my labels"))
    if lacking := guideline_fit.lacking_labels(draft, study_settings):
        names = listed(lacking, 4, last=" and ")
        misfits[Fault.UNDEFINED_LABELS] = tr("The guideline has no section on {labels}.", labels=names)
    text = " ".join(misfits.values())
    if not text and (left := guideline_outline.count_placeholders(draft)):
        text = trn(
            "{n} placeholder is left. Click it and type, or it is left out when you publish.",
            "{n} placeholders are left. Click each and type, or it is left out when you publish.",
            left,
        )
    if any(guideline_merges.folds(draft, study_settings)):
        return DraftAdvice(text, DraftFix.FOLD_MERGED_LABELS, tr("Fold merged labels in"))
    if lacking:
        return DraftAdvice(text, DraftFix.ADD_SECTIONS, trn("Add a section", "Add sections", len(lacking)))
    return DraftAdvice(text)
