"""A ranking in sentences."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from annotator.base.words import count, listed, plural_of, quoted
from annotator.lead.analysis.systems.records import Basis, LookMethod, Resampling, SystemRanking, SystemStanding
from annotator.lead.analysis.systems.sample import ALL_ITEMS
from annotator.lead.analysis.systems.score_records import Adjustment
from annotator.model import intervals

_FEW_ITEMS = 20
_UNEVEN = 0.05  # Between the missing shares of two systems.


def summary(ranking: SystemRanking) -> str:
    """Return the verdict, followed by the tally if there is one."""
    return " ".join(filter(None, [verdict(ranking), tally(ranking)]))


def tally(ranking: SystemRanking) -> str:
    """Say how many differences are significant. Return "" unless one ranking holds several."""
    pairs = [pair for pair in ranking.differences if not {pair.better, pair.worse} & set(ranking.controls)]
    if len(pairs) < 2 or ranking.unlinked:
        return ""
    significant = sum(pair.real for pair in pairs)
    if not significant:
        return "No difference is significant."
    verb = "is" if significant == 1 else "are"
    return f"{significant:,} of {len(pairs):,} differences {verb} significant."


def _first_place(ranking: SystemRanking) -> str:
    """Name what the system in first place has."""
    measure = ranking.measure
    if ranking.says_better and not ranking.part:
        return "the best score"
    end = "highest" if measure.higher_is_better else "lowest"
    return f"the {end} share of {measure.answer}" if measure.answer else f"the {end} {_score_name(ranking)}"


def _score_name(ranking: SystemRanking) -> str:
    """Name the score within a sentence. Parts can be scored in several ways, so theirs is named in full."""
    title = ranking.measure.title
    return f"{title[0].lower()}{title[1:]}" if ranking.part else "score"


def _lone_score(ranking: SystemRanking, system: SystemStanding) -> str:
    """Give the score of parts where there is nothing to compare it with."""
    assert system.score is not None
    whose = "" if system.name == ALL_ITEMS else f" of {quoted(system.name)}"
    figure = intervals.in_sentence(system.score, system.interval, ranking.measure.form)
    return f"The {_score_name(ranking)}{whose} is {figure}, over {count(system.items, 'item')}."


def _is_ahead_of(ranking: SystemRanking) -> str:
    """Return the words between the names of two systems whose difference is significant."""
    if ranking.says_better:
        return "is significantly better than"
    measure = ranking.measure
    if measure.answer:
        often = "more often" if measure.higher_is_better else "less often"
        return f"gets the answer {measure.answer} significantly {often} than"
    return f"scores significantly {'higher' if measure.higher_is_better else 'lower'} than"


def _leader(ranking: SystemRanking, scored: Sequence[SystemStanding]) -> str:
    """Say which of some systems that can be compared comes first, and whether its lead is significant."""
    first = scored[0]
    name = quoted(first.name)
    tied = [system.name for system in scored if system.rank == first.rank]
    leads = f"{listed(tied, 4, last=' and ')} tie for" if len(tied) > 1 else f"{name} has"
    leads += f" {_first_place(ranking)}"
    if not ranking.differences:
        return f"{leads}, but these answers are too few or too alike to tell a difference from noise."
    beaten = {pair.worse for pair in ranking.differences if pair.real and pair.better == first.name}
    close = [system.name for system in scored[1:] if system.name not in beaten]
    if not close:
        others = "every other system" if len(scored) > 2 else quoted(scored[1].name)
        respect = f" in its share of {ranking.measure.answer}" if ranking.says_better and ranking.measure.answer else ""
        if ranking.part and not ranking.measure.answer:
            respect = f" in its {_score_name(ranking)}"
        return f"{name} {_is_ahead_of(ranking)} {others}{respect}."
    if len(tied) > 1:
        return f"{leads}."
    tested = {pair.worse for pair in ranking.differences if pair.better == first.name}
    if untested := [rival for rival in close if rival not in tested]:
        return f"{leads}, but too few answers link it to {listed(untested, 3, last=' and ')} for a test."
    if len(close) <= 3:
        rivals = listed(close, last=" and ")
    elif len(close) == len(scored) - 1:
        rivals = "each of the others"
    else:
        rivals = f"{len(close):,} of the {len(scored) - 1:,} others"
    return f"{leads}, but its gap to {rivals} is too close to call."


def verdict(ranking: SystemRanking) -> str:
    """Say which system comes first, and whether its lead is significant. It is "better" only where that is known."""
    finding = _finding(ranking)
    if ranking.automatic:
        return (
            f"By the automatic verdict {quoted(ranking.question)}, and not by people: {finding[0].lower()}{finding[1:]}"
        )
    return finding


def _finding(ranking: SystemRanking) -> str:
    scored = [system for system in ranking.systems if system.rank]
    if not scored:
        what = "final label" if ranking.method.on is Basis.LABELS else "judgment"
        if ranking.left_out and ranking.method.on is Basis.JUDGMENTS:
            return "Every judgment is left out, so there is nothing to rank."
        return f"No {what} counts yet, so there is nothing to rank."
    if len(ranking.systems) == 1 and ranking.automatic:
        measure = ranking.measure
        interval = f" ({measure.span(scored[0].interval)})" if scored[0].interval else ""
        return f"The one system scores {measure.text(scored[0].score)}{interval}."
    if len(scored) == 1 and ranking.part and not ranking.follows:
        return _lone_score(ranking, scored[0])
    if len(scored) == 1:
        return f"Only {quoted(scored[0].name)} has a score, so there is nothing to compare it with."
    tested = [system for system in scored if system.name not in ranking.controls]
    has_controls = 1 < len(tested) < len(scored)
    if has_controls:
        scored = tested
    main = [system for system in scored if system.group == 1]
    if ranking.unlinked and (len(main) < 2 or any(system.group > 1 and system.rank != 1 for system in scored)):
        return ranking.unlinked
    clauses = ["of those that can be compared"] if ranking.unlinked else []
    if has_controls:
        clauses.append("apart from the hidden reference and any anchors")
    if ranking.follows:
        clauses.append(f"among the outputs whose answer to {quoted(ranking.follows)} led to this question")
    if ranking.unpaired:
        clauses.append("if their different items are equally hard")
    sentence = ", ".join([*clauses, _leader(ranking, main)])
    return f"{ranking.unlinked} {sentence[0].upper()}{sentence[1:]}".lstrip()


def adjusted_for(ranking: SystemRanking) -> list[str]:
    """Name what the scores allow for: "items", "raters", both or neither."""
    allowed = Adjustment(ranking.method.scoring.adjust or Adjustment.NONE)
    names = ["items"] if allowed.for_items else []
    if allowed.for_raters and ranking.raters:  # A final label has no rater.
        names.append("raters")
    return names


def adjustment(ranking: SystemRanking) -> Iterator[str]:
    """Yield a sentence if the scores differ from the plain means, with the largest gap that those would reverse."""
    if not ranking.adjustment_shows:
        return
    unequal = " or ".join(adjusted_for(ranking))
    sentence = f"The systems differ in their {unequal}, so the scores differ from the plain means under Unadjusted."
    sign = 1 if ranking.measure.higher_is_better else -1
    reversals = [
        (sign * (behind.unadjusted - ahead.unadjusted), behind.name, ahead.name)
        for ahead, behind in combinations(ranking.systems, 2)
        if ahead.unadjusted is not None
        and behind.unadjusted is not None
        and ahead.group == behind.group
        and ahead.rank != behind.rank
    ]
    gap, behind_name, ahead_name = max(reversals, default=(0, "", ""))
    if gap > 0:
        sentence += f" Those would put {quoted(behind_name)} ahead of {quoted(ahead_name)}."
    yield sentence


def basis(ranking: SystemRanking) -> str:
    """Say what a ranking rests on, and what its intervals speak for."""
    items = count(ranking.items, "item")
    if ranking.part:
        items = f"{plural_of(ranking.part)}, in {items}"
    if ranking.automatic:
        text = f"On {count(ranking.judgments, 'automatic verdict')} of {items}."
    elif ranking.method.on is Basis.LABELS:
        text = f"On {count(ranking.judgments, 'final label')} of {items}."
    elif ranking.raters:
        text = f"On {count(ranking.judgments, 'judgment')} of {items}, by {count(ranking.raters, 'rater')}."
    else:
        text = f"On {count(ranking.judgments, 'judgment')} of {items}."
    if ranking.left_out:
        text += f" Left out: {'; '.join(f'{number:,} {why}' for why, number in ranking.left_out.items())}."
    if ranking.judgments and (adjusted := adjusted_for(ranking)):
        text += f" Scores are adjusted for {' and '.join(adjusted)}."
    if not any(system.interval for system in ranking.systems):
        return text
    if ranking.automatic:
        text += " The 95% intervals speak for other items like these, and take every verdict as right."
    elif ranking.method.scoring.over == Resampling.BOTH and ranking.raters > 1:
        text += " The 95% intervals speak for other items and other raters like these."
    elif ranking.raters or ranking.method.on is Basis.LABELS:
        text += " The 95% intervals speak for other items like these, with the same raters."
    else:
        text += " The 95% intervals speak for other items like these."
    if len(ranking.differences) > 1:
        text += f" Differences and possible ranks are corrected for {count(len(ranking.differences), 'pair')}."
    return " ".join([text, *looks(ranking)])


def looks(ranking: SystemRanking) -> Iterator[str]:
    """Yield the sentences that say how a study's differences allow for repeated looks."""
    state = ranking.looks
    if state.method is LookMethod.ONE_LOOK or not ranking.differences:
        return
    planned = count(state.planned or 0, "planned judgment")
    if state.method is LookMethod.INTERIM:
        yield f"With {state.judged:,} of {planned} in, only a very clear difference is significant before the end."
        if state.stalled:
            missing = count((state.planned or 0) - (state.judged or 0), "more judgment")
            yield (
                f"The work that is left will not reach the end. For the final test, collect {missing}: add raters or "
                "items and assign them, after reopening the study if it is closed."
            )
    elif state.method is LookMethod.PLANNED_END:
        yield "The plan is finished, and the differences have had their final test."
    elif state.end_lost:
        yield (
            "The final test does not apply, since too much of the plan's work is missing, was removed or was rated "
            "again. Only a very clear difference is significant."
        )
    elif state.method is LookMethod.EXTENDED:
        yield f"More came in after the {planned}: what those showed is kept, and a new finding must be very clear."
    if state.unplanned:
        yield f"Differences with {listed(state.unplanned, 3, last=' or ')} are tested without a planned size."
    if not state.stored:
        yield (
            "This look could not be recorded, because the study is in use or read-only. Rank again when it can be "
            "written, before you change the plan or close the study."
        )
    yield "Significant differences hold however often you look; each system's own interval is for one look."


