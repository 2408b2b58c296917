"""Finds which run of a system an imported rating is about."""

import json
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from annotator.base.errors import AnswerError
from annotator.base.words import listed, quoted
from annotator.formats import verdicts
from annotator.formats.ratings.rating_row import RatingRow
from annotator.formats.table import run_names
from annotator.formats.table.rows import as_text, plain_name
from annotator.store.key.items import Item

# For each role that names a system, the usual names of its run's column. The first is also the run's role.
_COLUMNS = {
    "system": run_names.RUN_COLUMNS,
    "left": ("run_a", "leftrun", "runleft", "run1", "triala", "trial1"),
    "right": ("run_b", "rightrun", "runright", "run2", "trialb", "trial2"),
    "systems": ("runs",),
}


@lru_cache(64)
def _column(role: str, header: tuple[str, ...]) -> str | None:
    by_plain_name = {plain_name(name): name for name in header}
    return next((by_plain_name[usual] for usual in map(plain_name, _COLUMNS[role]) if usual in by_plain_name), None)


def with_run_columns(rating: RatingRow) -> RatingRow:
    """Return a rating in which the columns that have the usual names for runs play those roles."""
    header = tuple(rating.row.cells)
    found = {names[0]: column for role, names in _COLUMNS.items() if (column := _column(role, header))}
    return RatingRow(rating.row, {**found, **rating.columns})


def _run(rating: RatingRow, role: str) -> str:
    """Return the run beside a role's system. A comparison with one column of runs has that run on both sides."""
    run_role = _COLUMNS[role][0]
    if run_role not in rating.columns and role in ("left", "right"):
        return _run(rating, "system")
    return rating.text(run_role).strip()


def _listed_runs(rating: RatingRow, systems: int) -> list[str]:
    """Return the run of each of a row's `systems`."""
    text = _run(rating, "systems")
    if not text:
        return [_run(rating, "system") if not rating.text("system").strip() else ""] * systems
    try:
        runs = json.loads(text)
    except (ValueError, RecursionError):
        runs = None
    if not isinstance(runs, list) or len(runs) != systems:
        raise AnswerError(f'the runs {quoted(text)} do not list one run for each system. Write them as ["1", "2"].')
    return [as_text(run) for run in runs]


def _output(item: Item, system: str, run: str, role: str) -> str:
    """Return the name of an item's output. A system that the item lacks is left for the importer to refuse."""
    by_run = {output.run: name for name, output in item.outputs.items() if output.system == system}
    if not by_run or by_run.keys() == {""}:  # Beside a system without runs, such a column may count a rater's passes.
        return system
    for label in (run, run.removesuffix(".0")):  # pandas writes 1.0 in a column that has gaps.
        if label in by_run:
            return by_run[label]
    if run:
        raise AnswerError(
            f"the item {quoted(item.name)} has no run {quoted(run)} of {quoted(system)}. Its runs are {listed(by_run)}."
        )
    if len(by_run) > 1:
        raise AnswerError(
            f"{quoted(system)} has {len(by_run)} runs of the item {quoted(item.name)}, and the row names none. "
            f"Give the run in a column named {quoted(_COLUMNS[role][0])}. The runs are {listed(by_run)}."
        )
    return next(iter(by_run.values()))


def short_names(item: Item, shown: Sequence[str]) -> dict[str, str]:
    """Map what a table may call each output of a task to its name: that, or its system if that is shown once."""
    systems = {name: item.outputs[name].system for name in shown if name in item.outputs}
    times = Counter(systems.values())
    return {system: name for name, system in systems.items() if times[system] == 1} | {name: name for name in shown}


def with_output_names(rating: RatingRow, item: Item, *, names_winner: bool) -> RatingRow:
    """Return a rating that names outputs where it named systems and runs."""
    cells: dict[str, object] = {}
    shown: list[str] = []
    if "left" in rating.columns:
        shown = [_output(item, rating.name(side), _run(rating, side), side) for side in ("left", "right")]
        cells.update(left=shown[0], right=shown[1])
    elif systems := rating.names("systems"):
        runs = _listed_runs(rating, len(systems))
        shown = [_output(item, system, run, "systems") for system, run in zip(systems, runs, strict=True)]
        cells["systems"] = shown
    names = short_names(item, shown)
    system = rating.text("system").strip()
    run = _run(rating, "system")
    all_systems = {output.system for output in item.outputs.values()}
    if not (system or shown) and len(all_systems) == 1 and not names_winner:
        (system,) = all_systems
    if system:
        cells["system"] = names[system] if system in names and not run else _output(item, system, run, "system")
        names = names or {system: str(cells["system"])}
    if order := rating.names("order"):
        cells["order"] = [names.get(name) or _output(item, name, "", "systems") for name in order]
    if names_winner and (winner := names.get(rating.text("value").strip())):
        cells["value"] = winner
    return verdicts.with_cells(rating, **cells)
