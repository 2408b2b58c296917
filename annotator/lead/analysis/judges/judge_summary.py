"""Each judge on each question: the figures, and what they come to in words."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from annotator.base.errors import InputError
from annotator.base.progress import advance
from annotator.base.words import count, quoted, suggestion
from annotator.formats.ratings.cell_text import number_in
from annotator.lead.analysis.evidence import SHARES_HIDDEN, Evidence, QuestionEvidence, Rated
from annotator.lead.analysis.judges import (
    accuracy,
    alt_test,
    bias,
    by_system,
    part_figures,
    rare_answers,
    standing,
    systematic_errors,
    whole_scores,
)
from annotator.lead.analysis.judges.alignment import UNJUDGED, Judge, People, judge_of, key_of
from annotator.lead.analysis.judges.bias import Scorer
from annotator.lead.analysis.judges.by_system import Pickers
from annotator.lead.analysis.judges.whole_scores import WholeScores
from annotator.lead.analysis.table_answers import NUMBERS_AS_LABELS, VARIANTS_AS_ONE
from annotator.model.judges import (
    MIN_TEST_ITEMS,
    Judged,
    JudgeReport,
    JudgeStanding,
    JudgeTestOptions,
    VerdictCount,
)
from annotator.model.settings import Level
from annotator.model.tasks import RaterKind
from annotator.model.values import TIE, State

NO_JUDGE = "No judge has given a verdict yet."


def names(evidence: Evidence) -> list[str]:
    """Return the names of the judges, in order."""
    verdicts = (verdict for asked in evidence.asked.values() for verdict in asked.verdicts)
    return sorted({verdict.rater for verdict in verdicts if verdict.kind is RaterKind.JUDGE})


def judged(questions: Iterable[QuestionEvidence]) -> list[QuestionEvidence]:
    """Return the questions that a judge has answered."""
    return [asked for asked in questions if any(verdict.kind is RaterKind.JUDGE for verdict in asked.verdicts)]


def _counts(people: People, judge: Judge) -> Iterator[VerdictCount]:
    """Yield how many targets were compared with a label, differ from it, or were left out."""
    labelled = ~np.isnan(people.labels)
    scored = accuracy.compared(people, judge)
    wrong = scored & accuracy.differs(people, judge)
    groups = {
        "compared with a label": scored,
        "more than a quarter of the scale off" if people.numeric else "where it differs from the label": wrong,
        "left out, with a label and no verdict": labelled & ~scored,
    }
    unlabelled: dict[str, list[int]] = defaultdict(list)
    for unit in np.flatnonzero(judge.judged & ~labelled).tolist():
        unlabelled[people.why_no_label.get(unit, UNJUDGED)].append(unit)
    for what, units in groups.items():
        if units.any():
            yield VerdictCount(what, int(units.sum()), people.named(units))
    for why, unlabelled_units in unlabelled.items():
        yield VerdictCount(f"left out, {why}", len(unlabelled_units), people.named(np.array(unlabelled_units)))


def _unparsable_value(people: People, options: JudgeTestOptions) -> float | None:
    """Return what an unparsable verdict scores as, or None if it scores as wrong."""
    return None if options.unparsable is None else people.read(options.unparsable)


def _with_a_label(people: People, verdicts: Iterable[Rated]) -> int:
    """Count the verdicts that have a label with a value to be compared with."""
    return sum(not np.isnan(people.labels[people.place[key_of(verdict)]]) for verdict in verdicts)


def _not_applicable_note(people: People, judge: Judge) -> Iterator[str]:
    """Yield a note on the verdicts that say "not applicable", if there are any."""
    if given := judge.not_applicable:
        matching = sum(key_of(verdict) in people.inapplicable for verdict in given)
        yield (
            f"It answered “not applicable” {count(len(given), 'time')}, {matching:,} of them where the people did too. "
            f"Those whose label has a value ({_with_a_label(people, given):,}) score as wrong."
        )


def _unparsable_note(people: People, judge: Judge, options: JudgeTestOptions, value: float | None) -> Iterator[str]:
    """Yield a note on the unparsable verdicts, if there are any. `value` is what they score as."""
    bad = judge.unparsable
    if not bad:
        return
    wrong = "the end of the scale that is further from the people" if people.numeric else "wrong"
    scored_as = wrong if value is None else quoted(options.unparsable)
    note = f"{len(bad):,} of {count(len(judge.verdicts), 'verdict')} are unparsable or missing"
    labelled = _with_a_label(people, bad)
    if labelled == len(bad):
        note += f", and score as {scored_as}."
    else:
        note += f". Those with a label ({labelled:,}) score as {scored_as}."
    if written := Counter(verdict.raw for verdict in bad if verdict.raw).most_common(3):
        note += " It wrote " + ", ".join(f"{quoted(text, 30)} ({times:,})" for text, times in written) + "."
    yield note


def _remarks(
    evidence: Evidence, people: People, judge: Judge, judge_report: JudgeReport, untested: int
) -> Iterator[str]:
    """Yield a note on each figure that is lacking or needs care in reading."""
    level = people.asked.level
    if not evidence.study:
        yield f"A table has no labels, so the people’s {'mean' if people.numeric else 'majority'} stands for them."
        if level is Level.NOMINAL and len(people.domain) > 3 and None not in map(number_in, map(str, people.domain)):
            yield NUMBERS_AS_LABELS
        if people.asked.has_variants:
            yield VARIANTS_AS_ONE
    if any(judge.judged[unit] and people.votes[unit] > 1 for unit in people.why_no_label):
        yield "What people dispute has no label. Leaving it out flatters the scores, but not the test."
    if evidence.hides_shares(people.asked) and not people.numeric:
        yield SHARES_HIDDEN
    elif not judge_report.scores:
        yield "There are no scores against labels: nothing that the judge rated has a label yet."
    elif any(score.value is None for score in judge_report.scores.values()):
        yield "The correlations are undefined: the verdicts, or the labels, all have one value."
    if any(None in (label.precision.value, label.recall.value) for label in judge_report.classes):
        yield "A value that it never gave has no precision, and one in no label has no recall. Averages take 0."
    if level is Level.GRADED:
        yield "Only the winner of a graded comparison is compared, and not its grade."
    if judge.merged.any():
        if people.numeric:
            rule = "mean"
        elif people.paired:
            rule = "commonest, or a tie"
        else:
            rule = "commonest, or the first"
        yield f"Where it judged the same thing several times ({int(judge.merged.sum()):,}), the {rule} counts."
    if judge_report.agreement and judge_report.agreement[0].people.value is None:
        yield "The raters’ own agreement is undefined: nothing that the judge rated has two of them."
    elif judge_report.agreement and None in (
        judge_report.agreement[1].judge.value,
        judge_report.agreement[1].people.value,
    ):
        yield "Alpha is undefined where every answer has the same value."
    if judge_report.test and untested:
        yield f"The test leaves out {count(untested, 'rater')} with fewer than {MIN_TEST_ITEMS} shared items."
    if judge_report.test and len(people.names) < 3:
        yield "With two raters, each is scored against one other alone. The test’s authors ask for three."


def _report(
    evidence: Evidence,
    people: People,
    judge: Judge,
    options: JudgeTestOptions,
    pickers: Pickers,
    wholes: WholeScores | None,
) -> JudgeReport:
    """Report on one judge, on one question."""
    scored = accuracy.compared(people, judge)
    test, untested = alt_test.test(people, judge, options.epsilon)
    flips, flipped = bias.flips(people, judge)
    bad = [verdict.item for verdict in judge.unparsable]
    counts = list(_counts(people, judge))
    if bad:
        counts.append(VerdictCount("unparsable or missing", len(bad), frozenset(bad)))
    if flips and flips.value:
        counts.append(VerdictCount("changed with the order", round(flips.value * flips.count), flipped))
    agreement = alt_test.agreement(people, judge)
    judge_report = JudgeReport(
        judge=judge.name,
        question=people.asked.name,
        standing=JudgeStanding.UNTESTED,
        headline="",
        verdicts=len(judge.verdicts),
        unparsable=len(bad),
        counts=tuple(counts),
        rare_answers=rare_answers.recalls(people, judge),
        agreement=agreement.rows,
        test=test,
        flips=flips,
    )
    picked = bool(pickers.of_shared if test else pickers.of_any)
    hides_shares = evidence.hides_shares(people.asked)
    judge_report = standing.decided(judge_report, people, judge, agreement, picked, hides_shares=hides_shares)
    if judge_report.standing is JudgeStanding.PASSES:
        errors = systematic_errors.find(evidence, people, judge, wholes)
        judge_report = standing.with_systematic_errors(judge_report, errors)
    if _unparsable_value(people, options) is None:
        judge_report = standing.with_unparsable_first(judge_report, judge)
    if scored.any() and people.numeric:
        judge_report = replace(judge_report, scores=accuracy.errors(people, judge, scored))
    elif scored.any() and not hides_shares:
        scores, classes = accuracy.matches(people, judge, scored)
        judge_report = replace(judge_report, scores=scores, classes=classes)
    notes = (
        *_unparsable_note(people, judge, options, _unparsable_value(people, options)),
        *_not_applicable_note(people, judge),
        *_remarks(evidence, people, judge, judge_report, untested),
    )
    judge_report = replace(judge_report, notes=notes)
    if people.asked.parts:
        judge_report = part_figures.added(judge_report, people, judge, hides_shares=hides_shares)
        return by_system.added_from_parts(evidence, people, wholes, options, judge_report, pickers)
    if not Scorer.fits(people):
        return judge_report
    option = people.read(options.rate_of) if options.rate_of and people.asked.level is Level.NOMINAL else None
    return by_system.added(evidence, Scorer(people, int(option or 0)), judge, options, judge_report, pickers)


def _check_options(evidence: Evidence, questions: list[People], options: JudgeTestOptions) -> None:
    """Refuse options that fit none of the judges, systems or questions."""
    if not 0 <= options.epsilon < 1:
        raise InputError(
            f"{options.epsilon} is no margin. Give 0.2 for experts, 0.15 for the skilled or 0.1 for a crowd."
        )
    for judge, system in options.own.items():
        known = names(evidence)
        if judge not in known:
            raise InputError(f"{evidence.subject} has no judge {quoted(judge)}. {suggestion(judge, known)}")
        if system not in evidence.systems:
            raise InputError(
                f"{evidence.subject} has no system {quoted(system)}. {suggestion(system, evidence.systems)}"
            )
    for text in (options.unparsable, options.rate_of):
        if text is not None and questions and all(people.read(text) is None for people in questions):
            offered = dict.fromkeys(value for people in questions for value in values_of(people.asked))
            raise InputError(f"{quoted(text)} is not a value that a verdict can have. {suggestion(text, offered)}")


def values_of(asked: QuestionEvidence) -> list[str]:
    """Return the values that an unparsable verdict can score as."""
    if asked.level.of_pairs:
        return [TIE]
    return [
        f"{datum:g}" if isinstance(datum, float) else str(datum)
        for datum in asked.domain
        if not isinstance(datum, tuple)
    ]


def _merit(judge_report: JudgeReport) -> tuple[bool, float, float, str]:
    """Return a key that sorts the judges that pass first, then by the test, and those without a test last."""
    test = judge_report.test
    if not test:
        return True, 1, 0, judge_report.judge
    falls_short = judge_report.standing is not JudgeStanding.PASSES
    return falls_short, -test.winning_rate, -(test.advantage.value or 0), judge_report.judge


def _is_optional(asked: QuestionEvidence) -> bool:
    """Tell whether a question could be left blank. In a table, that shows where no person answered it."""
    return not asked.question.required if asked.question else not _has_value(asked.answers)


def _has_value(answers: Iterable[Rated]) -> bool:
    return any(answer.state is State.ANSWERED for answer in answers)


def report(evidence: Evidence, question: str | None, options: JudgeTestOptions) -> Judged:
    """Report on each judge, on one question or on all that judges answered."""
    wanted = judged([evidence.named(question)] if question else evidence.asked.values())
    notes = [
        f"LLM judges are not compared on {quoted(asked.name)}: answers that are text or marks seldom match whole."
        for asked in wanted
        if not asked.level.has_alpha and (_has_value(asked.verdicts) or not _is_optional(asked))
    ]
    questions = [People(evidence, asked) for asked in wanted if asked.level.has_alpha]
    _check_options(evidence, questions, options)
    reports: list[JudgeReport] = []
    for people in questions:
        judges = [
            judge_of(people, name, _unparsable_value(people, options))
            for name, verdicts in people.judges.items()
            if _has_value(verdicts) or not _is_optional(people.asked)
        ]
        wholes = None
        if people.asked.parts and not whole_scores.why_none(people):
            wholes = whole_scores.of(evidence, people, _unparsable_value(people, options))
        pickers = by_system.find_pickers(evidence, people, judges, wholes)
        on_question = []
        for judge in judges:
            advance()
            on_question.append(_report(evidence, people, judge, options, pickers, wholes))
        reports += sorted(on_question, key=_merit)
    if not notes and not reports:
        notes.append(NO_JUDGE)
    return Judged(tuple(reports), tuple(notes))
