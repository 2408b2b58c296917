"""What a rater accepts and answers before the first task."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from annotator.model.intake import Signed
from annotator.questions.base import Question


@dataclass(frozen=True)
class Intake:
    """A study's consent text and intake questions. It is false if it has neither."""

    consent: str = ""
    questions: Mapping[str, Question] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.consent or self.questions)

    def lacks_consent(self, signed: Signed | None) -> bool:
        """Tell whether the rater has yet to accept the current consent text."""
        return bool(self.consent) and (signed is None or signed.consent != self.consent)

    def lacks_answers(self, signed: Signed | None) -> bool:
        """Tell whether the rater has yet to see a question that is always asked.

        Every question that was put has a place in the answers, so one that was added since has none.
        """
        always = {name for name, question in self.questions.items() if not question.when}
        return not always <= (signed.answers.keys() if signed else set())
