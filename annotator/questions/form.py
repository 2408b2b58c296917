"""The form: what raters are shown and asked. It is the part of the settings that travels in a packet."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from annotator.base.errors import AnswerError
from annotator.model import parts, transcript, transcript_text
from annotator.model.parts import Each
from annotator.model.settings import About, Field, Kind, MarkUnit, Outputs, RatingOptions, unit_noun
from annotator.model.tasks import Content, Flag, Task
from annotator.model.values import NOT_APPLICABLE, Answers, Cell, Target, Value
from annotator.model.wellbeing import Care
from annotator.questions import answer_checks, conditions, form_changes, label_keys, stored_answers
from annotator.questions.base import Question
from annotator.questions.form_changes import FormChange
from annotator.questions.intake import Intake

T = TypeVar("T")
NO_TASK = Task("", {}, {})  # What intake questions are asked about.


@dataclass(frozen=True, eq=False)
class Form:
    """What a task shows and asks. It checks answers, and converts between their stored form and cells."""

    title: str
    fields: tuple[Field, ...]
    outputs: Outputs | None
    questions: Mapping[str, Question]
    rating: RatingOptions
    care: Care
    intake: Intake
    earlier: tuple[Mapping[str, Question], ...] = ()  # The questions before each change, in today's wording.

    @property
    def version(self) -> int:
        """How often the questions have changed since rating began. A judgment records the version that it answers."""
        return len(self.earlier)

    @property
    def unit_noun(self) -> str:
        """What users call the thing that one task shows: "item", "output" or "comparison"."""
        return unit_noun(self.outputs.show if self.outputs else None)

    @cached_property
    def versions(self) -> tuple["Form", ...]:
        """The form as it was at each version. The last is this one."""
        earlier = enumerate(self.earlier)
        return *(replace(self, questions=questions, earlier=self.earlier[:at]) for at, questions in earlier), self

    def as_of(self, version: int) -> "Form":
        """Return the form as it was at a version. One that a restored study has not reached is taken as the latest."""
        return self.versions[min(version, self.version)]

    def order_with(self, name: str, label: str) -> list[str]:
        """Return a question's labels as they last stood while this one was among them, if it ever was."""
        orders = (form.questions[name].labels.values for form in reversed(self.versions) if name in form.questions)
        return next((order for order in orders if label in order), [])

    def changes_since(self, version: int) -> list[FormChange]:
        """List what differs from an earlier version."""
        return self._changes[min(version, self.version)]

    def keys_moved_since(self, version: int) -> list[FormChange]:
        """List the keys that stand for another label than in an earlier version."""
        earlier = self.as_of(version).questions
        return [change for name in earlier for change in label_keys.moved(earlier[name], self.questions[name])]

    @cached_property
    def _changes(self) -> list[list[FormChange]]:
        return [form_changes.between(form.questions, self.questions) for form in self.versions]

    def under_any_version(self, check: Callable[["Form"], T]) -> T:
        """Run a check under the latest version that passes it. If none does, raise the error of this one."""
        errors = []
        for form in reversed(self.versions):
            try:
                return check(form)
            except AnswerError as error:
                errors.append(error)
        raise errors[0]

    def not_offered(self, name: str, version: int, *, imported: bool = False) -> frozenset[str]:
        """Return the labels of a question that raters could not pick at a version: added, retired or merged ones.

        An `imported` judgment could have any label that the question had by then.
        """
        lacking = self._not_offered[min(version, self.version)][name]
        if imported and lacking:
            known = self.as_of(version).questions[name].labels.stored_values
            return lacking.difference(map(self.questions[name].labels.counts_as, known))
        return lacking

    @cached_property
    def _not_offered(self) -> list[dict[str, frozenset[str]]]:
        def lacking(question: Question, earlier: Question | None) -> frozenset[str]:
            if not (earlier and self.earlier):
                return frozenset()
            offered = (question.labels.counts_as(option.value) for option in earlier.active_options)
            return frozenset(question.labels.values).difference(offered)

        return [
            {name: lacking(question, form.questions.get(name)) for name, question in self.questions.items()}
            for form in self.versions
        ]

    @property
    def intake_form(self) -> "Form":
        """The intake questions, as a form that shows nothing."""
        return Form(
            title=self.title,
            fields=(),
            outputs=None,
            questions=self.intake.questions,
            rating=self.rating,
            care=Care(),
            intake=Intake(),
        )

    @property
    def has_media(self) -> bool:
        """Whether a field or the outputs are images or clips."""
        return any(shown.kind.is_media for shown in (*self.fields, self.outputs) if shown)

    @property
    def needs_a_field(self) -> bool:
        """Whether an item should fill some field. Beside outputs, fields that are all optional may be left out."""
        return any(field.required or not self.outputs for field in self.fields)

    def has_marks_in(self, unit: MarkUnit) -> bool:
        """Tell whether any question is answered with marks whose positions are counted in this unit."""
        return any(question.mark_unit is unit for question in self.questions.values())

    @cached_property
    def has_parts(self) -> bool:
        """Whether any question is asked for each part."""
        return bool(self.each)

    @cached_property
    def each(self) -> Mapping[str, Each]:
        """What each question that is asked by part is repeated over, by its name."""
        return {name: question.each for name, question in self.questions.items() if question.each}

    def language_of(self, each: Each) -> str:
        """Return the language that is set for the field or the outputs that have these parts."""
        shown = next((field for field in self.fields if field.name == each.field), self.outputs)
        return shown.language if shown else ""

    def whole_cells(self, slots: Sequence[str]) -> list[Cell]:
        """Return the places for answers on a task with these slots, with one cell for all parts of a question."""
        cells: list[Cell] = []
        for name, question in self.questions.items():
            if question.about is About.OUTPUT:
                cells += [Cell(name, slot) for slot in slots]
            elif question.about is About.ITEM or self._compares(question, len(slots)):
                cells.append(Cell(name))
        return cells

    def cells_with(self, slots: Sequence[str], count_parts: Callable[[Each, str | None], int]) -> list[Cell]:
        """Return every place for an answer, given these slots and how many parts a field or a slot has."""
        cells = []
        for cell in self.whole_cells(slots):
            if each := self.questions[cell.question].each:
                cells += [Cell(cell.question, cell.slot, part + 1) for part in range(count_parts(each, cell.slot))]
            else:
                cells.append(cell)
        return cells

    def cells(self, task: Task) -> list[Cell]:
        """Return every place for an answer on a task, in the order asked."""
        return self.cells_with(task.slots, lambda each, slot: len(parts.of_task(task, each, slot)))

    def part_texts(self, cell: Cell, task: Task) -> tuple[str, ...]:
        """Return the words of all the parts that a cell's question is asked for, in the cell's slot."""
        each = self.questions[cell.question].each
        return parts.of_task(task, each, cell.slot) if each else ()

    def asked(self, values: Mapping[Cell, Value], task: Task) -> list[Cell]:
        """Return the cells, less those that depend on an answer that was not given."""
        return [cell for cell in self.cells(task) if conditions.is_asked(self.questions, cell, values)]

    def before_failure(self, cells: Iterable[Cell], values: Mapping[Cell, Value]) -> list[Cell]:
        """Return the cells, less the parts after a first failure. Those can be answered, but need not be."""
        failures = conditions.first_failures(self.questions, values)
        return [cell for cell in cells if not conditions.is_after(cell, failures)]

    def without_unasked(self, values: Mapping[Cell, Value]) -> dict[Cell, Value]:
        """Drop the values of the cells that these answers leave unasked."""
        return {cell: value for cell, value in values.items() if conditions.is_asked(self.questions, cell, values)}

    def depended_on(self, target: Target, among: Iterable[Target]) -> list[Target]:
        """Return the targets whose answers decide whether this one is asked. Those of parts are taken from `among`."""
        return conditions.depended_on(self.questions, target, among)

    def spared(self, target: Target, values: Mapping[Target, Value]) -> bool:
        """Tell whether these answers rule a question out. They do not while a required earlier answer is missing."""
        return self.spared_by(values)(target)

    def spared_by(self, values: Mapping[Target, Value], shown: Collection[Target] = ()) -> Callable[[Target], bool]:
        """Return `spared` for these answers, to ask it of many targets.

        Answers that may lack some parts need the targets that are `shown`, so that those count as missing.
        """
        can_stop = any(question.stops_at_failure for question in self.questions.values())
        failures = conditions.first_failures(self.questions, values) if can_stop else {}
        return lambda target: conditions.spared(self.questions, target, values, failures, shown or values)

    @staticmethod
    def _compares(question: Question, outputs: int) -> bool:
        """Tell whether a question about a comparison applies to so many outputs."""
        return outputs == 2 if question.level.of_pairs else outputs >= 2

    def target(self, cell: Cell, systems: Mapping[str, str]) -> Target:
        """Return what a cell is about, given the system in each slot."""
        if cell.slot is not None:
            return Target(cell.question, (systems[cell.slot],), cell.part)
        compared = self.questions[cell.question].about is About.COMPARISON
        return Target(cell.question, tuple(sorted(systems.values())) if compared else (), cell.part)

    def flatten(self, answers: Answers) -> dict[Cell, Value]:
        """Return stored answers by cell, as they count: a merged label is read as the one that includes it."""
        values = self.flatten_as_stored(answers)
        return self.with_merges(values) if self.has_merges else values

    @cached_property
    def has_merges(self) -> bool:
        return any(question.labels.has_merges for question in self.questions.values())

    def with_merges(self, values: Mapping[Cell, Value]) -> dict[Cell, Value]:
        """Return values with each merged label replaced by the one that it counts as."""
        return {cell: self.counted(cell.question, value) for cell, value in values.items()}

    def counted(self, name: str, value: Value) -> Value:
        """Return what a stored answer to the named question counts as. This is the one place that applies merges."""
        question = self.questions[name]
        if value is None or value is NOT_APPLICABLE or not question.labels.has_merges:
            return value
        return question.with_merges(value)

    def flatten_as_stored(self, answers: Answers) -> dict[Cell, Value]:
        """Return stored answers by cell, with the labels that were really chosen."""
        values: dict[Cell, Value] = {}
        for name, answer in answers.items():
            if self.questions[name].about is About.OUTPUT:
                values.update((Cell(name, slot), value) for slot, value in answer.items())
            else:
                values[Cell(name)] = answer
        return self._by_part(values) if self.has_parts else values

    def _by_part(self, whole: Mapping[Cell, Value]) -> dict[Cell, Value]:
        """Give each part a cell of its own. A gap in a list is a blank only where an optional question was asked."""
        values: dict[Cell, Value] = {}
        gaps = []
        for cell, answer in whole.items():
            if not self.questions[cell.question].each:
                values[cell] = answer
                continue
            for part, value in stored_answers.by_part(answer):
                place = Cell(cell.question, cell.slot, part)
                if value is not None or isinstance(answer, Mapping):
                    values[place] = value
                elif not self.questions[cell.question].required:
                    gaps.append(place)
        blanks = [gap for gap in gaps if conditions.is_asked(self.questions, gap, values)]
        return values | dict.fromkeys(self.before_failure(blanks, values)) if blanks else values

    @staticmethod
    def nest(values: Mapping[Cell, Value]) -> Answers:
        """Return values by cell as stored answers: by question, then by slot, and then by part."""
        return stored_answers.nest(values)

    @cached_property
    def on_transcripts(self) -> frozenset[str]:
        """The names of the questions that mark a transcript."""
        kinds = {field.name: field.kind for field in self.fields}
        output_kind = self.outputs and self.outputs.kind
        return frozenset(
            name
            for name, question in self.questions.items()
            if question.subject_kinds and (kinds.get(question.on) if question.on else output_kind) is Kind.CHAT
        )

    def marks_transcript(self, field: str = "") -> bool:
        """Tell whether a question marks the transcript in a field, or with no field that in each output."""
        return any(self.questions[name].on == field for name in self.on_transcripts)

    def subject(self, cell: Cell, task: Task) -> Content | None:
        """Return the content that a cell's question marks or edits. Of a transcript, that is its marked text."""
        question = self.questions[cell.question]
        if not question.subject_kinds:
            return None
        content = task.fields.get(question.on) if question.on else task.outputs[cell.slot or ""]
        if cell.question in self.on_transcripts and isinstance(content, str):
            return transcript_text.marked_text(str(content), transcript.USER if question.on else transcript.ASSISTANT)
        return content

    def start(self, task: Task) -> dict[Cell, Value]:
        """Return the answers that a rater begins with."""
        values = {cell: self.questions[cell.question].start(self.subject(cell, task)) for cell in self.cells(task)}
        for cell, suggested in self.flatten(task.suggested).items():
            question = self.questions[cell.question]
            retired = [option.value for option in question.labels.entries if option.retired]
            values[cell] = question.without_labels(suggested, retired)
        return self.without_unasked({cell: value for cell, value in values.items() if value is not None})

    def check(self, answers: object, task: Task, taken_as_is: Mapping[Cell, Value] | None = None) -> dict[Cell, Value]:
        """Check answers from outside, and return them by cell in their stored form. They need not be complete."""
        return answer_checks.check_answers(self, answers, task, taken_as_is)

    def check_value(self, cell: Cell, value: Value, task: Task, *, draft: Mapping[Cell, Value] | None = None) -> Value:
        """Return one cell's value in its stored form. It may be incomplete only as a change to a `draft`."""
        return answer_checks.check_value(self, cell, value, task, draft=draft)

    def lacks(self, cell: Cell, value: Value, task: Task) -> str:
        """Say why a cell's value is only half an answer. Return "" if it is whole or blank."""
        return "" if value is None or value is NOT_APPLICABLE else self.questions[cell.question].lacks(value, task)

    def without_half_answers(self, values: Mapping[Cell, Value], task: Task) -> dict[Cell, Value]:
        """Return what a bad item keeps of a draft. What was half done, or was there from the start, is no answer."""
        start = self.start(task)
        answered = {
            cell: value
            for cell, value in values.items()
            if not self.lacks(cell, value, task) and value != start.get(cell)
        }
        return self.without_unasked(answered)

    def missing(self, values: Mapping[Cell, Value], task: Task) -> list[Cell]:
        """Return the cells that are required and have no answer, and those that are half answered."""
        return [
            cell
            for cell in self.before_failure(self.asked(values, task), values)
            if (self.questions[cell.question].required and values.get(cell) is None)
            or self.lacks(cell, values.get(cell), task)
        ]

    @property
    def check_reads_contents(self) -> bool:
        """Whether checking an answer can depend on what a task shows, beyond which fields and slots it has."""
        return self.has_parts or any(question.subject_kinds for question in self.questions.values())

    def check_judgment(
        self, answers: object, task: Task, flags: Iterable[str], note: str, *, by_judge: bool = False
    ) -> tuple[Answers, tuple[Flag, ...], str]:
        """Check a whole judgment, and return its answers, flags and note in their stored form."""
        return answer_checks.check_judgment(self, answers, task, flags, note, by_judge=by_judge)

    def comparable_with_gold(self, name: str, value: Value, version: int, right: Value) -> list[Value]:
        """Return an answer of some version and its right answer, as far as they can be compared.

        Gold may be older than a label, so a list that lacks a label which was added later does not rule it out.
        """
        question = self.questions[name]
        if not self.earlier:
            return [value, right]
        lacking = self.not_offered(name, version) - question.labels_in(value)
        if not question.takes_many_labels:
            return [None if lacking & question.labels_in(right) else value, right]
        added = self.not_offered(name, 0) - question.labels_in(right)
        return question.comparable([(value, lacking), (right, added)])

    def same_answers(self, answers: Answers, earlier: Answers, version: int) -> bool:
        """Tell whether answers say just what those of an earlier version did: also no to no further label."""
        is_offered_more = any(
            self.not_offered(name, version) - self.not_offered(name, self.version) for name in answers
        )
        return not is_offered_more and self.flatten(answers) == self.flatten(earlier)

    def resumed(self, values: Mapping[Cell, Value]) -> dict[Cell, Value]:
        """Return the values of a draft or a judgment, which may be of an earlier version, to go on editing."""
        return self.without_unasked(self.with_merges(values)) if self.earlier or self.has_merges else dict(values)

    def describe(self, question: str, value: Value) -> str:
        """Return an answer to the named question in the words that people see."""
        if value is None:
            return "No answer"
        return "Not applicable" if value is NOT_APPLICABLE else self.questions[question].describe(value)
