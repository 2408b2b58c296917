"""Fixes the size of a study's plan at the first look at its results by system, and tells how far the work is.

The first look fixes a number of judgments. The final test is for one data set: the judgments that had come back when
that number first stood, or when the work ran out just short of it.
"""

import json
import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import closing
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from annotator.base.errors import FileError
from annotator.lead.core import embargo, placements, system_states
from annotator.lead.core.cache import results_cache
from annotator.lead.core.cache.cache_tables import CacheTable, UnitWork
from annotator.lead.core.cache.results_cache import ResultsCache
from annotator.lead.core.runs import Runs
from annotator.store.file import File
from annotator.store.key import arrivals, deliveries, ledger
from annotator.store.key.arrivals import Arrival
from annotator.store.schema import STUDY

_KEY = "planned size"
_SLACK = 0.05  # Work that runs out this near to the planned size has met it.
_LEAST_SHARE = 0.9  # Of its own planned judgments. With fewer, a system's pairs get no final test.
_LOCK_WAIT_MS = 200


@dataclass(frozen=True, slots=True)
class _End:
    """The data set of the final test."""

    size: int
    marks: list[str]  # Judgments, of which the last that remains is the last of the data set.
    sizes: dict[str, int]  # The judgments that each system should have in it.
    retired: list[str]  # The systems whose work the plan did not wait for.
    again: int  # The sum of `UnitWork.again`.


@dataclass(frozen=True, slots=True)
class _Fixed:
    """What the looks so far have fixed. Sizes are in judgments."""

    parts: list[tuple[list[str], int]]  # The plan's size for each set of systems that a task shows.
    unplanned: dict[str, int] = field(default_factory=dict)  # The size that each other system's test is tuned to.
    end: _End | None = None  # Once a look has found that the plan ended.


# Looks that could not be stored yet, by the study's path and seed, each with what was stored at the time.
_unstored: dict[tuple[Path, bytes], tuple[_Fixed | None, _Fixed]] = {}


@dataclass(frozen=True, slots=True)
class PlanProgress:
    """A study's judgments, against the plan as it stood at the first look."""

    size: int  # The judgments of that plan, less those that raters skipped or declined for good.
    done: int  # Those that stand and show only its systems. There may be more than `size`.
    systems: frozenset[str]  # Those of that plan. Any other has no planned size.
    sizes: Mapping[str, int]  # By system, of all that have judgments.
    judged: Mapping[str, int]
    has_ended: bool
    is_stalled: bool  # It has not ended, and the work that is left cannot end it.
    complete: frozenset[str]  # The systems that have their share of the end's judgments.
    later: frozenset[Arrival]  # Those that came after the end.
    sent_again: bool  # Whether a later round has changed final labels since the end.
    record_look: Callable[[], bool]  # Stores what this look fixes, and tells whether it could.

    @property
    def is_extended(self) -> bool:
        """Whether there are judgments beyond the plan's end, or of other systems."""
        return self.has_ended and bool(self.later or self.judged.keys() - self.systems)

    def at_end(self) -> "PlanProgress":
        """Return the progress as it was at the planned end."""
        sizes = {name: self.sizes[name] for name in self.systems}
        return replace(self, done=self.size, judged=sizes, later=frozenset())

    def unseen(self) -> "PlanProgress":
        """Return the progress for a ranking that no one is shown, and that is therefore no look."""
        return replace(self, record_look=lambda: True)

    def share(self, first: str, second: str) -> float:
        """Return the information on two systems' gap, as a share of that which was planned."""

        def variance(judgments: Mapping[str, int]) -> float:
            return 1 / max(judgments.get(first, 0), 1) + 1 / max(judgments.get(second, 0), 1)

        return variance(self.sizes) / variance(self.judged)


