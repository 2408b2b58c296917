"""How each seat stands, and what a completion code comes to."""

from annotator.lead.packets import packet_copies
from annotator.lead.seats import seat_roster
from annotator.model.seats import Checked, CodeStatus, Role, Seat, code_of, tidy_code
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import copy_records, lead_decisions, seats
from annotator.store.queue import Queue


def every(file: File) -> list[Seat]:
    """Return how each seat and spare stands, oldest first."""
    rows = seats.every(file)
    if not rows:
        return []
    raters = {rater.id: rater for rater in open_half.raters(file)}
    set_aside = lead_decisions.set_aside(file)
    vacant = seat_roster.vacant(file)
    described = []
    for row in rows.values():
        rater = raters[row.rater]
        queue = Queue(file, row.rater)
        progress = queue.progress()
        declined = queue.declined()
        packet_owner = row.stands_for if row.role is Role.SPLIT and row.stands_for else row.rater
        asked = copy_records.asked(file, packet_owner)
        tasks = progress.total if rater.active else max(progress.total, len(asked))
        seat = Seat(
            name=rater.name,
            role=row.role,
            person=row.person,
            stands_for=row.stands_for and raters[row.stands_for].name,
            active=rater.active,
            set_aside=rater.id in set_aside,
            vacant=row.role is Role.SEAT and row.line in vacant,
            tasks=tasks - declined,
            done=progress.done,
            skipped=progress.skipped - declined,
            copies=tuple(packet_copies.copies(file, rater.id)),
        )
        described.append(seat)
    return described


def check(file: File, typed: str, claimed: str | None) -> Checked:
    """Find whose completion code was typed, and whether their work is all in.

    `claimed` is the seat it is said to be of.
    """
    code = tidy_code(str(typed))
    names = {rater.id: rater.name for rater in open_half.raters(file)}
    wanted = None if claimed is None else seat_roster.named(file, claimed)[0].id
    seat_half = code.split("-")[0]
    seat = next((seat_id for seat_id in seats.every(file) if code_of(seat_id, "").split("-")[0] == seat_half), None)
    if seat is None:
        return Checked(code.rstrip("-")[:40], CodeStatus.UNKNOWN)
    rows = copy_records.of_seat(file, seat)
    stamps = copy_records.stamps(file, seat)
    number = next((copy for stamp, copy in stamps.items() if code_of(seat, stamp) == code), None)
    copy = next((row for row in rows if row.number == number), None)
    rater = copy.rater if copy else seat
    if wanted not in (None, seat, rater):
        return Checked(code, CodeStatus.OTHER_SEAT, names[seat], names[rater])
    # A code without a stamp comes of "Rate as", or of a packet that was sent again with all its work in it.
    if not copy and code != code_of(seat, ""):
        return Checked(code[:40], CodeStatus.NOT_COLLECTED, names[seat])
    only_skipped = copy_records.direct(file, seat) if rater == seat else {}  # By task.
    for row in rows:
        is_same_person = row.rater == rater and (not copy or (_is_decided(row, rows) and _is_decided(copy, rows)))
        if row is copy or is_same_person:
            for task, is_skip, *_ in copy_records.answers(file, row.number):
                only_skipped[task] = is_skip and only_skipped.get(task, True)
    tasks = len(copy_records.asked(file, seat) | only_skipped.keys())
    skipped = sum(only_skipped.values())
    declined = sum(only_skipped.get(task, False) for task in copy_records.declined(file, rater))
    return Checked(
        code=code,
        finding=CodeStatus.COMPLETE if 0 < tasks == len(only_skipped) else CodeStatus.INCOMPLETE,
        seat=names[seat],
        rater=names[rater],
        tasks=tasks - declined,
        done=len(only_skipped) - skipped,
        skipped=skipped - declined,
        set_aside=rater in lead_decisions.set_aside(file),
        shared=rater == seat and any(not row.settled for row in rows[1:]),
    )


def _is_decided(row: copy_records.CopyRow, rows: list[copy_records.CopyRow]) -> bool:
    """Tell whether it is known whose a copy is: it is the first, or the lead has settled it."""
    return row is rows[0] or row.settled
