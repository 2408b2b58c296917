"""Reads a study's history, with the rows that its events stand for."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from annotator.base.progress import advance
from annotator.store.file import File

# These actions change single items at most, and no task that exists. After any other, any task may be different.
ROUTINE = (
    "collect",
    "rulings",
    "guidelines",
    "escalated",
    "recalled",
    "give_cases",
    "packet",
    "export",
    "look",
    "release",
    "facts",
    "hub_refusal",
    "hub_set",
)
_AT_ONCE = 5000
_ROW = "json_extract(e.detail, '$.row')"
_DETAILS = {
    "rulings": f"""
        SELECT json_object(
            'expert', p.name, 'item', i.name, 'case', u.id, 'outcome', r.outcome, 'cause', r.cause,
            'reason', r.reason, 'guideline', r.guideline
        )
        FROM rulings r JOIN tasks t ON t.id = r.task JOIN raters p ON p.id = t.rater
        JOIN task_keys k ON k.task = r.task JOIN units u ON u.id = k.unit JOIN items i ON i.id = u.item
        WHERE r.number = {_ROW}
    """,
    "remedies": f"""
        SELECT json_object(
            'number', number, 'remedy', action, 'of', json_extract(r.detail, '$.of'),
            'finding', json_extract(r.detail, '$.message'), 'items', json_extract(r.detail, '$.items')
        )
        FROM remedies r WHERE number = {_ROW}
    """,
    "settings": f"""
        SELECT json_object(
            'after', json(body),
            'before', json((SELECT body FROM settings WHERE version < s.version ORDER BY version DESC LIMIT 1))
        )
        FROM settings s WHERE version = {_ROW}
    """,
    "guidelines": f"SELECT json_object('version', version) FROM guidelines WHERE version = {_ROW}",
}


@dataclass(frozen=True, slots=True)
class Event:
    """One entry in the history."""

    number: int
    action: str
    created: str
    who: str
    detail: dict[str, Any]


def every(file: File) -> Iterator[Event]:
    """Yield all events, oldest first. One that stands for a row which is gone is left out."""
    choices = " ".join(f"WHEN '{action}' THEN ({sql})" for action, sql in _DETAILS.items())
    sql = f"""
        SELECT e.number, e.action, e.created, e.who, CASE e.action {choices} ELSE e.detail END
        FROM events e WHERE e.number > ? ORDER BY e.number LIMIT {_AT_ONCE}
    """
    last = 0
    total = file.value("SELECT max(number) FROM events")
    while rows := file.rows(sql, last):
        for number, action, created, who, detail in rows:
            if detail:
                yield Event(number, action, created, who, json.loads(detail))
        last = rows[-1][0]
        advance(last, total)
