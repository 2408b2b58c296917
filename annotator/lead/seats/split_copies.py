"""Settles whose a second copy of a packet is: another person's, or the same one's."""

from itertools import count
from string import ascii_lowercase

from annotator.base.errors import InputError
from annotator.base.words import quoted
from annotator.lead.assignment import assign_tasks
from annotator.lead.core import raters
from annotator.lead.seats import seat_roster
from annotator.model.seats import Role
from annotator.model.tasks import Rater
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import copy_records, ledger, seats
from annotator.store.key.seats import SeatRow
from annotator.store.key.tombstones import TombstoneKind, Tombstones


def _chosen(file: File, owner: Rater, copy: int | None) -> copy_records.CopyRow:
    """Return a later copy: by default the first that is undecided. One that was kept can still be split off."""
    rows = enumerate(copy_records.of_seat(file, owner.id), 1)
    later = {number: row for number, row in rows if number > 1 and row.rater == owner.id}
    if not later:
        raise InputError(f"Only one copy of {quoted(owner.name)} counts for it, so there is nothing to decide.")
    if copy is None:
        return min(later.values(), key=lambda row: row.settled)
    if copy not in later:
        raise InputError(f"Copy {copy} of {quoted(owner.name)} cannot be chosen. Give {' or '.join(map(str, later))}.")
    return later[copy]


def _new_rater_after(file: File, owner: Rater) -> Rater:
    """Add a rater whose name is the owner's and a letter, as in r1b."""
    names = (f"{owner.name}{'z' * (number // 26)}{ascii_lowercase[number % 26]}" for number in count(1))
    return open_half.add_rater(file, next(name for name in names if seat_roster.is_free(file, name)))


def _named_person(file: File, owner: Rater, name: str) -> Rater:
    """Return the rater of this name, who may be new, or may have opened the wrong packet."""
    if Tombstones(file).has(TombstoneKind.NAME, name):
        raise InputError(f"{quoted(name)} was erased from this study on request. Give another name.")
    person = raters.ensure(file, name)
    if person.id == owner.id:
        raise InputError(f"{quoted(name)} is the packet's own rater. Name the other person, or keep the copies as one.")
    return person


def split(file: File, name: str, copy: int | None, person: str) -> str:
    """Give the work of a second copy to another rater, and return that rater's name."""
    with file.writing():
        owner = raters.named(file, name)
        chosen = _chosen(file, owner, copy)
        seat = seats.every(file).get(owner.id)
        second = _named_person(file, owner, person) if person and not seat else _new_rater_after(file, owner)
        if seat:
            seats.put(file, SeatRow(second.id, seat.line, Role.SPLIT, owner.id))
        moved = copy_records.move(file, chosen.number, second.id)
        copy_records.settle(file, chosen.number, second.id)
        ledger.record(file, "split_seat", raters=[owner.name, second.name], tasks=moved)
        if seat and person:
            seat_roster.give_name(file, second.name, person)
        if any(rater.active for rater in open_half.raters(file)):
            assign_tasks.assign(file, None, rebalance=False)
        return second.name


def keep(file: File, name: str, copy: int | None) -> None:
    """Record that a second copy is the same person's."""
    with file.writing():
        owner = raters.named(file, name)
        copy_records.settle(file, _chosen(file, owner, copy).number, owner.id)
        ledger.record(file, "keep_seat", rater=owner.name)
