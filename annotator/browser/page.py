"""Turns a packet into a page, task by task."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from annotator.browser import cards, document, form_data, page_words
from annotator.browser.media_table import MediaTable
from annotator.browser.return_file import lesson_hash
from annotator.model.packets import PacketKind
from annotator.model.seats import CODE_LETTERS
from annotator.model.settings_reader import Section
from annotator.model.tasks import SEEN_ANSWER, Judgment
from annotator.model.values import to_json
from annotator.questions import form_news
from annotator.questions.form import NO_TASK, Form
from annotator.questions.form_changes import SENTENCES
from annotator.questions.form_reader import read_form
from annotator.rater import practice_feedback
from annotator.store import copy_stamps, guideline_versions, intakes, judgments, open_half, packet_headers, returns
from annotator.store.file import File
from annotator.store.queue import Queue, QueuedTask

_SIZE_MARGIN = 200  # Bytes by which the cover can grow before the page is written.


@dataclass(frozen=True, slots=True)
class PracticeResult:
    """How a rater did in a practice task, as far as their work is collected."""

    task: str
    pass_mark: float
    is_done: bool
    score: float | None  # None for a declined task, which does not count.


def practice_results(form: Form, queue: Queue, entries: Iterable[QueuedTask]) -> list[PracticeResult]:
    """Return the results of the practice among some tasks. A later page needs those of the tasks that it lacks."""
    results = []
    for entry in entries:
        if (pass_mark := _pass_mark(entry)) is not None:
            lesson = practice_feedback.lesson_of(form, queue, entry)
            results.append(PracticeResult(entry.id, pass_mark, entry.state != "open", lesson.score if lesson else None))
    return results


def _pass_mark(entry: QueuedTask) -> float | None:
    """Return the pass mark of a practice task, and None for any other."""
    pass_mark: float | None = json.loads(entry.lesson)["pass_mark"] if entry.lesson else None
    return pass_mark


@dataclass(frozen=True, slots=True)
class PagePlace:
    """Where a page stands among its rater's files."""

    name: str  # Of its file.
    first_name: str  # Of the page that began its batches, and replaced all files before it.
    first_number: int = 1
    is_later: bool = False  # Whether the rater has had a page or a packet before.
    queue: Sequence[QueuedTask] = ()  # All the rater's tasks, in this page or not.
    earlier_pages: Mapping[str, str] = field(default_factory=dict)  # The name of the batch that has a task, by its id.
    practice: Sequence[PracticeResult] = ()


def _mention(task: QueuedTask) -> dict[str, Any]:
    """Return what a page is told of an open task that it lacks."""
    return {"id": task.id, "earlier": json.loads(task.earlier)} if task.earlier else {"id": task.id}


@dataclass(frozen=True, slots=True)
class PreparedTask:
    """A task as a page holds it."""

    position: int
    entry: dict[str, Any]  # What the page has to know of it before it is shown.
    block: str
    media: list[str]  # The blocks of the media that the page lacks so far.
    size: int  # The bytes that it adds to the page.


