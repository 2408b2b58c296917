"""The parts of the open half that everyone shares: the form, the guideline and the raters."""

import json
from dataclasses import asdict
from typing import Any

from annotator.base.messages import Message
from annotator.model.tasks import Guideline, Rater, RaterKind, now, random_id
from annotator.model.transcript_view import WHOLE, TranscriptView
from annotator.model.values import to_json
from annotator.store import guideline_versions
from annotator.store.file import File
from annotator.store.guideline_versions import GuidelineVersion


def meta(file: File, key: str) -> Any:
    """Return a value that the file must have in its `meta` table."""
    try:
        text = file.value("SELECT value FROM meta WHERE key = ?", key)
        value = json.loads(text)
        if "\\ud" in text.lower():
            to_json(value).encode()  # Half of a surrogate pair could be written nowhere.
        return value
    except (TypeError, ValueError, RecursionError) as error:
        raise file.damaged(Message("its {0} is missing", key)) from error


def set_meta(file: File, key: str, value: object) -> None:
    """Store a value in the `meta` table."""
    file.run("INSERT OR REPLACE INTO meta VALUES (?, ?)", key, to_json(value))


def keep_known_form(packet: File) -> None:
    """Keep the form that a packet's rater has worked with, before a new one replaces it, to tell them what changed."""
    packet.run("""
        INSERT OR REPLACE INTO meta SELECT 'known_form', value FROM meta
        WHERE key = 'form' AND EXISTS (SELECT 1 FROM judgments)
          AND NOT EXISTS (SELECT 1 FROM meta WHERE key = 'known_form' AND value != 'null')
    """)


def shown_fields(file: File) -> frozenset[str]:
    """Return the names of the fields that raters see. A study may have more, for experts."""
    return frozenset(field["name"] for field in meta(file, "form").get("fields", ()))


def transcript_view(file: File) -> TranscriptView:
    """Return what a study shows of its outputs' transcripts. A packet holds only that, and shows all it has."""
    if not file.value("SELECT 1 FROM meta WHERE key = 'transcript_view'"):
        return WHOLE
    with file.reading(Message("a task")):
        return TranscriptView(**meta(file, "transcript_view"))


def set_transcript_view(study: File, view: TranscriptView) -> None:
    """Store what a study shows of its outputs' transcripts."""
    set_meta(study, "transcript_view", asdict(view))


def guideline(file: File) -> Guideline:
    """Return the latest guideline, or an empty version 0 if there is none."""
    rows = file.rows("SELECT version, text FROM guidelines ORDER BY version DESC LIMIT 1")
    return Guideline(*rows[0]) if rows else Guideline(0, "")


def guidelines(file: File) -> list[Guideline]:
    """Return every version of the guideline, oldest first."""
    return [Guideline(*row) for row in file.rows("SELECT version, text FROM guidelines ORDER BY version")]


def publish_guideline(file: File, text: str) -> None:
    """Store a text as the next version of the guideline, unless it is the latest already."""
    latest = guideline(file)
    if not latest.version or latest.text != text:
        guideline_versions.add(file, GuidelineVersion(latest.version + 1, random_id(), text, now()))


def raters(file: File) -> list[Rater]:
    """Return all raters, experts and judges, in the order in which they were added."""
    return _raters(file, "ORDER BY rowid")


def rater_with_id(file: File, rater_id: str) -> Rater | None:
    """Return the rater of this id, if the file has one."""
    return next(iter(_raters(file, "WHERE id = ?", rater_id)), None)


def _raters(file: File, clause: str, *parameters: str) -> list[Rater]:
    rows = file.rows(f"SELECT id, coalesce(name, id), kind, active FROM raters {clause}", *parameters)
    with file.reading(Message("a rater")):
        return [Rater(rater_id, name, RaterKind(kind), bool(active)) for rater_id, name, kind, active in rows]


def who_judged(file: File) -> set[str]:
    """Return the ids of the people who have judged anything."""
    sql = """
        SELECT id FROM raters r WHERE kind = 'person'
        AND EXISTS (SELECT 1 FROM tasks WHERE rater = r.id AND state = 'done')
    """
    return {rater for (rater,) in file.rows(sql)}


def add_rater(file: File, name: str, kind: RaterKind = RaterKind.PERSON) -> Rater:
    """Add a rater under a random id, and return them."""
    rater = Rater(random_id(), name, kind)
    file.run("INSERT INTO raters (id, name, kind) VALUES (?, ?, ?)", rater.id, name, kind.value)
    return rater


def put_rater(packet: File, rater: Rater) -> None:
    """Store the one person whom a packet is for."""
    packet.run("INSERT INTO raters VALUES (?, ?, ?, 1)", rater.id, rater.name, rater.kind.value)


def set_team(file: File, rater_ids: list[str]) -> None:
    """Make these raters active, and all others inactive."""
    file.run("UPDATE raters SET active = id IN (SELECT value FROM json_each(?))", to_json(rater_ids))
