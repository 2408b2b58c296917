"""The window's words in the user's language, and what it calls the things that a study names in code."""

import sys
from collections.abc import Iterator, Mapping
from html import escape
from string import Formatter
from typing import TypeVar

from PySide6.QtCore import QLocale

from annotator.base.catalogs import ENGLISH
from annotator.base.errors import AnnotatorError
from annotator.base.messages import CONTEXT, Count, Cure, JoinedMessage, Message
from annotator.base.messages import tr_noop as tr_noop
from annotator.display.phrases import Phrase, Wording
from annotator.gui import text_direction
from annotator.gui.language import spoken
from annotator.media.text.direction import RIGHT_TO_LEFT
from annotator.model.cases import Cause, Reason
from annotator.model.commands import PRINTED_KEYS, PRINTED_MAC_KEYS
from annotator.model.tasks import Flag, Task
from annotator.model.values import NOT_APPLICABLE, Value
from annotator.questions.base import Question
from annotator.questions.form import Form

K = TypeVar("K")
_COUNTS = ("n", "done", "all")  # The places whose numbers have separators.


class Translated(Mapping[K, str]):
    """A table of constants that are marked with `tr_noop`. Each is translated when it is looked up."""

    def __init__(self, english: Mapping[K, str]) -> None:
        self._english = english

    def __getitem__(self, key: K) -> str:
        return tr(self._english[key])

    def __iter__(self) -> Iterator[K]:
        return iter(self._english)

    def __len__(self) -> int:
        return len(self._english)


def _fill_in(text: str, values: Mapping[str, object]) -> str:
    """Put values into a translated text, with the language's separators and direction."""
    if spoken() is not ENGLISH:
        values = {name: str(value) for name, value in values.items()}
        if QLocale(spoken().code).decimalPoint() == ",":
            swapped = str.maketrans(",.", ".,")
            values |= {name: str(values[name]).translate(swapped) for name in _COUNTS if name in values}
        if spoken().right_to_left:
            text = text_direction.sentence(text)
            values = {name: text_direction.isolated(str(value)) for name, value in values.items()}
    return text.format(**values) if values else text


def tr(text: str, /, **values: object) -> str:
    """Translate a text, and fill its named places with the values."""
    return _fill_in(spoken().text(text), values)


def trn(singular: str, plural: str, number: int, /, **values: object) -> str:
    """Translate a text in the plural form for a number. `{n}` stands for the number."""
    return _fill_in(spoken().counted(singular, plural, number), {"n": f"{number:,}", **values})


def translate(words: Phrase | str) -> str:
    """Translate a phrase from below the window. A plain string is returned as it is."""
    return words if isinstance(words, str) else _fill_in(words.template(spoken()), words.values)


WORDING = Wording(text=translate, html=lambda phrase: escape(translate(phrase)))


class _ArgumentFormatter(Formatter):
    """Fills a template with arguments that are retold in their turn."""

    def __init__(self, *, isolate: bool) -> None:
        self._isolate = isolate

    def format_field(self, value: object, format_spec: str) -> str:
        text = format(value, format_spec) if format_spec else retold(str(value))
        return text_direction.isolated(text) if self._isolate else text


def _fill_template(translation: str, *arguments: object) -> str:
    """Put arguments into a template's translation. In a right-to-left one, each keeps its own direction."""
    right_to_left = bool(RIGHT_TO_LEFT.search(translation))
    if right_to_left:
        translation = text_direction.sentence(translation)
    return _ArgumentFormatter(isolate=right_to_left).format(translation, *arguments)


def retold(text: str | AnnotatorError) -> str:
    """Return a message from below the window in the user's language, with each cure worded for the window.

    A plain string is returned as it is.
    """
    if isinstance(text, AnnotatorError):
        return retold(str(text))
    if isinstance(text, JoinedMessage):
        parts = (retold(str(part)) for part in text.arguments)
        return text.separator.join(filter(None, parts))
    if isinstance(text, Message):
        template = text.window if isinstance(text, Cure) else text.template
        return _fill_template(spoken().text(template, CONTEXT), *text.arguments)
    if isinstance(text, Count):
        singular = f"{{0}} {text.noun}"
        translation = spoken().counted(singular, f"{singular}s", text.number, CONTEXT)
        return _fill_template(translation, f"{text.number:,}")
    return text


