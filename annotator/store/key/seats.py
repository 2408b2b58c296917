"""Seats, and their design. A line is one seat's share of the units, which a spare can take over."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from annotator.model.seats import Role
from annotator.store import copy_stamps
from annotator.store.file import File


@dataclass(frozen=True, slots=True)
class SeatRow:
    """A seat or a spare, with the line whose units it does."""

    rater: str
    line: int
    role: Role
    stands_for: str | None = None
    person: str = ""


def every(file: File) -> dict[str, SeatRow]:
    """Return all seats by the rater's id, oldest first."""
    rows = file.rows("SELECT rater, line, role, stands_for, person FROM seats ORDER BY rowid")
    return {rater: SeatRow(rater, line, Role(role), *rest) for rater, line, role, *rest in rows}


def put(file: File, row: SeatRow) -> None:
    """Store a seat, new or changed."""
    sql = """
        INSERT INTO seats VALUES (?1, ?2, ?3, ?4, ?5)
        ON CONFLICT DO UPDATE SET line = ?2, role = ?3, stands_for = ?4, person = ?5
    """
    file.run(sql, row.rater, row.line, row.role.value, row.stands_for, row.person)
    if not copy_stamps.is_seat(file, row.rater):
        copy_stamps.add(file, row.rater)


def spares(file: File) -> set[str]:
    """Return the ids of the spare seats, for whose tasks no one waits."""
    return {rater for (rater,) in file.rows("SELECT rater FROM seats WHERE role = 'spare'")}


def lines(file: File) -> int:
    """Count the lines. They are numbered from 0."""
    return int(file.value("SELECT count(*) FROM seat_lines"))


def add_line(file: File) -> int:
    """Add a line, and return its number."""
    return file.run("INSERT INTO seat_lines VALUES (?)", lines(file))


def clear_design(file: File) -> None:
    """Forget which units each line has. The lines and the seats stay."""
    for table in ("seat_places", "seat_units"):
        file.run(f"DELETE FROM {table}")


def blocks(file: File) -> dict[int, tuple[int, int]]:
    """Return for each unit of the design the block that it was laid out with, and a seat's share of that block."""
    return {unit: (block, share) for unit, block, share in file.rows("SELECT unit, block, share FROM seat_units")}


def add_block(file: File, units: Iterable[int], share: int) -> None:
    """Record units as a new block, of which each seat gets `share`."""
    block = file.value("SELECT coalesce(max(block), -1) + 1 FROM seat_units")
    file.run_many("INSERT INTO seat_units VALUES (?, ?, ?)", ((unit, block, share) for unit in units))


def units_by_line(file: File) -> dict[int, set[int]]:
    """Return the units of each line."""
    units: dict[int, set[int]] = defaultdict(set)
    for unit, line in file.rows("SELECT unit, line FROM seat_places"):
        units[line].add(unit)
    return units


def add_places(file: File, line: int, units: Iterable[int]) -> None:
    """Add units to a line."""
    file.run_many("INSERT OR IGNORE INTO seat_places VALUES (?, ?)", ((unit, line) for unit in units))


def tasks_per_seat(file: File) -> int:
    """Return the most tasks that the lead wanted a seat to have, or 0 for no limit."""
    return int(file.value("SELECT value FROM secrets WHERE key = 'seat_tasks'") or 0)


def set_tasks_per_seat(file: File, tasks: int) -> None:
    """Store the most tasks that a seat is to have."""
    file.run("INSERT OR REPLACE INTO secrets VALUES ('seat_tasks', ?)", str(tasks))


def raters_with_work(file: File) -> set[str]:
    """Return the raters who have any work or draft in the study."""
    sql = "SELECT DISTINCT rater FROM tasks WHERE state != 'open' OR id IN (SELECT task FROM drafts)"
    return {rater for (rater,) in file.rows(sql)}


def answered(file: File, rater: str) -> set[int]:
    """Return the units that a rater judged or skipped."""
    sql = "SELECT k.unit FROM tasks t JOIN task_keys k ON k.task = t.id WHERE t.rater = ? AND t.state != 'open'"
    return {unit for (unit,) in file.rows(sql, rater)}


def any_item_judged_twice(file: File) -> bool:
    """Tell whether any person judged two units of one item."""
    sql = """
        SELECT 1 FROM tasks t JOIN task_keys k ON k.task = t.id JOIN units u ON u.id = k.unit
        JOIN raters r ON r.id = t.rater
        WHERE t.state = 'done' AND r.kind = 'person' AND k.purpose NOT IN ('case', 'practice')
        GROUP BY t.rater, u.item HAVING count(DISTINCT u.id) > 1 LIMIT 1
    """
    return bool(file.value(sql))
