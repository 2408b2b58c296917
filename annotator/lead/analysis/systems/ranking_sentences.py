"""A ranking in sentences."""

from collections.abc import Iterator

from annotator.base.words import count, listed, quoted
from annotator.lead.analysis.systems.records import Basis, Resampling, SystemRanking

_FEW_ITEMS = 20
_UNEVEN = 0.05  # Between the missing shares of two systems.


def summary(ranking: SystemRanking) -> str:
    """Return the verdict, followed by the tally if there is one."""
    return " ".join(filter(None, [verdict(ranking), tally(ranking)]))


def tally(ranking: SystemRanking) -> str:
    """Say how many differences are significant. Return "" unless one ranking holds several."""
    groups = {system.group for system in ranking.systems if system.rank}
    if len(ranking.differences) < 2 or len(groups) > 1:
        return ""
    real = sum(pair.real for pair in ranking.differences)
    if not real:
        return f"Of {len(ranking.differences):,} differences, none is real."
    return f"Of {len(ranking.differences):,} differences, {real:,} {'is' if real == 1 else 'are'} real."


def verdict(ranking: SystemRanking) -> str:
    """Say which system is best, and whether its lead is more than noise."""
    scored = [system for system in ranking.systems if system.rank]
    if not scored:
        what = "final label" if ranking.method.on is Basis.LABELS else "judgment"
        return f"No {what} counts yet, so there is nothing to rank."
    first = scored[0]
    name = quoted(scored[0].name)
    if len(scored) == 1:
        return f"Only {name} has a score, so there is nothing to compare it with."
    groups = len({system.group for system in scored})
    if groups > 1:
        return f"The systems fall into {groups} groups that were never compared, so no one ranking holds them all."
    tied = [system.name for system in scored if system.rank == 1]
    leads = f"{listed(tied, 4)} share the best score" if len(tied) > 1 else f"{name} has the best score"
    if not ranking.differences:
        return f"{leads}, but these answers are too few or too alike to tell a difference from noise."
    beaten = {pair.worse for pair in ranking.differences if pair.real and pair.better == first.name}
    close = [system.name for system in scored[1:] if system.name not in beaten]
    if not close:
        others = "every other system" if len(scored) > 2 else quoted(scored[1].name)
        return f"{name} is better than {others}, by more than noise."
    if len(tied) > 1:
        return f"{leads}."
    if len(close) <= 3:
        rivals = listed(close)
    elif len(close) == len(scored) - 1:
        rivals = "each of the others"
    else:
        rivals = f"{len(close):,} of the {len(scored) - 1:,} others"
    return f"{leads}, but its lead over {rivals} is too close to call."


def basis(ranking: SystemRanking) -> str:
    """Say what a ranking rests on, and what its intervals speak for."""
    items = count(ranking.items, "item")
    if ranking.method.on is Basis.LABELS:
        text = f"On {count(ranking.judgments, 'final label')} of {items}."
    elif ranking.raters:
        text = f"On {count(ranking.judgments, 'judgment')} of {items}, by {count(ranking.raters, 'rater')}."
    else:
        text = f"On {count(ranking.judgments, 'judgment')} of {items}."
    if ranking.left_out:
        text += f" Left out: {'; '.join(f'{number:,} {why}' for why, number in ranking.left_out.items())}."
    if not any(system.interval for system in ranking.systems):
        return text
    if ranking.method.scoring.over == Resampling.BOTH and ranking.raters > 1:
        text += " The 95% intervals speak for other items and other raters like these."
    else:
        text += " The 95% intervals speak for other items like these, with the same raters."
    if len(ranking.differences) > 1:
        text += f" Differences and possible ranks are corrected for {count(len(ranking.differences), 'pair')}."
    return text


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