_DEFAULT_PAIR_CAPTIONS = {
    tr_noop("A is better"),
    tr_noop("B is better"),
    tr_noop("About the same"),
    tr_noop("Both are bad"),
}


def caption_of(question: Question, caption: str) -> str:
    """Return an option's caption. A pair's default captions are translated, unless the lead has reworded any."""
    is_default = question.level.of_pairs and all(
        option.caption in _DEFAULT_PAIR_CAPTIONS for option in question.options
    )
    return tr(caption) if is_default else caption


def describe_answer(form: Form, name: str, value: Value, task: Task | None = None) -> str:
    """Return an answer in words. The study's own captions, and what people typed, are never translated."""
    question = form.questions[name]
    if value is None:
        return tr("No answer")
    if value is NOT_APPLICABLE:
        return tr("Not applicable")
    if value == []:
        return tr("Nothing to mark") if question.mark_unit else tr("None of these")
    if question.mark_unit and spoken() is not ENGLISH:
        if len(value) > 2:
            return trn("{n} mark", "{n} marks", len(value))
        return "; ".join(f"{label}: {retold(place)}"[:80] for label, place in question.describe_marks(value))
    caption = None
    if task and question.own_fields:
        caption = next((option.caption for option in question.offered(task) if option.value == value), None)
    return caption or caption_of(question, form.describe(name, value))


def headline(form: Form, task: Task) -> str:
    """Return the words that a task is known by in a list. A content warning keeps them hidden."""
    return tr("Covered") if form.care.warning else task.headline


def duration(seconds: float) -> str:
    """Return a length of time in seconds, minutes or hours, whichever reads best."""
    if seconds < 90:
        return tr("{n} s", n=f"{seconds:.0f}")
    if seconds < 5400:
        return tr("{n} min", n=f"{seconds / 60:.0f}")
    return tr("{n} h", n=f"{seconds / 3600:.1f}")


FLAGS = Translated(
    {Flag.UNSURE: tr_noop("Unsure"), Flag.BAD_ITEM: tr_noop("Bad item"), Flag.ESCALATE: tr_noop("Expert asked")}
)
REASONS = Translated(
    {
        Reason.DISAGREEMENT: tr_noop("Disagreement"),
        Reason.UNSURE: tr_noop("Unsure"),
        Reason.BAD_ITEM: tr_noop("Bad item"),
        Reason.ESCALATE: tr_noop("Expert asked"),
        Reason.SKIPPED: tr_noop("Skipped"),
        Reason.ANSWER: tr_noop("Watched answer"),
        Reason.METADATA: tr_noop("Watched item"),
        Reason.AUDIT: tr_noop("Audit"),
        Reason.REQUESTED: tr_noop("Sent by the lead"),
        Reason.CHANGED: tr_noop("Changed since its ruling"),
        Reason.CONFLICT: tr_noop("Experts differ"),
    }
)
_KEYS = PRINTED_MAC_KEYS if sys.platform == "darwin" else PRINTED_KEYS


def cap(key: str) -> str:
    """Return a key as it is printed on a keyboard."""
    printed = "+".join(tr(_KEYS[part]) if part in _KEYS else part for part in key.split("+"))
    return text_direction.isolated(printed) if spoken().right_to_left and not printed[-1:].isalnum() else printed


CAUSES = Translated(
    {
        Cause.SLIP: tr_noop("A slip"),
        Cause.GUIDELINE_GAP: tr_noop("A gap in the guideline"),
        Cause.AMBIGUOUS_ITEM: tr_noop("An ambiguous item"),
        Cause.BROKEN_ITEM: tr_noop("A broken item"),
    }
)
