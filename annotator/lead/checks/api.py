"""`study.checks`: looks the items and the guideline over before anyone rates."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from annotator.base.errors import FileError, InputError, LeakError
from annotator.base.messages import Cure, joined
from annotator.base.progress import advance, in_bulk
from annotator.base.words import count, listed, quoted
from annotator.lead.checks import (
    apply_remedy,
    blinding_cache,
    checked_content,
    checkers,
    guideline,
    key_clearance,
    pii_detection,
)
from annotator.lead.checks.checked_content import Material, Problem, Variant
from annotator.lead.core import hidden_parts, settings
from annotator.model.findings import Applied, Excerpt, Fault, Finding, Remedied, Remedy, SafelyRemedied
from annotator.model.wellbeing import COVERED
from annotator.store.file import File
from annotator.store.key import ledger, remedies


def _covered(finding: Finding) -> Finding:
    """Return a finding without the text of its examples, for a study with a content warning."""
    return replace(finding, examples=tuple(Excerpt(example.item, COVERED) for example in finding.examples))


_LIST_THEM = Cure("List them with `check`.", window="See the Checks tab.")
_REMEDY_LEAKS = Cure(
    "See `annotator check` for the remedies, or accept all such findings with `annotator remedy STUDY --accept-leaks`.",
    window="Remedy or accept each on the Checks tab.",
)
_REMEDY_KEYS = Cure(
    "See them with `annotator check`. Then run `annotator remedy STUDY {0} mask`, or `accept` if they are made up.",
    Problem(Fault.KEY, Variant.USUAL, [], str, ()).id,
    window="Mask or accept them on the Checks tab.",
)
_FIT_GUIDELINE = Cure(
    "Publish another with `annotator guideline`, or accept the finding that `annotator check` lists.",
    window="Edit it under Setup, or accept the finding on the Checks tab.",
)


def _require_fitting(remedy: Remedy | str, fitting: tuple[Remedy, ...], finding: str) -> None:
    if remedy not in fitting:
        names = listed(option.value for option in fitting)
        raise InputError(f"{quoted(remedy)} does not fit the finding {finding}. Use one of: {names}.")


class Checks:
    """Finds what would unblind raters, mislead them or waste their time, and applies remedies."""

    def __init__(self, file: File) -> None:
        self._file = file
        self._blind_at_event = -1

    def find(self) -> list[Finding]:
        """Return the open findings, worst first. Excluded items are passed over."""
        self._refresh_hidden_parts()
        with in_bulk():
            findings = [problem.finding() for problem in self._open_problems(checked_content.read(self._file))]
        if settings.load(self._file).form.care.warning:
            findings = [_covered(finding) for finding in findings]
        findings += self.of_guideline()
        return sorted(
            findings, key=lambda finding: (list(Fault).index(finding.kind), -len(finding.items), finding.message)
        )

    def hidden(self) -> list[str]:
        """Say which parts of the transcripts raters and experts do not get, and why."""
        self._refresh_hidden_parts()
        return hidden_parts.sentences(self._file)

    def _refresh_hidden_parts(self) -> None:
        """Catch up with outputs that have changed. If the study cannot be written, a check finds what stays shown."""
        with suppress(FileError):
            hidden_parts.refresh(self._file, settings.load(self._file).form)

    def of_guideline(self) -> list[Finding]:
        """Return only the open findings about the guideline and the title, which need no look at the items."""
        return guideline.findings(self._file)

    def leaks(self) -> list[Finding]:
        """Return only the open findings that unblind, which are quicker to find."""
        if not settings.load(self._file).form.outputs:
            return []
        self._refresh_hidden_parts()
        return self._leak_findings(partial(checked_content.read, self._file))

    def _leak_findings(self, read_all: Callable[[], Material]) -> list[Finding]:
        with in_bulk():
            return [problem.finding() for problem in self._leaks(read_all())]

    @property
    def cleared(self) -> bool:
        """Whether it is known, without a look at the items, that no open finding keeps tasks from going out."""
        return self._is_known_blind() and key_clearance.is_cleared(self._file) and not guideline.blocking(self._file)

    def _is_known_blind(self) -> bool:
        return not settings.load(self._file).form.outputs or blinding_cache.is_cleared(self._file)

    def require_blind(self) -> None:
        """Raise LeakError while an open finding blocks sending. Every way of giving tasks out calls this."""
        if misfits := guideline.blocking(self._file):
            reason = "No task goes out under a guideline for other questions."
            raise LeakError(joined([reason, misfits[0].message, _FIT_GUIDELINE]))
        self._refresh_hidden_parts()
        state = blinding_cache.state(self._file)  # Before any item is read, so that it covers no more than is checked.
        read_all = cache(partial(checked_content.read, self._file))
        self._require_reviewed_keys(read_all)
        if self._is_known_blind():
            return
        file = self._file
        some_items = blinding_cache.items_to_check(file)
        is_suspect = some_items is None or any(self._leaks(checked_content.read(file, some_items)))
        if is_suspect and (leaks := self._leak_findings(read_all)):
            findings = count(len(leaks), "open finding")
            reason = f"No task goes out while {findings} could tell raters which system they judge."
            raise LeakError(joined([reason, leaks[0].message, _REMEDY_LEAKS]))
        blinding_cache.record(file, state, whole=is_suspect)

    def _require_reviewed_keys(self, read_all: Callable[[], Material]) -> None:
        file = self._file
        if key_clearance.is_cleared(file):
            return
        state = key_clearance.state(file)
        some_items = key_clearance.items_to_check(file)
        checked = read_all() if some_items is None else checked_content.read(file, some_items)
        for problem in self._open_problems(checked, (pii_detection.key_problems,)):
            reason = "No task goes out while a key or token is unreviewed."
            raise LeakError(joined([reason, problem.finding().message, _REMEDY_KEYS]))
        key_clearance.record(file, state)

    def require_still_blind(self) -> None:
        """Do as `require_blind`, but only if the history has a new entry. It is quick enough for every task."""
        event = ledger.last_event(self._file)
        if event != self._blind_at_event:
            self.require_blind()
            self._blind_at_event = event

    def accept_leaks(self) -> list[Remedied]:
        """Accept every open finding that unblinds. Each opens again for items that are added later."""
        with self._file.writing():
            self._refresh_hidden_parts()
            checked = checked_content.read(self._file)
            accepted = [apply_remedy.apply(checked, problem, Remedy.ACCEPT) for problem in list(self._leaks(checked))]
            blinding_cache.record(self._file, blinding_cache.state(self._file), whole=True)
        return accepted

    def _leaks(self, checked: Material) -> Iterator[Problem]:
        return (problem for problem in self._open_problems(checked, checkers.OF_LEAKS) if problem.kind.unblinds)

    def remedy(self, finding: Finding | str, remedy: Remedy | str) -> Remedied:
        """Apply one of a finding's remedies to its items."""
        wanted = finding.id if isinstance(finding, Finding) else str(finding).strip()
        with self._file.writing():
            if misfit := next((finding for finding in self.of_guideline() if finding.id == wanted), None):
                _require_fitting(remedy, misfit.remedies, wanted)
                return guideline.accept(self._file, misfit)
            self._refresh_hidden_parts()
            checked = checked_content.read(self._file)
            problem = next((problem for problem in self._open_problems(checked) if problem.id == wanted), None)
            if problem is None:
                raise InputError(joined([f"{self._file.path} has no open finding {quoted(wanted)}.", _LIST_THEM]))
            _require_fitting(remedy, problem.remedies, wanted)
            return apply_remedy.apply(checked, problem, Remedy(remedy))

    def remedy_safely(self) -> SafelyRemedied:
        """Apply each finding's safe remedy, also to those that a remedy uncovers. Nothing is excluded or accepted."""
        earlier = self.applied()
        tried: set[Finding] = set()
        with self._file.writing():
            while self._apply_a_safe_remedy(tried):
                advance()
        applied = tuple(record for record in self.applied() if record not in earlier)
        return SafelyRemedied(applied, tuple(self.find()))

    def _apply_a_safe_remedy(self, tried: set[Finding]) -> bool:
        """Apply the first safe remedy that changes anything, and tell whether there was one. `tried` is added to."""
        self._refresh_hidden_parts()
        checked = checked_content.read(self._file)
        for problem in self._open_problems(checked, checkers.WITH_CHANGES):
            finding = problem.finding()
            if finding.safe_remedy and finding not in tried:
                tried.add(finding)
                with suppress(apply_remedy.InUseError):
                    apply_remedy.apply(checked, problem, finding.safe_remedy)
                    return True
        return False

    def applied(self) -> list[Applied]:
        """Return the remedies that stand, oldest first."""
        return [
            Applied(record.number, record.detail["message"], record.remedy) for record in remedies.standing(self._file)
        ]

    def undo(self, applied: Applied | int) -> Remedied:
        """Take a remedy back, unless raters have been given what it made."""
        wanted = applied.id if isinstance(applied, Applied) else applied
        with self._file.writing():
            record = next((record for record in remedies.standing(self._file) if record.number == wanted), None)
            if record is None:
                raise InputError(joined([f"No remedy {quoted(wanted)} stands in {self._file.path}.", _LIST_THEM]))
            return apply_remedy.undo(self._file, settings.load(self._file), record)

    def _open_problems(self, checked: Material, wanted: checkers.Checkers = checkers.ALL) -> Iterator[Problem]:
        """Yield the problems that the checkers find, without the places that the lead has accepted."""
        accepted: dict[str, set[str]] = defaultdict(set)
        for record in remedies.standing(self._file):
            accepted[record.finding].update(record.detail.get("places", ()))
        for done, checker in enumerate(wanted):
            advance(done, len(wanted))
            for problem in checker(checked):
                known = accepted[problem.id]
                hits = [hit for hit in problem.hits if hit.part.place not in known]
                if problem.change and problem.change.whole:
                    touched = {hit.part.item for hit in hits}
                    hits = [hit for hit in problem.hits if hit.part.item in touched]
                if any(not hit.spared for hit in hits):
                    yield replace(problem, hits=hits)
