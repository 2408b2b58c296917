"""The transcripts of each system as raters get them, and the traits that one system has and another lacks."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import permutations, takewhile
from typing import Generic, TypeAlias, TypeVar

from annotator.base.progress import advance
from annotator.lead.checks.checked_content import ContentChange, ItemContent, Material
from annotator.model import transcript
from annotator.model.transcript import ASSISTANT, TOOL, USER, ToolCall, ToolResult, Turn
from annotator.model.values import to_json
from annotator.store.key import remedies, units

FEWEST_ITEMS = 3  # On fewer, any difference can be chance.
_SELDOM = 0.05  # The highest share of its items at which a system counts as lacking a trait.

NO_REPLY = "[The model gave no reply]"

Trait = TypeVar("Trait", bound=Hashable)
Runs: TypeAlias = Sequence[ItemContent]


def runs_by_system(material: Material) -> dict[str, list[ItemContent]]:
    """Return the outputs that are transcripts. The runs of one system stand together."""
    systems: dict[str, list[ItemContent]] = defaultdict(list)
    for run in material.runs:
        systems[run.name].append(run)
    return dict(sorted(systems.items()))


def in_use(material: Material) -> Iterator[ItemContent]:
    """Yield the runs that raters have been given. They cannot change, so a mask must make the others like them."""
    for entry in material.entries if units.begun(material.file) else ():
        if entry.outputs:
            used = remedies.in_use(material.file, entry.outputs[0].item)
            yield from (run for run in entry.outputs if run.content in used)


def assistant_turns(run: ItemContent) -> Iterator[Turn]:
    """Yield the assistant's turns, with those that are no steps."""
    return (turn for turn in run.turns if turn.role == ASSISTANT)


def opening(turns: Iterable[Turn]) -> list[Turn]:
    """Return the user's turns before the first step."""
    before_steps = takewhile(lambda turn: turn.role != ASSISTANT, turns)
    return [turn for turn in before_steps if turn.role == USER]


def calls(run: ItemContent) -> Iterator[ToolCall]:
    """Yield the calls of every step."""
    return (call for turn in run.turns for call in turn.calls)


def results(run: ItemContent) -> Iterator[ToolResult]:
    """Yield what tools gave back, to a call or to none."""
    for turn in run.turns:
        if turn.role == TOOL:
            yield ToolResult(turn.content, turn.error, turn.images)
        yield from (call.result for call in turn.calls if call.result)


def results_after_inputs(run: ItemContent) -> Iterator[tuple[ToolResult, Sequence[str]]]:
    """Yield each result, with the user's turns and the calls' arguments up to it."""
    inputs: list[str] = []
    for turn in run.turns:
        if turn.role == USER:
            inputs.append(turn.content)
        elif turn.role == TOOL:
            yield ToolResult(turn.content, turn.error, turn.images), inputs
        for call in turn.calls:
            inputs.append(to_json(dict(call.arguments)))
            if call.result:
                yield call.result, inputs


def comparable(systems: Mapping[str, Runs]) -> Iterator[tuple[str, Runs, str, Runs]]:
    """Yield each ordered pair of systems with their runs: those of the items that they share, if these are enough."""
    items = {system: {run.item for run in runs} for system, runs in systems.items()}
    for system, other in permutations(systems, 2):
        advance()
        shared = items[system] & items[other]
        if len(shared) < FEWEST_ITEMS:
            yield system, systems[system], other, systems[other]
        else:
            yield (
                system,
                [run for run in systems[system] if run.item in shared],
                other,
                [run for run in systems[other] if run.item in shared],
            )


@dataclass(frozen=True, slots=True)
class Tell(Generic[Trait]):
    """A trait that one system steadily has, and another lacks."""

    trait: Trait
    system: str
    other_system: str


def tells(
    systems: Mapping[str, Runs], traits_of: Callable[[ItemContent], Iterable[Trait]], least_share: float
) -> list[Tell[Trait]]:
    """Return the traits that one system has in at least a share of its items, and another in next to none."""
    traits = {run: set(traits_of(run)) for runs in systems.values() for run in runs}

    @lru_cache(maxsize=2 * len(systems))
    def items_by_trait(runs: tuple[ItemContent, ...]) -> dict[Trait, set[int]]:
        items: dict[Trait, set[int]] = defaultdict(set)
        for run in runs:
            for trait in traits[run]:
                items[trait].add(run.item)
        return items

    found = []
    for system, runs, other, other_runs in comparable(systems):
        other_total = len({run.item for run in other_runs})
        if other_total < FEWEST_ITEMS:
            continue
        needed = max(least_share * len({run.item for run in runs}), FEWEST_ITEMS)
        elsewhere = items_by_trait(tuple(other_runs))
        found += [
            Tell(trait, system, other)
            for trait, items in items_by_trait(tuple(runs)).items()
            if len(items) >= needed and len(elsewhere.get(trait, ())) <= _SELDOM * other_total
        ]
    return sorted(found, key=lambda tell: (tell.system, repr(tell.trait), tell.other_system))


def turn_change(change: Callable[[Turn], Turn | None], *, moves_marks: bool = True) -> ContentChange:
    """Return the change that alters each turn of a transcript, or drops it for None."""

    def make(run: ItemContent) -> str:
        changed = map(change, transcript.turns(str(run.stored), ASSISTANT))
        return transcript.stored([turn for turn in changed if turn])

    return ContentChange(make, moves_marks=moves_marks)


def summary(phrases: Iterable[str], limit: int = 4) -> str:
    """Join the first few of some phrases, and count the others."""
    distinct = list(dict.fromkeys(phrases))
    more = f"; and {len(distinct) - limit} more" if len(distinct) > limit else ""
    return "; ".join(distinct[:limit]) + more
