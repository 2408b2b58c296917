"""Hours worked by each rater, from active time."""

import math
from datetime import date
from numbers import Real
from pathlib import Path

from annotator.base.errors import InputError
from annotator.base.words import quoted
from annotator.lead.export import rater_sheets
from annotator.lead.raters.hours_records import COLUMNS, Worked
from annotator.model.tasks import RaterKind
from annotator.store import open_half
from annotator.store.file import File
from annotator.store.key import copy_records, hours, marks, seats

_HIGHEST_RATE = 10**9


def _day(given: date | str | None) -> str | None:
    try:
        return (
            (given if isinstance(given, date) else date.fromisoformat(given.strip())).isoformat()[:10]
            if given
            else None
        )
    except (ValueError, AttributeError):
        raise InputError(f"{quoted(given)} is no day. Write it as 2026-03-31.") from None


def _rate(given: float | str | None) -> float | None:
    if given is None or given == "":
        return None
    try:
        rate = float(given) if isinstance(given, Real | str) and not isinstance(given, bool) else math.nan
    except ValueError:
        rate = math.nan
    if not 0 <= rate <= _HIGHEST_RATE:
        raise InputError(f"{quoted(given)} is no hourly rate. Give a number, such as 18.50.")
    return rate


def worked(
    file: File, *, rate: float | str | None = None, since: date | str | None = None, until: date | str | None = None
) -> list[Worked]:
    """For each person who judged or skipped anything in the period."""
    first = _day(since)
    last = _day(until)
    hourly = _rate(rate)
    if first and last and first > last:
        raise InputError(f"The period ends on {last}, before it begins on {first}. Swap the two.")
    found = hours.by_rater(file, first, last)
    aside = marks.set_aside(file)
    rows = seats.every(file)
    return [
        Worked(
            rater.name,
            rows[rater.id].person if rater.id in rows else "",
            *found[rater.id],
            hourly,
            rater.id in aside,
            any(not copy.settled for copy in copy_records.of_seat(file, rater.id)[1:]),
        )
        for rater in open_half.raters(file)
        if rater.kind is RaterKind.PERSON and rater.id in found
    ]


def write(file: File, rows: list[Worked], path: Path, *, replace: bool) -> None:
    rater_sheets.write(file, "hours", path, COLUMNS, [one.as_row() for one in rows], replace=replace)
