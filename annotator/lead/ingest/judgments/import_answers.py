"""Checks what one imported row says of an item: its question, its outputs and its answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from annotator.base.errors import AnswerError, InputError
from annotator.base.messages import Cure, Message
from annotator.base.words import listed, quoted, suggestion
from annotator.formats import verdicts
from annotator.formats.ratings import platforms, roles
from annotator.formats.ratings.checks.answer_columns import QUESTION_CELL
from annotator.formats.ratings.checks.missing_values import DeclaredQuestion
from annotator.formats.ratings.rating_list import RatingList
from annotator.formats.ratings.rating_row import RatingRow
from annotator.formats.table.rows import RowError, as_text
from annotator.lead.core import slot_mapping
from annotator.lead.ingest.judgments import import_runs, import_spellings
from annotator.lead.ingest.judgments.import_parts import PartFinder
from annotator.model.settings import About, Level, Purpose, Show
from annotator.model.tasks import SEEN, Flag, RaterKind, Task
from annotator.model.values import BOTH_BAD, NOT_APPLICABLE, SLOTS, State, Target, Value
from annotator.questions.answer_checks import check_flags
from annotator.questions.base import Question
from annotator.questions.form import Form
from annotator.questions.text import check_text
from annotator.store.file import File
from annotator.store.key import items
from annotator.store.key.items import Item

_MAX_RAW = 2000  # Characters of an unparsable verdict that are kept, as its note.


class RowAnswer(NamedTuple):
    """What a row says of one target."""

    target: Target
    state: State | None
    value: Value
    raw: str  # A judge's verdict that could not be read.


@dataclass(frozen=True, slots=True, eq=False)
class RowReading:
    """What a row says, apart from its item, its rater and its seconds."""

    systems: tuple[str, ...]  # Of its unit.
    order: tuple[str, ...]  # Empty where it is not known.
    by_judge: bool
    purpose: Purpose | None  # As an export says, like the round.
    round: int | None
    values: Mapping[Target, Value]
    dependent: Sequence[Target]  # Those that it answers of a question which depends on another.
    skipped: bool
    declined: bool
    seen: str
    flags: tuple[Flag, ...]
    notes: Mapping[int | None, str]  # By part.
    written: Mapping[Target, str]  # A judge's texts in place of its verdicts on parts.
    unparsable: Sequence[str]
    # Whether it rests on no more of the item than its systems' names, and on no other row.
    is_general: bool


class NoAnswer(Enum):
    """Why a row adds nothing to a judgment."""

    EMPTY = auto()
    NO_TARGET = auto()  # It repeats another row, or has no part to answer.


def option_texts(question: Question) -> set[str]:
    return {text.casefold() for option in question.with_merged_options for text in (str(option.value), option.caption)}


def _has_runs(item: Item) -> bool:
    return any(output.run for output in item.outputs.values())


class AnswerReader:
    """Reads rows as answers to a study's questions."""

    def __init__(self, file: File, form: Form, question: str | None, *, finds_runs: bool) -> None:
        self._file = file
        self._form = form
        self._question = question
        self._finds_runs = finds_runs
        self.spellings = import_spellings.OptionSpellings()

    def declared_for(self, rating: RatingRow) -> DeclaredQuestion:
        """Return what the study allows in the question that a row answers."""
        try:
            question = self._question_of(rating)
        except AnswerError:  # Reading the row says so, with its place.
            return DeclaredQuestion()
        lists_parts = question.each and not rating.text("part").strip()
        is_set = question.level in (Level.MASI, Level.JACCARD) and not lists_parts
        return DeclaredQuestion(option_texts(question), question.answer_is_winner, is_set, question.is_free_text)

    def without_other_questions(self, ratings: RatingList, notes: list[str]) -> RatingList:
        """Return the ratings without the answer columns that the study does not ask."""
        if ratings and QUESTION_CELL in ratings[0].row.cells:
            columns = list(dict.fromkeys(ratings.texts("question")))
            wanted = [self._question] if self._question else list(self._form.questions)
            others = [name for name in columns if self._question_named(name) not in wanted]
            if others == columns:
                cure = Cure("Choose one with --value.", window="Choose one as the rating.")
                problem = "{0}: none of the columns {1} is named as one of {2}. {3}"
                raise InputError(Message(problem, ratings[0].row.source, listed(columns), listed(wanted), cure))
            if others:
                notes.append(Message("Left out, since they answer no question that is imported: {0}.", listed(others)))
                return RatingList(rating for rating in ratings if rating.text("question") not in others)
        return ratings

    def _question_named(self, name: str) -> str:
        """Return the name of the question that a column stands for, as `Answer.tone` does for `tone`."""
        if name in self._form.questions:
            return name
        bare = [name.removeprefix(prefix).removesuffix(".label") for prefix in platforms.ANSWER_PREFIXES]
        return next((short for short in bare if short in self._form.questions), name)

    def read(self, rating: RatingRow, item: Item, parts: PartFinder) -> RowReading | NoAnswer:
        """Check a row about an item, and return what it says."""
        question = self._question_of(rating)
        if not rating.exported and import_spellings.means_not_applicable(question, rating.text("value")):
            rating = verdicts.as_not_applicable(rating)
        if _has_runs(item):
            if self._finds_runs:
                rating = import_runs.with_run_columns(rating)
            rating = import_runs.with_output_names(rating, item, names_winner=question.answer_is_winner)
        systems, whole = self._unit_and_target(rating, item, question)
        by_judge = rating.text("rater_kind") == RaterKind.JUDGE
        lenient = by_judge and not rating.exported  # A judge's verdict that cannot be read is kept as a blank.
        state = self._state(rating) or (State.BLANK if lenient else None)
        flags = check_flags(flag for flag in rating.names("flags") if flag != NOT_APPLICABLE.value)
        if state is None and Flag.BAD_ITEM not in flags:
            return NoAnswer.EMPTY
        order = self._shown_order(rating, systems, lenient=lenient)
        answers = [
            self._answer(of_target, item, target, systems, lenient=lenient)
            for target, of_target in parts.split(rating, item, whole, state, lenient=lenient)
        ]
        if state is State.ANSWERED:
            answers = [answer for answer in answers if answer.state]
        if not answers and state not in (State.SKIPPED, State.DECLINED) and Flag.BAD_ITEM not in flags:
            return NoAnswer.NO_TARGET
        note = rating.text("note")
        of_wholes = not question.each  # What a judge wrote for a part gets a line of its own in the note.
        notes = {
            answer.target.part: check_text(f"{answer.raw}\n{note}".strip() if answer.raw and of_wholes else note)
            for answer in answers
        }
        written = {answer.target: check_text(answer.raw) for answer in answers if answer.raw and question.each}
        purpose = None
        round_number = None
        if rating.exported and rating.text("purpose") in list(Purpose):
            purpose = Purpose(rating.text("purpose"))
            round_number = rating.round
        return RowReading(
            systems=systems,
            order=order,
            by_judge=by_judge,
            purpose=purpose,
            round=round_number,
            values={answer.target: answer.value for answer in answers},
            dependent=[answer.target for answer in answers if question.when and answer.value is not None],
            skipped=state in (State.SKIPPED, State.DECLINED),
            declined=state is State.DECLINED,
            seen=rating.text("seen") if rating.text("seen") in SEEN else "",
            flags=flags,
            notes={part: text for part, text in notes.items() if text},
            written=written,
            unparsable=[answer.raw for answer in answers if lenient and answer.value is None],
            is_general=not (question.each or question.reads_task or rating.text("part").strip() or _has_runs(item)),
        )

    def _answer(
        self, rating: RatingRow, item: Item, target: Target, systems: tuple[str, ...], *, lenient: bool
    ) -> RowAnswer:
        """Check a rating of one target. If `lenient`, a value that cannot be read is kept as a blank."""
        state = self._state(rating) or (State.BLANK if lenient else None)
        try:
            return RowAnswer(target, state, self._value(rating, item, target, systems, state), "")
        except RowError:
            if not lenient:
                raise
        raw = rating.text("value").strip()[:_MAX_RAW].encode(errors="replace").decode()
        return RowAnswer(target, state, None, raw)

    def _shown_order(self, rating: RatingRow, systems: tuple[str, ...], *, lenient: bool) -> tuple[str, ...]:
        """Return the order in which the systems were shown, or nothing if the row does not tell."""
        order = tuple(rating.names("order"))
        if not order and lenient and "left" in rating.columns:
            order = tuple(rating.compared)
        if lenient and not self._form.outputs:
            return ()
        if order and sorted(order) != list(systems):
            raise AnswerError(
                f"the order {listed(order)} is not of the systems that were judged. Correct or remove it."
            )
        return order

    def _question_of(self, rating: RatingRow) -> Question:
        """Return the question that a row answers."""
        questions = self._form.questions
        if name := self._question or self._question_named(rating.text("question").strip()):
            if name not in questions:
                raise AnswerError(f"{quoted(name)} is not a question of the study. {suggestion(name, questions)}")
            return questions[name]
        if (name := self._question_named(rating.columns["value"])) in questions:
            return questions[name]
        about = None
        if "left" in rating.columns or roles.LOSER in rating.columns:
            about = About.COMPARISON
        elif "system" in rating.columns:
            about = About.OUTPUT
        fitting = [question for question in questions.values() if question.about is about] or list(questions.values())
        if rating.text("part").strip():
            fitting = [question for question in fitting if question.each] or fitting
            fitting = [question for question in fitting if not question.when] or fitting
        fitting = [question for question in fitting if question.required] or fitting
        if len(fitting) > 1:
            names = listed(question.name for question in fitting)
            cure = Cure("Choose with --question.", window="Choose it in the lists above.")
            raise AnswerError(Message("it could answer any of {0}. {1}", names, cure))
        return fitting[0]

    def _unit_and_target(self, rating: RatingRow, item: Item, question: Question) -> tuple[tuple[str, ...], Target]:
        """Return the systems of a row's unit, and its target."""
        system = rating.text("system").strip()
        shown = rating.compared or rating.names("order")
        for name in filter(None, (system, *shown)):
            if self._form.outputs and name not in item.outputs:
                raise AnswerError(
                    f"the item {quoted(item.name)} has no output of {quoted(name)}. {suggestion(name, item.outputs)}"
                )
        show = self._form.outputs.show if self._form.outputs else None
        if show is None:
            shown = []
        elif not shown:
            if show is Show.ALL or len(item.outputs) == (2 if show is Show.PAIR else 1):
                shown = list(item.outputs)
            elif system:
                shown = [system]
        systems = tuple(sorted(set(shown)))
        about = {About.ITEM: (), About.OUTPUT: (system or "".join(systems),), About.COMPARISON: systems}[question.about]
        target = Target(question.name, about)
        if target not in slot_mapping.whole_targets(self._form, systems).values():
            options = "--system" if question.about is About.OUTPUT else "--left and --right"
            cure = Cure("Name them with {0}.", options, window="Choose it in the lists above.")
            raise AnswerError(
                Message("the row does not say which outputs {0} is about. {1}", quoted(question.name), cure)
            )
        return systems, target

    @staticmethod
    def _state(rating: RatingRow) -> State | None:
        """Return the state of a row's answer, or None for a row that says nothing."""
        text = rating.text("state").strip()
        if text in list(State) and text != State.ANSWERED:
            return None if text == State.NOT_ASKED else State(text)
        if NOT_APPLICABLE.value in rating.names("flags"):
            return State.NOT_APPLICABLE
        return None if rating.value is None else State.ANSWERED

    def _value(
        self, rating: RatingRow, item: Item, target: Target, systems: tuple[str, ...], state: State | None
    ) -> Value:
        """Return a row's checked value, in systems."""
        if state is not State.ANSWERED:
            return NOT_APPLICABLE if state is State.NOT_APPLICABLE else None
        form = self._form
        question = form.questions[target.question]
        value = rating.value if rating.exported else self.spellings.value(question, rating.value)
        if question.answer_is_winner:
            both_bad = value == BOTH_BAD and any(option.value == value for option in question.options)
            if not both_bad:
                value = rating.winner(systems)
        if question.reads_task:
            task = items.task(self._file, item, systems)
        else:
            task = Task("", {}, dict.fromkeys(SLOTS[: len(systems)], ""))
        try:
            if question.about is About.COMPARISON and _has_runs(item):
                parsed = value if isinstance(value, list | dict) else question.parse(as_text(value))
                value = question.translate(parsed, import_runs.short_names(item, systems))
            return slot_mapping.from_table(form, slot_mapping.cell_of(form, target, systems), value, task, systems)
        except AnswerError as error:
            rating.row.refuse(str(error), rating.columns["value"])
