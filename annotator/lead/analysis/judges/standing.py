"""Decides whether a judge can replace a rater, and says why in a sentence."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from annotator.base.messages import joined
from annotator.base.words import count
from annotator.formats.verdicts import SPELLING_CURE
from annotator.lead.analysis.judges.alignment import Judge, People
from annotator.lead.analysis.judges.alt_test import JudgeAgreement
from annotator.model import intervals
from annotator.model.judges import (
    MIN_TEST_ITEMS,
    NEAR_ALPHA,
    AltTest,
    JudgeFigure,
    JudgeReport,
    JudgeStanding,
    RareAnswer,
    Shortfall,
)

# With these, the data cannot clear any judge.
_OF_THE_DATA = {Shortfall.RATERS_AT_CHANCE, Shortfall.PICKED_BY_VERDICT}


def _beyond_chance(alpha: JudgeFigure) -> bool:
    return alpha.interval is not None and alpha.interval[0] > 0


def _shortfalls(test: AltTest, agreement: JudgeAgreement, rare: Sequence[RareAnswer]) -> Iterator[Shortfall]:
    """Yield each condition that a tested judge does not meet."""
    if not test.passed:
        yield Shortfall.TEST
    if not _beyond_chance(agreement.people_alpha):
        yield Shortfall.RATERS_AT_CHANCE
    elif (agreement.judge_alpha.value or 0) < NEAR_ALPHA * (agreement.people_alpha.value or 0):
        yield Shortfall.LOW_ALPHA
    elif not agreement.above_half:
        yield Shortfall.UNCERTAIN_ALPHA
    if any(answer.missed for answer in rare):
        yield Shortfall.RARE_ANSWER


def _number(alpha: JudgeFigure) -> str:
    return "undefined" if alpha.value is None else intervals.number(alpha.value, ".2f")


def _matched(test: AltTest) -> str:
    won = sum(duel.won for duel in test.duels)
    return f"it does as well as {won} of {count(len(test.duels), 'rater')}, within a margin of {test.epsilon:g}"


def _alphas(agreement: JudgeAgreement) -> str:
    return f"alpha {_number(agreement.judge_alpha)}, against {_number(agreement.people_alpha)} among the raters"


def _cause(shortfall: Shortfall, test: AltTest, agreement: JudgeAgreement) -> str:
    match shortfall:
        case Shortfall.TEST:
            return f"{_matched(test)}, and half are needed"
        case Shortfall.RATERS_AT_CHANCE:
            return f"the raters are not shown to agree beyond chance (their alpha is {_number(agreement.people_alpha)})"
        case Shortfall.LOW_ALPHA:
            return f"its agreement beyond chance is too low ({_alphas(agreement)})"
        case Shortfall.UNCERTAIN_ALPHA:
            return f"its agreement beyond chance needs more items ({_alphas(agreement)})"
        case Shortfall.RARE_ANSWER:
            return "it misses a rare answer that raters find"
    return "raters checked some verdicts far more often than others, and the test needs a random sample"


def _recall_sentence(rare: Sequence[RareAnswer]) -> str:
    """State the recall of the rare answer on which the judge does worst. Return "" if there is none."""
    if not rare:
        return ""
    worst = rare[0]
    sentence = f"Its recall of “{worst.label}” is {worst.judge.value:.0%} of {count(worst.judge.count, 'answer')}"
    if worst.people.value is None:
        return f"{sentence}."
    return f"{sentence}, and another rater’s is {worst.people.value:.0%}."


def _why_untested(people: People, judge: Judge) -> str:
    if not people.votes[judge.judged].any():
        return "no person has judged what it judged"
    if len(people.names) < 2:
        return "there is one rater, and the test needs a second to score both against"
    return f"no rater shares {MIN_TEST_ITEMS} items with it and another rater"


def _failure(report: JudgeReport) -> str:
    """Say that a judge should not replace a rater if a fault is shown, and else only that proof is lacking."""
    verb = "should not" if report.has_shown_fault else "is not shown to be able to"
    return f"{report.judge} {verb} replace a rater"


def decided(
    report: JudgeReport, people: People, judge: Judge, agreement: JudgeAgreement, picked: bool, *, hides_shares: bool
) -> JudgeReport:
    """Return a judge's report with its standing, its shortfalls and its headline.

    `picked` says that the targets of the test seem to have been picked by the verdicts of this judge or another.
    With `hides_shares`, rare answers count for the standing, and are neither named nor kept.
    """
    test = report.test
    rare = report.rare_answers
    if hides_shares:
        report = replace(report, rare_answers=())
    unknown = f"It is not known whether {judge.name} can replace a rater"
    shortfalls: list[Shortfall] = []
    if not test:
        standing = JudgeStanding.UNTESTED
        sentence = f"{unknown}: {_why_untested(people, judge)}."
    else:
        shortfalls += _shortfalls(test, agreement, rare)
        if picked:
            shortfalls.append(Shortfall.PICKED_BY_VERDICT)
        causes = "; ".join(_cause(shortfall, test, agreement) for shortfall in shortfalls)
        if test.passed:
            causes = f"it passes the alternative annotator test, but {causes}"
        if not shortfalls:
            standing = JudgeStanding.PASSES
            sentence = f"{judge.name} can replace a rater on this question: {_matched(test)} ({_alphas(agreement)})."
        elif _OF_THE_DATA.issuperset(shortfalls):
            standing = JudgeStanding.UNTESTED
            sentence = f"{unknown}: {causes}."
        else:
            standing = JudgeStanding.FAILS
            failed = replace(report, standing=standing, shortfalls=tuple(shortfalls))
            sentence = f"{_failure(failed)}: {causes}."
    # Among verdicts that were picked for checking, recall is not the judge's own.
    recall = "" if picked else _recall_sentence(report.rare_answers)
    return replace(report, standing=standing, shortfalls=tuple(shortfalls), headline=f"{sentence} {recall}".strip())


def with_systematic_errors(report: JudgeReport, errors: Mapping[Shortfall, str]) -> JudgeReport:
    """Return the report of a judge that has passed on single answers. Any of these errors takes the pass away."""
    if not errors:
        return report
    report = replace(report, standing=JudgeStanding.FAILS, shortfalls=tuple(errors))
    headline = f"{_failure(report)}: it passes the test on single answers, but {'; '.join(errors.values())}."
    return replace(report, headline=headline)


def with_unparsable_first(report: JudgeReport, judge: Judge) -> JudgeReport:
    """Lead the headline with the unparsable verdicts if most are, since the figures then say little of the judge."""
    if 2 * report.unparsable <= report.verdicts:
        return report
    problem = (
        f"Most verdicts of {judge.name} are unparsable or missing ({report.unparsable:,} of {report.verdicts:,}), "
        "and score as wrong."
    )
    cure = SPELLING_CURE if any(verdict.raw for verdict in judge.unparsable) else ""
    return replace(report, headline=joined([problem, cure, report.headline]))
