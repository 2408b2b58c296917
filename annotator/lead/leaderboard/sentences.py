"""Words a placement: its findings, its budget, and why no batch can go out."""

from collections.abc import Sequence

from annotator.base.messages import Cure, Message, joined
from annotator.base.words import count, duration
from annotator.lead.core.placements import StoredPlacement
from annotator.lead.core.settings import Settings
from annotator.lead.leaderboard.records import BatchCost, Opponent, OpponentResult, PlacementState

_MOST_NAMED = 3
_VERBS = {
    OpponentResult.BETTER: "beats",
    OpponentResult.WORSE: "is behind",
    OpponentResult.HIGHER: "scores higher than",
    OpponentResult.LOWER: "scores lower than",
    OpponentResult.WITHIN_MARGIN: "is within the margin of",
}


def _and(words: Sequence[str]) -> str:
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} and {words[-1]}"


def _named(names: Sequence[str]) -> str:
    return _and(names) if len(names) <= _MOST_NAMED else count(len(names), "system")


def headline(system: str, opponents: Sequence[Opponent]) -> str:
    """Say what is settled, and what is open."""
    by_finding = {finding: [row.name for row in opponents if row.finding is finding] for finding in OpponentResult}
    if by_finding[OpponentResult.HIDDEN]:
        return f"The findings for {system} are hidden until the study is closed."
    clauses = [f"{verb} {_named(by_finding[finding])}" for finding, verb in _VERBS.items() if by_finding[finding]]
    if not clauses:
        return f"No comparison of {system} is settled."
    settled = (
        f"{system} {clauses[0]}." if len(clauses) == 1 else f"{system} {', '.join(clauses[:-1])}, and {clauses[-1]}."
    )
    if still_open := by_finding[OpponentResult.OPEN]:
        return f"{settled} Against {_named(still_open)} it is still open."
    return settled


def sample_limit(outside_sample: int) -> str:
    """Say that the plan's sample limits a placement, and where to change it."""
    cure = Cure(
        "To use them, raise `items` under [plan].",
        window="To use them, raise “Items to judge” under Setup > Plan.",
    )
    return Message("The plan's sample leaves out {0}. {1}", count(outside_sample, "item"), cure)


def why_held(
    state: PlacementState, placement: StoredPlacement, out: int, retired: Sequence[str], outside_sample: int
) -> str:
    """Say why no batch can go out, and what would let one.

    `out` counts the last batch's missing judgments, and `retired` names the retired opponents that are not settled.
    """
    match state:
        case PlacementState.OPPONENTS_RETIRED:
            if len(retired) == 1:
                return f"The opponent {retired[0]} is retired, and gets no judgments. Reinstate it to go on."
            return f"The opponents {_and(retired)} are retired, and get no judgments. Reinstate one to go on."
        case PlacementState.WAITING:
            last = len(placement.batches[-1])
            return (
                f"The last batch still has {out:,} of {count(last, 'judgment')} out. The next can go when half are in."
            )
        case PlacementState.SETTLED:
            if placement.former_opponents:
                return "No comparison with a chosen opponent needs more judgments."
            return "No comparison needs more judgments."
        case PlacementState.SPENT:
            cure = Cure("Give a larger --budget to go on.", window="Raise it to go on.")
            return Message("The whole budget is given out. {0}", cure)
        case PlacementState.OUT_OF_ITEMS:
            cure_text = sample_limit(outside_sample) if outside_sample else "Add items or raters."
            return joined(["The open comparisons have run out of items, so a larger budget will not help.", cure_text])
        case PlacementState.STOPPED:
            cure = Cure("`annotator assign --compare` takes it up again.", window="Give it a budget to go on.")
            return Message("The placement is stopped. {0}", cure)
    return ""


def detail(placement: StoredPlacement, judged: int, held: str, *, hidden: bool) -> str:
    """Say how much of the budget is in."""
    progress = f"{judged:,} of {placement.budget:,} budgeted judgments are in."
    claim = "The chance of any false finding stays at 5% however often you look."
    return joined([progress, "" if hidden else claim, held])


def mix_note(judgments: int, mixed_in: int, repeats: int, *, in_pairs: bool, is_wanted: bool, is_new: bool) -> str:
    """Say what a batch holds besides the system that is being placed."""
    if repeats:
        shown = count(mixed_in, "comparison" if in_pairs else "output")
        repeated = "is a repeat, which adds" if repeats == 1 else "are repeats, which add"
        return f"The batch includes {shown} of other systems. Of those, {repeats:,} {repeated} no evidence."
    if mixed_in and in_pairs:
        comparisons = count(mixed_in, "comparison")
        return f"The batch includes {comparisons} of other pairs."
    if mixed_in:
        return f"The batch includes {count(mixed_in, 'output')} of the opponents on the same items, to link the raters."
    if judgments and is_wanted:
        others = "older" if is_new else "other"
        return f"Nothing of the {others} systems is mixed in: the batch is too small, or this team has judged it all."
    return ""


def cost(judgments: int, hours: float) -> str:
    """Give a number of judgments with the time that they take."""
    return f"{count(judgments, 'judgment')} (about {duration(hours * 3600)})"


def beside_budget(settings: Settings) -> str:
    """Say what else the plan gives out along with a batch."""
    added = {
        "hidden gold": settings.plan.gold_rate,
        "repeats": settings.plan.repeat_rate,
        "tie-breaks": settings.breaks_ties,
    }
    kinds = [kind for kind, is_on in added.items() if is_on]
    return f"The budget leaves out the plan's {_and(kinds)}." if kinds else ""


def given(system: str, number: int, batch: BatchCost, left: int) -> str:
    """Say that a batch went out."""
    size = f"Batch {number} for {system} has {cost(batch.judgments, batch.hours)}, and leaves {left:,} of the budget."
    return joined([size, batch.note])
