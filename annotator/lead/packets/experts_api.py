"""`study.experts`: how the experts' hours are spent."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from annotator.base.files import PathLike
from annotator.lead.adjudication import answer_first, audit_estimate, budget, case_assignment, case_list, case_rulings
from annotator.lead.core import settings
from annotator.lead.packets import send_cases
from annotator.model.cases import Case
from annotator.model.experts import Audit, Budgeted, ConfusedPair, Merges
from annotator.model.packets import Sent
from annotator.store.file import File


def _id(case: Case | int) -> int:
    return case.id if isinstance(case, Case) else case


class Experts:
    def __init__(self, file: File) -> None:
        self._file = file

    @property
    def audited(self) -> bool:
        """Whether audits run, or ever did."""
        return audit_estimate.is_on(self._file)

    def audit(self) -> Audit:
        """The share of settled units with a wrong label, from the audits that were ruled."""
        return audit_estimate.audit(self._file)

    def cases(
        self,
        *,
        reason: str | None = None,
        question: str | None = None,
        where: Mapping[str, object] | None = None,
        expert: str | None = None,
        among: list[Case] | None = None,
    ) -> list[Case]:
        """For the lead: the open cases that meet every filter. The expert "" stands for no one."""
        found = case_list.open_cases(self._file) if among is None else among
        return case_assignment.select(self._file, found, reason, question, where or {}, expert)

    def give(self, cases: Iterable[Case | int], to: str | None) -> int:
        """Gives cases to an expert, or with None takes them back. Tells how many changed hands."""
        return case_assignment.give(self._file, [_id(case) for case in cases], to)

    def packet(
        self, expert: str, to: PathLike, *, cases: Iterable[Case | int] | None = None, update: bool = False
    ) -> Sent:
        """Writes cases as blind packets, to a file or a folder: those given to the expert, or else the ungiven ones.

        An `update` leaves out the cases that the expert was sent already.
        """
        chosen = None if cases is None else [_id(case) for case in cases]
        return send_cases.write(self._file, expert, Path(to), chosen, update)

    def budget(self, cases: int | None) -> Budgeted:
        """Keeps so many cases open, the most doubtful, and merges the rest. None lifts the budget."""
        return budget.set_budget(self._file, cases)

    def merged(self) -> Merges:
        """The cases that are merged at present because they lay outside the budget."""
        return budget.merges(self._file)

    @property
    def answer_first(self) -> bool:
        return settings.load(self._file).plan.answer_first

    def docket(self, by: str | None = None, *, among: list[Case] | None = None) -> list[Case]:
        """For an expert: their own cases and the ungiven ones. Where experts answer first, all are veiled."""
        return answer_first.for_listing(self._file, case_list.open_cases(self._file) if among is None else among, by)

    def case(self, case: Case | int, *, by: str | None = None) -> Case:
        """One case as this expert may see it now. Where experts answer first, it is veiled until they have."""
        return answer_first.view(self._file, _id(case), by)

    def answer(
        self,
        case: Case,
        answers: Mapping[str, Any] | None = None,
        *,
        by: str,
        reason: str = "",
        outcome: str = "answered",
    ) -> Case:
        """Stores a first answer to every question, and gives the case unveiled, to `confirm` or to rule otherwise."""
        return answer_first.answer(self._file, case, answers or {}, by, reason, outcome)

    def confirm(self, case: Case | int, *, by: str, reason: str = "", cause: str | None = None) -> bool:
        """Rules as the expert first answered, and tells whether they had rated the unit."""
        return answer_first.confirm(self._file, _id(case), by, reason, cause)

    def pairs(self, among: list[Case] | None = None) -> list[ConfusedPair]:
        """Short cases, grouped by the two answers that raters part between."""
        return case_assignment.confused_pairs(self._file, case_list.open_cases(self._file) if among is None else among)

    def rule_many(
        self, rulings: Iterable[tuple[Case, Mapping[str, Any]]], *, by: str, reason: str = "", cause: str | None = None
    ) -> int:
        """Rules on all or none, as one step to undo. Tells how many of the units the expert had rated."""
        return case_rulings.rule_many(self._file, list(rulings), by, reason, cause)

    def undo(self, *, by: str | None = None) -> list[int]:
        """Withdraws the last ruling, with all that were made at once with it. Gives their cases' ids."""
        return case_rulings.withdraw(self._file, None, by)
