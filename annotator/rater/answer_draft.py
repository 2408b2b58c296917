"""The answers, flags and note on screen, before they are submitted."""

from dataclasses import replace

from annotator.model.tasks import Draft, Flag, Task
from annotator.model.values import Cell, Value
from annotator.questions.form import Form


class AnswerDraft:
    def __init__(self, form: Form, task: Task | None = None, draft: Draft | None = None) -> None:
        self.form = form
        self.task = task  # None after the last one.
        self.draft = draft or Draft(form.start(task) if task else {})

    @property
    def revising(self) -> bool:
        """Whether the task was answered before."""
        return False

    def answer(self, cell: Cell, value: Value) -> None:
        assert self.task
        before = self.form.asked(self.draft.values, self.task.slots)
        start = self.form.start(self.task)
        values = {**self.draft.values, cell: self.form.check_value(cell, value, self.task, draft=self.draft.values)}
        for opened in set(self.form.asked(values, self.task.slots)) - set(before):
            question = self.form.questions[opened.question]
            values.setdefault(opened, start.get(opened, question.start(self.form.subject(opened, self.task))))
        given = {one: value for one, value in values.items() if value is not None}
        self.draft = replace(self.draft, values=self.form.without_unasked(given))

    def toggle(self, flag: Flag) -> None:
        self.draft = replace(self.draft, flags=self.draft.flags ^ {flag})

    def set_note(self, note: str) -> None:
        self.draft = replace(self.draft, note=note)
