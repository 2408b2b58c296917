"""Turns the answers for an output's parts into one value for each output and rater."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import TypeAlias

from annotator.base.words import plural_of
from annotator.lead.analysis import metadata_slices
from annotator.lead.analysis.agreement.coded_answers import in_order
from annotator.lead.analysis.evidence import OutputKey, Rated
from annotator.lead.analysis.systems import rater_screening, score_settings
from annotator.lead.analysis.systems.records import OutputScore
from annotator.lead.analysis.systems.sample import NO_PARTS, Absent, RankingSample, Unsettled
from annotator.lead.analysis.systems.score_records import ANSWER_SHARE
from annotator.lead.core import output_score
from annotator.model import parts
from annotator.model.cases import Status
from annotator.model.entries import Entry
from annotator.model.parts import PartScore
from annotator.model.settings import About
from annotator.model.values import State
from annotator.stats.part_scores import Figure, ScoredPart

Figures: TypeAlias = dict[OutputKey, dict[str, Figure]]  # By output, and then by rater.
_Earned: TypeAlias = Callable[[Rated, Entry], list[float]]  # What each vote of an answer earns.


def output_of(answer: Rated | Absent) -> OutputKey:
    """Return the item and the output that an answer is about."""
    return answer.item, answer.systems[0] if answer.systems else ""


def entries(sample: RankingSample, output: OutputKey) -> Sequence[Entry]:
    """Return the parts of an output, as far as they are known."""
    assert sample.asked.parts
    item, name = output
    return sample.asked.parts.entries((item, () if sample.asked.about is About.ITEM else (name,)))


def _tags(sample: RankingSample, answer: Rated | Absent) -> list[str]:
    return metadata_slices.of_part(parts.at(entries(sample, output_of(answer)), answer.part))


def tags(sample: RankingSample) -> set[str]:
    """Return the tags of the answered parts."""
    return {tag for answer in sample.answers for tag in _tags(sample, answer)}


def with_tag(sample: RankingSample, tag: str) -> RankingSample:
    """Return the sample of the parts that have a tag. An empty output stays in it, since it lacks those parts too."""

    def has_tag(answer: Rated | Absent) -> bool:
        return not answer.part or tag in _tags(sample, answer)

    answers = list(filter(has_tag, sample.answers))
    return replace(sample, answers=answers, absent=list(filter(has_tag, sample.absent)), tag=tag)


def _says(sample: RankingSample, options: Sequence[str]) -> _Earned:
    """Return a function that gives 1 to each vote for one of the options, and 0 to any other."""
    question = sample.asked.question

    def earned(answer: Rated, _: Entry) -> list[float]:
        if answer.not_offered and set(options) <= set(answer.not_offered):
            return []
        votes = [answer]
        if isinstance(answer, Unsettled) and question:
            votes = [replace(answer, datum=question.datum(vote, answer.systems)) for vote in answer.votes]
        return [float(any(option in options for option in score_settings.picked(vote))) for vote in votes]

    return earned


def _credits(sample: RankingSample) -> _Earned:
    """Return a function that gives each vote its credit, or whether it passes if the score goes by that."""
    assert sample.asked.parts
    credit_of = sample.asked.parts.credit
    earns = partial(output_score.earned, score=sample.method.scoring.score, own_score=sample.asked.parts.score)
    option = sample.method.scoring.option
    says_option = _says(sample, score_settings.counted_options(sample.asked, option))

    def earned(answer: Rated, entry: Entry) -> list[float]:
        if option:
            return earns(says_option(answer, entry), credit_of=float, entry=entry)
        votes = answer.votes if isinstance(answer, Unsettled) else (answer.value,)
        return earns(votes, credit_of=credit_of, entry=entry)

    return earned


def _inapplicable(sample: RankingSample) -> dict[OutputKey, set[tuple[str | None, int | None]]]:
    """Return the raters and the numbers of the parts that do not apply. An excluded part has None for its rater."""
    found: dict[OutputKey, set[tuple[str | None, int | None]]] = defaultdict(set)
    is_of_output = sample.asked.about is not About.ITEM
    ruled_out = filter(output_score.is_ruled_out, sample.asked.labelled(Status.EXCLUDED))
    excluded = {(label.item, label.target.systems, label.target.part) for label in ruled_out}
    for lack in sample.absent:
        if lack.why == State.NOT_APPLICABLE:
            found[output_of(lack)].add((lack.rater, lack.part))
        elif lack.why == "excluded" and (lack.item, lack.systems if is_of_output else (), lack.part) in excluded:
            found[output_of(lack)].add((None, lack.part))
    return found


def _credits_by_rater(answer: Unsettled, entry: Entry, earned: _Earned) -> output_score.RaterCredits:
    return output_score.credits_by_rater(
        answer.ballots, lambda votes: earned(replace(answer, votes=tuple(votes)), entry)
    )


def _is_in_slice(sample: RankingSample, entry: Entry) -> bool:
    return sample.tag is None or sample.tag in metadata_slices.of_part(entry)


def _parts_of_raters(
    sample: RankingSample,
    known: Sequence[Entry],
    answers: Sequence[Rated],
    earned: _Earned,
    inapplicable: set[tuple[str | None, int | None]],
) -> dict[str, list[ScoredPart]]:
    """Return the parts of one output for each of its raters. Where one left a part out, the others' answers fill in.

    Final labels have no rater. Where some are open, the raters who voted on those are numbered.
    """
    votes: dict[int, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    open_parts = {}
    for answer in answers:
        entry = parts.at(known, answer.part)
        votes[answer.part or 1][answer.rater] += earned(answer, entry)
        if isinstance(answer, Unsettled):
            open_parts[answer.part or 1] = _credits_by_rater(answer, entry, earned)
    # A follow-up is asked only for some parts, and each rater's own answers say for which.
    asks_all = not sample.asked.follows
    unwanted = {number for _, number in inapplicable}
    numbers = set(votes)
    if asks_all:
        wanted = (number for number, entry in enumerate(known, 1) if _is_in_slice(sample, entry))
        numbers.update(number for number in wanted if number not in unwanted)
    by_rater: dict[str, list[ScoredPart]] = {answer.rater: [] for answer in answers}
    for number in sorted(numbers):
        given = votes.get(number, {})
        own: dict[Hashable, float] = {rater: fmean(values) for rater, values in given.items() if values}
        if given and not own:
            continue
        others = fmean(own.values()) if own else None
        points = parts.at(known, number).weight
        for rater, applicable in by_rater.items():
            if rater in own:
                applicable.append(ScoredPart(number, own[rater], points))
            elif asks_all and rater not in given and (rater, number) not in inapplicable:
                applicable.append(ScoredPart(number, others, points, own))
    if not open_parts:
        return by_rater
    (labelled,) = by_rater.values()
    of_raters = output_score.with_open_parts(sample.method.scoring.score, labelled, open_parts, asks_all=asks_all)
    return {str(number): own for number, own in enumerate(of_raters, 1)}


def screened(sample: RankingSample) -> Sequence[Rated]:
    """Return the answers that pass screening."""
    screening = rater_screening.screen(sample)
    return [answer for answer in sample.answers if not screening.drops(answer)] if screening.raters else sample.answers


def of_outputs(sample: RankingSample, options: Sequence[str] = ()) -> Figures:
    """Return each rater's score of each output, or else the share of its parts with one of the `options`.

    An output with no positive points has no weighted score, and is not among them.
    """
    assert sample.asked.parts
    scoring = sample.method.scoring
    if scoring.score == ANSWER_SHARE and not options:
        options = score_settings.counted_options(sample.asked, scoring.option)
    earned = _says(sample, options) if options else _credits(sample)
    by_output: dict[OutputKey, list[Rated]] = defaultdict(list)
    for answer in screened(sample):
        if answer.systems:
            by_output[output_of(answer)].append(answer)
    inapplicable = _inapplicable(sample)
    figures: Figures = defaultdict(dict)
    for output, answers in by_output.items():
        known = entries(sample, output)
        if not sample.asked.parts.has_penalties:
            known = output_score.without_penalties(known)
        in_slice = [entry for entry in known if _is_in_slice(sample, entry)]
        for rater, applicable in _parts_of_raters(sample, known, answers, earned, inapplicable[output]).items():
            if figure := output_score.combined(scoring.score, applicable, in_slice):
                figures[output][rater] = figure
    return dict(figures)


def scale_of(sample: RankingSample) -> tuple[float, float] | None:
    """Return the ends of a table's scale, if the score is a mean in that scale's units."""
    assert sample.asked.parts
    scoring = sample.method.scoring
    is_mean = scoring.score in (PartScore.MEAN, PartScore.POOLED) and not scoring.option
    return sample.asked.parts.scale if is_mean else None


def as_reported(sample: RankingSample) -> Figures:
    """Return each rater's score of each output, in the units in which results give it."""
    figures = of_outputs(sample)
    if not (scale := scale_of(sample)):
        return figures
    low, high = scale

    def in_units(figure: Figure) -> Figure:
        return figure._replace(
            value=None if figure.value is None else low + figure.value * (high - low),
            low=low + figure.low * (high - low),
            high=low + figure.high * (high - low),
        )

    return {
        output: {rater: in_units(figure) for rater, figure in by_rater.items()} for output, by_rater in figures.items()
    }


