"""Finds which criterion, sentence or step an imported rating is about, and takes a list of answers apart."""

from collections.abc import Mapping, Sequence
from typing import NoReturn

from annotator.base.errors import AnswerError, InputError
from annotator.base.messages import Cure, Message
from annotator.base.words import count, quoted
from annotator.formats import verdicts
from annotator.formats.ratings import cell_text, listed_ratings, part_names, spelling
from annotator.formats.ratings.checks import value_check
from annotator.formats.ratings.part_names import PART
from annotator.formats.ratings.rating_row import RatingRow
from annotator.formats.table.rows import as_text, plain_name
from annotator.lead.core.part_columns import PartReader
from annotator.lead.ingest.judgments import import_spellings
from annotator.model.entries import Entry
from annotator.model.values import State, Target
from annotator.questions.base import Question
from annotator.questions.form import Form
from annotator.store.file import File
from annotator.store.key.items import Item

_FEW = 0.1  # Of the numbered rows, that may name a part too many before the whole numbering is in doubt.


def _with_words(entries: Sequence[Entry], text: str) -> list[int]:
    """Return the numbers of the parts that have these words, or else this title."""
    if exact := [number for number, entry in enumerate(entries, 1) if entry.text.strip() == text]:
        return exact
    key = spelling.key(text)
    return [
        number
        for number, entry in enumerate(entries, 1)
        if key and key in (spelling.key(entry.text), spelling.key(entry.title))
    ]


def _with_id(entries: Sequence[Entry], text: str, column: str) -> list[int]:
    """Return the numbers of the entries that have this id. A number is an id only in a column that is named so."""
    if part_names.number_in(text) is not None and not plain_name(column).endswith("id"):
        return []
    keys = ("id", column)
    return [
        number for number, entry in enumerate(entries, 1) if any(as_text(entry.extra.get(key)) == text for key in keys)
    ]


def _listed(cell: object) -> list[object] | dict[str, object] | None:
    """Return the list or the mapping that a cell holds, if it holds one."""
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        text = cell.strip()
        cell = listed_ratings.parsed(text)
        if cell is None and text.startswith("[") and text.endswith("]"):
            return [member.strip() for member in text[1:-1].split(",")]
    return cell if isinstance(cell, list | dict) else None


