"""Makes a ruling gold, and takes that back."""

from annotator.base.errors import InputError
from annotator.lead.core import gold, settings
from annotator.lead.core.examples import ruling_summary
from annotator.lead.core.item_history import ItemHistory, UnitRecord
from annotator.lead.core.settings import Settings
from annotator.model.cases import UnitDeed
from annotator.model.rulings import Changed
from annotator.model.settings import Purpose
from annotator.questions.form import Form
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import ledger, marks, units


def is_gold(form: Form, dossier: ItemHistory, record: UnitRecord) -> bool:
    right = gold.of(form, dossier.item, record)
    return bool(right and right.decision)


def _outlook(file: File, chosen: Settings, dossier: ItemHistory) -> str:
    """Who can get it, or why no one can."""
    met = dossier.met() | units.experts(file)
    if not (chosen.plan.gold_rate or chosen.plan.practice):
        return "The plan has no hidden gold and no practice yet. Switch one on in the settings."
    if any(record.locked for record in dossier.units):
        return "Raters may know its answer, so it can serve for practice only."
    if not any(rater.active and rater.id not in met for rater in open_half.raters(file)):
        return "No one on the team is new to its item, so it waits for a new rater."
    return "It can go out with the next tasks, to raters who never had its item and are no experts."


def make(file: File, case: int) -> Changed:
    with file.writing():
        chosen = settings.load(file)
        dossier, record = ruling_summary.standing(file, chosen.form, case)
        if record.excluded or all(
            value is None for value in ruling_summary.answers(chosen.form, dossier, record).values()
        ):
            raise InputError(
                f"Case {case} is excluded or was ruled ambiguous, so it has no right answer. Choose another ruling."
            )
        if is_gold(chosen.form, dossier, record):
            return Changed(case, ("The ruling is gold already.",))
        marks.add_to_unit(file, case, UnitDeed.GOLD, on=True, ruling=record.decisions[-1].ruling.id)
        ledger.record(file, "gold", item=record.item, case=case)
        return Changed(case, ("The ruling is gold.", _outlook(file, chosen, dossier)))


def take_back(file: File, case: int) -> Changed:
    with file.writing():
        form = settings.load(file).form
        dossier, record = ruling_summary.around(file, form, case)
        if not is_gold(form, dossier, record):
            raise InputError(f"The ruling on case {case} is not gold. See which are with `annotator rulings`.")
        marks.add_to_unit(file, case, UnitDeed.GOLD, on=False)
        ledger.record(file, "gold_taken_back", item=record.item, case=case)
    out = any(
        task.purpose in (Purpose.GOLD, Purpose.PRACTICE) and not (task.revisions or task.withdrawn)
        for task in record.unit.tasks
    )
    later = ["Its undone tasks are withdrawn when tasks are next given out."] * out
    return Changed(case, ("The ruling is no longer gold.", *later))
