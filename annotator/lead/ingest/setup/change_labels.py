"""Applies the label options of `configure` to a table of settings."""

import shlex
from collections.abc import Iterable, Mapping
from copy import deepcopy
from typing import Any

from annotator.base.errors import InputError
from annotator.base.messages import Cure, Message
from annotator.base.words import listed, quoted, suggestion
from annotator.lead.core import settings
from annotator.questions import label_edits
from annotator.questions.base import Question
from annotator.questions.form import Form
from annotator.questions.label_edits import LabelEdits


def _names(given: str | Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(map(str, given))


class _LabelEditor:
    """Edits a table of settings, one label at a time."""

    def __init__(
        self, table: Mapping[str, Any], history: Form, question: str | None, credits: Mapping[str, float]
    ) -> None:
        self.table = deepcopy(dict(table))
        self._history = history
        self._chosen = question
        self._credits = dict(credits)

    def _questions(self) -> list[Question]:
        """Return the questions that an edit may be meant for, as the edits so far have left them."""
        questions = settings.read(self.table, settings.UNNAMED).form.questions
        with_labels = {name: question for name, question in questions.items() if question.labels.entries}
        if not with_labels:
            raise InputError("No question has labels. Only choices, and marks such as boxes and spans, have them.")
        if self._chosen is None:
            return list(with_labels.values())
        if self._chosen not in with_labels:
            raise InputError(
                f"No question with labels is {quoted(self._chosen)}. {suggestion(self._chosen, with_labels)}"
            )
        return [with_labels[self._chosen]]

    @staticmethod
    def _only(questions: list[Question]) -> Question:
        if len(questions) > 1:
            names = listed(question.name for question in questions)
            raise InputError(
                Message("Several questions fit: {0}. {1}", names, Cure("Name one with --question.", window=""))
            )
        return questions[0]

    def _find(self, *labels: str) -> tuple[Question, list[str]]:
        """Return the one question that has these labels, and their values."""
        questions = self._questions()
        for label in labels:
            known = sorted({value for question in questions for value in question.labels.stored_values})
            questions = [other for other in questions if other.labels.parse(label) in other.labels.stored_values]
            if not questions:
                raise InputError(f"There is no label {quoted(label)} here. {suggestion(label, known)}")
        question = self._only(questions)
        return question, [question.labels.parse(label) for label in labels]

    def _table_of(self, question: Question) -> dict[str, Any]:
        table: dict[str, Any] = next(table for table in self.table["questions"] if table["name"] == question.name)
        table.setdefault("options", question.labels.values[:])  # Marks have one label by default.
        return table

    @staticmethod
    def _require_unmerged(question: Question, value: str) -> None:
        if (host := question.labels.counts_as(value)) != value:
            raise InputError(f"{quoted(value)} is merged into {quoted(host)}. Name that, or undo the merge first.")

    def _credit_table(self, question: Question) -> dict[str, Any]:
        """Write out what each of a question's labels earns, by its value, and return that table."""
        credits = dict(question.credits or {})
        self._table_of(question)["credit"] = credits
        return credits

    def _give_credit(self, question: Question, value: str) -> None:
        """Give a label that is about to be offered its credit, or ask for it.

        `good` decides it for a label that was merged, and where it is empty, since every label is then a fault.
        """
        if question.credits is None or value in question.credits:
            return
        names = [name for name in self._credits if question.labels.parse(name) == value]
        is_new = value not in question.labels.stored_values
        if names:
            self._credit_table(question)[value] = self._credits[names[0]]
        elif "credit" in self._table_of(question) or question.good is None or (question.good and is_new):
            cure = Cure("Add --credit {0}, or another number from 0 to 1.", shlex.quote(f"{value}=0.5"), window="")
            problem = "{0} is scored, so {1} needs a credit: what that answer earns. {2}"
            raise InputError(Message(problem, quoted(question.name), quoted(value), cure))

    def set_credits(self) -> None:
        """Set the credits that were given, all at once."""
        if not self._credits:
            return
        question, values = self._find(*self._credits)
        if not question.each:
            raise InputError(f"{quoted(question.name)} is not asked for each part, so its labels have no credit.")
        table = self._credit_table(question)
        for value, share in zip(values, self._credits.values(), strict=True):
            self._require_unmerged(question, value)
            table[value] = share
        for merged, host in question.labels.with_merged():
            if table.get(merged.value) != table.get(host.value):
                table.pop(merged.value, None)

    def add(self, label: str) -> None:
        question = self._only(self._questions())
        value = question.labels.parse(label.strip())
        if value not in question.labels.stored_values:
            self._give_credit(question, value)
            self._table_of(question)["options"].append(value)
            return
        self._require_unmerged(question, value)
        if value in (option.value for option in question.active_options):
            raise InputError(f"{quoted(question.name)} has the label {quoted(value)} already. Add another.")
        label_edits.update(self._table_of(question), value, retired=False)

    def unmerge(self, label: str) -> None:
        question, (value,) = self._find(label)
        merged = question.labels.spellings(value)[1:]
        if not merged:
            raise InputError(f"{quoted(value)} is not merged with any label, so there is nothing to undo.")
        for freed in [value] if value in merged else merged:
            self._give_credit(self._find(freed)[0], freed)
            label_edits.unmerge(self._table_of(question), freed, self._history.order_with(question.name, freed))

    def merge(self, label: str, into: str) -> None:
        question, (value, host) = self._find(label, into)
        if value == host:
            raise InputError(f"{quoted(value)} cannot be merged into itself. Name two labels.")
        self._require_unmerged(question, value)
        self._require_unmerged(question, host)
        credits = question.credits
        if credits and "credit" in self._table_of(question) and credits[value] != credits[host]:
            table = self._credit_table(question)  # Its answers earn what those of the host do from now on.
            for spelling in question.labels.spellings(value):
                table.pop(spelling, None)
        label_edits.merge(self._table_of(question), value, host)

    def retire(self, label: str) -> None:
        question, (value,) = self._find(label)
        self._require_unmerged(question, value)
        label_edits.update(self._table_of(question), value, retired=True)


def edited(table: Mapping[str, Any], history: Form, edits: LabelEdits) -> dict[str, Any]:
    """Return a copy of a table of settings with the edits made. `history` is the study's form."""
    if unknown := sorted(set(edits) - set(LabelEdits.__annotations__)):
        raise InputError(
            f"configure has no option {quoted(unknown[0])}. {suggestion(unknown[0], LabelEdits.__annotations__)}"
        )
    merges = edits.get("merge", {})
    if not isinstance(merges, Mapping):
        raise InputError('Give `merge` as a mapping, such as {"refund": "billing"} to merge refund into billing.')
    credits = edits.get("credit", {})
    if not isinstance(credits, Mapping):
        raise InputError('Give `credit` as a mapping, such as {"partly": 0.5}.')
    credits = {str(label).strip(): share for label, share in credits.items()}
    editor = _LabelEditor(table, history, edits.get("question"), credits)
    for label in _names(edits.get("add_label", ())):
        editor.add(label)
    for label in _names(edits.get("unmerge", ())):
        editor.unmerge(label)
    editor.set_credits()
    for label, into in merges.items():
        editor.merge(str(label), str(into))
    for label in _names(edits.get("retire", ())):
        editor.retire(label)
    return editor.table
