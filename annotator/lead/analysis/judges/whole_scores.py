"""Turns the people's and a judge's answers for parts into scores of outputs, for bias and for estimates by system."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from annotator.base.words import plural_of
from annotator.lead.analysis.evidence import Evidence, QuestionEvidence, Rated
from annotator.lead.analysis.judges.alignment import People
from annotator.lead.analysis.systems import output_scores, sample
from annotator.lead.analysis.systems.output_scores import Figures
from annotator.lead.analysis.systems.records import Basis, RankingMethod
from annotator.lead.analysis.systems.score_records import PART_CAPTIONS, Scoring
from annotator.model.parts import PartScore
from annotator.model.settings import About, Level
from annotator.model.tasks import RaterKind
from annotator.model.values import State
from annotator.stats.part_scores import Figure

_PEOPLE = "people"


@dataclass(frozen=True, slots=True)
class WholeScores:
    """The scores that a question's parts come to, as if they were the answers to a question of their own."""

    name: str
    of_outputs: People  # With a target for each output.
    scored: People  # Those that a system's score is the mean of: the same, or for a pooled score the parts' credits.
    is_partly_answered: bool  # People left out some parts of an output that they rated.

    @property
    def is_pooled(self) -> bool:
        return self.scored is not self.of_outputs


def why_none(people: People) -> str:
    """Return why a question's parts give no score to compare, or "" if they give one."""
    parts = people.asked.parts
    assert parts
    if not parts.score:
        return "the answers earn no credit, so an output has no score"
    if people.asked.follows:
        return f"the question is asked only for some {plural_of(parts.noun)}"
    if parts.score is PartScore.WEIGHTED:
        unrated = (unit for unit in range(len(people.keys)) if not people.votes[unit])
        if not people.has_labels and any(people.entry(unit).points is None for unit in unrated):
            return f"the tables give no points for some {plural_of(parts.noun)} that only a judge rated"
    return ""


def _figures(evidence: Evidence, asked: QuestionEvidence, basis: Basis) -> Figures:
    """Score each output as a ranking does."""
    assert asked.parts and asked.parts.score
    method = RankingMethod(asked.name, on=basis, scoring=Scoring(score=asked.parts.score))
    return output_scores.of_outputs(sample.take(evidence, asked, method))


def _as_answers(people: People, verdicts: Sequence[Rated], unparsable: float | None) -> Iterator[Rated]:
    """Yield a judge's verdicts as if each order in which it saw the outputs were a rater."""
    stand_in = None if unparsable is None else people.datum(unparsable)
    for verdict in verdicts:
        answer = replace(verdict, rater=repr(verdict.shown), apart="")
        if verdict.state in (State.ANSWERED, State.NOT_APPLICABLE) or stand_in is None:
            yield answer
        else:
            yield replace(answer, state=State.ANSWERED, value=stand_in, datum=stand_in)


def _scored(like: Rated, score: float | None, part: int | None = None) -> Rated:
    state = State.BLANK if score is None else State.ANSWERED
    return replace(like, state=state, value=score, datum=score, part=part, apart="", not_offered=(), raw="")


def _judge_figures(
    evidence: Evidence, people: People, name: str, unparsable: float | None
) -> Iterator[tuple[Rated, Figure | None]]:
    """Yield a verdict on each output in each order, with its score. It has none if an unparsable part could move it."""
    verdicts = people.judges[name]
    asked = replace(people.asked, answers=list(_as_answers(people, verdicts, unparsable)), labels=())
    figures = _figures(evidence, asked, Basis.JUDGMENTS)
    is_weighted = bool(asked.parts and asked.parts.score is PartScore.WEIGHTED)
    for verdict in {(verdict.item, verdict.systems, verdict.shown): verdict for verdict in verdicts}.values():
        output = verdict.item, verdict.systems[0] if verdict.systems else sample.ALL_ITEMS
        figure = figures.get(output, {}).get(repr(verdict.shown))
        known = asked.parts.entries((verdict.item, verdict.systems)) if asked.parts else ()
        if figure or not is_weighted or any(entry.weight > 0 for entry in known):
            yield verdict, figure


def _as_question(evidence: Evidence, asked: QuestionEvidence, answers: list[Rated], verdicts: list[Rated]) -> People:
    scores = replace(
        asked,
        level=Level.INTERVAL,
        domain=(0.0, 1.0, *(verdict.datum for verdict in verdicts if verdict.state is State.ANSWERED)),
        question=None,
        answers=answers,
        verdicts=verdicts,
        labels=(),
        parts=None,
    )
    return People(evidence, scores)


def of(evidence: Evidence, people: People, unparsable: float | None) -> WholeScores:
    """Score the outputs by the people and by each judge, with the question's `score`."""
    asked = people.asked
    assert asked.parts and asked.parts.score
    answers = []
    verdicts = []
    credits = []
    judge_credits = []
    is_partly_answered = False
    for (item, output), by_rater in _figures(evidence, asked, sample.usual_basis(asked)).items():
        systems = () if asked.about is About.ITEM else (output,)
        like = Rated(item, systems, _PEOPLE, RaterKind.PERSON, State.BLANK, None, None, systems, ordered=False)
        answers.append(_scored(like, output_scores.value(by_rater)))
        for figure in by_rater.values():
            credits += [_scored(like, part.earned, part.number) for part in figure.answered]
            is_partly_answered = is_partly_answered or bool(figure.unanswered)
    for name in people.judges:
        for verdict, judge_figure in _judge_figures(evidence, people, name, unparsable):
            is_whole = judge_figure and not judge_figure.unanswered
            verdicts.append(_scored(verdict, judge_figure.value if judge_figure and is_whole else None))
            earned = {part.number: part.earned for part in judge_figure.answered} if judge_figure else {}
            numbers = people.wholes[verdict.item, verdict.systems]
            judge_credits += [_scored(verdict, earned.get(number), number) for number in numbers]
    of_outputs = _as_question(evidence, asked, answers, verdicts)
    is_pooled = asked.parts.score is PartScore.POOLED
    return WholeScores(
        name=PART_CAPTIONS[asked.parts.score],
        of_outputs=of_outputs,
        scored=_as_question(evidence, asked, credits, judge_credits) if is_pooled else of_outputs,
        is_partly_answered=is_partly_answered,
    )


def of_each_rater(evidence: Evidence, people: People, wholes: WholeScores) -> People:
    """Return `wholes.scored` with each rater's own scores, in place of those of the people together."""
    asked = people.asked
    answers = []
    for (item, output), figures in _figures(evidence, asked, Basis.JUDGMENTS).items():
        systems = () if asked.about is About.ITEM else (output,)
        for rater, figure in figures.items():
            like = Rated(item, systems, rater, RaterKind.PERSON, State.BLANK, None, None, systems, ordered=False)
            if wholes.is_pooled:
                answers += [_scored(like, part.earned, part.number) for part in figure.answered]
            else:
                answers.append(_scored(like, figure.value))
    return _as_question(evidence, asked, answers, list(wholes.scored.asked.verdicts))
