"""The columns that crowd platforms and listening tests write, and the rows in them that are no ratings."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from annotator.base.errors import InputError
from annotator.base.messages import Count, Message
from annotator.formats.ratings.rating_row import RatingRow
from annotator.formats.table.rows import TableRow, find_column

ANSWER_PREFIXES = ("Answer.", "OUTPUT:")
_TRUE = ("true", "1", "1.0")
_GOLD_SUFFIX = "_gold"


@dataclass(frozen=True, slots=True)
class _Rule:
    """Leaves out the rows in which any of some columns holds a mark."""

    columns: Sequence[str]
    is_mark: Callable[[str], bool]
    note: str

    def fits(self, row: TableRow) -> bool:
        return any(self.is_mark(row.text(column).strip().casefold()) for column in self.columns)


def _present(header: Collection[str], *names: str) -> list[str]:
    return [column for name in names if (column := find_column(name, header))]


def _starting(header: Collection[str], prefix: str) -> list[str]:
    return [name for name in header if name.startswith(prefix)]


def columns_of(header: Sequence[str]) -> dict[str, list[str]]:
    """Return the columns of each role that a platform's header settles. Any other header settles none."""
    if "_unit_id" in header and "_worker_id" in header:
        found = {"item": ["_unit_id"], "rater": ["_worker_id"]}
    elif _present(header, "HITId", "WorkerId") and _starting(header, "Answer."):
        found = {"item": _present(header, "HITId"), "rater": _present(header, "WorkerId")}
    elif workers := _present(header, "ASSIGNMENT:worker_id"):
        found = {"item": _present(header, "ASSIGNMENT:task_id") or _starting(header, "INPUT:"), "rater": workers}
    elif len(_present(header, "trial_id", "rating_stimulus", "rating_score")) == 3:
        found = {
            "item": _present(header, "trial_id"),
            "rater": _present(header, "session_uuid", "email", "name")[:1],  # Older versions write no session.
            "system": _present(header, "rating_stimulus"),
            "value": _present(header, "rating_score"),
        }
    else:
        return {}
    return {role: names for role, names in found.items() if names}


def answer_columns(header: Collection[str]) -> list[str]:
    """Return the columns that MTurk, Toloka or Appen marks as a worker's answers."""
    if "_unit_id" in header:
        return [name for name in header if name + _GOLD_SUFFIX in header]
    return [name for name in header if name.startswith(ANSWER_PREFIXES)]


def _rules(header: Collection[str]) -> list[_Rule]:
    rules = [
        _Rule(
            _present(header, "AssignmentStatus", "ASSIGNMENT:status"),
            "rejected".__eq__,
            "Left out: {0} of rejected assignments.",
        ),
        _Rule(["_tainted"] if "_tainted" in header else [], _TRUE.__contains__, "Left out: {0} marked as tainted."),
        _Rule(["_golden"] if "_golden" in header else [], _TRUE.__contains__, "Left out: {0} of test questions."),
        _Rule(_starting(header, "GOLDEN:"), lambda text: text not in ("", "nan"), "Left out: {0} of control tasks."),
    ]
    return [rule for rule in rules if rule.columns]


def without_rejected(ratings: Sequence[RatingRow], header: Collection[str], notes: list[str]) -> Sequence[RatingRow]:
    """Leave out rejected work, and the gold questions by which the platform tested its workers."""
    rules = _rules(header)
    if not rules:
        return ratings
    kept = []
    left_out = Counter[str]()
    for rating in ratings:
        if rule := next((rule for rule in rules if rule.fits(rating.row)), None):
            left_out[rule.note] += 1
        else:
            kept.append(rating)
    notes += (Message(note, Count(rows, "row")) for note, rows in left_out.items())
    if not kept:
        problem = "{0} holds only rejected work and gold questions. To count them, remove the columns that mark them."
        raise InputError(Message(problem, ratings[0].row.source))
    return kept
