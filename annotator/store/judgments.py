"""Judgments, which are only ever appended."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from annotator.base.messages import Message
from annotator.model.tasks import Flag, Judgment
from annotator.model.values import Answers, answers_from_json, to_json
from annotator.store import row_batches
from annotator.store.file import File

COLUMNS = """
    j.id, j.task, j.replaces, j.revision, j.skipped, j.answers, j.flags,
    j.note, j.seconds, j.guideline, j.seen, j.created, j.declined
"""
_COLUMN_NAMES = [column.strip().removeprefix("j.") for column in COLUMNS.split(",")]
# The version of the form is kept among the answers, under a key that no question can have. So it goes wherever they
# go: into returns, through a hub, and out of a damaged file. Version 0 is left out.
_FORM_VERSION = ""


def answers_of(column: str) -> tuple[Answers, int]:
    """Undo `answers_column`."""
    answers = answers_from_json(column)
    form_version = answers.pop(_FORM_VERSION, 0) if isinstance(answers, dict) else 0
    if type(form_version) is not int or form_version < 0:
        raise ValueError(form_version)
    return answers, form_version


def from_row(
    file: File, row: Sequence[Any], read_answers: Callable[[str], tuple[Answers, int]] = answers_of
) -> Judgment:
    """Build a judgment from a row of `COLUMNS`. A caller that reads many can pass a cached `answers_of`."""
    judgment_id, task, replaces, revision, skipped, answers, flags, note, seconds, version, seen, created, declined = (
        row
    )
    try:
        answers, form_version = read_answers(answers)
        # By position, which is quicker: this runs for every judgment of a study.
        return Judgment(
            judgment_id,
            task,
            replaces,
            revision,
            bool(skipped),
            answers,
            tuple(map(Flag, flags.split())) if flags else (),
            note,
            seconds,
            version,
            seen,
            created,
            bool(declined),
            form_version,
        )
    except (ValueError, RecursionError) as error:
        raise file.damaged(Message("a judgment in it cannot be read")) from error


def of_task(file: File, task: str) -> list[Judgment]:
    """Return every revision of a task's judgment."""
    return [from_row(file, row) for row in file.rows(f"SELECT {COLUMNS} FROM judgments j WHERE task = ?", task)]


def judged_tasks(file: File) -> Iterator[str]:
    """Yield the id of each task that was judged or skipped, in the order of the ids."""
    last = ""
    while rows := file.rows("SELECT DISTINCT task FROM judgments WHERE task > ? ORDER BY task LIMIT 2000", last):
        yield from (task for (task,) in rows)
        last = rows[-1][0]


def in_order(file: File) -> list[str]:
    """Return the ids of the judged tasks, in the order in which they were first judged."""
    return [task for (task,) in file.rows("SELECT task FROM judgments GROUP BY task ORDER BY min(rowid)")]


def answers_column(answers: Answers, form_version: int) -> str:
    """Return a judgment's answers as they are stored, with the version of the form that they answer."""
    return to_json({**answers, _FORM_VERSION: form_version} if form_version else answers)


def append(file: File, judgment: Judgment) -> None:
    """Store a judgment, and mark its task as done or skipped."""
    append_all(file, [judgment])


def append_all(file: File, new: Sequence[Judgment]) -> None:
    """Store judgments in their order, and mark their tasks as done or skipped."""
    sql = "SELECT id, seen FROM tasks WHERE id IN {keys} AND seen != ''"
    task_marks = dict(row_batches.select(file, sql, [judgment.task for judgment in new]))
    rows = [_as_row(judgment, task_marks.get(judgment.task)) for judgment in new]
    row_batches.insert_rows(file, "judgments", _COLUMN_NAMES, rows)
    mark_tasks(file, [(judgment.task, judgment.skipped) for judgment in new])


def mark_tasks(file: File, judged: Sequence[tuple[str | None, bool]]) -> None:
    """Mark tasks as done or skipped. Each comes with whether its judgment is a skip, which undoes no answer."""
    for state, is_skip in (("skipped", True), ("done", False)):
        sql = f"UPDATE tasks SET state = '{state}' WHERE id IN ({{rows}}) AND state != 'done'"
        row_batches.write(file, sql, [(task,) for task, skipped in judged if skipped == is_skip])