def value(by_rater: Mapping[str, Figure]) -> float | None:
    """Return an output's score as the mean over its raters, or None if no rater's answers give one."""
    values = [figure.value for figure in by_rater.values() if figure.value is not None]
    return fmean(values) if values else None


def size(by_rater: Mapping[str, Figure]) -> int:
    """Count the parts that an output's score rests on."""
    return len({part.number for figure in by_rater.values() for part in figure.answered})


def listed(sample: RankingSample) -> list[OutputScore]:
    """Return the score of each output that is answered or empty, or why it has none."""
    assert sample.asked.parts
    several = plural_of(sample.asked.parts.noun)
    figures = as_reported(sample)
    is_weighted = sample.method.scoring.score == PartScore.WEIGHTED
    notes = dict.fromkeys(map(output_of, screened(sample)), "No positive points." if is_weighted else "")
    notes |= {output_of(lack): f"No {several}." for lack in sample.absent if lack.why == NO_PARTS}
    for output, by_rater in figures.items():
        notes[output] = "Partly answered." if any(figure.unanswered for figure in by_rater.values()) else ""
    runs = sample.evidence.runs
    return [
        OutputScore(
            item=item,
            system=runs.system(name),
            run=runs.run(name),
            score=value(figures.get((item, name), {})),
            parts=size(figures.get((item, name), {})),
            note=note,
        )
        for (item, name), note in sorted(notes.items(), key=lambda noted: (in_order(noted[0][0]), noted[0]))
    ]
