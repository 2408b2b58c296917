"""Finds the parts that questions are asked for, and the passages that outputs cite, in the cards of a task.

A card is named by its slot, or by its field with a dot before it, since a field may be called "A".
"""

from collections.abc import Sequence
from typing import NamedTuple

from annotator.display import list_pages, text_pages
from annotator.display.phrases import Wording
from annotator.media.text import citations
from annotator.media.text.citations import Citation
from annotator.media.text.word_diff import Span
from annotator.model import entries, parts
from annotator.model.parts import Each, PartKind
from annotator.model.sentences import SplitText
from annotator.model.settings import Field, Kind, Outputs
from annotator.model.tasks import Task
from annotator.questions.form import Form

_CITING_KINDS = (Kind.TEXT, Kind.MARKDOWN, Kind.CHAT, Kind.LIST)


def _asked(form: Form) -> set[Each]:
    return set(form.each.values())


def passages_field(form: Form) -> str:
    """Return the name of the list that citations refer to, or "".

    It is a list that is named as passages, or else the first that is neither asked about nor named as something else.
    """
    lists = [Each(PartKind.ENTRY, field.name) for field in form.fields if field.kind is Kind.LIST]
    named = [each for each in lists if parts.noun(each) == "passage"]
    unnamed = [each for each in lists if parts.noun(each) == "entry" and each not in _asked(form)]
    return next((each.field for each in named + unnamed), "")


def checklist_fields(form: Form) -> set[str]:
    """Return the lists that a checklist shows in place of a card. Passages keep theirs if sentences are judged too."""
    asked = _asked(form)
    names = {each.field for each in asked if each.kind is PartKind.ENTRY and each.field}
    if any(each.kind is PartKind.SENTENCE for each in asked):
        names.discard(passages_field(form))
    return names


class LocatedParts(NamedTuple):
    """A card's source text, with the place of each sentence or entry and of each citation in it."""

    source: str
    spans: Sequence[Span]
    citations: Sequence[Citation]


class CardParts:
    """What a form's questions and lists mean for each card."""

    def __init__(self, form: Form) -> None:
        self._form = form
        self._asked = {each.field: each for each in _asked(form)}
        self.passages_card = f".{name}" if (name := passages_field(form)) else ""

    def settings(self, name: str) -> Field | Outputs:
        """Return the settings of what a card shows."""
        if name.startswith("."):
            return next(field for field in self._form.fields if field.name == name[1:])
        assert self._form.outputs
        return self._form.outputs

    def each(self, name: str) -> Each | None:
        """Return the parts of a card that a question is asked for, if one is."""
        return self._asked.get(name[1:] if name.startswith(".") else "")

    def is_marked_transcript(self, name: str) -> bool:
        """Tell whether a card shows a chat in which spans are marked."""
        field = name[1:] if name.startswith(".") else ""
        return self.settings(name).kind is Kind.CHAT and self._form.marks_transcript(field)

    def can_cite(self, name: str) -> bool:
        """Tell whether a card's text can cite passages: an output, or a field whose sentences are judged."""
        is_answer = not name.startswith(".") or (self.each(name) is not None and name != self.passages_card)
        return is_answer and self.settings(name).kind in _CITING_KINDS and not self.is_marked_transcript(name)

    def locate(self, task: Task, name: str, wording: Wording, *, cites: bool) -> LocatedParts:
        """Find the parts of a card's text, and with `cites` its citations."""
        content = task.fields[name[1:]] if name.startswith(".") else task.outputs[name]
        settings = self.settings(name)
        source = str(content)
        spans = content.sentences if isinstance(content, SplitText) and self.each(name) else ()
        if settings.kind is Kind.LIST:
            _, source, spans = list_pages.of_list(source, settings, wording)
        elif settings.kind is Kind.CHAT and not name.startswith("."):
            source = "\n\n".join(turn.content for turn in text_pages.turns_of_output(self._form, task, name))
        if not cites:
            return LocatedParts(source, spans, [])
        passages = entries.read(str(task.fields.get(self.passages_card[1:], "")))
        cited = citations.find(source, len(passages))
        if settings.kind is Kind.LIST:  # An entry's own number is none.
            starts = {start for start, _ in spans}
            cited = [citation for citation in cited if citation.span[0] not in starts]
        return LocatedParts(source, spans, cited)
