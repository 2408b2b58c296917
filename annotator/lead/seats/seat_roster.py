"""Makes seats and spares, lets a spare stand in, and notes who sits where."""

from dataclasses import replace
from itertools import count as counting

from annotator.base.errors import InputError
from annotator.base.words import quoted
from annotator.lead.assignment import assign_tasks, seat_allocation
from annotator.lead.core import raters, routing, settings
from annotator.model.reports import Assigned
from annotator.model.seats import Called, Made, Role
from annotator.model.tasks import Rater
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import deliveries, hubs, ledger, marks, seats, units
from annotator.store.key.seats import SeatRow
from annotator.store.key.tombstones import TombstoneKind, Tombstones
from annotator.store.queue import Queue

MOST = 2000


def named(file: File, name: str) -> tuple[Rater, SeatRow]:
    rater = raters.named(file, name)
    if not (row := seats.every(file).get(rater.id)):
        raise InputError(f"{quoted(rater.name)} is a named rater, and no seat. Name one such as seat-01.")
    return rater, row


def is_free(file: File, name: str) -> bool:
    return not (raters.find(file, name) or Tombstones(file).has(TombstoneKind.NAME, name))


def _add(file: File, role: Role, lines: list[int]) -> list[Rater]:
    names = (name for number in counting(1) if is_free(file, name := f"{role.value}-{number:02}"))
    made = [open_half.add_rater(file, next(names)) for _ in lines]
    for rater, line in zip(made, lines, strict=True):
        seats.put(file, SeatRow(rater.id, line, role))
    return made


def _assign(file: File, joining: list[Rater], leaving: Rater | None = None) -> Assigned:
    team = [one.id for one in open_half.raters(file) if one.active and not (leaving and one.id == leaving.id)]
    open_half.set_team(file, team + [one.id for one in joining])
    return assign_tasks.assign(file, None, rebalance=False)


def _shape(file: File, tasks: int | None, once: bool | None) -> None:
    """The first seats settle how many tasks each has, and whether it meets an item once."""
    old = settings.load(file)
    if seats.lines(file):
        if tasks not in (None, seats.each(file)) or once not in (None, old.plan.once_per_item):
            raise InputError("Further seats follow the design of the first ones. Give only their number.")
        return
    seats.set_each(file, tasks or 0)
    once = old.table.get("plan", {}).get("once_per_item", True) if once is None else bool(once)
    if once != old.plan.once_per_item:
        settings.amend_plan(file, once_per_item=once)


def make(file: File, number: int, spares: int, tasks: int | None, once: bool | None) -> Made:
    for given, noun, most in ((number, "seats", MOST), (spares, "spares", MOST), (tasks or 0, "tasks", 10**9)):
        if type(given) is not int or not 0 <= given <= most:
            raise InputError(f"{quoted(given)} is no number of {noun}. Give a whole number from 0 to {most:,}.")
    with file.writing():
        if not (number or (spares and seats.lines(file))):
            raise InputError("No seat is asked for. Give their number, such as 30.")
        if hubs.exists(file):
            raise InputError("Seats hold fixed shares of the tasks, and a hub has one pool. Invite raters to it.")
        _shape(file, tasks, once)
        new = _add(file, Role.SEAT, [seats.add_line(file) for _ in range(number)])
        # Spares copy the first seats, which are one of each row of the square.
        held = len(seats.spares(file))
        lines = seats.lines(file)
        extra = _add(file, Role.SPARE, [(held + place) % lines for place in range(spares)])
        ledger.record(file, "seats", seats=number, spares=spares)
        dealt = _assign(file, new)
        sizes = [dealt.given[one.name] for one in new + extra]
        notices = [f"Other raters handed back {sum(dealt.withdrawn.values()):,} undone tasks."] * bool(dealt.withdrawn)
        return Made(
            tuple(one.name for one in new), tuple(one.name for one in extra), max(sizes), (*dealt.notices, *notices)
        )


def vacant(file: File) -> list[int]:
    return seat_allocation.vacant(file, routing.context(file).team)


def _spare_for(file: File, line: int) -> tuple[Rater, bool]:
    """And whether its packet, as it was written, has the line's tasks. One that is done goes before an unused one."""
    rows = seats.every(file)
    places = seats.places(file)
    aside = marks.set_aside(file)
    touched = seats.touched(file)
    spares = [one for one in open_half.raters(file) if one.id in seats.spares(file) - aside.keys()]
    alike = [one for one in spares if places[rows[one.id].line] == places[line]]
    done = [one for one in alike if one.id in touched and not Queue(file, one.id).progress().left]
    if fitting := done + [one for one in alike if one.id not in touched]:
        return fitting[0], bool(deliveries.to_rater(file, fitting[0].id))
    for one in spares:
        if one.id not in touched and not deliveries.to_rater(file, one.id):
            units.withdraw_all(file, one.id)
            return one, False
    return _add(file, Role.SPARE, [line])[0], False


def _call(file: File, line: int, seat: Rater | None) -> Called:
    spare, written = _spare_for(file, line)
    rows = seats.every(file)
    for row in rows.values():
        if row.line == line and row.role is Role.SEAT:
            seats.put(file, replace(row, role=Role.REPLACED))
            units.withdraw_all(file, row.rater)
    seats.put(file, replace(rows[spare.id], line=line, role=Role.SEAT, stands_for=seat.id if seat else None))
    ledger.record(file, "stand_in", rater=spare.name, raters=[seat.name] if seat else [])
    _assign(file, [spare], seat)
    return Called(spare.name, seat.name if seat else None, written, not Queue(file, spare.id).progress().left)


def call_spare(file: File, name: str) -> Called:
    with file.writing():
        rater, row = named(file, name)
        if row.role is not Role.SEAT:
            why = "A spare stands in for it already" if row.role is Role.REPLACED else "No one waits for its work"
            raise InputError(f"{why}, so {quoted(rater.name)} needs no spare. Name a seat whose work is missing.")
        progress = Queue(file, rater.id).progress()
        if rater.active and progress.total and progress.done == progress.total:
            raise InputError(f"All the work of {quoted(rater.name)} is in. To replace it, set the seat aside first.")
        return _call(file, row.line, rater)


def fill_vacancies(file: File) -> list[Called]:
    with file.writing():
        rows = seats.every(file)
        seated = (one for one in open_half.raters(file) if one.id in rows and rows[one.id].role is Role.SEAT)
        former = {rows[one.id].line: one for one in seated}
        if not (lines := vacant(file)):
            raise InputError("No seat is set aside, retired or erased. Name the seat that never came back.")
        return [_call(file, line, former.get(line)) for line in lines]


def give_name(file: File, name: str, person: str) -> None:
    """The history does not repeat the name, so that it is gone once it is changed or its seat is erased."""
    with file.writing():
        rater, row = named(file, name)
        person = raters.check_name(person) if person else ""
        if person and (other := raters.find(file, person)) and other.id != rater.id:
            raise InputError(f"{quoted(person)} is the name of {other.name} already. Give one that tells them apart.")
        seats.put(file, replace(row, person=person))
        ledger.record(file, "name_seat", rater=rater.name, named=bool(person))
