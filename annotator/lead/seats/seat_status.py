"""How each seat stands, and what a completion code comes to."""

from annotator.lead.packets import packet_copies
from annotator.lead.seats import seat_roster
from annotator.model.seats import Checked, CodeStatus, Role, Seat, code_of, tidy_code
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import copy_records, marks, seats
from annotator.store.queue import Queue


def every(file: File) -> list[Seat]:
    if not (rows := seats.every(file)):
        return []
    raters = {one.id: one for one in open_half.raters(file)}
    aside = marks.set_aside(file)
    vacant = seat_roster.vacant(file)
    found = []
    for row in rows.values():
        rater = raters[row.rater]
        queue = Queue(file, row.rater)
        progress = queue.progress()
        declined = queue.declined()
        asked = copy_records.asked(file, row.stands_for if row.role is Role.SPLIT and row.stands_for else row.rater)
        found.append(
            Seat(
                rater.name,
                row.role,
                row.person,
                row.stands_for and raters[row.stands_for].name,
                rater.active,
                rater.id in aside,
                row.role is Role.SEAT and row.line in vacant,
                (progress.total if rater.active else max(progress.total, len(asked))) - declined,
                progress.done,
                progress.skipped - declined,
                tuple(packet_copies.copies(file, rater.id)),
            )
        )
    return found


def check(file: File, typed: str, claimed: str | None) -> Checked:
    code = tidy_code(str(typed))
    raters = {one.id: one.name for one in open_half.raters(file)}
    wanted = None if claimed is None else seat_roster.named(file, claimed)[0].id
    seat = next((one for one in seats.every(file) if code_of(one, "").split("-")[0] == code.split("-")[0]), None)
    if seat is None:
        return Checked(code.rstrip("-")[:40], CodeStatus.UNKNOWN)
    rows = copy_records.of_seat(file, seat)
    stamps = copy_records.stamps(file, seat)
    number = next((copy for stamp, copy in stamps.items() if code_of(seat, stamp) == code), None)
    copy = next((row for row in rows if row.number == number), None)
    rater = copy.rater if copy else seat
    if wanted not in (None, seat, rater):
        return Checked(code, CodeStatus.OTHER_SEAT, raters[seat], raters[rater])
    # A code without a stamp comes of "Rate as", or of a packet that was sent again with all its work in it.
    if not copy and code != code_of(seat, ""):
        return Checked(code[:40], CodeStatus.NOT_COLLECTED, raters[seat])
    skips = copy_records.direct(file, seat) if rater == seat else {}
    for row in rows:
        if row is copy or (row.rater == rater and (not copy or (_is_seats(row, rows) and _is_seats(copy, rows)))):
            for task, passed, *_ in copy_records.answers(file, row.number):
                skips[task] = passed and skips.get(task, True)
    tasks = len(copy_records.asked(file, seat) | skips.keys())
    skipped = sum(skips.values())
    finding = CodeStatus.COMPLETE if 0 < tasks == len(skips) else CodeStatus.INCOMPLETE
    standing = rater in marks.set_aside(file), rater == seat and any(not row.settled for row in rows[1:])
    return Checked(code, finding, raters[seat], raters[rater], tasks, len(skips) - skipped, skipped, *standing)


def _is_seats(row: copy_records.CopyRow, rows: list[copy_records.CopyRow]) -> bool:
    """The first copy, and those that the lead kept with it, are one person's."""
    return row is rows[0] or row.settled
