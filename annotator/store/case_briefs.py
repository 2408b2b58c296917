"""The cases of a packet, and its expert's first answers and rulings."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from annotator.model.cases import Brief, Cause, Outcome, Reason, Ruling, Vote
from annotator.model.tasks import Flag, Task, random_id
from annotator.model.values import Answers, Cell, Value, answers_from_json, to_json
from annotator.store import tasks
from annotator.store.file import File

_CELLS = ("disputed", "at_fault", "uncalled", "factual")
_STANDS = "r.outcome != 'undone' AND r.id NOT IN (SELECT replaces FROM rulings WHERE outcome = 'undone')"
_OPEN = f"NOT EXISTS (SELECT 1 FROM rulings r WHERE r.task = t.id AND {_STANDS})"


@dataclass(frozen=True, slots=True)
class PacketCase:
    position: int
    brief: Brief
    had_rated: bool


@dataclass(frozen=True, slots=True)
class FirstAnswer:
    outcome: Outcome
    answers: Answers
    reason: str


def _listed(values: Mapping[Cell, Value]) -> list[Any]:
    return [[*cell, value] for cell, value in values.items()]


def _by_cell(listed: list[Any]) -> dict[Cell, Value]:
    return {Cell(question, slot): value for question, slot, value in listed}


def encode(brief: Brief) -> str:
    """All but the task."""
    votes = [[_listed(one.values), one.flags, one.note, one.hint, one.skipped] for one in brief.votes]
    said = {"reasons": brief.reasons, "settled": _listed(brief.settled), "votes": votes, "request": brief.request}
    return to_json(said | {name: getattr(brief, name) for name in _CELLS})


def decode(file: File, text: str, task: Task) -> Brief:
    with file.reading("a case"):
        body = answers_from_json(text)
        votes = tuple(
            Vote(_by_cell(values), tuple(map(Flag, flags)), str(note), str(hint), bool(skipped))
            for values, flags, note, hint, skipped in body["votes"]
        )
        cells: dict[str, Any] = {name: tuple(Cell(*cell) for cell in body[name]) for name in _CELLS}
        reasons = tuple(map(Reason, body["reasons"]))
        settled = _by_cell(body["settled"])
        return Brief(task, reasons, settled=settled, votes=votes, request=str(body["request"]), **cells)


def add(packet: File, task: str, brief: Brief, had_rated: bool) -> None:
    packet.run("INSERT INTO briefs VALUES (?, ?, ?, NULL)", task, encode(brief), had_rated)


def still_open(packet: File, position: int | None = None) -> list[PacketCase]:
    """In the packet's order: all, or the one at a position. That may be on screen, and withdrawn since."""
    sql = f"""
        SELECT t.id, t.position, b.body, b.had_rated FROM briefs b JOIN tasks t ON t.id = b.task
        WHERE coalesce(t.position = ?, NOT t.withdrawn) AND {_OPEN} ORDER BY t.position
    """
    return [
        PacketCase(at, decode(packet, body, tasks.task(packet, task)), bool(had_rated))
        for task, at, body, had_rated in packet.rows(sql, position)
    ]


def counts(packet: File) -> tuple[int, int]:
    """How many cases there are, and how many of them are ruled."""
    sql = f"""
        SELECT count(*), total(NOT {_OPEN}) FROM briefs b JOIN tasks t ON t.id = b.task
        WHERE NOT (t.withdrawn AND {_OPEN})
    """
    total, ruled = packet.rows(sql)[0]
    return total, int(ruled)


def add_first_answer(packet: File, task: str, first: FirstAnswer) -> None:
    given = first.outcome.value, to_json(first.answers), first.reason
    packet.run("INSERT INTO first_answers VALUES (?, ?, ?, ?, ?)", random_id(), task, *given)


def first_answer(packet: File, task: str) -> FirstAnswer | None:
    with packet.reading("a first answer"):
        rows = packet.rows("SELECT outcome, answers, reason FROM first_answers WHERE task = ?", task)
        return next((FirstAnswer(Outcome(one[0]), answers_from_json(one[1]), one[2]) for one in rows), None)


def add_ruling(file: File, ruling: Ruling) -> None:
    said = ruling.outcome.value, to_json(ruling.answers), ruling.reason, to_json(sorted(ruling.saw))
    noted = ruling.had_rated, ruling.guideline, ruling.created, ruling.cause
    sql = "INSERT INTO rulings VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
    file.run(sql, ruling.id, ruling.task, ruling.replaces, *said, *noted)


def set_batch(packet: File, task: str, batch: str | None) -> None:
    packet.run("UPDATE briefs SET batch = ? WHERE task = ?", batch, task)


def rulings(file: File, task: str) -> list[Ruling]:
    """Oldest first, undos too. What they saw is the study's to say."""
    sql = """
        SELECT id, replaces, outcome, answers, reason, had_rated, guideline, created, cause
        FROM rulings WHERE task = ? ORDER BY number
    """
    found = []
    with file.reading("a ruling"):
        for one, replaces, outcome, answers, reason, had_rated, version, when, cause in file.rows(sql, task):
            said = Outcome(outcome), answers_from_json(answers), reason, frozenset[str]()
            found.append(Ruling(one, task, replaces, *said, bool(had_rated), version, when, cause and Cause(cause)))
    return found


def to_undo(packet: File, position: int | None) -> list[tuple[int, Ruling]]:
    """With their positions: the ruling that stands at one, or else the last that stands, with its batch."""
    standing = f"FROM rulings r JOIN briefs b ON b.task = r.task JOIN tasks t ON t.id = r.task WHERE {_STANDS}"
    sql = f"""
        WITH last AS (
            SELECT r.id, b.batch {standing} AND t.position = coalesce(?1, t.position) ORDER BY r.number DESC LIMIT 1
        )
        SELECT t.position, t.id {standing}
        AND (r.id = (SELECT id FROM last) OR (?1 IS NULL AND b.batch = (SELECT batch FROM last))) ORDER BY t.position
    """
    return [(at, rulings(packet, task)[-1]) for at, task in packet.rows(sql, position)]


def worked_on(packet: File) -> list[str]:
    """The tasks with a ruling or a first answer, in the order of their last rulings."""
    sql = """
        SELECT task FROM (SELECT task, number FROM rulings UNION ALL SELECT task, 0 FROM first_answers)
        GROUP BY task ORDER BY max(number)
    """
    return [task for (task,) in packet.rows(sql)]


def has_ruling(file: File, ruling: str) -> bool:
    return bool(file.value("SELECT 1 FROM rulings WHERE id = ?", ruling))
