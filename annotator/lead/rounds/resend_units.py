"""Sends units out again, as a new round. Their earlier judgments stay in the history, and leave the labels."""

from dataclasses import asdict, replace

from annotator.base.errors import InputError
from annotator.lead.assignment import assign_tasks
from annotator.lead.core.item_history import UnitRecord
from annotator.lead.core.round_changes import Departure
from annotator.lead.rounds import unit_selection
from annotator.lead.rounds.records import SentAgain, UnitChoice
from annotator.model.cases import UnitDeed
from annotator.model.settings import Purpose
from annotator.questions.text import check_text
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import ledger, marks, units


def _start_round(file: File, record: UnitRecord, departure: Departure) -> None:
    """The next `assign` gives out its tasks. A ruling stands, unless the new answers contradict it."""
    marks.add_to_unit(file, record.unit.id, UnitDeed.SENT_AGAIN, **asdict(departure))
    undone = (task for task in record.unit.tasks if task.position is not None and not task.revisions)
    units.withdraw(file, (task.id for task in undone if task.purpose is not Purpose.PRACTICE))


def send_again(file: File, choice: UnitChoice, reason: str) -> SentAgain:
    reason = check_text(reason).strip()
    with file.writing():
        chosen = unit_selection.choose(file, choice)
        version = open_half.guideline(file).version
        if not chosen.going:
            raise InputError(f"{chosen.selection} Choose other units.")
        for record, departure in chosen.going:
            _start_round(file, record, replace(departure, reason=reason))
        selection = chosen.selection
        how = dict(choice) | ({"items": list(selection.items)} if "items" in choice else {})
        ledger.record(file, "send_again", units=selection.units, guideline=version, reason=reason, **how)
        return SentAgain(selection, assign_tasks.assign(file, None, rebalance=False))
