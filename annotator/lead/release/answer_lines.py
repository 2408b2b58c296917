"""Writes the lines of a release's labels and judgments, from pieces that are made once for all that share them."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from annotator.lead.core import item_history
from annotator.lead.core.cache.cache_tables import label_of
from annotator.lead.core.part_columns import PartReader
from annotator.lead.core.redaction import pseudonyms
from annotator.lead.core.runs import Runs
from annotator.lead.export import rows
from annotator.lead.export.judgment_reader import (
    MOST_REMEMBERED,
    AnswerRow,
    JudgedItem,
    JudgedTask,
    JudgmentReader,
    JudgmentShape,
)
from annotator.lead.export.run_columns import with_runs
from annotator.lead.release.redaction import Redactor
from annotator.lead.release.released_item import ReleasedItem, reads_item
from annotator.lead.release.table_lines import LINE_END, members
from annotator.lead.release.tables import JUDGMENTS, ReleaseSchema
from annotator.model.cases import FinalLabel
from annotator.model.releases import ReleaseOptions, TextPlace
from annotator.model.tasks import Rater
from annotator.model.values import to_json
from annotator.questions.form import Form
from annotator.store.file import File
from annotator.store.key.item_records import ItemRecords

T = TypeVar("T")


class LabelLine(NamedTuple):
    """A label as it is released."""

    label: FinalLabel
    text: str  # Its line, after the item and the split.
    stored: str  # What the study keeps of it, as JSON.
    expert: str | None


class _AnswerPieces(NamedTuple):
    """The parts of a judgment's line that depend on one answer."""

    target: str  # The cells before the rater's.
    answer: str  # Those after them.
    typed: str | None  # The answer, if it is free text.


class ShapePieces(NamedTuple):
    """The parts of a judgment's lines that depend on its shape."""

    lines: Sequence[tuple[str, str]]  # For each answer, the cells before the rater's and those after them.
    typed: Sequence[str]  # The answers that are free text.
    with_value: int  # How many answers have a value.


