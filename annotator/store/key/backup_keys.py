"""Adds the keys of new tasks to a backup that has all they refer to, which is far quicker than a new backup."""

import sqlite3
from collections.abc import Collection
from contextlib import closing
from pathlib import Path

from annotator.model.values import to_json
from annotator.store.connections import connect
from annotator.store.key.events import ROUTINE

# What tasks refer to. While this is the same in the study and in its backup, they differ in tasks and work alone.
_BASIS = """
    SELECT
        (SELECT value FROM {file}.meta WHERE key = 'study'),
        (SELECT json_array(number, action, created, detail) FROM {file}.events
         WHERE action NOT IN (SELECT value FROM json_each(:routine)) ORDER BY number DESC LIMIT 1),
        (SELECT id FROM {file}.guidelines ORDER BY version DESC LIMIT 1),
        (SELECT count(*) FROM {file}.raters),
        (SELECT max(id) FROM {file}.units),
        (SELECT count(*) FROM {file}.unit_marks WHERE deed = 'practice'),
        (SELECT task FROM {file}.task_keys WHERE rowid = :last_key)
"""
_NEW_TASKS = "(SELECT task FROM study.task_keys WHERE rowid > :last_key)"
_RATERS = "(SELECT value FROM json_each(:raters))"
_THEIR_TASKS = f"(SELECT id FROM study.tasks WHERE rater IN {_RATERS})"
_COPYING = (
    # The judgments stay behind, so each task goes in as undone.
    f"INSERT INTO main.tasks SELECT * FROM study.tasks WHERE id IN {_NEW_TASKS}",
    f"UPDATE main.tasks SET state = 'open' WHERE id IN {_NEW_TASKS}",
    f"INSERT INTO main.sent_cases SELECT * FROM study.sent_cases WHERE task IN {_NEW_TASKS}",
    f"INSERT INTO main.posted SELECT * FROM study.posted WHERE task IN {_NEW_TASKS}",
    f"INSERT INTO main.seat_twins SELECT * FROM study.seat_twins WHERE task IN {_NEW_TASKS}",
    """INSERT INTO main.task_keys (rowid, task, unit, purpose, round, presentation, source, sent, superseded, outdated)
       SELECT rowid, task, unit, purpose, round, presentation, source, sent, superseded, outdated FROM study.task_keys
       WHERE rowid > :last_key""",
    f"DELETE FROM main.deliveries WHERE rater IN {_RATERS}",
    f"INSERT INTO main.deliveries SELECT * FROM study.deliveries WHERE rater IN {_RATERS}",
    """INSERT INTO main.events SELECT * FROM study.events
       WHERE number > (SELECT max(number) FROM main.events) AND action = 'packet'""",
)
_COPYING_CARRIED = (
    f"""UPDATE main.task_keys SET sent = 1
        WHERE task IN (SELECT task FROM study.task_keys WHERE sent AND task IN {_THEIR_TASKS}) AND NOT sent""",
    f"INSERT OR REPLACE INTO main.delivered SELECT * FROM study.delivered WHERE task IN {_THEIR_TASKS}",
)


def add_to(backup: Path, study: Path, raters: Collection[str], *, carried: bool = True) -> bool:
    """Give a backup the study's newer tasks, and what was sent to these raters. Return whether that could be done.

    Without `carried`, it gets their deliveries but not which tasks those carry.
    """
    try:
        with closing(connect(backup)) as connection:
            connection.execute("ATTACH ? AS study", [str(study.absolute())])
            connection.executescript("PRAGMA trusted_schema = OFF; PRAGMA main.synchronous = FULL; BEGIN")
            (last_key,) = connection.execute("SELECT coalesce(max(rowid), 0) FROM main.task_keys").fetchone()
            parameters = {"routine": to_json(ROUTINE), "last_key": last_key, "raters": to_json(list(raters))}
            if _basis(connection, "main", parameters) != _basis(connection, "study", parameters):
                return False
            for statement in _COPYING + _COPYING_CARRIED if carried else _COPYING:
                connection.execute(statement, parameters)
            connection.execute("COMMIT")
    except sqlite3.Error:  # The backup is damaged or of an older format, or tasks have changed places since.
        return False
    return True


def _basis(connection: sqlite3.Connection, file: str, parameters: dict[str, object]) -> list[object]:
    version = connection.execute(f"PRAGMA {file}.user_version").fetchone()
    return [version, connection.execute(_BASIS.format(file=file), parameters).fetchone()]
