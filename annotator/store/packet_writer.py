"""Copies one rater's share of the open half into fresh packet files."""

import hashlib
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

from annotator.model.packets import Cover
from annotator.model.tasks import Rater, media_in_guideline
from annotator.model.values import to_json
from annotator.store import contents, copy_stamps, covers, guideline_versions, intakes, judgments, open_half, tasks
from annotator.store.file import File
from annotator.store.queue import QueuedTask

Shrink: TypeAlias = Callable[[bytes, str], tuple[bytes, str]]  # From a medium and its type to those that are sent.
_ROOM = 24_000  # Bytes that a task's rows can take in new pages of tables and indexes.


@dataclass(frozen=True, slots=True)
class TaskContent:
    """What one task shows, as it is sent."""

    bodies: list[Any]  # The fields, then each slot.
    media: list[tuple[str, str, str, bytes]]  # The rows of those that the rater lacks.

    @property
    def size(self) -> int:
        return int(1.01 * (len(to_json(self.bodies).encode()) + sum(len(row[3]) for row in self.media))) + _ROOM


class PacketWriter:
    """Every row is written in the rater's own order, and ids are made anew from it.

    A scaled-down image keeps the id and the extent of its original, so marks are made in the original's pixels.
    """

    def __init__(self, study: File, rater: Rater, shrink: Shrink, held: Iterable[str] = ()) -> None:
        self._study = study
        self._rater = rater
        self._shrink = shrink
        self._held = set(held)
        self._shown = open_half.shown_fields(study)
        self._numbers: dict[bytes, int] = {}
        self.written = 0

    def begin(self, packet: File, cover: Cover, known_guideline: int = 0) -> None:
        """Starts a file, with the text of the latest version of the guideline and of each that the rater lacks."""
        study = self._study
        rater = self._rater
        self._numbers = {}
        self.written = 0
        covers.write(packet, cover)
        open_half.set_meta(packet, "form", open_half.meta(study, "form"))
        open_half.put_rater(packet, rater)
        copy_stamps.carry(study, packet, rater.id)
        intakes.carry(study, packet, rater.id)
        versions = guideline_versions.every(study)
        for version in versions:
            is_needed = version.number > known_guideline or version is versions[-1]
            guideline_versions.add(packet, version if is_needed else version._replace(text=""))
        # A packet has the media of its latest version only, and that may be any since the known one.
        since = [
            set(media_in_guideline(one.text)) for one in open_half.guidelines(study) if one.version >= known_guideline
        ]
        self._held |= set.intersection(*since) if known_guideline and since else set()
        self._put_media(packet, self._lacking(media_in_guideline(open_half.guideline(study).text)))

    def _lacking(self, media: Iterable[str]) -> list[tuple[str, str, str, bytes]]:
        rows = []
        for one in dict.fromkeys(media):
            if one not in self._held:
                found = contents.medium(self._study, {"media": one})
                data, kind = self._shrink(found.read(), found.type)
                rows.append((one, kind, to_json(found.extent), data))
        return rows

    def _put_media(self, packet: File, rows: list[tuple[str, str, str, bytes]]) -> None:
        packet.run_many("INSERT OR IGNORE INTO media VALUES (?, ?, ?, ?)", rows)
        self._held.update(row[0] for row in rows)

    def load(self, task: str, fields: Collection[str] | None = None) -> TaskContent:
        """With the fields that raters see, unless others are named."""
        bodies = tasks.shown(self._study, task, self._shown if fields is None else fields)
        return TaskContent(bodies, self._lacking(tasks.media_in(bodies)))

    def put(self, packet: File, task: str, load: TaskContent) -> None:
        def number(body: Any) -> int:
            # By body, not by id: two systems that wrote the same text must not be told apart.
            digest = hashlib.sha256(to_json(body).encode()).digest()
            if digest not in self._numbers:
                self._numbers[digest] = contents.add(packet, body)
            return self._numbers[digest]

        self.written += 1
        self._put_media(packet, load.media)
        fields, *slots = map(number, load.bodies)
        sql = "INSERT INTO tasks (id, rater, position, fields, slots) VALUES (?, ?, ?, ?, ?)"
        packet.run(sql, task, self._rater.id, self.written, fields, to_json(slots))


def copy_state(source: File, target: File, entry: QueuedTask) -> None:
    """All that a task has besides what it shows. Judgments that the target has already stay."""
    if entry.state != "open":
        for judgment in sorted(judgments.of_task(source, entry.id), key=lambda one: one.revision):
            if not judgments.exists(target, judgment.id):
                judgments.append(target, judgment)
    sql = """
        UPDATE tasks SET suggested = ?1, seen = ?2, withdrawn = 0,
            lesson_read = ?4 OR (lesson_read AND lesson = ?3), lesson = ?3
        WHERE id = ?5
    """
    target.run(sql, entry.suggested, entry.seen, entry.lesson, entry.lesson_read, entry.id)


def has_drafts(packet: File) -> bool:
    return bool(packet.value("SELECT 1 FROM drafts LIMIT 1"))


def has_media(packet: File) -> bool:
    return bool(packet.value("SELECT 1 FROM media LIMIT 1"))


def carry_drafts(old: File, packet: File, *, replace: bool = True) -> None:
    """Keeps the drafts of another copy, but for tasks that left the packet or were judged elsewhere since."""
    sql = f"INSERT OR {'REPLACE' if replace else 'IGNORE'} INTO drafts VALUES (?, ?, ?)"
    for task, body, seconds in old.rows("SELECT task, body, seconds FROM drafts ORDER BY rowid"):
        kept = packet.value("SELECT 1 FROM tasks WHERE id = ?", task)
        if kept and len(judgments.of_task(old, task)) == len(judgments.of_task(packet, task)):
            packet.run(sql, task, body, seconds)
