"""What a study keeps of its hub: where it is, who has a login, and how far the last sync came. No password."""

import json
from dataclasses import dataclass
from typing import Any

from annotator.model.values import to_json
from annotator.store.file import File
from annotator.store.key.events import ROUTINE

_ENDS = (
    ("judgments", "rowid"),
    ("rulings", "number"),
    ("task_keys", "rowid"),
    ("unit_marks", "number"),
    ("marks", "number"),
)


@dataclass(frozen=True, slots=True)
class Login:
    """One person's login to the hub, as a rater or as an expert."""

    number: int
    rater: str
    name: str
    expert: bool
    revoked: bool

    def role(self, schema: str) -> str:
        """Return its name on the server. That holds no person's name, since every login can list the others."""
        return f"{schema}_{'e' if self.expert else 'r'}{self.rater}"


def get_value(file: File, key: str, default: Any = None) -> Any:
    """Return a value that the study keeps about its hub."""
    text = file.value("SELECT value FROM secrets WHERE key = ?", f"hub {key}")
    return default if text is None else json.loads(text)


def set_values(file: File, **values: object) -> None:
    """Store values about the hub."""
    rows = [(f"hub {key}", to_json(value)) for key, value in values.items()]
    file.run_many("INSERT OR REPLACE INTO secrets VALUES (?, ?)", rows)


def exists(file: File) -> bool:
    """Tell whether the study has a hub."""
    return get_value(file, "schema") is not None


def forget(file: File) -> None:
    """Delete all that the study keeps of its hub.

    The pool's tasks stay, withdrawn, so a return can still be collected.
    """
    file.run("UPDATE tasks SET withdrawn = 1 WHERE position IS NULL AND id IN (SELECT task FROM posted)")
    file.run("UPDATE tasks SET withdrawn = 1 WHERE rater IS NULL")
    file.run("DELETE FROM posted")
    file.run("DELETE FROM logins")
    file.run("DELETE FROM secrets WHERE key LIKE 'hub %'")


def logins(file: File) -> list[Login]:
    """Return all logins, oldest first, with the revoked ones."""
    sql = "SELECT number, rater, name, expert, revoked FROM logins JOIN raters r ON r.id = rater ORDER BY number"
    return [
        Login(number=number, rater=rater, name=name, expert=bool(expert), revoked=bool(revoked))
        for number, rater, name, expert, revoked in file.rows(sql)
    ]


def add_login(file: File, rater: str, expert: bool) -> int:
    """Add a login, or renew the one that the person had, and return its number."""
    sql = "UPDATE logins SET revoked = 0 WHERE rater = ? AND expert = ? RETURNING number"
    return int(file.value(sql, rater, expert) or file.run("INSERT INTO logins VALUES (NULL, ?, ?, 0)", rater, expert))


def revoke(file: File, number: int) -> None:
    """Mark a login as revoked."""
    file.run("UPDATE logins SET revoked = 1 WHERE number = ?", number)


def last_study_wide_event(file: File) -> int:
    """Return the number of the last event after which any item may need other tasks."""
    sql = "SELECT number FROM events WHERE action NOT IN (SELECT value FROM json_each(?)) ORDER BY number DESC LIMIT 1"
    return int(file.value(sql, to_json(ROUTINE)) or 0)


def last_row_numbers(file: File) -> list[int]:
    """Return the number of the last row in each table that `items_changed_since` reads."""
    return [int(file.value(f"SELECT max({column}) FROM {table}") or 0) for table, column in _ENDS]


def items_changed_since(file: File, since: list[int]) -> set[int]:
    """Return the items that were judged, ruled on, seen as a case or marked after `last_row_numbers` gave `since`."""
    sql = """
        SELECT item FROM units WHERE id IN (
            SELECT unit FROM task_keys WHERE task IN (
                SELECT task FROM judgments WHERE rowid > ?1 UNION ALL SELECT task FROM rulings WHERE number > ?2
                UNION ALL SELECT task FROM posted WHERE state = 'spent'
            )
            UNION ALL SELECT unit FROM task_keys WHERE rowid > ?3 AND purpose = 'case'
            UNION ALL SELECT unit FROM unit_marks WHERE number > ?4
        )
        UNION SELECT item FROM marks WHERE number > ?5
    """
    return {item for (item,) in file.rows(sql, *since)}
