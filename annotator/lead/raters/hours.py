"""Hours worked by each rater, from active time."""

import math
from datetime import date
from numbers import Real

from annotator.base.errors import InputError
from annotator.base.words import quoted
from annotator.lead.raters.hours_records import Worked
from annotator.model.tasks import RaterKind
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import copy_records, hours, lead_decisions, seats

_HIGHEST_RATE = 10**9


def _day(value: date | str | None) -> str | None:
    """Return a day in ISO format, or None for none. Refuse anything else."""
    if not value:
        return None
    try:
        day = value if isinstance(value, date) else date.fromisoformat(value.strip())
        return day.isoformat()[:10]
    except (ValueError, AttributeError):
        raise InputError(f"{quoted(value)} is no day. Write it as 2026-03-31.") from None


def _rate(value: float | str | None) -> float | None:
    """Return an hourly rate as a number, or None for none. Refuse anything else."""
    if value is None or value == "":
        return None
    try:
        rate = float(value) if isinstance(value, Real | str) and not isinstance(value, bool) else math.nan
    except ValueError:
        rate = math.nan
    if not 0 <= rate <= _HIGHEST_RATE:
        raise InputError(f"{quoted(value)} is no hourly rate. Give a number, such as 18.50.")
    return rate


def worked(
    file: File, *, rate: float | str | None = None, since: date | str | None = None, until: date | str | None = None
) -> list[Worked]:
    """Return the work of each person who judged or skipped anything in the period."""
    first = _day(since)
    last = _day(until)
    hourly = _rate(rate)
    if first and last and first > last:
        raise InputError(f"The period ends on {last}, before it begins on {first}. Swap the two.")
    totals = hours.by_rater(file, first, last)
    aside = lead_decisions.set_aside(file)
    seat_by_id = seats.every(file)
    rows = []
    for rater in open_half.raters(file):
        if rater.kind is not RaterKind.PERSON or rater.id not in totals:
            continue
        tasks, practice, skips, revisions, untimed, seconds = totals[rater.id]
        rows.append(
            Worked(
                rater=rater.name,
                name=seat_by_id[rater.id].person if rater.id in seat_by_id else "",
                tasks=tasks,
                practice=practice,
                skips=skips,
                revisions=revisions,
                untimed=untimed,
                seconds=seconds,
                rate=hourly,
                set_aside=rater.id in aside,
                shared=any(not copy.settled for copy in copy_records.of_seat(file, rater.id)[1:]),
            )
        )
    return rows
