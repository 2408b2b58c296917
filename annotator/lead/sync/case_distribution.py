"""Shares the open cases out among a hub's experts, and takes back those that have closed or changed."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from annotator.lead.core import case_brief
from annotator.lead.core.context import Context
from annotator.lead.core.item_history import UnitRecord
from annotator.lead.core.routing import Settlement
from annotator.lead.packets.send_cases import CasePreparer
from annotator.model.cases import Case
from annotator.model.hub import Synced
from annotator.model.settings import Purpose
from annotator.model.tasks import Rater
from annotator.model.values import to_json
from annotator.store import case_briefs
from annotator.store.file import File
from annotator.store.key import pool, sent_cases, units
from annotator.store.key.hubs import Login
from annotator.store.key.item_records import Showing
from annotator.store.key.pool import Posted

MOST_HELD = 50  # Open cases of one expert. The rest wait, so that a quick expert gets more.


class CaseDistributor:
    """Each call is inside a transaction of the study."""

    def __init__(self, file: File, context: Context, logins: Iterable[Login], result: Synced) -> None:
        self._file = file
        self._context = context
        self._result = result
        self._experts = [one for one in logins if one.expert and not one.revoked]
        self._held = {one.number: 0 for one in self._experts} | pool.open_cases(file)
        self.waiting: set[int] = set()  # Items with a case that no expert had room for.

    @property
    def room(self) -> int:
        return sum(max(MOST_HELD - held, 0) for held in self._held.values())

    @cached_property
    def _hand(self) -> CasePreparer:
        return CasePreparer(self._file, self._context)

    def _stands(self, task: Showing, record: UnitRecord, case: Case | None) -> bool:
        sent = sent_cases.get(self._file, task.id, task.rater.id)
        same = (
            sent
            and case
            and (sent.saw, sent.follows, sent.terms.reasons) == (case.saw, record.last_ruling, case.brief.reasons)
        )
        return bool(same and case and case.is_for(task.rater.name))

    def _expert_for(self, case: Case, record: UnitRecord) -> Login | None:
        """Someone who has not rated the unit, if there is one."""
        if case.expert:
            return next((one for one in self._experts if case.is_for(one.name)), None)
        rated = {one.rater.id for one in record.opinions}
        able = [one for one in self._experts if one.rater not in rated] or self._experts
        least = min(able, key=lambda one: self._held[one.number])
        return least if self._held[least.number] < MOST_HELD else None

    def follow(self, settlement: Settlement, posted: Mapping[str, Posted]) -> None:
        if not self._experts:
            return
        disputes = {one.record.unit.id: one for one in settlement.disputes}
        item = settlement.dossier.item
        for record in settlement.dossier.units:
            dispute = None if record.rivals else disputes.get(record.unit.id)  # Where experts differ, the lead rules.
            case = case_brief.case(self._file, self._context, settlement, dispute) if dispute else None
            out = [task for task in record.unit.tasks if task.purpose is Purpose.CASE and task.id in posted]
            over = [task.id for task in out if not self._stands(task, record, case)]
            units.withdraw(self._file, over)
            for task in over:
                self._held[posted[task].login or 0] -= 1
            if not case or len(over) < len(out):
                continue
            if login := self._expert_for(case, record):
                due = self._hand.out(case, Rater(login.rater, login.name))
                pool.post(
                    self._file,
                    due.task,
                    login=login.number,
                    brief=to_json([case_briefs.encode(due.brief), due.had_rated]),
                )
                sent_cases.note_placed(self._file, [due.task])
                self._held[login.number] += 1
                self._result.cases += 1
            elif not case.expert:
                self.waiting.add(item.id)