class _Work:
    """The judgments that are done, owed and lost, in all and by system."""

    def __init__(self, units: Iterable[tuple[UnitWork, int]]) -> None:
        self.units = list(units)
        self.done = sum(unit.done * times for unit, times in self.units)
        self.owed = sum(unit.owed * times for unit, times in self.units)
        self.lost = sum(unit.lost * times for unit, times in self.units)
        self.again = sum(unit.again * times for unit, times in self.units)

    def by_system(self, number: Callable[[UnitWork], int]) -> Counter[str]:
        """Sum a number over each system's units. A system whose sum is 0 is left out."""
        sums: Counter[str] = Counter()
        for unit, times in self.units:
            for system in unit.systems:
                sums[system] += number(unit) * times
        return +sums

    def among(self, systems: Iterable[str]) -> "_Work":
        """Return the work on the units that show only these systems."""
        allowed = set(systems)
        return _Work((unit, times) for unit, times in self.units if allowed.issuperset(unit.systems))

    def without(self, retired: Collection[str]) -> "_Work":
        """Return the work that is still of use once some systems are retired."""
        return _Work((unit, times) for unit, times in self.units if _outlasts(unit.systems, retired))


def _outlasts(systems: Collection[str], retired: Collection[str]) -> bool:
    """Tell whether a task still scores a system, or compares two, without the retired ones."""
    return sum(name not in retired for name in systems) >= min(len(systems), 2)


def _as_owed(fixed: _Fixed) -> _Work:
    """Return the plan as work that is all to do."""
    return _Work((UnitWork(systems, done=0, owed=size, lost=0, again=0), 1) for systems, size in fixed.parts)


def _stored(file: File) -> _Fixed | None:
    stored = deliveries.kept(file, _KEY, None)
    if not stored:
        return None
    parts = [(systems, size) for systems, size in stored["parts"]]
    return _Fixed(parts, stored["unplanned"], stored["end"] and _End(**stored["end"]))


def _first_plan(file: File, work: _Work) -> _Fixed:
    """Take the plan as it stands. A study that was closed before anyone looked ends with the judgments that it has."""
    ends_now = embargo.closed(file) and not embargo.looks(file)
    placed = set(placements.new_systems(file))
    parts: Counter[tuple[str, ...]] = Counter()
    for unit, times in work.units:
        if placed.isdisjoint(unit.systems):
            parts[tuple(unit.systems)] += (unit.done + unit.lost + (0 if ends_now else unit.owed)) * times
    return _Fixed([(list(systems), size) for systems, size in sorted(parts.items()) if size])


def _with_new_systems(file: File, fixed: _Fixed, work: _Work, planned: Collection[str]) -> _Fixed:
    """Tune the test of each system that has its first judgments: to its budget, or else to its work so far planned."""
    new = work.by_system(lambda unit: unit.done).keys() - planned - fixed.unplanned.keys()
    if not new:
        return fixed
    sizes = dict(work.by_system(lambda unit: unit.done + unit.owed))
    sizes |= {placement.system: placement.budget for placement in placements.every(file)}
    return replace(fixed, unplanned=fixed.unplanned | {name: sizes[name] for name in sorted(new)})


def _end(file: File, whole_plan: _Work, all_work: _Work, retired: Collection[str]) -> _End | None:
    """Return the end of the plan without some retired systems' work, or None if it has not come."""
    plan = whole_plan.without(retired)
    work = all_work.without(retired)
    size = max(plan.owed - work.lost, 0)
    has_run_out = not work.owed or embargo.closed(file)
    if work.done < size - (_SLACK * plan.owed if has_run_out else 0):
        return None
    sizes = whole_plan.by_system(lambda unit: unit.owed)
    place = arrivals.last_place(file)
    if work.done > size:
        runs = Runs.of(file)
        came = arrivals.after(file, 0, sizes)
        places = [number for number, task in came.items() if _outlasts(set(runs.systems(task.outputs)), retired)]
        place = max(places[:size], default=0)
    for name, dropped in (sizes - plan.by_system(lambda unit: unit.owed)).items():
        if name not in retired:
            sizes[name] -= dropped
    sizes.subtract(work.by_system(lambda unit: unit.lost))
    return _End(min(work.done, size), arrivals.marks(file, place), dict(sizes), sorted(retired), all_work.again)


