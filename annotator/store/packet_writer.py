"""Copies one rater's share of the open half into fresh packet files."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from annotator.model.packets import Cover
from annotator.model.tasks import Rater, media_in_guideline
from annotator.model.values import ids_to_json, to_json
from annotator.store import (
    contents,
    copy_stamps,
    guideline_versions,
    intakes,
    judgments,
    open_half,
    packet_headers,
    row_batches,
)
from annotator.store.file import File
from annotator.store.queue import QueuedTask
from annotator.store.sent_contents import SentContent, SentContents

MediaRow: TypeAlias = tuple[str, str, str, bytes]  # A medium's id, type, extent and bytes.
Shrink: TypeAlias = Callable[[bytes, str], tuple[bytes, str]]  # From a medium and its type to those that are sent.
_TASKS_AT_ONCE = 16_384
_OVERHEAD = 24_000  # Bytes that a task's rows can take in new pages of tables and indexes.


class TaskContent(NamedTuple):
    """What one task shows, as it is sent."""

    contents: list[SentContent]  # The fields, then each slot.
    media: list[MediaRow]  # The rows of those that the rater lacks.

    @property
    def size(self) -> int:
        """An upper estimate of the bytes that the task adds to a packet."""
        text_size = sum(len(content.body.encode()) for content in self.contents)
        media_size = sum(len(data) for _, _, _, data in self.media)
        return int(1.01 * (text_size + media_size)) + _OVERHEAD


class PacketWriter:
    """Writes one rater's tasks into packets. Rows go in the rater's own order, and contents are numbered anew by it.

    A scaled-down image keeps the id and the extent of its original, so marks are made in the original's pixels.
    Rows are written many at a time, so a packet is whole only after `flush`.
    """

    def __init__(
        self, study: File, rater: Rater, source: SentContents, shrink: Shrink, held: Iterable[str] = ()
    ) -> None:
        self._study = study
        self._rater = rater
        self._shrink = shrink
        self._held_media = set(held)
        self._source = source
        self._content_ids: dict[bytes, int] = {}  # By the hash of the body.
        self._new_contents: list[tuple[int, str]] = []  # This and the next two wait for `flush`.
        self._new_tasks: list[tuple[str, str, int, int, str]] = []
        self._new_states: list[QueuedTask] = []
        self._size_bound: int | None = None  # The most that the packet can take with those, where that is known.
        self.written = 0

    def begin(self, packet: File, cover: Cover, known_guideline: int = 0) -> None:
        """Start a file, with the text of the latest version of the guideline and of each that the rater lacks."""
        study = self._study
        rater = self._rater
        self._content_ids = {}
        self._size_bound = None
        self.written = 0
        packet_headers.write(packet, cover)
        open_half.set_meta(packet, "form", open_half.meta(study, "form"))
        open_half.put_rater(packet, rater)
        copy_stamps.carry(study, packet, rater.id)
        intakes.carry(study, packet, rater.id)
        versions = guideline_versions.every(study)
        for version in versions:
            is_needed = version.number > known_guideline or version is versions[-1]
            guideline_versions.add(packet, version if is_needed else version._replace(text=""))
        # A packet has the media of its latest version only, and that may be any since the known one.
        media_by_version = [
            set(media_in_guideline(guideline.text))
            for guideline in open_half.guidelines(study)
            if guideline.version >= known_guideline
        ]
        if known_guideline and media_by_version:
            self._held_media |= set.intersection(*media_by_version)
        self._put_media(packet, self._lacking_media(media_in_guideline(open_half.guideline(study).text)))

    def _lacking_media(self, media_ids: Iterable[str]) -> list[MediaRow]:
        rows = []
        for media_id in dict.fromkeys(media_ids):
            if media_id not in self._held_media:
                medium = contents.medium(self._study, {"media": media_id})
                data, media_type = self._shrink(medium.read(), medium.type)
                rows.append((media_id, media_type, to_json(medium.extent), data))
        return rows

    def _put_media(self, packet: File, rows: list[MediaRow]) -> None:
        packet.run_many("INSERT OR IGNORE INTO media VALUES (?, ?, ?, ?)", rows)
        self._held_media.update(row[0] for row in rows)

    def load(self, content_ids: Sequence[int]) -> TaskContent:
        """Read what a task shows, given the id of its fields and then that of each slot."""
        return next(self.load_each([content_ids]))

    def load_each(self, shown: Iterable[Sequence[int]]) -> Iterator[TaskContent]:
        """Do as `load` for many tasks. Texts are read ahead, and media only when their task's turn comes."""
        for task_contents in self._source.of_tasks(shown):
            media_ids = [medium for content in task_contents for medium in content.media]
            yield TaskContent(task_contents, self._lacking_media(media_ids) if media_ids else [])

    def has_room(self, packet: File, content: TaskContent, room: float) -> bool:
        """Tell whether a packet would stay within `room` bytes with a further task. If not, it is flushed."""
        if self._size_bound is None or self._size_bound + content.size > room:
            self.flush(packet)
            self._size_bound = packet.size
        return self._size_bound + content.size <= room

    def put(self, packet: File, task: str, content: TaskContent) -> None:
        """Append a task to the packet, with its contents and media."""
        if len(self._new_tasks) == _TASKS_AT_ONCE:
            self.flush(packet)
        elif len(self._new_contents) >= row_batches.SIZE:
            self._flush_contents(packet)
        self.written += 1
        if content.media:
            self._put_media(packet, content.media)
        fields, *slots = map(self._content_id, content.contents)
        self._new_tasks.append((task, self._rater.id, self.written, fields, ids_to_json(slots)))
        if self._size_bound is not None:
            self._size_bound += content.size

    def put_queued(self, packet: File, entry: QueuedTask, content: TaskContent) -> None:
        """Do as `put`, and copy all else that the task has."""
        self.put(packet, entry.id, content)
        if not entry.is_bare:
            self._new_states.append(entry)
            self._size_bound = None

    def _content_id(self, content: SentContent) -> int:
        # By body, not by id: two systems that wrote the same text must not be told apart.
        content_id = self._content_ids.get(content.digest)
        if content_id is None:
            content_id = len(self._content_ids) + 1
            self._content_ids[content.digest] = content_id
            self._new_contents.append((content_id, content.body))
        return content_id

    def flush(self, packet: File) -> None:
        """Write the rows of the tasks that were put since the last call."""
        self._flush_contents(packet)
        row_batches.insert_rows(packet, "tasks", ("id", "rater", "position", "fields", "slots"), self._new_tasks)
        copy_states(self._study, packet, self._new_states)
        self._new_tasks = []
        self._new_states = []

    def _flush_contents(self, packet: File) -> None:
        row_batches.write(packet, "INSERT INTO contents (id, body) {rows}", self._new_contents)
        self._new_contents = []


