"""What a report is written from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from annotator.base.words import count
from annotator.lead.analysis.evidence import Evidence, Rated
from annotator.lead.analysis.systems import ranking
from annotator.lead.analysis.systems.records import SystemRanking
from annotator.lead.core.settings import Settings
from annotator.lead.report.counts import Census
from annotator.lead.report.name_masking import ReportNameMasker
from annotator.lead.report.parts import cited, joined, typeset
from annotator.model.judges import Judged
from annotator.model.study_details import Declared
from annotator.store.file import File


def is_simulated(name: str) -> bool:
    return name.casefold().startswith("simulated")


@dataclass(frozen=True, slots=True)
class StudyFacts:
    """What a study knows, and a plain table does not."""

    file: File
    settings: Settings
    census: Census


@dataclass(frozen=True, slots=True)
class ReportChoices:
    """How the lead wants the systems scored and the judges tested."""

    rankings: Callable[[Evidence], list[SystemRanking]]  # One for each question that can rank.
    judged: Callable[[Evidence], Judged | None]  # None where there is no judge.
    epsilon: float


@dataclass(frozen=True)
class Subject:
    evidence: Evidence
    names: ReportNameMasker
    study: StudyFacts | None
    declared: Declared
    choices: ReportChoices

    @cached_property
    def answers(self) -> list[Rated]:
        """People's, to any question."""
        return [one for asked in self.evidence.asked.values() for one in asked.answers if one.value is not None]

    @cached_property
    def raters(self) -> set[str]:
        return self.study.census.raters if self.study else {one.rater for one in self.answers}

    @cached_property
    def items(self) -> set[str]:
        """Those that were judged."""
        return self.study.census.items if self.study else {one.item for one in self.answers}

    @property
    def judgments(self) -> int:
        return self.study.census.judgments if self.study else len(self.answers)

    @property
    def simulated(self) -> int:
        """A pseudonym must not pass these off as people."""
        return sum(map(is_simulated, self.raters))

    @property
    def who(self) -> str:
        number = len(self.raters)
        made_up = self.simulated
        if made_up == number:
            return count(number, "simulated rater")
        return count(number, "rater") + f" ({made_up:,} of them simulated)" * bool(made_up)

    @cached_property
    def rankings(self) -> list[SystemRanking]:
        return [] if self.evidence.sealed else self.choices.rankings(self.evidence)

    @cached_property
    def screened(self) -> dict[str, dict[str, str]]:
        """For each question whose score drops raters, why each was dropped."""
        found = {one.question: ranking.screened(self.evidence, one.method) for one in self.rankings}
        return {question: raters for question, raters in found.items() if raters}

    def printed(self, message: str) -> str:
        """A sentence of the program's that may quote what users wrote."""
        return typeset(self.names.text(message), self.evidence.systems)

    def on(self, *questions: str) -> str:
        """Names questions inside a sentence, where there are several."""
        return f" on {joined(map(cited, questions))}" if len(self.evidence.asked) > 1 else ""