class PartFinder:
    """Turns a row about a question that is asked for each part into a rating for each part that it answers."""

    def __init__(self, file: File, form: Form, ratings: Sequence[RatingRow], meanings: Mapping[str, str]) -> None:
        self._form = form
        self._reader = PartReader(file, form)
        self._meanings = {str(written).strip().casefold(): meant for written, meant in meanings.items()}
        self._has_lists = form.has_parts and any(_listed(rating.value) is not None for rating in ratings)
        self._numbered = 0
        self._beyond: list[RatingRow] = []
        self._first_rows: dict[tuple[str, str, Target], RatingRow] = {}

    def split(
        self, rating: RatingRow, item: Item, whole: Target, state: State | None, *, lenient: bool
    ) -> list[tuple[Target, RatingRow]]:
        """Return each target that a row answers, with its rating. If `lenient`, what cannot be read is no answer."""
        question = self._form.questions[whole.question]
        text = rating.text(PART).strip()
        if not question.each:
            return [] if text and self._is_copy(rating, item, whole) else [(whole, rating)]
        entries = self._reader.entries(item, whole)
        if text:
            return [(whole._replace(part=self._number(rating, entries, text)), rating)]
        targets = [whole._replace(part=number) for number in range(1, len(entries) + 1)]
        if state is not State.ANSWERED:
            return [(target, rating) for target in targets]
        answers = self._answers(rating, question, entries)
        if isinstance(answers, list) and not self._fits(question, answers, len(entries)):
            if lenient:  # Nothing tells which verdict is whose.
                return [(target, rating) for target in targets]
            rating.row.refuse(
                f"it lists {count(len(answers), 'answer')} for {count(len(entries), 'part')}. "
                "Give one for each part, in their order, and null for a part that has none.",
                rating.columns["value"],
            )
        if isinstance(answers, list):
            pairs = zip(targets, answers, strict=False)
            return [(target, self._of_member(rating, question, answer)) for target, answer in pairs]
        if isinstance(answers, dict):
            numbers = [self._number(rating, entries, str(key).strip()) for key in answers]
            if len(set(numbers)) < len(numbers):
                rating.row.refuse("it names one part twice. Keep one answer for each.", rating.columns["value"])
            return [
                (targets[number - 1], self._of_member(rating, question, answer))
                for number, answer in zip(numbers, answers.values(), strict=True)
            ]
        is_unreadable = lenient and self._has_lists and not self._is_answer(question, rating.text("value"))
        if len(targets) != 1 and not is_unreadable:
            self._refuse_single(rating, question, len(entries))
        return [(target, rating) for target in targets]

    def check_numbering(self) -> None:
        """Refuse the table if many rows name a part that their item lacks. The others are then wrong as well."""
        if len(self._beyond) > max(1, _FEW * self._numbered):
            first = self._beyond[0].row
            raise InputError(
                f"{first.source}: {count(len(self._beyond), 'row')} name a part that their item lacks, first in "
                f"{first.unit} {first.line}, so the parts are numbered in another way. Number them from 1 within each "
                "item or output, as `export judgments` does, or give their words."
            )

    def _is_copy(self, rating: RatingRow, item: Item, whole: Target) -> bool:
        """Tell whether a row only repeats, beside another part, the answer to a question that is asked once."""
        if rating.value is None:
            return False
        first = self._first_rows.setdefault((item.name, rating.name("rater"), whole), rating)
        if first.text(PART) == rating.text(PART):
            return False
        if first.text("value").strip() != rating.text("value").strip():
            raise AnswerError(
                f"{quoted(whole.question)} is asked once, but the table has another answer for each part. "
                "Give the question `each` in the study's settings, or import it under another question."
            )
        return True

    def _number(self, rating: RatingRow, entries: Sequence[Entry], text: str) -> int:
        """Return the number of the part that a text names: by its number, its words or its id."""
        column = rating.columns.get(PART, "")
        number = part_names.number_in(text)
        matches = _with_id(entries, text, column) or (_with_words(entries, text) if number is None else [])
        if len(matches) == 1:
            return matches[0]
        if number is None:
            problem = "several parts have the words" if matches else "no part of it has the words"
            raise AnswerError(f"{problem} {quoted(text)}. Give the part's number, counted from 1.")
        if number == 0:
            self._refuse_zero(rating)
        self._numbered += 1
        if number > len(entries):
            self._beyond.append(rating)
            raise AnswerError(f"there is no part {number}, since it has {len(entries)}. Correct the number.")
        words = rating.text("part_text").strip()
        others = _with_words(entries, words) if words and words != entries[number - 1].text else []
        if others and number not in others:
            raise AnswerError(
                f"the row is about part {number}, but in the study its words are those of part {others[0]}. "
                f"To match the parts by their words, take {quoted(rating.columns['part_text'])} as the part."
            )
        return number

    @staticmethod
    def _refuse_zero(rating: RatingRow) -> NoReturn:
        """Refuse the whole table. Leaving out the rows of part 0 would shift all the others."""
        cure: Message = Message("Give a list in the order of the parts, or number them from 1.")
        if rating.text(PART).strip():
            cure = Cure(
                'If the table counts from 0, give --part "{0}".',
                rating.columns[PART] + part_names.FROM_ZERO,
                rating.columns[PART],
                window="If the table counts from 0, choose “{1}, counted from 0” as the part.",
            )
        problem = "{0}, {1} {2}: there is a part 0, but parts are numbered from 1. {3}"
        raise InputError(Message(problem, rating.row.source, rating.row.unit, rating.row.line, cure))

    def _refuse_single(self, rating: RatingRow, question: Question, parts: int) -> NoReturn:
        if not parts:
            raise AnswerError(f"it has no parts to answer {quoted(question.name)} for. Remove the row.")
        cure = Cure(
            "Name the column of parts with --part, or give a list with an answer for each part.",
            window="Choose the column of parts, or give a list with an answer for each part.",
        )
        problem = "{0} is asked for each part, and the row does not say which of {1} it answers. {2}"
        if PART in rating.columns or self._has_lists:
            raise AnswerError(Message(problem, quoted(question.name), parts, cure))
        raise InputError(Message("{0}: {1}", rating.row.source, Message(problem, quoted(question.name), parts, cure)))

    def _answers(
        self, rating: RatingRow, question: Question, entries: Sequence[Entry]
    ) -> list[object] | dict[str, object] | None:
        """Return the answers that a cell lists for the parts, or None if it holds one answer."""
        answers = _listed(rating.value)
        if question.takes_many_labels:
            is_one_set = isinstance(answers, list) and any(isinstance(member, str) for member in answers)
            return None if is_one_set else answers
        text = rating.text("value")
        if answers is not None or len(entries) < 2 or self._is_answer(question, text):
            return answers
        for separator in value_check.SEPARATORS:
            members = [member.strip() for member in text.split(separator)]
            if len(members) > 1 and 2 * sum(self._is_answer(question, member) for member in members) >= len(members):
                return list(members)
        return None

    def _meant(self, answer: object) -> object:
        """Return an answer as the user asked for it to be read."""
        return self._meanings.get(as_text(answer).strip().casefold(), answer)

    def _is_answer(self, question: Question, text: str) -> bool:
        try:
            question.check(question.parse(as_text(self._meant(text)).strip()))
        except AnswerError:
            return False
        return True

    def _fits(self, question: Question, answers: Sequence[object], parts: int) -> bool:
        """Tell whether a list has an answer for each part, or else stops after a failure as the question allows."""
        if len(answers) >= parts or not question.stops_at_failure:
            return len(answers) == parts
        for answer in answers:
            text = as_text(self._meant(answer)).strip()
            if self._is_answer(question, text) and question.stops_at(question.check(question.parse(text))):
                return True
        return False

    def _of_member(self, rating: RatingRow, question: Question, answer: object) -> RatingRow:
        """Return the rating of one part, given its member of the row's list."""
        answer = self._meant(answer)
        text = as_text(answer).strip()
        if isinstance(answer, list) or self._is_answer(question, text):
            return verdicts.with_cells(rating, value=answer)
        if import_spellings.means_not_applicable(question, text):
            return verdicts.as_not_applicable(rating)
        return verdicts.with_cells(rating, value=None if text.casefold() in cell_text.MISSING else answer)
