"""Decodes a task's images and clips, and sets its texts, while the task before it is being judged."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field

from annotator.base.errors import AnnotatorError
from annotator.gui.viewers import text_pages
from annotator.gui.viewers.image import DecodedImage
from annotator.media.audio import audio_files, loudness
from annotator.media.audio.audio_files import Clip
from annotator.media.text.markup import RenderedText
from annotator.model.settings import Kind
from annotator.model.tasks import Content, Media, Task
from annotator.questions.form import Form

PREPARE_AFTER = 30  # Milliseconds after a task is shown, so that it is painted first.
_MOST_PIXELS, _MOST_SECONDS = 100e6, 600  # Of one task. More would be too much to hold twice.
_helper = ThreadPoolExecutor(1, "preparing")


@dataclass(slots=True)
class Decoded:
    """By the name of each card."""

    pictures: dict[str, DecodedImage] = field(default_factory=dict)
    clips: dict[str, Clip] = field(default_factory=dict)
    problem: AnnotatorError | None = None


def _media(task: Task) -> dict[str, Media]:
    every: dict[str, Content] = {**{f".{name}": one for name, one in task.fields.items()}, **task.outputs}
    return {name: one for name, one in every.items() if isinstance(one, Media)}


def _decode(form: Form, media: Mapping[str, Media], read: Callable[[str], bytes]) -> Decoded:
    found = Decoded()
    for name in [*(f".{one.name}" for one in form.fields), *media]:
        try:
            if name in media and media[name].type.startswith("image/"):
                found.pictures[name] = found.pictures.get(name) or DecodedImage.of(read(name), media[name].extent)
            elif name in media and name not in found.clips:
                found.clips[name] = audio_files.decode(read(name))
        except AnnotatorError as error:
            found.problem = error
    found.clips = loudness.levelled(found.clips) if form.rating.match_loudness else found.clips
    return found


class Preparer:
    """It holds one task ahead at most."""

    def __init__(self, form: Form) -> None:
        self._form = form
        self._ahead: tuple[Task, Future[Decoded]] | None = None

    @property
    def has_work(self) -> bool:
        """Plain text needs no preparing."""
        form = self._form
        return {Kind.TEXT} != {*(one.kind for one in form.fields), form.outputs.kind if form.outputs else Kind.TEXT}

    def begin(self, task: Task, draw: Callable[[RenderedText], object]) -> None:
        """The bytes are read here, on the thread that has the file. A failure is left for `take` to meet."""
        media = _media(task)
        form = self._form
        pixels = sum(one.extent[0] * one.extent[1] for one in media.values() if len(one.extent) == 2)
        seconds = sum(one.extent[0] for one in media.values() if len(one.extent) == 1)
        if (self._ahead and self._ahead[0] == task) or pixels > _MOST_PIXELS or seconds > _MOST_SECONDS:
            return

        def work(data: dict[str, bytes]) -> Decoded:
            for page in text_pages.of_task(form, task):  # They and their formulas are cached.
                draw(page)
            return _decode(form, media, data.__getitem__)

        self._drop()
        with suppress(AnnotatorError):
            self._ahead = task, _helper.submit(work, {name: one.read() for name, one in media.items()})

    def _drop(self) -> None:
        if self._ahead:
            self._ahead[1].cancel()
        self._ahead = None

    def take(self, task: Task) -> Decoded:
        if (ahead := self._ahead) and ahead[0] == task and not ahead[1].cancel():
            self._ahead = None
            return ahead[1].result()
        if ahead and ahead[1].cancelled():
            self._ahead = None
        media = _media(task)
        return _decode(self._form, media, lambda name: media[name].read())
