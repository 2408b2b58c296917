"""Finds results which show that systems ran in different environments: other answers to one call, or other versions."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations, groupby, permutations
from typing import NamedTuple, TypeAlias

from rapidfuzz.distance import Indel

from annotator.base.progress import advance
from annotator.base.words import quoted
from annotator.lead.checks import runs_by_system
from annotator.lead.checks.checked_content import (
    SPANS_WOULD_MOVE,
    Hit,
    ItemContent,
    Material,
    Problem,
    Variant,
    excerpt,
)
from annotator.lead.checks.runs_by_system import FEWEST_ITEMS, Runs
from annotator.model.findings import Fault, Remedy
from annotator.model.transcript import TOOL, ToolCall, Turn
from annotator.model.values import to_json

_MASK = "[masked]"
_ALIKE = 0.5  # The share of their tokens that two results must have in common, to be one answer in two wordings.
_MOST_TOKENS = 5000  # Of a result, that are compared.
_LONGEST_WORDING = 300
_DISTINCTIVE = 6  # A wording with fewer characters counts only after the same token.
_TOKEN = re.compile(r"[^\s,{}]+|[,{}]")
_ONLY_READS = re.compile(r"(?i:get|list|search|read|find|view|show|lookup|grep|glob|think)(?![a-z])")
_INSTALLS = re.compile(r"install|upgrade|update")
_SIGN_OF_VERSION = re.compile(rf"\.\d|{re.escape(_MASK)}")
_VERSION = re.compile(
    r"(?<![\w.-])(?P<name>[A-Za-z][A-Za-z_.-]{1,60}(?:[ /]v?|==)?)"
    rf"(?P<number>\d{{1,3}}\.\d{{1,3}}(?:\.\d{{1,3}}|(?=/[A-Za-z]))|{re.escape(_MASK)})(?!\.?\d)"
)


class _Wording(NamedTuple):
    """A stretch of a result that one environment writes and another does not."""

    after: str  # What must stand before it.
    text: str  # Empty where the other environment adds something.

    @property
    def pattern(self) -> re.Pattern[str]:
        start = r"(?<!\w)" if (self.after or self.text)[:1].isalnum() else ""
        end = r"(?!\.?\w)" if self.text[-1:].isalnum() else ""
        return re.compile(f"{start}{re.escape(self.after + self.text)}{end}")

    def is_in(self, text: str) -> bool:
        return bool(self.text) and self.after + self.text in text and bool(self.pattern.search(text))


_Pair: TypeAlias = tuple[_Wording, _Wording]
_Answers: TypeAlias = dict[str, set[str]]  # The systems that got each result.


def _answers_to_equal_calls(systems: Mapping[str, Runs]) -> Iterator[tuple[int, _Answers]]:
    """Yield the differing results of each call on an item.

    Calls are equal only after the same calls that can change something. Otherwise the agent may have caused the
    difference, as when its tests pass and another's fail.
    """
    answers: dict[tuple[int, int, bool], _Answers] = defaultdict(lambda: defaultdict(set))
    for run in (run for runs in systems.values() for run in runs):
        history = 0
        for call in runs_by_system.calls(run):
            asked = hash((history, call.name, to_json(dict(call.arguments))))
            if call.result:
                answers[run.item, asked, call.result.error][call.result.content].add(run.name)
            if not _ONLY_READS.match(call.name):
                history = asked
    return ((item, results) for (item, _, _), results in answers.items() if len(results) > 1)


def _differences(first: str, second: str) -> list[_Pair]:
    """Return the stretches in which two results differ, if they are mostly alike."""
    first_tokens = list(_TOKEN.finditer(first))[:_MOST_TOKENS]
    second_tokens = list(_TOKEN.finditer(second))[:_MOST_TOKENS]
    first_words = [token[0] for token in first_tokens]
    second_words = [token[0] for token in second_tokens]
    if Indel.normalized_similarity(first_words, second_words) < _ALIKE:
        return []

    def stretch(tokens: Sequence[re.Match[str]]) -> str:
        return tokens[0].string[tokens[0].start() : tokens[-1].end()] if tokens else ""

    pairs = []
    for is_equal, group in groupby(Indel.opcodes(first_words, second_words), key=lambda edit: edit.tag == "equal"):
        edits = list(group)
        start = edits[0].src_start
        first_text = stretch(first_tokens[start : edits[-1].src_end])
        second_text = stretch(second_tokens[edits[0].dest_start : edits[-1].dest_end])
        if is_equal or max(len(first_text), len(second_text)) > _LONGEST_WORDING:
            continue
        if all(len(text) >= _DISTINCTIVE for text in (first_text, second_text) if text):
            pairs.append((_Wording("", first_text), _Wording("", second_text)))
        elif start and first_text and second_text:
            after = first[first_tokens[start - 1].start() : first_tokens[start].start()]
            pairs.append((_Wording(after, first_text), _Wording(after, second_text)))
    return pairs


def _differing_answers(systems: Mapping[str, Runs]) -> Iterator[_Pair]:
    """Yield the pairs of wordings that two systems get for equal calls, each never getting the other's."""
    differences = cache(_differences)
    items: dict[tuple[str, str, _Pair], set[int]] = defaultdict(set)
    for item, answers in _answers_to_equal_calls(systems):
        advance()
        for first, second in combinations(answers, 2):
            for system in answers[first] - answers[second]:
                for other in answers[second] - answers[first]:
                    for own, others in differences(first, second):
                        key = (system, other, (own, others)) if system < other else (other, system, (others, own))
                        items[key].add(item)

    @cache
    def gets(system: str, wording: _Wording) -> bool:
        return any(wording.is_in(result.content) for run in systems[system] for result in runs_by_system.results(run))

    for (system, other, (own, others)), found in items.items():
        if len(found) >= FEWEST_ITEMS and not gets(system, others) and not gets(other, own):
            yield own, others