def copy_states(source: File, target: File, entries: Sequence[QueuedTask]) -> None:
    """Copy all that tasks have besides what they show. Judgments that the target has already stay."""
    judged = [entry.id for entry in entries if entry.state != "open"]
    revisions = [
        judgment
        for of_task in judgments.of_tasks(source, judged).values()
        for judgment in sorted(of_task, key=lambda judgment: judgment.revision)
    ]
    judgments.append_all(target, [judgment for judgment in revisions if not judgments.exists(target, judgment.id)])
    sql = """
        UPDATE tasks SET suggested = ?1, seen = ?2, withdrawn = 0, earlier = ?6,
            lesson_read = ?4 OR (lesson_read AND lesson = ?3), lesson = ?3
        WHERE id = ?5
    """
    rows = (
        (entry.suggested, entry.seen, entry.lesson, entry.lesson_read, entry.id, entry.earlier) for entry in entries
    )
    target.run_many(sql, rows)


def has_drafts(packet: File) -> bool:
    """Tell whether a packet has any unfinished answer."""
    return bool(packet.value("SELECT 1 FROM drafts LIMIT 1"))


def has_media(packet: File) -> bool:
    """Tell whether a packet has any image or clip."""
    return bool(packet.value("SELECT 1 FROM media LIMIT 1"))


def carry_drafts(old: File, packet: File, *, replace: bool = True) -> None:
    """Copy the drafts of another file, except on tasks that the packet lacks or that were judged elsewhere since."""
    sql = f"INSERT OR {'REPLACE' if replace else 'IGNORE'} INTO drafts VALUES (?, ?, ?)"
    for task, body, seconds in old.rows("SELECT task, body, seconds FROM drafts ORDER BY rowid"):
        has_task = packet.value("SELECT 1 FROM tasks WHERE id = ?", task)
        if has_task and len(judgments.of_task(old, task)) == len(judgments.of_task(packet, task)):
            packet.run(sql, task, body, seconds)