def _as_row(judgment: Judgment, task_mark: str | None) -> tuple[object, ...]:
    # A task that was marked as seen marks every judgment that reaches it afterwards, whatever the clocks said.
    # The stronger of two marks comes first in the alphabet.
    seen = min(judgment.seen or task_mark, task_mark) if task_mark else judgment.seen
    return (
        judgment.id,
        judgment.task,
        judgment.replaces,
        judgment.revision,
        int(judgment.skipped),
        answers_column(judgment.answers, judgment.form_version),
        " ".join(judgment.flags),
        judgment.note,
        judgment.seconds,
        judgment.guideline,
        seen,
        judgment.created,
        int(judgment.declined),
    )


def of_tasks(file: File, tasks: Sequence[str]) -> dict[str, list[Judgment]]:
    """Return every revision of the judgment of each of these tasks. Judgments with the same answers share them."""
    read_answers = cache(answers_of)
    revisions: dict[str, list[Judgment]] = {task: [] for task in tasks}
    for row in row_batches.select(file, f"SELECT {COLUMNS} FROM judgments j WHERE task IN {{keys}}", tasks):
        judgment = from_row(file, row, read_answers)
        revisions[judgment.task].append(judgment)
    return revisions


def any_exists(file: File, judgment_ids: Iterable[str]) -> bool:
    """Tell whether a file has any of these judgments."""
    return bool(row_batches.select(file, "SELECT 1 FROM judgments WHERE id IN {keys}", judgment_ids))


def exists(file: File, judgment_id: str) -> bool:
    """Tell whether a file has a judgment of this id."""
    return bool(file.value("SELECT 1 FROM judgments WHERE id = ?", judgment_id))


def note_of(file: File, judgment_id: str) -> str | None:
    """Return a judgment's note, if the file has that judgment."""
    note: str | None = file.value("SELECT note FROM judgments WHERE id = ?", judgment_id)
    return note


def ids(file: File) -> list[str]:
    """Return the ids of all judgments."""
    return [judgment for (judgment,) in file.rows("SELECT id FROM judgments")]


def all_exist(file: File, judgment_ids: Iterable[str]) -> bool:
    """Tell whether a file has every one of these judgments."""
    sql = "SELECT 1 FROM json_each(?) WHERE value NOT IN (SELECT id FROM judgments) LIMIT 1"
    return not file.value(sql, to_json(list(judgment_ids)))


def came_first(file: File, judgment_id: str) -> bool:
    """Tell whether a file has this judgment, and had it before any other that answers the same task anew."""
    sql = """
        SELECT 1 FROM judgments j WHERE id = ? AND NOT EXISTS (
            SELECT 1 FROM judgments WHERE task = j.task AND replaces IS j.replaces AND rowid < j.rowid
        )
    """
    return bool(file.value(sql, judgment_id))


def total(file: File) -> int:
    """Count the judgments, with every revision."""
    return int(file.value("SELECT count(*) FROM judgments"))


def ids_of_rater(file: File, rater: str) -> set[str]:
    """Return the ids of all judgments on the tasks in a rater's queue."""
    sql = "SELECT j.id FROM tasks t JOIN judgments j ON j.task = t.id WHERE t.rater = ? AND t.position IS NOT NULL"
    return {judgment for (judgment,) in file.rows(sql, rater)}


def last_form_version(file: File, rater: str) -> int | None:
    """Return the version of the form that a rater last answered, or None if they have answered nothing."""
    sql = f"""
        SELECT {COLUMNS} FROM judgments j CROSS JOIN tasks t ON t.id = j.task
        WHERE t.rater = ? AND t.position IS NOT NULL AND NOT j.skipped ORDER BY j.rowid DESC LIMIT 1
    """
    return next((from_row(file, row).form_version for row in file.rows(sql, rater)), None)


def declined(file: File) -> int:
    """Count the tasks that were declined."""
    return int(file.value("SELECT count(DISTINCT task) FROM judgments WHERE declined"))
