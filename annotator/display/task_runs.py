"""Builds the runs of a task."""

from collections.abc import Collection

from annotator.display import text_pages
from annotator.display.run import Run
from annotator.model import transcript
from annotator.model.settings import Kind
from annotator.model.tasks import Media, Task, TextWithImages
from annotator.questions.form import Form


def _images(task: Task) -> dict[str, Media]:
    images: dict[str, Media] = {}
    for content in (*task.fields.values(), *task.outputs.values()):
        if isinstance(content, TextWithImages):
            images.update(content.images)
    return images


def _turns_of_output(form: Form, task: Task, slot: str) -> list[transcript.Turn]:
    """Return a slot's turns. An opening that repeats a field stays if it has steps, so that none changes its number."""
    text = str(task.outputs[slot])
    if not text.strip():
        return []
    shown = text_pages.turns_of_output(form, task, slot)
    if not any(field.kind is Kind.CHAT for field in form.fields):
        return shown
    whole = transcript.turns(text, transcript.ASSISTANT)
    return whole if len(transcript.steps(shown)) < len(transcript.steps(whole)) else shown


def build(form: Form, task: Task, cards: Collection[str]) -> dict[str, Run]:
    """Return the run of each of these cards."""
    images = _images(task)
    fields = {
        field.caption or field.name: text
        for field in form.fields
        if field.kind is not Kind.CHAT and isinstance(text := task.fields.get(field.name), str)
    }
    runs = {}
    for card in cards:
        if card.startswith("."):
            turns = text_pages.turns_of_field(form, task, card.removeprefix("."))
        else:
            turns = _turns_of_output(form, task, card)
        runs[card] = Run(turns, images, fields)
    return runs
