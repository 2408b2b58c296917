"""The study's settings, its secret seed, its sources, and the history of what was done to it."""

import hmac
import json
import secrets
from collections.abc import Mapping
from typing import Any

from annotator.model.history import acting_user
from annotator.model.tasks import now
from annotator.model.values import to_json
from annotator.store.file import File


def settings(file: File) -> Any:
    """Return the latest settings, in the shape of study.toml."""
    try:
        return json.loads(file.value("SELECT body FROM settings ORDER BY version DESC LIMIT 1"))
    except (TypeError, ValueError) as error:
        raise file.damaged("its settings are missing") from error


def save_settings(file: File, table: Mapping[str, Any]) -> None:
    """Store a new version of the settings."""
    file.run("INSERT INTO settings (body, created) VALUES (?, ?)", to_json(table), now())


def store_seed(file: File, seed: int | None) -> None:
    """Store the secret seed of a new study. It is drawn unless it is given."""
    file.run("INSERT INTO secrets VALUES ('seed', ?)", secrets.token_hex(32) if seed is None else str(seed))


def seed(file: File) -> bytes:
    """Return the study's secret seed."""
    return str(file.value("SELECT value FROM secrets WHERE key = 'seed'")).encode()


def derive(secret: bytes, purpose: str) -> int:
    """Return a seed for one purpose, from which neither the secret nor any other seed follows."""
    return int.from_bytes(hmac.digest(secret, purpose.encode(), "sha256"))


def record(file: File, action: str, /, **detail: object) -> int:
    """Add an event to the history, and return its number.

    Names go under `rater`, `raters`, `expert`, `item` or `items`, where an erasure looks for them.
    """
    text = to_json(detail).encode(errors="replace").decode()  # A folder's name need not be valid text.
    return file.run(
        "INSERT INTO events (action, detail, created, who) VALUES (?, ?, ?, ?)", action, text, now(), acting_user()
    )


def last_event(file: File) -> int:
    """Return the number of the latest entry in the history."""
    return int(file.value("SELECT coalesce(max(number), 0) FROM events"))


def strike(file: File, event: int) -> None:
    """Remove the event of an action that failed after it was recorded."""
    file.run("DELETE FROM events WHERE number = ?", event)


def details(file: File, action: str) -> list[tuple[str, dict[str, Any]]]:
    """Return the time and the details of each event of one action, oldest first."""
    sql = "SELECT created, detail FROM events WHERE action = ? ORDER BY number"
    return [(created, json.loads(detail)) for created, detail in file.rows(sql, action)]


def has_path(file: File, action: str, path: str) -> bool:
    """Tell whether an event of this action names a path."""
    sql = "SELECT 1 FROM events WHERE action = ? AND json_extract(detail, '$.path') = ?"
    return bool(file.value(sql, action, path.encode(errors="replace").decode()))


def add_source(file: File, name: str, sha256: str, sample: Mapping[str, Any] | None) -> int:
    """Record a data file that is being added, and return its number."""
    sql = "INSERT INTO sources (name, sha256, rows, sample, created) VALUES (?, ?, 0, ?, ?)"
    return file.run(sql, name, sha256, to_json(sample), now())


def set_rows(file: File, source: int, rows: int) -> None:
    """Record how many rows a source had."""
    file.run("UPDATE sources SET rows = ? WHERE id = ?", rows, source)


def drop_source(file: File, source: int) -> None:
    """Delete the record of a source."""
    file.run("DELETE FROM sources WHERE id = ?", source)


def sources(file: File) -> list[dict[str, Any]]:
    """Describe each data file that was added, oldest first."""
    sql = "SELECT name, sha256, rows, sample, created FROM sources ORDER BY id"
    return [
        {"file": name, "sha256": sha256, "rows": rows, "sample": json.loads(sample), "added": created}
        for name, sha256, rows, sample, created in file.rows(sql)
    ]


def item_files(file: File) -> list[tuple[str, str, int]]:
    """Return the name, the hash and the number of rows of each source that made items."""
    return file.rows("SELECT name, sha256, rows FROM sources WHERE id IN (SELECT source FROM items) ORDER BY id")


def times_done(file: File, action: str) -> int:
    """Count the events of one action."""
    return int(file.value("SELECT count(*) FROM events WHERE action = ?", action))


def guideline_draft(file: File) -> str | None:
    """Return what the lead has written and not published. It stands in the key half, so no packet gets it."""
    draft: str | None = file.value("SELECT value FROM secrets WHERE key = 'guideline_draft'")
    return draft


def save_guideline_draft(file: File, text: str | None) -> None:
    """Store the draft of the guideline, or delete it if `text` is None."""
    if text is None:
        file.run("DELETE FROM secrets WHERE key = 'guideline_draft'")
    else:
        file.run("INSERT OR REPLACE INTO secrets VALUES ('guideline_draft', ?)", text)


def consent_texts(file: File) -> list[str]:
    """Return each consent text that any version of the settings had."""
    sql = "SELECT DISTINCT json_extract(body, '$.intake.consent') AS text FROM settings WHERE text IS NOT NULL"
    return [text for (text,) in file.rows(sql)]


def created(file: File) -> str:
    """Return when the study was created."""
    return str(file.value("SELECT created FROM settings ORDER BY version LIMIT 1"))
