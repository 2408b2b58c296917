"""Decodes a task's images and clips, and sets its texts, while the task before it is being judged."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, assert_never

from PySide6.QtCore import QSize

from annotator.base.errors import AnnotatorError
from annotator.display import text_pages
from annotator.gui.viewers.image import DecodedImage, largest_screen
from annotator.gui.words import WORDING
from annotator.media.text.markup import RenderedText
from annotator.model.settings import Kind, medium_kind
from annotator.model.tasks import Content, Media, Task
from annotator.questions.form import Form

if TYPE_CHECKING:
    from annotator.gui.viewers.transcript.rows import RunRows
    from annotator.media.audio.audio_files import Clip


PREPARE_AFTER = 30  # Milliseconds after a task is shown, so that it is painted first.
# Of one task. More would be too much to hold twice.
_MOST_PIXELS = 100e6
_MOST_SECONDS = 600
_executor = ThreadPoolExecutor(1, "preparing")


@dataclass(slots=True)
class Decoded:
    """A task's images, clips and runs by the names of their cards, and the last error in decoding them."""

    pictures: dict[str, DecodedImage] = field(default_factory=dict)
    clips: dict[str, Clip] = field(default_factory=dict)
    runs: dict[str, RunRows] = field(default_factory=dict)
    problem: AnnotatorError | None = None


def _media(task: Task) -> dict[str, Media]:
    """Return a task's media by the names of their cards."""
    contents: dict[str, Content] = {f".{name}": content for name, content in task.fields.items()}
    contents.update(task.outputs)
    return {name: content for name, content in contents.items() if isinstance(content, Media)}


def _decode(form: Form, media: Mapping[str, Media], read: Callable[[str], bytes], screen: QSize) -> Decoded:
    """Decode media, the fields in the form's order and then the rest. `read` gives the bytes for a name."""
    decoded = Decoded()
    for name in [*(f".{form_field.name}" for form_field in form.fields), *media]:
        if name not in media or name in decoded.pictures or name in decoded.clips:
            continue
        try:
            match medium_kind(media[name].type):
                case Kind.IMAGE:
                    decoded.pictures[name] = DecodedImage.of(read(name), media[name].extent, screen)
                case Kind.AUDIO:
                    from annotator.media.audio import audio_files

                    decoded.clips[name] = audio_files.decode(read(name))
                case unknown:
                    assert_never(unknown)
        except AnnotatorError as error:
            decoded.problem = error
    if form.rating.match_loudness:
        from annotator.media.audio import loudness

        decoded.clips = loudness.levelled(decoded.clips)
    return decoded


def _runs(form: Form, task: Task, cards: Sequence[str]) -> dict[str, RunRows]:
    if not cards:
        return {}
    from annotator.display import task_runs
    from annotator.gui.viewers.transcript.rows import RunRows, usual_folds

    return {card: RunRows(run, usual_folds(run)) for card, run in task_runs.build(form, task, cards).items()}


class Preparer:
    """Decodes a task in the background before it is needed. It holds one task ahead at most."""

    def __init__(self, form: Form) -> None:
        self._form = form
        self._ahead: tuple[Task, Future[Decoded]] | None = None

    @property
    def has_work(self) -> bool:
        """Whether the study's tasks gain from being prepared. Plain text does not."""
        form = self._form
        kinds = {form_field.kind for form_field in form.fields}
        if form.outputs:
            kinds.add(form.outputs.kind)
        return bool(kinds - {Kind.TEXT})

    def begin(self, task: Task, run_cards: Sequence[str], draw: Callable[[RenderedText], object]) -> None:
        """Start preparing a task, unless it is too large. `draw` caches the formulas of a page.

        The bytes are read here, on the thread that has the file. A failure is left for `take` to meet.
        """
        media = _media(task)
        form = self._form
        pixels = sum(medium.extent[0] * medium.extent[1] for medium in media.values() if len(medium.extent) == 2)
        seconds = sum(medium.extent[0] for medium in media.values() if len(medium.extent) == 1)
        if (self._ahead and self._ahead[0] == task) or pixels > _MOST_PIXELS or seconds > _MOST_SECONDS:
            return

        screen = largest_screen()

        def work(data: dict[str, bytes]) -> Decoded:
            for page in text_pages.of_task(form, task, WORDING, run_cards):  # They and their formulas are cached.
                draw(page)
            decoded = _decode(form, media, data.__getitem__, screen)
            decoded.runs = _runs(form, task, run_cards)
            for rows in decoded.runs.values():
                for page in rows.run.first_pages():
                    draw(page)
            return decoded

        self._drop()
        with suppress(AnnotatorError):
            self._ahead = task, _executor.submit(work, {name: medium.read() for name, medium in media.items()})

    def _drop(self) -> None:
        if self._ahead:
            self._ahead[1].cancel()
        self._ahead = None

    def take(self, task: Task, run_cards: Sequence[str]) -> Decoded:
        """Return a task's decoded media, and the runs of these cards. What was not prepared is decoded now."""
        decoded = self._prepared(task)
        if decoded is None:
            media = _media(task)
            decoded = _decode(self._form, media, lambda name: media[name].read(), largest_screen())
        if list(decoded.runs) != list(run_cards):
            decoded.runs = _runs(self._form, task, run_cards)
        return decoded

    def _prepared(self, task: Task) -> Decoded | None:
        if self._ahead:
            prepared_task, future = self._ahead
            if prepared_task == task and not future.cancel():  # It has started, so waiting for it is quicker.
                self._ahead = None
                return future.result()
            if future.cancelled():
                self._ahead = None
        return None
