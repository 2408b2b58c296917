"""Looks items over before anyone rates."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from annotator.base.errors import InputError, LeakError
from annotator.base.progress import advance
from annotator.base.words import count, listed, quoted
from annotator.lead.checks import (
    apply_remedy,
    clearance,
    duplicates,
    empty_outputs,
    material,
    media,
    prefixes,
    private_details,
    system_names,
)
from annotator.lead.checks.material import Material, Problem
from annotator.lead.core import settings
from annotator.model.care import COVERED
from annotator.model.findings import Applied, Excerpt, Fault, Finding, Remedied, Remedy
from annotator.store.file import File
from annotator.store.key import ledger, remedies

_Looks = tuple[Callable[[Material], Iterable[Problem]], ...]
_LEAKS: _Looks = (system_names.problems, prefixes.problems, media.problems)
_LOOKS: _Looks = (*_LEAKS, private_details.problems, duplicates.problems, empty_outputs.problems)


class Checks:
    """What would unblind raters or waste their time, and the remedies."""

    def __init__(self, file: File) -> None:
        self._file = file
        self._blind_at_event = -1

    def find(self) -> list[Finding]:
        """The open findings, worst first. Excluded items are passed over."""
        found = [problem.finding() for problem in self._open(material.read(self._file))]
        if settings.load(self._file).form.care.warning:
            found = [replace(one, examples=tuple(Excerpt(e.item, COVERED) for e in one.examples)) for one in found]
        return sorted(found, key=lambda one: (list(Fault).index(one.kind), -len(one.items), one.message))

    def leaks(self) -> list[Finding]:
        """Only the open findings that unblind, which are quicker to find."""
        if not settings.load(self._file).form.outputs:
            return []
        return [problem.finding() for problem in self._leaks(material.read(self._file))]

    @property
    def cleared(self) -> bool:
        """Whether it is known, without a look at the items, that no open finding unblinds."""
        return not settings.load(self._file).form.outputs or clearance.holds(self._file)

    def require_blind(self) -> None:
        """Raise LeakError while an open finding unblinds. Every way of giving tasks out calls this."""
        if self.cleared:
            return
        file = self._file
        state = clearance.state(file)
        some_items = clearance.items_to_check(file)
        is_suspect = some_items is None or any(self._leaks(material.read(file, some_items)))
        if is_suspect and (leaks := self.leaks()):
            raise LeakError(
                f"No task goes out while {count(len(leaks), 'open finding')} could tell raters which system they "
                f"judge. {leaks[0].message} See `annotator check` for the remedies, or accept all such findings with "
                "`annotator remedy STUDY --accept-leaks`."
            )
        clearance.record(file, state, whole=is_suspect)

    def require_still_blind(self) -> None:
        """Do as `require_blind`, but only if the history has a new entry. It is quick enough for every task."""
        event = ledger.last_event(self._file)
        if event != self._blind_at_event:
            self.require_blind()
            self._blind_at_event = event

    def accept_leaks(self) -> list[Remedied]:
        """Accept every open finding that unblinds. Each opens again for items that are added later."""
        with self._file.writing():
            given = material.read(self._file)
            accepted = [apply_remedy.apply(given, problem, Remedy.ACCEPT) for problem in list(self._leaks(given))]
            clearance.record(self._file, clearance.state(self._file), whole=True)
        return accepted

    def _leaks(self, given: Material) -> Iterator[Problem]:
        return (problem for problem in self._open(given, _LEAKS) if problem.kind.unblinds)

    def remedy(self, finding: Finding | str, remedy: Remedy | str) -> Remedied:
        """Applies one of a finding's remedies to its items."""
        wanted = finding.id if isinstance(finding, Finding) else str(finding).strip()
        with self._file.writing():
            given = material.read(self._file)
            problem = next((one for one in self._open(given) if one.id == wanted), None)
            if problem is None:
                raise InputError(f"{self._file.path} has no open finding {quoted(wanted)}. List them with `check`.")
            if remedy not in problem.remedies:
                fitting = listed(one.value for one in problem.remedies)
                raise InputError(f"{quoted(remedy)} does not fit the finding {wanted}. Use one of: {fitting}.")
            return apply_remedy.apply(given, problem, Remedy(remedy))

    def applied(self) -> list[Applied]:
        """The remedies that stand, oldest first."""
        return [Applied(one.number, one.detail["message"], one.remedy) for one in remedies.standing(self._file)]

    def undo(self, applied: Applied | int) -> Remedied:
        """Takes a remedy back, unless raters have been given what it made."""
        wanted = applied.id if isinstance(applied, Applied) else applied
        with self._file.writing():
            record = next((one for one in remedies.standing(self._file) if one.number == wanted), None)
            if record is None:
                raise InputError(f"No remedy {quoted(wanted)} stands in {self._file.path}. List them with `check`.")
            return apply_remedy.undo(self._file, settings.load(self._file), record)

    def _open(self, given: Material, looks: _Looks = _LOOKS) -> Iterator[Problem]:
        accepted: dict[str, set[str]] = defaultdict(set)
        for record in remedies.standing(self._file):
            accepted[record.finding].update(record.detail.get("places", ()))
        for done, look in enumerate(looks):
            advance(done, len(looks))
            for problem in look(given):
                known = accepted[problem.id]
                hits = [hit for hit in problem.hits if hit.part.place not in known]
                if problem.change and problem.change.whole:
                    touched = {hit.part.item for hit in hits}
                    hits = [hit for hit in problem.hits if hit.part.item in touched]
                if any(not hit.spared for hit in hits):
                    yield replace(problem, hits=hits)
