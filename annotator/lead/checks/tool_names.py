"""Finds tools and arguments that systems know by different names.

How often a system calls a tool that others have too is its behaviour, and no finding.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import product

from annotator.base.words import listed, quoted
from annotator.lead.checks import runs_by_system
from annotator.lead.checks.checked_content import SPANS_WOULD_MOVE, Hit, ItemContent, Material, Problem, Variant
from annotator.lead.checks.runs_by_system import FEWEST_ITEMS, Runs
from annotator.model.findings import Fault, Remedy
from annotator.model.transcript import ToolCall, Turn
from annotator.model.values import to_json

NEUTRAL_NAME = "tool"
_MOST = 0.8
_FEWEST_FOR_HABIT = 5  # Items in which a system must use a tool that has no counterpart.
_SAME_USE = 0.3  # The share of a tool's calls that another must repeat, with their results, to count as the same.
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+")
_FILLERS = frozenset({"execute", "exec", "run", "tool", "function", "functions", "call", "based", "local", "file"})
_SYNONYMS = {
    **dict.fromkeys(("shell", "sh", "terminal", "command", "cmd"), "bash"),
    **dict.fromkeys(("submit", "done"), "finish"),
    "ipython": "python",
    "editor": "edit",
    "filepath": "path",
    "filename": "path",
}


def _sense(name: str) -> frozenset[str]:
    """Return the words of a name that say what it does: the same for `Bash`, `execute_bash` and `run_shell_command`."""
    words = {word.casefold() for word in _WORD.findall(name.rpartition("__")[2])}
    return frozenset(_SYNONYMS.get(word, word) for word in words - _FILLERS or words) or frozenset([name])


@dataclass(slots=True)
class _Use:
    """How one system uses one tool."""

    items: set[int] = field(default_factory=set)
    calls: int = 0
    outcomes: set[int] = field(default_factory=set)  # Hashes of an item, the values that were given and the result.
    values: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # By argument, as JSON.


def _uses(runs: Runs, names: Mapping[str, str]) -> dict[str, _Use]:
    """Return the use of each tool, under its new name if it has one. A call that failed may have made its names up."""
    uses: dict[str, _Use] = defaultdict(_Use)
    for run in runs:
        for call in runs_by_system.calls(run):
            if call.result and call.result.error:
                continue
            use = uses[names.get(call.name, call.name)]
            use.items.add(run.item)
            use.calls += 1
            given = {key: to_json(value) for key, value in call.arguments.items()}
            for key, value in given.items():
                use.values[key].append(value)
            if given and call.result:
                use.outcomes.add(hash((run.item, *sorted(given.values()), call.result.content)))
    return dict(uses)


def _called(runs: Runs) -> set[str]:
    return {call.name for run in runs for call in runs_by_system.calls(run)}


def _are_one_tool(name: str, use: _Use, other_name: str, other_use: _Use) -> bool:
    repeated = len(use.outcomes & other_use.outcomes)
    does_the_same = repeated >= max(FEWEST_ITEMS, _SAME_USE * min(len(use.outcomes), len(other_use.outcomes)))
    return does_the_same or _sense(name) == _sense(other_name)


def _shared_names(pairs: list[tuple[str, str]], sent: Collection[str]) -> dict[str, str]:
    """Return, for names that stand for one thing, the one that raters were `sent`, or else the shortest."""
    groups: dict[str, frozenset[str]] = {}
    for pair in pairs:
        group = frozenset(pair).union(*(groups.get(name, ()) for name in pair))
        groups.update(dict.fromkeys(group, group))
    chosen = {
        name: min(group, key=lambda name: (name not in sent, len(name), name.swapcase()))
        for name, group in groups.items()
    }
    return {name: shared for name, shared in sorted(chosen.items()) if name != shared}


def _tool_renames(systems: Mapping[str, Runs], sent: Collection[str]) -> dict[str, str]:
    """Return the shared name of each tool that another system has under another name."""
    called = {system: _called(runs) for system, runs in systems.items()}
    uses = {system: _uses(runs, {}) for system, runs in systems.items()}
    pairs = []
    for system, other in product(systems, repeat=2):
        own = sorted(uses[system].keys() - called[other])
        others = sorted(uses[other].keys() - called[system])
        pairs += [
            (name, other_name)
            for name, other_name in product(own, others)
            if _are_one_tool(name, uses[system][name], other_name, uses[other][other_name])
        ]
    renames = _shared_names(pairs, sent)
    # Two tools of one system are never one tool.
    for names in called.values():
        times = Counter(renames.get(name, name) for name in names)
        renames = {name: shared for name, shared in renames.items() if times[shared] < 2}
    return renames


def _argument_pairs(use: _Use, other_use: _Use) -> Iterator[tuple[str, str]]:
    """Yield the arguments of one tool that two systems name differently."""
    own = sorted(use.values.keys() - other_use.values.keys())
    others = sorted(other_use.values.keys() - use.values.keys())
    for key, other_key in product(own, others):
        values = use.values[key]
        other_values = other_use.values[other_key]
        are_usual = len(values) >= _MOST * use.calls and len(other_values) >= _MOST * other_use.calls
        is_steady = are_usual and min(len(use.items), len(other_use.items)) >= FEWEST_ITEMS
        are_the_only = len(own) == len(others) == 1 and len(use.values) == len(other_use.values) == 1
        take_the_same = len(set(values) & set(other_values)) >= _SAME_USE * len(set(values))
        if _sense(key) == _sense(other_key) or (is_steady and (are_the_only or take_the_same)):
            yield key, other_key


def _argument_renames(uses: Mapping[str, Mapping[str, _Use]], sent: Collection[str]) -> dict[str, dict[str, str]]:
    """Return, by tool, the shared name of each argument that another system names differently."""
    pairs: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for tools, other_tools in product(uses.values(), repeat=2):
        for tool in tools.keys() & other_tools.keys():
            pairs[tool] += _argument_pairs(tools[tool], other_tools[tool])
    return {tool: _shared_names(tool_pairs, sent) for tool, tool_pairs in sorted(pairs.items()) if tool_pairs}


def _renamed(call: ToolCall, tools: Mapping[str, str], arguments: Mapping[str, Mapping[str, str]]) -> ToolCall:
    """Return a call under shared names. An argument keeps its name if the call has the shared one too."""
    name = tools.get(call.name, call.name)
    values = dict(call.arguments)
    for key, shared in arguments.get(name, {}).items():
        if key in values and shared not in values:
            values[shared] = values.pop(key)
    return replace(call, name=name, arguments=dict(sorted(values.items())))


def _own_tools(systems: Mapping[str, Runs], renames: Mapping[str, str]) -> dict[str, set[str]]:
    """Return, by system, the tools that another system cannot have had, and that have no counterpart there."""
    called = {system: {renames.get(name, name) for name in _called(runs)} for system, runs in systems.items()}
    own: dict[str, set[str]] = defaultdict(set)
    for system, runs, other, other_runs in runs_by_system.comparable(systems):
        uses = _uses(runs, renames)
        other_uses = _uses(other_runs, renames)
        items = len({run.item for run in runs})
        if len({item for use in other_uses.values() for item in use.items}) < FEWEST_ITEMS:
            continue
        lacking = {name: use for name, use in uses.items() if name not in called[other]}
        is_other_toolset = (
            len({item for use in lacking.values() for item in use.items}) >= max(FEWEST_ITEMS, _MOST * items)
            and sum(use.calls for name, use in other_uses.items() if name not in called[system])
            >= sum(use.calls for use in other_uses.values()) / 2
        )
        habit = max(_FEWEST_FOR_HABIT, _MOST * items)
        own[system].update(name for name, use in lacking.items() if is_other_toolset or len(use.items) >= habit)
    return {system: names for system, names in own.items() if names}


def _call_in_words(run: ItemContent, call: ToolCall) -> str:
    return f"{run.name}: {call.name}({', '.join(list(call.arguments)[:6])})"


def _naming_problem(
    systems: Mapping[str, Runs], tools: Mapping[str, str], sent: Collection[str], *, can_mask: bool
) -> Problem:
    arguments = _argument_renames({system: _uses(runs, tools) for system, runs in systems.items()}, sent)
    hits = []
    for run in (run for runs in systems.values() for run in runs):
        changing = (call for call in runs_by_system.calls(run) if _renamed(call, tools, arguments) != call)
        if call := next(changing, None):
            hits.append(Hit(run, _call_in_words(run, call)))
    phrases = [f"{quoted(name)} is {quoted(shared)}" for name, shared in tools.items()]
    for tool, keys in arguments.items():
        phrases += [f"the argument {quoted(key)} of {quoted(tool)} is {quoted(shared)}" for key, shared in keys.items()]
    effect = "Masking gives all systems the latter names." if can_mask else SPANS_WOULD_MOVE

    def change(turn: Turn) -> Turn:
        return replace(turn, calls=tuple(_renamed(call, tools, arguments) for call in turn.calls))

    return Problem(
        kind=Fault.TOOL_NAMES,
        key=Variant.USUAL,
        hits=hits,
        message=lambda items: (
            f"Systems name the same tools differently, in {items}: {runs_by_system.summary(phrases, 6)}. {effect}"
        ),
        remedies=(Remedy.MASK, Remedy.ACCEPT) if can_mask else (Remedy.ACCEPT,),
        change=runs_by_system.turn_change(change),
    )


def _nameless(turn: Turn) -> Turn:
    """Return a turn whose calls show their values and results under names that every system shares."""
    calls = [
        ToolCall(NEUTRAL_NAME, {"input": list(call.arguments.values())} if call.arguments else {}, call.result)
        for call in turn.calls
    ]
    return replace(turn, calls=tuple(calls))


def _toolset_problem(systems: Mapping[str, Runs], renames: Mapping[str, str], *, can_mask: bool) -> Problem:
    own = _own_tools(systems, renames)
    hits = []
    for run in (run for runs in systems.values() for run in runs if own):
        named = [call for call in runs_by_system.calls(run) if call.name != NEUTRAL_NAME]
        if named:
            call = next((call for call in named if call.name in own.get(run.name, ())), named[0])
            hits.append(Hit(run, _call_in_words(run, call)))
    whose = runs_by_system.summary(f"{quoted(system)} has {listed(sorted(names), 3)}" for system, names in own.items())
    effect = "Masking hides the name of every tool and argument, and keeps the values and the results."
    return Problem(
        kind=Fault.TOOL_NAMES,
        key=Variant.TOOLSET,
        hits=hits,
        message=lambda items: (
            f"Systems can be told by tools that others lack, in {items}: {whose}. "
            f"{effect if can_mask else SPANS_WOULD_MOVE}"
        ),
        remedies=(Remedy.MASK, Remedy.ACCEPT) if can_mask else (Remedy.ACCEPT,),
        change=runs_by_system.turn_change(_nameless),
        hides_substance=True,
    )


def problems(material: Material) -> Iterator[Problem]:
    """Yield the problem of one tool under several names, and that of tools which only some systems have."""
    systems = runs_by_system.runs_by_system(material)
    if len(systems) < 2 or not material.has_agents:
        return
    can_mask = material.can_move_text
    sent_calls = (call for run in runs_by_system.in_use(material) for call in runs_by_system.calls(run))
    sent = {name for call in sent_calls for name in (call.name, *call.arguments)}
    renames = _tool_renames(systems, sent)
    yield _naming_problem(systems, renames, sent, can_mask=can_mask)
    yield _toolset_problem(systems, renames, can_mask=can_mask)
