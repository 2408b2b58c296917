"""A rater's consent and intake form, which come before any task."""

from annotator.base.errors import AnswerError
from annotator.model.intake import Signed
from annotator.model.tasks import Rater, RaterKind, now, random_id
from annotator.model.values import Answers
from annotator.questions.form import NO_TASK, Form
from annotator.rater import copy_stamp
from annotator.store import intakes
from annotator.store.file import File


class Enrolment:
    """What one rater has accepted and answered of the intake. An LLM judge needs to do neither."""

    def __init__(self, file: File, rater: Rater, form: Form) -> None:
        self._file = file
        self._rater = rater
        self._intake = form.intake
        self._is_person = rater.kind is RaterKind.PERSON
        self.text = form.intake.consent
        self.form = form.intake_form
        self._last = self._read()

    def _read(self) -> Signed | None:
        return next(reversed(intakes.every(self._file, self._rater.id)), None)

    @property
    def needs_consent(self) -> bool:
        return self._is_person and self._intake.lacks_consent(self._last)

    @property
    def needs_answers(self) -> bool:
        return self._is_person and self._intake.lacks_answers(self._last)

    @property
    def answers(self) -> Answers:
        """The latest answers to the questions that the form still has."""
        latest = self._last.answers if self._last else {}
        return {name: value for name, value in latest.items() if name in self.form.questions}

    def require(self) -> None:
        """Raise AnswerError unless the rater has consented and filled in the form."""
        if self.needs_consent:
            raise AnswerError("This study needs your consent first. Accept it with `packet.intake.consent()`.")
        if self.needs_answers:
            raise AnswerError("This study has an intake form. Fill it in first, with `packet.intake.answer()`.")

    def consent(self) -> None:
        """Record that the rater accepts `text`."""
        if self.needs_consent:
            self._append(self.answers)

    def answer(self, answers: object) -> None:
        """Fill the form in, or correct it."""
        if self.needs_consent:
            self.require()
        stored, _, _ = self.form.check_judgment(answers, NO_TASK, (), "")
        if stored != self.answers:
            self._append(stored)

    def _append(self, answers: Answers) -> None:
        with self._file.writing():
            last = self._read()
            copy_stamp.begin(self._file, self._rater.id)
            signed = Signed(
                id=random_id(),
                rater=self._rater.id,
                revision=last.revision + 1 if last else 1,
                consent=self.text,
                answers=answers,
                created=now(),
            )
            intakes.append(self._file, signed)
        self._last = signed