def _complete(file: File, end: _End, work: _Work, later: Iterable[Arrival]) -> frozenset[str]:
    """Return the systems that still have about the judgments which the plan wanted at its end."""
    whole = work.by_system(lambda unit: unit.done)
    remaining = work.without(end.retired).by_system(lambda unit: unit.done)
    runs = Runs.of(file)
    for arrival in later:
        systems = set(runs.systems(arrival.outputs))
        whole.subtract(systems)
        if _outlasts(systems, end.retired):
            remaining.subtract(systems)
    return frozenset(
        name
        for name, size in end.sizes.items()
        if _LEAST_SHARE * size <= (whole if name in end.retired else remaining)[name]
    )


class _Look:
    """What a look at one reading of a study would fix."""

    def __init__(self, file: File, before: _Fixed | None, fixed: _Fixed) -> None:
        self._file = file
        self._key = _study_key(file)
        self._thread = threading.get_ident()
        self._before = before
        self._fixed = fixed
        self._is_stored = fixed == before

    def record(self) -> bool:
        """Store the look unless the study is locked, and tell whether that worked. If not, the next look does."""
        if self._is_stored:
            return True
        try:
            if threading.get_ident() == self._thread and self._file.in_transaction:
                self._store(self._file)
            else:
                with closing(File.open(self._key[0], STUDY)) as file:
                    file.run(f"PRAGMA busy_timeout = {_LOCK_WAIT_MS}")
                    self._store(file)
        except FileError:
            _unstored[self._key] = self._before, self._fixed
            return False
        _unstored.pop(self._key, None)
        self._is_stored = True
        return True

    def _store(self, file: File) -> None:
        """Store what the look fixed, unless another look was quicker."""
        with file.writing():
            if _stored(file) == self._before:
                deliveries.keep(file, _KEY, asdict(self._fixed))


def _study_key(file: File) -> tuple[Path, bytes]:
    return file.path.absolute(), ledger.seed(file)


def _fixed_so_far(file: File, stored: _Fixed | None) -> _Fixed | None:
    """Return what earlier looks fixed, including one that could not be stored."""
    unstored = _unstored.get(_study_key(file))
    return unstored[1] if unstored and unstored[0] == stored else stored


def progress(file: File, cached: ResultsCache) -> PlanProgress:
    """Measure the work against the plan, and write nothing. `cached` must have the table `PLAN`."""
    units = cached[CacheTable.PLAN].columns[0].distinct().counted()
    work = _Work((UnitWork(*json.loads(text)), times) for text, times in units)
    before = _stored(file)
    fixed = _fixed_so_far(file, before) or _first_plan(file, work)
    plan = _as_owed(fixed)
    sizes = plan.by_system(lambda unit: unit.owed)
    fixed = _with_new_systems(file, fixed, work, sizes)
    planned = work.among(sizes)

    retired = system_states.retired(file) & sizes.keys()
    if not plan.without(retired).owed:  # Retiring all that could be compared is only a way to stop.
        retired = set()
    end = fixed.end or _end(file, plan, planned, ())
    if retired and not end:
        end = _end(file, plan, planned, retired)
    later = arrivals.after(file, arrivals.place_of(file, end.marks), sizes).values() if end else ()
    counted = planned.without(end.retired if end else retired)
    size = end.size if end else plan.without(retired).owed - counted.lost
    can_come = 0 if embargo.closed(file) else counted.owed
    return PlanProgress(
        size=size,
        done=counted.done,
        systems=frozenset(sizes),
        sizes=dict(sizes) | fixed.unplanned,
        judged=work.by_system(lambda unit: unit.done),
        has_ended=end is not None,
        is_stalled=not end and counted.done + can_come < size - _SLACK * (size + counted.lost),
        complete=_complete(file, end, planned, later) if end else frozenset(),
        later=frozenset(later),
        sent_again=end is not None and end.again != planned.again,
        record_look=_Look(file, before, replace(fixed, end=end)).record,
    )


def record_export(file: File) -> None:
    """Count an export of answers by system as a look, if it has two systems to compare."""
    stored = _stored(file)
    if stored and stored.end:
        return
    plan = progress(file, results_cache.read(file, CacheTable.PLAN))
    if len(plan.judged) > 1:
        plan.record_look()