class PageBuilder:
    """Builds the page of a packet that has its form, its rater and its guideline. Tasks are added one by one."""

    def __init__(self, packet: File, place: PagePlace) -> None:
        self._place = place
        self._left_out = {task.id: task for task in place.queue}
        self._packet = packet
        root = Section(open_half.meta(packet, "form"), str(packet.path))
        self._form = read_form(root, root.section("outputs"))
        self._rater = packet_headers.read(packet).rater
        self._queue = Queue(packet, self._rater)
        self._guideline_ids = guideline_versions.ids(packet)
        self._media = MediaTable(self._form)
        self._entries: dict[int, dict[str, Any]] = {}  # By position.
        self._slot_sets: set[str] = set()
        self._study = self._study_data() | {
            "page_name": place.name,
            "sending": {"number": place.first_number, "name": place.first_name},
            "is_later": place.is_later,
            "earlier_practice": [asdict(result) for result in place.practice],
        }
        self._blocks = [
            document.json_block("languages", page_words.languages()),
            *self._media.keep(self._media.take_new()),
        ]
        self.size = document.size_of(self._parts()) + _SIZE_MARGIN

    def _study_data(self) -> dict[str, Any]:
        """Return what the page knows of its study and its rater."""
        packet = self._packet
        form = self._form
        guideline = open_half.guideline(packet)
        return {
            "title": form.title,
            "name": packet_headers.holder(packet),
            "code_letters": CODE_LETTERS if copy_stamps.is_seat(packet, self._rater) else None,
            "form": form_data.of_form(form),
            "news": [self._news_since(version) for version in range(form.version)],
            "rating": asdict(form.rating),
            "care": asdict(form.care),
            "guidelines": {str(number): version for number, version in self._guideline_ids.items()},
            "guideline": {
                "id": self._guideline_ids.get(guideline.version),
                "version": guideline.version,
                "html": self._markdown(guideline.text),
                "html_since": self._changed_guidelines(),
            },
            "intake": {
                "consent": form.intake.consent,
                "consent_html": self._markdown(form.intake.consent),
                "form": form_data.of_form(form.intake_form),
                "cells": form_data.of_task(form.intake_form, NO_TASK),
                "always_asked": [name for name, question in form.intake.questions.items() if not question.when],
            },
            "intakes": [
                {name: getattr(signed, name) for name in ("id", "revision", "consent", "answers", "created")}
                for signed in intakes.every(packet, self._rater)
            ],
        }

    def _markdown(self, text: str) -> str:
        return cards.guideline_html(text, self._packet, self._media) if text.strip() else ""

    def _changed_guidelines(self) -> dict[str, str]:
        """Render the guideline under what is new in it, for each earlier version that the rater may know, by its id."""
        versions = guideline_versions.every(self._packet) if self._place.is_later else []
        return {
            known.id: cards.guideline_html(versions[-1].text, self._packet, self._media, known.text, known.number)
            for known in versions[:-1]
            if known.text
        }

    def _news_since(self, version: int) -> list[dict[str, str]]:
        """List what a rater is told who last answered this version of the questions."""
        return [
            {"prompt": change.prompt, "sentence": SENTENCES[change.kind], "label": change.label, "other": change.other}
            for change in form_news.since(self._form, version, None, str(self._packet.path))
        ]

    def _judgment_data(self, judgment: Judgment) -> dict[str, Any]:
        """Return a judgment as the page keeps it. Its guideline goes by id, since a restore can change the number."""
        copied = ("id", "task", "replaces", "revision", "skipped", "answers", "flags", "note", "seconds", "created")
        data = {name: getattr(judgment, name) for name in (*copied, "declined", "form_version")}
        return data | {"guideline": self._guideline_ids.get(judgment.guideline or 0)}

    def prepare(self, task_id: str) -> PreparedTask:
        """Render a task of the packet. The page has it only once it is added."""
        form = self._form
        queued = self._queue.entry(task_id)
        assert queued
        task = self._queue.task(queued)
        revisions = sorted(judgments.of_task(self._packet, task_id), key=lambda judgment: judgment.revision)
        rare = {
            "judgments": [self._judgment_data(judgment) for judgment in revisions],
            "lesson": queued.lesson and lesson_hash(queued.lesson),
            "lesson_read": bool(queued.lesson_read),
            "answer_seen": queued.seen == SEEN_ANSWER,
            "earlier": json.loads(queued.earlier or "{}"),
        }
        slots = "".join(task.slots)
        entry = {
            "id": task_id,
            "fingerprint": returns.fingerprint(self._packet, PacketKind.TASKS, task_id),
            "slots": slots,
            "pass_mark": _pass_mark(queued),
        } | {name: value for name, value in rare.items() if value}
        shown = {
            "cards": cards.of_task(form, task, self._media),
            "cells": form_data.of_task(form, task),
            "lesson": form_data.of_lesson(form, task, queued.lesson) if queued.lesson else None,
            "headline": "" if form.care.warning else task.headline,
            "suggested": bool(task.suggested),
        }
        block = document.json_block(f"task-{task_id}", shown)
        media = self._media.take_new()
        size = document.size_of([block, *media, to_json(entry).replace("<", "\\u003c"), ","])
        if slots not in self._slot_sets:
            size += len(to_json(page_words.key_table(form, [slots])["by_slots"]))
        if task_id in self._left_out and queued.state == "open":
            size -= len(to_json(_mention(queued))) + 1
        return PreparedTask(queued.position, entry, block, media, size)

    def add(self, prepared: PreparedTask) -> None:
        """Put a task into the page. Tasks keep the packet's order."""
        self._entries[prepared.position] = prepared.entry
        self._left_out.pop(prepared.entry["id"], None)
        self._slot_sets.add(prepared.entry["slots"])
        self._blocks += [prepared.block, *self._media.keep(prepared.media)]
        self.size += prepared.size

    def _tasks_left_out(self) -> dict[str, Any]:
        """Count the collected tasks that the page lacks, and list the open ones by page. Later pages have no name."""
        by_page = defaultdict(list)
        for task in self._left_out.values():
            if task.state == "open":
                by_page[self._place.earlier_pages.get(task.id, "")].append(_mention(task))
        return {
            "finished_elsewhere": sum(task.state != "open" for task in self._left_out.values()),
            "elsewhere": [{"name": name, "tasks": tasks} for name, tasks in by_page.items()],
        }

    def _parts(self) -> list[str]:
        cover = packet_headers.read(self._packet)
        delivery = {name: getattr(cover, name) for name in ("number", "follows", "more", "id", "earlier")}
        identity = {"study": cover.study, "rater": cover.rater, "cover": delivery}
        return [
            document.start(self._form.title),
            document.json_block("study", self._study | identity | self._tasks_left_out()),
            document.json_block("keys", page_words.key_table(self._form, self._slot_sets)),
            *self._blocks,
            document.json_block("queue", [self._entries[position] for position in sorted(self._entries)]),
            document.json_block("end", True),  # So that the page can tell whether its file was cut short.
            document.END,
        ]

    def write(self, path: Path) -> None:
        """Write the page, with the cover that the packet has now."""
        with path.open("w", encoding="utf-8", newline="") as file:
            file.writelines(self._parts())
