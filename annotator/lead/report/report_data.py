"""What a report is written from."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from annotator.base.words import count
from annotator.lead.analysis.coded_records import CodedRecords
from annotator.lead.analysis.evidence import Evidence, QuestionEvidence, Rated
from annotator.lead.analysis.systems import ranking
from annotator.lead.analysis.systems.records import SystemRanking
from annotator.lead.core.settings import Settings
from annotator.lead.report.name_masking import ReportNameMasker
from annotator.lead.report.study_counts import Census
from annotator.lead.report.wording import in_quotes, joined, typeset
from annotator.model.findings import Finding
from annotator.model.judges import Judged
from annotator.model.study_details import Declared
from annotator.store.file import File

STAND_INS = (
    "The source does not tell its raters apart, so each rater here can stand for several people, and figures by rater "
    "describe no one person."
)
_STAND_IN = re.compile(r"anonymous-\d+|benchmark-annotators")


def is_simulated(name: str) -> bool:
    """Tell whether a name is that of a simulated rater or expert."""
    return name.casefold().startswith("simulated")


def is_stand_in(name: str) -> bool:
    """Tell whether a name is one that a reader gave to answers whose source does not tell its raters apart."""
    return bool(_STAND_IN.fullmatch(name))


@dataclass(frozen=True, slots=True)
class StudyFacts:
    """What a study knows, and a plain table does not."""

    file: File
    settings: Settings
    census: Census
    findings: Sequence[Finding]  # The open ones.


@dataclass(frozen=True, slots=True)
class ReportChoices:
    """How the lead wants the systems scored and the judges tested."""

    rankings: Callable[[Evidence], list[SystemRanking]]  # One for each question that can rank.
    judged: Callable[[Evidence], Judged | None]  # None where there is no judge.
    epsilon: float


@dataclass(frozen=True)
class ReportData:
    """The study or table that a report is about, with all that its sections are written from."""

    evidence: Evidence
    names: ReportNameMasker
    study: StudyFacts | None
    declared: Declared
    choices: ReportChoices

    @cached_property
    def answers(self) -> dict[str, CodedRecords[Rated]]:
        """The answers that people gave, by question."""
        return {
            name: CodedRecords.of(asked.answers).where(lambda answer: answer.value is not None)
            for name, asked in self.evidence.asked.items()
        }

    def any_apart(self, why: str) -> bool:
        """Tell whether agreement leaves any answer out for this reason."""
        return bool(self.answers_by_rater(lambda answer: answer.apart == why))

    def answers_by_rater(self, test: Callable[[Rated], object] = lambda _: True) -> Counter[str]:
        """Count each rater's answers that pass a test, which may look at an answer's shape alone."""
        counts = Counter[str]()
        for answers in self.answers.values():
            counts.update(answers.raters.only(answers.shapes.where(test)).counter())
        return counts

    @cached_property
    def questions(self) -> list[QuestionEvidence]:
        """The questions, without those that could be left blank and always were."""
        return [
            asked
            for asked in self.evidence.asked.values()
            if (asked.question and asked.question.required) or self.answers[asked.name]
        ]

    @property
    def controls(self) -> set[str]:
        """The hidden reference and the anchors of a listening test, which are not systems under test."""
        return set(self.study.settings.controls.systems) if self.study else set()

    @property
    def judgment_noun(self) -> str:
        """What `judgments` counts. A table of several questions or of parts does not say which answers were one."""
        has_several = len(self.questions) > 1 or any(asked.parts for asked in self.questions)
        return "answer" if not self.study and has_several else "judgment"

    @property
    def unit_noun(self) -> str:
        """What users call the thing that one task showed."""
        return self.study.settings.form.unit_noun if self.study else "item"

    @cached_property
    def raters(self) -> set[str]:
        return self.study.census.raters if self.study else set(self.answers_by_rater())

    @cached_property
    def items(self) -> set[str]:
        """The items that were judged."""
        if self.study:
            return self.study.census.items
        return {item for answers in self.answers.values() for item in answers.items.values()}

    @property
    def judgments(self) -> int:
        return self.study.census.judgments if self.study else sum(map(len, self.answers.values()))

    @property
    def names_raters(self) -> bool:
        """Whether it is known who judged. A table of comparisons or of runs need not say."""
        return self.raters != {""}

    @property
    def has_only_stand_ins(self) -> bool:
        """Whether the raters' names are all stand-ins, so that the number of people is not known."""
        return bool(self.raters) and all(map(is_stand_in, self.raters))

    @property
    def simulated(self) -> int:
        """The number of simulated raters. A pseudonym must not pass them off as people."""
        return sum(map(is_simulated, self.raters))

    @property
    def raters_phrase(self) -> str:
        """The raters as the subject of a sentence, such as "5 raters (2 of them simulated)"."""
        if self.has_only_stand_ins:
            return "An unknown number of raters"
        number = len(self.raters)
        simulated = self.simulated
        if simulated == number:
            return count(number, "simulated rater")
        if simulated:
            return f"{count(number, 'rater')} ({simulated:,} of them simulated)"
        return count(number, "rater")

    @cached_property
    def rankings(self) -> list[SystemRanking]:
        """A ranking for each question that can rank, or none while results are hidden."""
        return [] if self.evidence.sealed else self.choices.rankings(self.evidence)

    @cached_property
    def screened(self) -> dict[str, dict[str, str]]:
        """For each question whose score drops raters, why each was dropped."""
        by_question = {ranked.question: ranking.screened(self.evidence, ranked.method) for ranked in self.rankings}
        return {question: raters for question, raters in by_question.items() if raters}

    def printed(self, message: str) -> str:
        """Mask and typeset a message of the program, which may quote what users wrote."""
        return typeset(self.names.text(message), self.evidence.systems)

    def question_title(self, name: str) -> str:
        """Return what the report calls a question: its name, or its prompt if the name is just that cut short."""
        prompt = self.evidence.asked[name].prompt if name in self.evidence.asked else name
        name_words = re.sub(r"_\d+$", "", name).split("_")
        is_cut_short = re.findall(r"\w+", prompt.casefold())[: len(name_words)] == name_words
        return self.names.text(prompt) if is_cut_short and prompt != name else name

    def on_questions(self, *questions: str) -> str:
        """Return " on “question”" for use in a sentence, or nothing if the study has only one question."""
        return (
            f" on {joined(in_quotes(self.question_title(name)) for name in questions)}"
            if len(self.evidence.asked) > 1
            else ""
        )
