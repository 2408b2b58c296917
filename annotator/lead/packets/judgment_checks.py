"""Checks that the judgments which come back are ones that the form offered."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import lru_cache

from annotator.base.errors import AnswerError
from annotator.model.tasks import MAX_TOKEN, SEEN, Judgment, Task, counting
from annotator.questions.form import Form
from annotator.questions.text import check_text
from annotator.rater.judgment_writer import check_seconds

_MOST_REMEMBERED = 20_000
_LONGEST_REMEMBERED = 1000  # Characters. Longer answers seldom come twice.
_NOT_AS_STORED = "A value is not in the form that Annotator stores."


class JudgmentChecker:
    """Checks judgments against a form. Where that reads no content, each distinct answer is checked once."""

    def __init__(self, form: Form) -> None:
        self._form = form
        self._reads_contents = any(version.check_reads_contents for version in form.versions)
        self._passed: set[Hashable] = set()

    def check_answers(self, judgment: Judgment, layout: Hashable, task: Callable[[str], Task], by_judge: bool) -> None:
        """Raise AnswerError unless the form could have given a judgment's answers, flags and note.

        Tasks with the same `layout` have the same fields and slots. `task` builds a task from its id.
        """
        if judgment.declined and not judgment.skipped:
            raise AnswerError("It is declined, and has answers.")
        if judgment.skipped:
            if judgment.answers or judgment.flags:
                raise AnswerError("It is a skip with answers.")
            check_text(judgment.note)
            return
        try:
            answers = repr(judgment.answers)  # Unlike equality, this tells 1 from 1.0 and from True.
        except RecursionError:
            raise AnswerError(_NOT_AS_STORED) from None
        key = answers, judgment.flags, judgment.note, judgment.form_version, layout, by_judge
        if key in self._passed:
            return
        self._check_on_task(judgment, task(judgment.task), by_judge)
        is_short = len(answers) + len(judgment.note) <= _LONGEST_REMEMBERED
        if is_short and not self._reads_contents and len(self._passed) < _MOST_REMEMBERED:
            self._passed.add(key)

    def _check_on_task(self, judgment: Judgment, task: Task, by_judge: bool) -> None:
        form = self._form
        given = judgment.answers, task, judgment.flags, judgment.note
        try:
            stored, _, _ = form.as_of(judgment.form_version).check_judgment(*given, by_judge=by_judge)
        except AnswerError:  # A restored study may have reached the same questions in other steps.
            stored, _, _ = form.check_judgment(*given, by_judge=by_judge)
        checked = form.flatten_as_stored(stored)
        if any(checked.get(cell) != value for cell, value in form.flatten_as_stored(judgment.answers).items()):
            raise AnswerError(_NOT_AS_STORED)


@lru_cache(1)
def for_form(form: Form) -> JudgmentChecker:
    """Return the checker of a form, so that many small returns share what it has checked."""
    return JudgmentChecker(form)


def fitting(
    new: list[Judgment],
    known: Sequence[Judgment],
    versions: Mapping[int | None, int | None],
    check_answers: Callable[[Judgment], None],
) -> tuple[list[Judgment], AnswerError | None]:
    """Return those of a task's new revisions that fit the form, and what is wrong with the first that does not.

    If the revision that counts does not fit, none is returned: its rater has withdrawn the earlier answers.
    """
    revisions = {judgment.id: judgment for judgment in (*known, *new)}
    usable = []
    problem = None
    for judgment in new:
        try:
            _check_bookkeeping(judgment, revisions, versions)
            check_answers(judgment)
        except AnswerError as error:
            problem = problem or error
        else:
            usable.append(judgment)
    if problem and counting(new) not in usable:
        usable = []
    return usable, problem


def _check_bookkeeping(
    judgment: Judgment, revisions: Mapping[str, Judgment], versions: Mapping[int | None, int | None]
) -> None:
    parent = revisions.get(judgment.replaces or "")
    if (judgment.replaces and not parent) or judgment.revision != (parent.revision + 1 if parent else 1):
        raise AnswerError("It revises a judgment that does not exist.")
    too_long = max(len(judgment.id), len(judgment.created)) > MAX_TOKEN
    if judgment.guideline not in versions or judgment.seen not in ("", *SEEN) or too_long:
        raise AnswerError("Its guideline version or its bookkeeping is not this study's.")
    check_seconds(judgment.seconds)
