"""Renders each text of a task as a page."""

import re
from collections.abc import Collection, Iterator, Sequence

from annotator.display import list_pages
from annotator.display.phrases import Phrase, Wording, tr
from annotator.media.text import budget, diffs, markup
from annotator.media.text.formulas import FormulaDrawing
from annotator.media.text.markup import RenderedText
from annotator.model import transcript
from annotator.model.settings import Field, Kind, Outputs
from annotator.model.tasks import Task
from annotator.questions.form import Form

_MOST_SHADED_TURNS = 1000  # With a whole budget. Each is a table to Qt.
_FORMULA_NUMBER = re.compile(r'(?<=<img src="formula:)\d+')


def _role(role: str) -> Phrase:
    return {"user": tr("User"), "assistant": tr("Assistant"), "system": tr("System"), "tool": tr("Tool")}[role]


def _shared_chat(form: Form, task: Task) -> str | None:
    """Return the name of the field whose turns each system answered, one by one, if there is one."""
    if not (form.outputs and form.outputs.kind is Kind.CHAT):
        return None
    return next(
        (field.name for field in reversed(form.fields) if field.kind is Kind.CHAT and field.name in task.fields), None
    )


def _share(task: Task) -> float:
    """Give each text of a task its share of the budget."""
    contents = [*task.fields.values(), *task.outputs.values()]
    return budget.share_among(sum(isinstance(content, str) for content in contents))


def _page(text: str, settings: Field | Outputs, wording: Wording, source: bool, share: float) -> RenderedText:
    kind = settings.kind
    language = settings.language
    if not text.strip():
        return RenderedText(f'<p class="muted"><i>{wording.html(tr("This is empty."))}</i></p>')
    if kind is Kind.LIST:
        return list_pages.page(text, settings, wording, source=source)
    if diffs.is_patch(text) or (kind is Kind.CODE and language in diffs.LANGUAGES):
        return markup.code(text) if source else markup.patch(text, share=share)
    if kind is Kind.CODE:
        return markup.code(text, language, share=share)
    return markup.markdown(text, share=share) if kind is Kind.MARKDOWN and not source else markup.plain(text)


def _renumbered(html: str, first: int) -> str:
    """Number a turn's formulas from `first` on."""
    return _FORMULA_NUMBER.sub(lambda number: str(first + int(number[0])), html)


def _chat(
    turns: Sequence[transcript.Turn], wording: Wording, share: float, *, source: bool, shaded: bool
) -> RenderedText:
    texts = tuple(turn.content for turn in turns)
    turn_pages = tuple(map(markup.plain, texts)) if source else markup.markdown_parts(texts, share=share)
    shaded = shaded and len(turns) <= _MOST_SHADED_TURNS * share
    parts = []
    drawings: list[FormulaDrawing] = []
    for turn, page in zip(turns, turn_pages, strict=True):
        html = _renumbered(page.html, len(drawings))
        drawings += page.drawings
        if len(turns) > 1:
            html = f'<p class="role">{wording.html(_role(turn.role))}</p>{html}'
        parts.append(markup.boxed("asked", html) if shaded and turn.role != "assistant" else html)
    fallback = next((page.fallback for page in turn_pages if page.fallback), None)
    return RenderedText("".join(parts), drawings, fallback)


def turns_of_field(form: Form, task: Task, name: str) -> list[transcript.Turn]:
    """Return the turns that a chat field shows."""
    turns = transcript.turns(str(task.fields[name]), "user")
    return transcript.opening(turns) if name == _shared_chat(form, task) else turns


def turns_of_output(form: Form, task: Task, slot: str) -> list[transcript.Turn]:
    """Return the turns that a slot shows: its answers, between the turns that asked."""
    shared = _shared_chat(form, task)
    asked = transcript.turns(str(task.fields[shared]), "user") if shared else []
    return transcript.conversation(asked, transcript.turns(str(task.outputs[slot]), "assistant"))


def of_field(form: Form, task: Task, name: str, wording: Wording, source: bool) -> RenderedText:
    """Render a field of a task, or with `source` its source."""
    field = next(candidate for candidate in form.fields if candidate.name == name)
    text = str(task.fields[name])
    if field.kind is not Kind.CHAT:
        return _page(text, field, wording, source, _share(task))
    return _chat(turns_of_field(form, task, name), wording, _share(task), source=source, shaded=False)


def of_output(form: Form, task: Task, slot: str, wording: Wording, source: bool) -> RenderedText:
    """Render an output of a task, or with `source` its source."""
    assert form.outputs
    text = str(task.outputs[slot])
    if form.outputs.kind is not Kind.CHAT or not text.strip():
        return _page(text, form.outputs, wording, source, _share(task))
    return _chat(turns_of_output(form, task, slot), wording, _share(task), source=source, shaded=True)


def of_task(form: Form, task: Task, wording: Wording, except_cards: Collection[str] = ()) -> Iterator[RenderedText]:
    """Yield the formatted page of every text in a task, except for those of some cards."""
    for field in form.fields:
        if isinstance(task.fields.get(field.name), str) and f".{field.name}" not in except_cards:
            yield of_field(form, task, field.name, wording, False)
    for slot, output in task.outputs.items():
        if isinstance(output, str) and slot not in except_cards:
            yield of_output(form, task, slot, wording, False)
