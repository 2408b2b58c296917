"""Each judge on each question: the figures, and what they come to in words."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from annotator.base.errors import InputError
from annotator.base.progress import advance
from annotator.base.words import count, listed, quoted, suggestion
from annotator.lead.analysis.evidence import Evidence, QuestionEvidence
from annotator.lead.analysis.judges import accuracy, alt_test, bias, prediction_powered
from annotator.lead.analysis.judges.alignment import UNJUDGED, Judge, People, judge_of
from annotator.lead.analysis.judges.bias import LENGTH, OWN, SLOT, Scorer
from annotator.lead.analysis.table_answers import number_in
from annotator.model.judges import (
    MIN_TEST_ITEMS,
    NOT_RANDOM,
    AltTest,
    Count,
    Judged,
    JudgeReport,
    JudgeStanding,
    JudgeTestOptions,
    Offer,
)
from annotator.model.settings import About, Level
from annotator.model.tasks import RaterKind
from annotator.model.values import TIE, State

NO_JUDGE = "No judge has given a verdict yet."
_FEW = 20  # Items judged by people, below which the joined estimate's interval is rough.
_CANNOT_TELL = {
    SLOT: "Bias for a slot is not measured: the order that the judge saw is not known on units that people judged.",
    LENGTH: "Bias for length is not measured: it needs outputs that are text, of several lengths, in a study.",
    OWN: "Bias for its own outputs is not measured: people and the judge share too few of them.",
}


def names(evidence: Evidence) -> list[str]:
    found = (one for asked in evidence.asked.values() for one in asked.verdicts)
    return sorted({one.rater for one in found if one.kind is RaterKind.JUDGE})


def judged(questions: Iterable[QuestionEvidence]) -> list[QuestionEvidence]:
    return [asked for asked in questions if any(one.kind is RaterKind.JUDGE for one in asked.verdicts)]


def _headline(people: People, judge: Judge, test: AltTest | None) -> tuple[JudgeStanding, str]:
    if test:
        how = (
            f"it does as well as {sum(one.won for one in test.duels)} of {count(len(test.duels), 'rater')}, "
            f"within a margin of {test.epsilon:g}"
        )
        if test.passed:
            return JudgeStanding.PASSES, f"{judge.name} can stand in for a rater on this question: {how}."
        return JudgeStanding.FAILS, f"{judge.name} is not shown to stand in for a rater: {how}, and half are needed."
    if not people.votes[judge.judged].any():
        cause = "no person has judged the same units"
    elif len(people.names) < 2:
        cause = "there is one rater, and the test needs a second to score both against"
    else:
        cause = f"no rater shares {MIN_TEST_ITEMS} items with it and another rater"
    return JudgeStanding.UNTESTED, f"It is too early to say whether {judge.name} can stand in: {cause}."


def _counts(people: People, judge: Judge) -> Iterator[Count]:
    labelled = ~np.isnan(people.labels)
    scored = judge.judged & labelled
    with np.errstate(invalid="ignore"):
        off = np.abs(judge.values - people.labels)
    near = off <= (people.ends[1] - people.ends[0]) / 4 if people.numeric else off == 0
    groups = {
        "compared with a label": scored,
        "more than a quarter of the scale off" if people.numeric else "where it differs from the label": scored & ~near,
        "left out, with a label and no verdict": labelled & ~judge.judged,
    }
    unlabelled: dict[str, list[int]] = defaultdict(list)
    for unit in np.flatnonzero(judge.judged & ~labelled).tolist():
        unlabelled[people.why_no_label.get(unit, UNJUDGED)].append(unit)
    for what, units in groups.items():
        if units.any():
            yield Count(what, int(units.sum()), people.named(units))
    for why, own in unlabelled.items():
        yield Count(f"left out, {why}", len(own), people.named(np.array(own)))


def _on_unparsable(people: People, judge: Judge, terms: JudgeTestOptions, value: float | None) -> Iterator[str]:
    if bad := [one for one in judge.given if one.state is not State.ANSWERED]:
        wrong = "the end of the scale that is further from the people" if people.numeric else "wrong"
        written = Counter(one.raw for one in bad if one.raw).most_common(3)
        such = " It wrote " + ", ".join(f"{quoted(text, 30)} ({n:,})" for text, n in written) + "." if written else ""
        yield (
            f"{len(bad):,} of {count(len(judge.given), 'verdict')} are unparsable or missing, and score as "
            f"{wrong if value is None else quoted(terms.unparsable)}.{such}"
        )


def _remarks(evidence: Evidence, people: People, judge: Judge, found: JudgeReport, untested: int) -> Iterator[str]:
    level = people.asked.level
    if not evidence.study:
        yield f"A table has no labels, so the people’s {'mean' if people.numeric else 'majority'} stands for them."
        if level is Level.NOMINAL and len(people.domain) > 3 and None not in map(number_in, map(str, people.domain)):
            yield "The values are numbers, taken as labels. If they are points of a scale, give --level ordinal."
    if any(judge.judged[unit] and people.votes[unit] > 1 for unit in people.why_no_label):
        yield "Units that people dispute have no label. Leaving them out flatters the scores, but not the test."
    if not found.scores:
        yield "There are no scores against labels: none of the judge’s units has a label yet."
    elif any(one.value is None for one in found.scores.values()):
        yield "The correlations are undefined: the verdicts, or the labels, all have one value."
    if any(None in (one.precision.value, one.recall.value) for one in found.classes):
        yield "A value that it never gave has no precision, and one in no label has no recall. Averages take 0."
    if level is Level.GRADED:
        yield "Only the winner of a graded comparison is compared, and not its grade."
    if judge.merged.any():
        rule = "mean" if people.numeric else "commonest, or a tie" if people.paired else "commonest, or the first"
        yield f"Where it judged the same thing several times ({int(judge.merged.sum()):,}), the {rule} counts."
    if found.agreement and found.agreement[0].people.value is None:
        yield "The raters’ own agreement is undefined: no two of them judged one of the judge’s units."
    elif found.agreement and None in (found.agreement[1].judge.value, found.agreement[1].people.value):
        yield "Alpha is undefined where every answer has the same value."
    if found.test and untested:
        yield f"The test leaves out {count(untested, 'rater')} with fewer than {MIN_TEST_ITEMS} shared items."
    if found.test and len(people.names) < 3:
        yield "With two raters, each is scored against one other alone. The test’s authors ask for three."


def _by_system(
    evidence: Evidence, scorer: Scorer, judge: Judge, terms: JudgeTestOptions, found: JudgeReport
) -> JudgeReport:
    people = scorer.people
    notes = list(found.notes)
    of_outputs = people.asked.about is not About.ITEM
    sealed = evidence.sealed and of_outputs
    own = terms.own.get(judge.name)
    lengths = {key: len(text) for key, text in evidence.texts().items()} if of_outputs else {}
    biases = bias.biases(scorer, judge, lengths, None if sealed else own)
    if people.votes[judge.judged].any():
        notes += [_CANNOT_TELL[what] for what, one in biases.items() if one is None]
    if not of_outputs and not evidence.study:
        notes.append("Bias is not measured: the table does not say which systems were judged.")
    if of_outputs and not own:
        notes.append("Bias for its own outputs is not measured: no system is named as the judge’s own.")
    random = terms.random_sample or evidence.random_sample
    # The rate of an option among items is of use only where the judge has seen more of them than people have.
    wanted = of_outputs or people.numeric or terms.rate_of or not people.votes[judge.judged].all()
    estimates = prediction_powered.estimates(scorer, judge) if wanted and not sealed else ()
    if sealed:
        notes.append("Estimates by system, and bias for its own outputs, are hidden until the study is closed.")
    elif estimates and people.votes[judge.judged].all():
        notes.append("People judged every unit that the judge did, so joining the two adds nothing.")
    elif estimates:
        notes += [] if random else [NOT_RANDOM]
        if few := [one.system or "all items" for one in estimates if one.people.count < _FEW]:
            notes.append(f"People judged fewer than {_FEW} units of {listed(few, 4)}, too few for a sound estimate.")
    return replace(
        found,
        biases=tuple(filter(None, biases.values())),
        estimated=scorer.name if estimates else "",
        estimates=estimates,
        random_sample=random,
        notes=tuple(notes),
    )


def _report(evidence: Evidence, people: People, name: str, terms: JudgeTestOptions) -> JudgeReport:
    unparsable = None if terms.unparsable is None else people.read(terms.unparsable)
    judge = judge_of(people, name, unparsable)
    scored = judge.judged & ~np.isnan(people.labels)
    test, untested = alt_test.test(people, judge, terms.epsilon)
    flips, flipped = bias.flips(people, judge)
    bad = [one.item for one in judge.given if one.state is not State.ANSWERED]
    counts = [*_counts(people, judge), *[Count("unparsable or missing", len(bad), frozenset(bad))] * bool(bad)]
    if flips and flips.value:
        counts.append(Count("changed with the order", round(flips.value * flips.count), flipped))
    found = JudgeReport(
        name,
        people.asked.name,
        *_headline(people, judge, test),
        verdicts=len(judge.given),
        unparsable=len(bad),
        counts=tuple(counts),
        agreement=alt_test.agreement(people, judge),
        test=test,
        flips=flips,
    )
    if scored.any() and people.numeric:
        found = replace(found, scores=accuracy.errors(people, judge, scored))
    elif scored.any():
        scores, classes = accuracy.matches(people, judge, scored)
        found = replace(found, scores=scores, classes=classes)
    notes = (*_on_unparsable(people, judge, terms, unparsable), *_remarks(evidence, people, judge, found, untested))
    found = replace(found, notes=notes)
    if not Scorer.fits(people):
        return found
    option = people.read(terms.rate_of) if terms.rate_of and people.asked.level is Level.NOMINAL else None
    return _by_system(evidence, Scorer(people, int(option or 0)), judge, terms, found)


def _check(evidence: Evidence, lined: list[People], terms: JudgeTestOptions) -> None:
    if not 0 <= terms.epsilon < 1:
        raise InputError(
            f"{terms.epsilon} is no margin. Give 0.2 for experts, 0.15 for the skilled or 0.1 for a crowd."
        )
    for judge, system in terms.own.items():
        if judge not in (known := names(evidence)):
            raise InputError(f"{evidence.title} has no judge {quoted(judge)}. {suggestion(judge, known)}")
        if system not in evidence.systems:
            raise InputError(f"{evidence.title} has no system {quoted(system)}. {suggestion(system, evidence.systems)}")
    for text in (terms.unparsable, terms.rate_of):
        if text is not None and lined and all(people.read(text) is None for people in lined):
            offered = dict.fromkeys(value for people in lined for value in values_of(people.asked))
            raise InputError(f"{quoted(text)} is not a value that a verdict can have. {suggestion(text, offered)}")


def values_of(asked: QuestionEvidence) -> list[str]:
    """Those that an unparsable verdict can score as."""
    if asked.level.of_pairs:
        return [TIE]
    return [f"{one:g}" if isinstance(one, float) else str(one) for one in asked.domain if not isinstance(one, tuple)]


def offer(evidence: Evidence) -> Offer:
    wanted = judged(evidence.asked.values())
    return Offer(
        tuple(names(evidence)),
        tuple(sorted({one.rater for asked in evidence.asked.values() for one in asked.answers})),
        evidence.systems,
        {asked.name: values_of(asked) for asked in wanted},
        frozenset(asked.name for asked in wanted if asked.level is Level.NOMINAL),
        evidence.sealed,
    )


def _merit(found: JudgeReport) -> tuple[float, float, str]:
    test = found.test
    return (-test.winning_rate, -(test.advantage.value or 0), found.judge) if test else (1, 0, found.judge)


def report(evidence: Evidence, question: str | None, terms: JudgeTestOptions) -> Judged:
    wanted = judged([evidence.named(question)] if question else evidence.asked.values())
    notes = [
        f"Judges are not compared on {quoted(asked.name)}: answers that are text or marks seldom match whole."
        for asked in wanted
        if not asked.level.has_alpha
    ]
    lined = [People(evidence, asked) for asked in wanted if asked.level.has_alpha]
    _check(evidence, lined, terms)
    reports: list[JudgeReport] = []
    for people in lined:
        optional = people.asked.question and not people.asked.question.required
        found = []
        for name, given in people.judges.items():
            advance()
            if not optional or any(one.state is State.ANSWERED for one in given):
                found.append(_report(evidence, people, name, terms))
        reports += sorted(found, key=_merit)
    return Judged(tuple(reports), tuple(notes or [NO_JUDGE] * (not reports)))