def cautions(ranking: SystemRanking) -> Iterator[str]:
    """Yield a sentence on each thing that weakens a ranking, such as few items or unevenly missing answers."""
    scored = [system for system in ranking.systems if system.rank]
    if not scored:
        return
    if ranking.items == 1:
        yield "All the answers are about one item, so there are no intervals: nothing shows how items differ."
    elif bare := [system.name for system in scored if not system.interval and not system.note]:
        yield f"There is no interval for {listed(bare, 5)}, for lack of items."
    elif ranking.items < _FEW_ITEMS:
        yield f"With only {ranking.items} items the intervals are rough."
    if unscored := [system.name for system in ranking.systems if not system.rank and not system.judgments]:
        yield f"No answer counts for {listed(unscored, 5)}."
    yield from limits(ranking)


def limits(ranking: SystemRanking) -> Iterator[str]:
    """Yield the cautions that could overturn a ranking: that answers are missing unevenly."""
    scored = [system for system in ranking.systems if system.rank]
    if not scored:
        return
    least = min(scored, key=lambda system: system.missing_share or 0)
    most = max(scored, key=lambda system: system.missing_share or 0)
    if (most.missing_share or 0) - (least.missing_share or 0) >= _UNEVEN:
        yield (
            f"{most.missing_share:.0%} of the answers are missing for {quoted(most.name)}, and "
            f"{least.missing_share or 0:.0%} for {quoted(least.name)}. What goes missing is seldom random, so this "
            "can bend the ranking."
        )