def _versions(run: ItemContent) -> Iterator[tuple[_Wording, bool]]:
    """Yield each version in a run's results that neither the user nor the agent chose, and if it is in an error."""
    for result, written_before in runs_by_system.results_after_inputs(run):
        for name, number in set(_VERSION.findall(result.content)) if _SIGN_OF_VERSION.search(result.content) else ():
            word = name.removesuffix("v").rstrip(" /=-").casefold()
            if not any(number in text or (word in text and _INSTALLS.search(text)) for text in written_before):
                yield _Wording(name, number), result.error


def _differing_versions(systems: Mapping[str, Runs]) -> Iterator[_Pair]:
    """Yield the pairs of versions where two systems each get only their own.

    One of them must do so steadily, unless both versions are in errors, which come from the software itself.
    """
    in_errors = set()
    found: dict[str, dict[str, dict[_Wording, set[int]]]] = defaultdict(lambda: defaultdict(lambda: defaultdict(set)))
    for run in (run for runs in systems.values() for run in runs):
        advance()
        for version, is_in_error in _versions(run):
            found[version.after][run.name][version].add(run.item)
            if is_in_error:
                in_errors.add(version)
    for by_system in found.values():
        constant = [next(iter(versions.items())) for versions in by_system.values() if len(versions) == 1]
        for (own, items), (others, _) in permutations(constant, 2):
            if own != others and (len(items) >= FEWEST_ITEMS or {own, others} <= in_errors):
                yield own, others


def _groups(pairs: Sequence[_Pair]) -> list[list[_Wording]]:
    """Join the pairs that share a wording. Each addition is a group of its own."""
    groups: list[set[_Wording]] = []
    for pair in pairs:
        touching = [group for group in groups if any(wording.text and wording in group for wording in pair)]
        groups = [group for group in groups if group not in touching]
        groups.append(set(pair).union(*touching))
    return sorted(map(sorted, groups))


def _common_text(group: Sequence[_Wording], sent_results: Sequence[str]) -> str:
    """Return what all of a group's wordings become. No run is given a value that its agent did not see."""
    if not all(wording.text for wording in group):
        return ""
    if len({re.sub(r"[\s\"'`]", "", wording.text) for wording in group}) > 1:
        return _MASK
    seen = [wording for wording in group if any(map(wording.is_in, sent_results))]
    return min((wording.text for wording in seen or group), key=lambda text: (len(text.split()), len(text)))


def _reworded(text: str, replacements: Mapping[_Wording, str]) -> str:
    for wording, instead in replacements.items():
        if not wording.is_in(text):
            continue
        pieces = wording.pattern.split(text)
        if instead:
            text = (wording.after + instead).join(pieces)
        else:
            rest = "".join(piece.rstrip() for piece in pieces[:-1]) + pieces[-1]
            text = rest if pieces[0] else rest.lstrip()
    return text


def _with_results(turn: Turn, replacements: Mapping[_Wording, str]) -> Turn:
    def changed(call: ToolCall) -> ToolCall:
        if not call.result:
            return call
        return replace(call, result=replace(call.result, content=_reworded(call.result.content, replacements)))

    if turn.role == TOOL:
        return replace(turn, content=_reworded(turn.content, replacements))
    return replace(turn, calls=tuple(map(changed, turn.calls)))


def _hit(run: ItemContent, wordings: Sequence[_Wording]) -> Hit | None:
    for result in runs_by_system.results(run):
        for wording in wordings:
            if wording.is_in(result.content) and (match := wording.pattern.search(result.content)):
                return Hit(run, f"{run.name}: {excerpt(result.content, *match.span())}")
    return None


def _described(group: Sequence[_Wording]) -> str:
    return " or ".join(quoted(wording.after + wording.text) if wording.text else "nothing" for wording in group[:3])


def problems(material: Material) -> Iterator[Problem]:
    """Yield the problem of results that are worded by system."""
    systems = runs_by_system.runs_by_system(material)
    if len(systems) < 2 or not material.has_agents:
        return
    versions = list(_differing_versions(systems))
    groups = _groups([*_differing_answers(systems), *versions])
    if not groups:
        return
    sent = [result.content for run in runs_by_system.in_use(material) for result in runs_by_system.results(run)]
    replacements: dict[_Wording, str] = {}
    for group in groups:
        common = _common_text(group, sent)
        replacements.update({wording: common for wording in group if wording.text not in ("", common)})
    wordings = list(replacements)
    hidden = {wording for wording, instead in replacements.items() if instead in ("", _MASK)}
    examples = runs_by_system.summary(map(_described, groups), 3)
    can_mask = material.can_move_text
    effect = "Masking makes them equal." if can_mask else SPANS_WOULD_MOVE
    yield Problem(
        kind=Fault.TRANSCRIPT_FORM,
        key=Variant.ENVIRONMENT,
        hits=[hit for runs in systems.values() for run in runs if (hit := _hit(run, wordings))],
        message=lambda items: (
            f"Tools’ results differ by system, as if the environments did, in {items}: {examples}. {effect}"
        ),
        remedies=(Remedy.MASK, Remedy.EXCLUDE, Remedy.ACCEPT) if can_mask else (Remedy.EXCLUDE, Remedy.ACCEPT),
        change=runs_by_system.turn_change(lambda turn: _with_results(turn, replacements)),
        hides_substance=bool(hidden.difference(*versions)),
    )
