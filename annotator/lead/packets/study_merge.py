"""Takes the work that was done in another copy of the study, such as a co-lead's: its rulings and its judgments."""

from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from annotator.base.errors import AnswerError, InputError
from annotator.base.progress import advance
from annotator.lead.adjudication import case_rulings
from annotator.lead.core import case_brief, item_history, raters
from annotator.lead.packets import collect_rulings, copied_judgments
from annotator.model.cases import Ruling, UnitDeed
from annotator.model.experts import CopyReceipt
from annotator.model.settings import Purpose
from annotator.model.tasks import Rater
from annotator.model.transcript_view import WHOLE
from annotator.questions.form import Form
from annotator.store import case_briefs, guideline_versions, open_half, tasks
from annotator.store.file import File
from annotator.store.key import deliveries, item_records, items, lead_decisions, ledger, sent_cases, units
from annotator.store.key.item_records import ItemRecords, KeyedTask, Unit
from annotator.store.key.items import Item
from annotator.store.key.tombstones import TombstoneKind, Tombstones
from annotator.store.schema import STUDY


def take(study: File, form: Form, path: Path) -> CopyReceipt:
    """Take in one transaction what another copy has and the study lacks. The copy is only read."""
    if path.samefile(study.path):
        raise InputError(f"{path} is a study: the one that you collect into. Name a packet, or another copy of it.")
    with closing(File.open(path, STUDY, incoming=True)) as copy:
        if open_half.meta(copy, "study") != open_half.meta(study, "study"):
            raise InputError(f"{path} is a study, but no copy of this one. Name a packet, or a copy of this study.")
        with study.writing():
            receipt = _StudyMerge(study, form, copy).run()
            if receipt.is_news:
                counts = {"new": receipt.new, "rulings": receipt.rulings, "conflicts": receipt.conflicts}
                if receipt.revised:
                    counts["revised"] = receipt.revised
                ledger.record(study, "collect_copy", path=str(path.absolute()), **counts)
            return receipt


class _StudyMerge:
    """The taking of one copy."""

    def __init__(self, study: File, form: Form, copy: File) -> None:
        self._study = study
        self._form = form
        self._copy = copy
        self._erased = Tombstones(study)
        self._versions = guideline_versions.translation(copy, study)
        self._tally = Counter[str]()
        self._unusable = Counter[str]()  # By the name of the rater or the expert.

    def run(self) -> CopyReceipt:
        """Take the judgments, and then the rulings, which rest on them."""
        ruled: list[ItemRecords] = []
        erased_tasks: set[str] = set()
        for stored in item_records.everything(self._copy):
            advance()
            if self._erased.has(TombstoneKind.ITEM, stored.item.name):
                erased_tasks.update(task.id for unit in stored.units for task in (*unit.tasks, *unit.outdated))
            elif not all(case_briefs.has_ruling(self._study, ruling.id) for ruling in stored.rulings):
                ruled.append(stored)
        returns = list(copied_judgments.take(self._study, self._form, self._copy, erased_tasks))
        for receipt in returns:
            self._unusable[str(receipt.rater)] += receipt.unusable
        for stored in ruled:
            self._take_item(stored)
        return CopyReceipt(
            self._copy.path,
            new=sum(receipt.new for receipt in returns),
            revised=sum(receipt.revised for receipt in returns),
            intake=any(receipt.intake for receipt in returns),
            conflicts=self._tally["conflicts"],
            rulings=self._tally["rulings"],
            undone=self._tally["undone"],
            changed=self._tally["changed"],
            unusable=self._unusable.total(),
            unusable_by=dict(+self._unusable),
            shared=tuple(str(receipt.rater) for receipt in returns if receipt.second_copy or receipt.conflicts),
        )

    def _take_item(self, stored: ItemRecords) -> None:
        for unit in stored.units:
            unit_tasks = (*unit.tasks, *unit.outdated)
            cases = {task.id: task for task in unit_tasks if not self._erased.has(TombstoneKind.RATER, task.rater.id)}
            new = [
                (cases[ruling.task], ruling)
                for ruling in stored.rulings
                if ruling.task in cases and not case_briefs.has_ruling(self._study, ruling.id)
            ]
            if new:
                self._take_rulings(stored.item, unit, new)

    def _take_rulings(self, their_item: Item, their_unit: Unit, new: list[tuple[KeyedTask, Ruling]]) -> None:
        """Take the copy's new rulings on one unit: all of them, or none, since each can replace another."""
        study = self._study
        try:
            with study.writing():
                item, unit = self._own_unit(their_item, their_unit)
                _, before = item_history.of_case(study, self._form, unit, "")
                for task, ruling in new:
                    self._add_ruling(item, unit, their_unit, task, ruling)
                _, after = item_history.of_case(study, self._form, unit, "")
        except InputError:
            self._unusable.update(task.rater.name for task, _ in new)
        else:
            self._tally.update(collect_rulings.changes(before, after))

    def _own_unit(self, their_item: Item, their_unit: Unit) -> tuple[Item, int]:
        """Find the study's item and unit. Either copy may have added its own under the same numbers."""
        if item := items.named(self._study, their_item.name):
            for unit in item_records.of_item(self._study, item).units:
                if unit.systems == their_unit.systems and unit.round >= their_unit.round:
                    return item, unit.id
        raise InputError("The study lacks what the task shows.")

    def _add_ruling(self, item: Item, unit: int, their_unit: Unit, task: KeyedTask, ruling: Ruling) -> None:
        study = self._study
        expert = self._own_expert(task.rater)
        if not tasks.exists(study, task.id):
            units.add_task(study, item, unit, expert.id, task.order, Purpose.CASE, task_id=task.id)
            units.put_in_round(study, task.id, unit, task.round)
            sent_cases.carry(self._copy, study, task.id)
        if tasks.shown(self._copy, task.id, view=WHOLE) != tasks.shown(study, task.id, view=WHOLE):
            raise AnswerError("The case shows something else here.")
        self._form.check(ruling.answers, tasks.task(study, task.id))
        # Rulings that were made apart can be rivals, like those of experts' packets.
        deliveries.mark_sent(study, [task.id])
        item_record, unit_record = item_history.of_case(study, self._form, unit, "")
        had_rated = case_rulings.mark_case_seen(study, item_record, unit_record, expert.name) or ruling.had_rated
        has_first_answer = case_brief.first_answer(self._form, unit_record, expert.id) is not None
        for mark in their_unit.marks:
            if mark.deed in (UnitDeed.AUDITED, UnitDeed.BATCHED) and mark.detail.get("ruling") == ruling.id:
                lead_decisions.add_to_unit(study, unit, mark.deed, **mark.detail)
            elif mark.deed is UnitDeed.FIRST_ANSWER and mark.detail["expert"] == task.rater.id and not has_first_answer:
                lead_decisions.add_to_unit(study, unit, mark.deed, **{**mark.detail, "expert": expert.id})
        version = collect_rulings.last_shared_version(self._versions, ruling.guideline)
        case_briefs.add_ruling(study, replace(ruling, had_rated=had_rated, guideline=version))

    def _own_expert(self, expert: Rater) -> Rater:
        if self._erased.has(TombstoneKind.NAME, expert.name):
            raise InputError("The expert was erased.")
        return raters.ensure(self._study, expert.name)