class _Shared(Generic[T]):
    """Remembers what is made for many items. What holds a secret is made each time, so that each place is noted."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self.known: dict[Hashable, T] = {}

    def make(self, key: Hashable, maker: Callable[..., T], *arguments: object) -> T:
        """Call `maker`, and remember the result under the key, unless that is None."""
        sighted = self._redactor.sighted
        made = maker(*arguments)
        if key is not None and self._redactor.sighted == sighted:
            if len(self.known) >= MOST_REMEMBERED:
                self.known.clear()
            self.known[key] = made
        return made


class AnswerLines:
    """Makes the lines of one release's labels and judgments."""

    def __init__(
        self, file: File, form: Form, options: ReleaseOptions, schema: ReleaseSchema, redactor: Redactor
    ) -> None:
        self._file = file
        self._form = form
        self._options = options
        self._schema = schema
        self._redactor = redactor
        self._runs = Runs.of(file)
        self.raters = pseudonyms.of_study(file)
        self._experts = pseudonyms.of_study(file, "expert")
        self._parts = PartReader(file, form)
        self.reader = JudgmentReader(file, form)
        # The questions whose answers are released in the same way, whatever their item.
        self._plain = {
            name for name, question in form.questions.items() if self.reader.shares_rows and not reads_item(question)
        }
        self._labels = _Shared[LabelLine](redactor)
        self._answers = _Shared[_AnswerPieces](redactor)
        self._raters = _Shared[tuple[str, str]](redactor)
        self._shapes = _Shared[ShapePieces](redactor)
        self._tasks: dict[Hashable, str] = {}
        columns = [column.name for column in schema.tables[JUDGMENTS]]
        self._target_columns = columns[columns.index("question") : columns.index("rater")]
        self._answer_columns = columns[columns.index("value") : columns.index("purpose")]
        self._task_columns = columns[columns.index("purpose") : columns.index("seconds")]

    def _part(self, released: ReleasedItem, row: dict[str, Any], systems: Sequence[str]) -> dict[str, Any]:
        """Return a row's cells about its part. Those of an export would not do, since they are not masked."""
        if not self._schema.part_columns:
            return {}
        cells = released.part_cells(row["question"], systems, row["part"])
        return {
            column.name: cells.get(column.name, [] if column.many else None) for column in self._schema.part_columns
        }

    def label(self, judged: JudgedItem, released: ReleasedItem, cached: str) -> LabelLine:
        """Return the line of a label, which is given as the results cache holds it."""
        if known := self._labels.known.get(cached):
            return known
        label = label_of(cached)
        is_shared = label.target.question in self._plain and not label.reason
        return self._labels.make(cached if is_shared else None, self._new_label, judged, released, label)

    def _reason_order(self, stored: ItemRecords, label: FinalLabel) -> tuple[str, ...]:
        """Return the outputs in the order in which the expert who gave a label's reason saw them."""
        history = item_history.assemble(self._form, stored)
        ruled = [decision.ruling.task for decision in history.decisions if decision.ruling.reason == label.reason]
        orders = (
            task.order
            for record in history.units
            for task in record.unit.tasks
            if task.id in ruled and label.target in record.targets
        )
        return next(orders, ())

    def _new_label(self, judged: JudgedItem, released: ReleasedItem, label: FinalLabel) -> LabelLine:
        row = rows.label(self._file, self._form, judged.item, label, self._parts)
        question = row["question"]
        names = label.target.systems
        if self._runs:
            row = with_runs(row, self._form.questions[question], self._runs)
        value = released.answer(question, names, row["value"])
        votes = Counter(self._schema.cell(question, released.answer(question, names, vote)) for vote in row["votes"])
        reason = ""
        # A reason can speak of another item, whose label may be withheld.
        if row["reason"] and (self._options.notes or not self._options.withhold_test):
            reason = released.prose(row["reason"], TextPlace.REASON)
        order = self._reason_order(judged.records, label) if reason and judged.records else ()
        expert = label.expert and self._experts[label.expert]
        systems = self._redactor.systems
        cells = {
            "question": question,
            "systems": systems(self._runs.systems(names)),
            **({"runs": systems(self._runs.runs(names))} if self._runs else {}),
            **self._part(released, row, names),
            "value": self._schema.cell(question, value),
            "status": row["status"],
            "state": row["state"],
            "votes": [{"value": vote, "count": number} for vote, number in votes.most_common()],
            "rule": row["rule"],
            "expert": expert,
            "reason": reason or None,
            "reason_order": systems(list(self._runs.short_names(order).values())),
            "frame": row["frame"] and to_json(row["frame"]),
        }
        part = [label.target.part] if label.target.part else []
        kept = [question, names, *part, row["status"], row["state"], value]
        return LabelLine(label, members(cells) + LINE_END, to_json(kept), expert)

    def shape(self, released: ReleasedItem, shape: JudgmentShape, is_set_aside: bool) -> ShapePieces:
        """Return the pieces of a judgment's lines that it has in common with those of the same shape."""
        key = shape, is_set_aside
        if known := self._shapes.known.get(key):
            return known
        is_shared = all(answer.target.question in self._plain for answer in shape.answers)
        return self._shapes.make(key if is_shared else None, self._new_shape, released, shape, is_set_aside)

    def _new_shape(self, released: ReleasedItem, shape: JudgmentShape, is_set_aside: bool) -> ShapePieces:
        answers = [self._answer(released, answer) for answer in shape.answers]
        task = self._task(shape.cells | {"set_aside": is_set_aside})
        return ShapePieces(
            lines=[(answer.target, answer.answer + task) for answer in answers],
            typed=[answer.typed for answer in answers if answer.typed],
            with_value=sum(answer.cells["value"] is not None for answer in shape.answers),
        )

    def _task(self, cells: dict[str, Any]) -> str:
        """Return the piece of a judgment's lines that says what its task was for, and under what conditions."""
        key = tuple([cells[name] for name in self._task_columns])
        if key not in self._tasks:
            self._tasks[key] = members({name: cells[name] for name in self._task_columns}) + ","
        return self._tasks[key]

    def _answer(self, released: ReleasedItem, answer: AnswerRow) -> _AnswerPieces:
        """Return the pieces of a judgment's line that depend on one of its answers."""
        if known := self._answers.known.get(answer):
            return known
        key = answer if answer.target.question in self._plain else None
        return self._answers.make(key, self._new_answer, released, answer)

    def _new_answer(self, released: ReleasedItem, answer: AnswerRow) -> _AnswerPieces:
        row = dict(answer.cells)
        question = self._form.questions[answer.target.question]
        about = [row["system"]] if row["system"] else []
        systems = self._redactor.systems
        if self._runs:
            row = with_runs(row, question, self._runs)
            row.update(run=row["run"] and systems([row["run"]])[0], runs=systems(row["runs"]))
        value = released.answer(question.name, about, row["value"])
        row.update(
            self._part(released, row, about),
            system=next(iter(systems(self._runs.systems(about))), None),
            systems=systems(row["systems"]),
            order=systems(row["order"]),
            value=self._schema.cell(question.name, value),
        )
        return _AnswerPieces(
            target=members({name: row[name] for name in self._target_columns}) + ",",
            answer=members({name: row[name] for name in self._answer_columns}) + ",",
            typed=value if question.is_free_text else None,
        )

    def rater(self, rater: Rater) -> tuple[str, str]:
        """Return the name under which a rater is released, and the piece of a line that gives it."""
        return self._raters.known.get(rater.id) or self._raters.make(rater.id, self._new_rater, rater)

    def _new_rater(self, rater: Rater) -> tuple[str, str]:
        name = self._redactor.identifier(self.raters[rater.name], TextPlace.SETTINGS)
        return name, members({"rater": name, "rater_kind": rater.kind.value}) + ","

    def ending(self, released: ReleasedItem, judged: JudgedTask) -> str:
        """Return the last piece of a judgment's lines."""
        if not self._options.notes:
            return _ending_with(judged.seconds)
        note = released.prose(judged.note, TextPlace.NOTE) if judged.note else None
        return members({"seconds": judged.seconds, "note": note}) + LINE_END


def _ending_with(seconds: float | None) -> str:
    """Do as `members` for the seconds alone, without the cost of setting its encoder up."""
    number = "null" if seconds is None else repr(seconds)
    return f'"seconds":{number}{LINE_END}'
