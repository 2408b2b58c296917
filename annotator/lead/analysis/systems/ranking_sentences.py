"""A ranking in sentences."""

from collections.abc import Iterator

from annotator.base.words import count, listed, quoted
from annotator.lead.analysis.systems.records import Basis, Resampling, SystemRanking

_FEW_ITEMS = 20
_UNEVEN = 0.05  # Between the missing shares of two systems.


def summary(found: SystemRanking) -> str:
    scored = [one for one in found.systems if one.rank]
    if not scored:
        what = "final label" if found.method.on is Basis.LABELS else "judgment"
        return f"No {what} counts yet, so there is nothing to rank."
    first = scored[0]
    name = quoted(scored[0].name)
    if len(scored) == 1:
        return f"Only {name} has a score, so there is nothing to compare it with."
    if groups := len({one.group for one in scored}) - 1:
        return f"The systems fall into {groups + 1} groups that were never compared, so no one ranking holds them all."
    tied = [one.name for one in scored if one.rank == 1]
    leads = f"{listed(tied, 4)} share the best score" if tied[1:] else f"{name} has the best score"
    if not found.differences:
        return f"{leads}, but these answers are too few or too alike to tell a difference from noise."
    real = sum(one.real for one in found.differences)
    tally = f" Of {len(found.differences):,} differences, {real:,} {'is' if real == 1 else 'are'} real."
    tally = tally if real else f" Of {len(found.differences):,} differences, none is real."
    tally = tally if len(found.differences) > 1 else ""
    beaten = {one.worse for one in found.differences if one.real and one.better == first.name}
    close = [one.name for one in scored[1:] if one.name not in beaten]
    if not close:
        others = "every other system" if scored[2:] else quoted(scored[1].name)
        return f"{name} is better than {others}, by more than noise.{tally}"
    if tied[1:]:
        return f"{leads}.{tally}"
    rivals = (
        "each of the others" if len(close) == len(scored) - 1 else f"{len(close):,} of the {len(scored) - 1:,} others"
    )
    rivals = listed(close) if len(close) <= 3 else rivals
    return f"{leads}, but its lead over {rivals} is too close to call.{tally}"


def basis(found: SystemRanking) -> str:
    items = count(found.items, "item")
    if found.method.on is Basis.LABELS:
        stands = f"On {count(found.judgments, 'final label')} of {items}."
    elif found.raters:
        stands = f"On {count(found.judgments, 'judgment')} of {items}, by {count(found.raters, 'rater')}."
    else:
        stands = f"On {count(found.judgments, 'judgment')} of {items}."
    if found.left_out:
        stands += f" Left out: {'; '.join(f'{number:,} {why}' for why, number in found.left_out.items())}."
    if not any(one.interval for one in found.systems):
        return stands
    if found.method.scoring.over == Resampling.BOTH and found.raters > 1:
        stands += " The 95% intervals speak for other items and other raters like these."
    else:
        stands += " The 95% intervals speak for other items like these, with the same raters."
    if len(found.differences) > 1:
        stands += f" Differences and possible ranks are corrected for {count(len(found.differences), 'pair')}."
    return stands


def cautions(found: SystemRanking) -> Iterator[str]:
    scored = [one for one in found.systems if one.rank]
    if not scored:
        return
    if found.items == 1:
        yield "All the answers are about one item, so there are no intervals: nothing shows how items differ."
    elif bare := [one.name for one in scored if not one.interval and not one.note]:
        yield f"There is no interval for {listed(bare, 5)}, for lack of items."
    elif found.items < _FEW_ITEMS:
        yield f"With only {found.items} items the intervals are rough."
    if unscored := [one.name for one in found.systems if not one.rank and not one.judgments]:
        yield f"No answer counts for {listed(unscored, 5)}."
    least, most = (pick(scored, key=lambda one: one.missing_share or 0) for pick in (min, max))
    if (most.missing_share or 0) - (least.missing_share or 0) >= _UNEVEN:
        yield (
            f"{most.missing_share:.0%} of the answers are missing for {quoted(most.name)}, and "
            f"{least.missing_share or 0:.0%} for {quoted(least.name)}. What goes missing is seldom random, so this "
            "can bend the ranking."
        )
