"""Which answers a ranking stands on, and what that leaves out."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from annotator.base.errors import InputError
from annotator.lead.analysis.evidence import Evidence, QuestionEvidence, Rated, coded
from annotator.lead.analysis.systems.records import Basis, RankingMethod, ScoreKind
from annotator.model.cases import Status
from annotator.model.tasks import RaterKind
from annotator.model.values import State
from annotator.stats.standings import JointEstimate

_WHY = {
    "not_planned": "not planned (tie-breaks, gold, practice, repeats)",
    "set_aside": "by raters who were set aside",
    "not_independent": "given after seeing the answer or the case",
    "later_round": "of later rounds",
    "repeated": "repeated by the same rater",
    "excluded": "on excluded items or units",
    "not_applicable": "not applicable",
    "open": "in open cases",
    "ambiguous": "ruled ambiguous",
}
_UNSETTLED = {Status.UNRESOLVED: "open", Status.PENDING: "pending", Status.AMBIGUOUS: "ambiguous"}


@dataclass(frozen=True, slots=True)
class Absent:
    """An answer or a label that does not count."""

    item: str
    systems: tuple[str, ...]
    why: str
    rater: str = ""

    @property
    def words(self) -> str:
        return _WHY.get(self.why, self.why)


@dataclass(frozen=True, slots=True)
class RankingSample:
    evidence: Evidence
    asked: QuestionEvidence
    method: RankingMethod  # With the usual values filled in.
    answers: Sequence[Rated]  # All answered. A final label stands as the answer of a rater with no name.
    absent: Sequence[Absent]

    def split(self, parts: Mapping[str, str]) -> dict[str, "RankingSample"]:
        """`parts` names the part of each item."""
        answers: dict[str, list[Rated]] = defaultdict(list)
        absent: dict[str, list[Absent]] = defaultdict(list)
        for one in self.answers:
            answers[parts[one.item]].append(one)
        for lack in self.absent:
            absent[parts[lack.item]].append(lack)
        return {
            part: RankingSample(self.evidence, self.asked, self.method, answers[part], absent[part]) for part in answers
        }


@dataclass(frozen=True, slots=True)
class Scored:
    """What a metric makes of a sample."""

    measure: ScoreKind
    systems: Sequence[str]  # Those that have a score, in the order of the estimate.
    estimate: JointEstimate
    used: Sequence[Rated]  # The answers that count, each for the systems of its target. They give the denominators.
    left_out: Counter[str] = field(default_factory=Counter)  # Further answers, by the words for why.
    notes: Sequence[str] = ()
    figures: Mapping[ScoreKind, Mapping[str, float]] = field(default_factory=dict)  # Further columns, by system.
    remarks: Mapping[str, str] = field(default_factory=dict)  # By system.
    groups: Sequence[int] = ()  # From 0, where scores compare only within groups.


def _judgments(
    evidence: Evidence, asked: QuestionEvidence, method: RankingMethod
) -> tuple[Sequence[Rated], list[Absent]]:
    def apart(one: Rated) -> str:
        # A plain table does not say that a second vote was a check on its rater.
        return "" if one.apart == "repeated" and not evidence.study and "purpose" not in one.cells else one.apart

    every = coded(asked.answers)
    excluded = np.zeros(len(every), bool)
    if not method.keep_excluded:
        units = {(one.item, one.target.systems) for one in asked.labelled(Status.EXCLUDED)}
        if touched := evidence.excluded | {item for item, _ in units}:
            for at in np.flatnonzero(every.items.where(touched.__contains__)).tolist():
                excluded[at] = (item := every.items[at]) in evidence.excluded or (
                    item,
                    every.shapes[at].systems,
                ) in units
    out = excluded | every.shapes.where(lambda one: apart(one) or one.state is not State.ANSWERED)
    absent = [
        Absent(one.item, one.systems, apart(one) or ("excluded" if taken_out else one.state.value), one.rater)
        for one, taken_out in zip(every.only(out), excluded[out], strict=True)
    ]
    absent += [Absent(label.item, label.target.systems, "pending") for label in asked.labelled(Status.PENDING)]
    return every.only(~out), absent


def _labels(asked: QuestionEvidence) -> Iterator[Rated | Absent]:
    assert asked.question
    for label in asked.labels:
        systems = label.target.systems
        state = State.of(label.value)
        if label.status is Status.EXCLUDED or label.status in _UNSETTLED:
            yield Absent(label.item, systems, _UNSETTLED.get(label.status, "excluded"))
        elif state is State.ANSWERED:
            datum = asked.question.datum(label.value, systems)
            yield Rated(label.item, systems, "", RaterKind.PERSON, state, label.value, datum, systems, ordered=False)
        elif label.asked:
            yield Absent(label.item, systems, state.value)


def take(evidence: Evidence, asked: QuestionEvidence, method: RankingMethod) -> RankingSample:
    if method.on is Basis.LABELS and not evidence.study:
        raise InputError(f"{evidence.title} is a table of ratings, and has no final labels. Rank on its judgments.")
    if method.on is Basis.JUDGMENTS:
        return RankingSample(evidence, asked, method, *_judgments(evidence, asked, method))
    found = list(_labels(asked))
    answers = [one for one in found if isinstance(one, Rated)]
    return RankingSample(evidence, asked, method, answers, [one for one in found if isinstance(one, Absent)])
