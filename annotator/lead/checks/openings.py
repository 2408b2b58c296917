"""Finds the words that one system opens with by habit, which most others seldom use."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from annotator.base.progress import advance
from annotator.base.words import quoted
from annotator.lead.checks import prefixes, runs_by_system
from annotator.lead.checks.checked_content import Hit, Material, Problem, Variant, excerpt
from annotator.model.findings import Fault, Remedy
from annotator.model.settings import Kind
from annotator.model.transcript import Turn

_FEWEST = 10  # Outputs of a system that must have the opening, and that another needs to be compared.
_HABIT = 0.6  # The share of a system's outputs that must have it.
_SELDOM = 0.1  # The highest share at which another system counts as lacking it.
_LEVEL = 0.01
_MOST_WORDS = 3
_WORD = re.compile(r"[^\W\d_]{1,30}(?:['’][^\W\d_]{1,3})?,? (?=\S)")  # More must follow, or it is the answer itself.


@dataclass(frozen=True, slots=True)
class Habit:
    """An opening of one system."""

    words: str
    times: int
    outputs: int
    times_elsewhere: int  # Among the outputs of all other systems.
    outputs_elsewhere: int


def openings_of(text: str) -> Iterator[str]:
    """Yield the first word of a text, its first two and its first three."""
    text = text.lstrip()
    end = 0
    for _ in range(_MOST_WORDS):
        if not (word := _WORD.match(text, end)):
            return
        end = word.end()
        yield text[: end - 1]


def habits(times: Mapping[str, Counter[str]], outputs: Mapping[str, int]) -> dict[str, Habit]:
    """Return each system's habit, if it has one, from how often it uses each opening and how many outputs it has."""
    found = {}
    for system, own in sorted(times.items()):
        others = [other for other in outputs if other != system and outputs[other] >= _FEWEST]
        needed = max(_HABIT * outputs[system], _FEWEST)
        common = (words for words, number in own.items() if number >= needed)
        for words in sorted(common, key=lambda words: (-own[words], -len(words))):
            lacking = [other for other in others if times[other][words] <= _SELDOM * outputs[other]]
            if not lacking or 2 * len(lacking) < len(others):
                continue
            habit = Habit(
                words=words,
                times=own[words],
                outputs=outputs[system],
                times_elsewhere=sum(times[other][words] for other in others),
                outputs_elsewhere=sum(outputs[other] for other in others),
            )
            if _chance(habit) < _LEVEL / len(outputs):
                found[system] = habit
                break
    return found


def _chance(habit: Habit) -> float:
    """Return the one-sided p of Fisher's exact test, for a system that opens as the others do."""
    from scipy.stats import hypergeom

    total = habit.outputs + habit.outputs_elsewhere
    return float(hypergeom.sf(habit.times - 1, total, habit.times + habit.times_elsewhere, habit.outputs))


def _is_prefix(habit: Habit, texts: Sequence[str]) -> bool:
    """Tell whether nearly all texts have the opening after the same blank space, as the check of prefixes needs."""
    spaces = Counter(text.partition(habit.words)[0] for text in texts if habit.words in openings_of(text))
    return max(spaces.values()) >= prefixes.NEARLY_ALL * len(texts)


def _without_announcement(turn: Turn) -> Turn:
    return replace(turn, content="") if turn.calls else turn


def _summary(found: Mapping[str, Habit]) -> str:
    phrases = (
        f"{quoted(system)} opens with {quoted(habit.words)} in {habit.times:,} of {habit.outputs:,} outputs, "
        f"and the others in {habit.times_elsewhere:,} of {habit.outputs_elsewhere:,}"
        for system, habit in found.items()
    )
    return f"A system can be told by its first words: {runs_by_system.summary(phrases, 3)}."


def problems(material: Material) -> Iterator[Problem]:
    """Yield the problem of habitual openings. Those that nearly every output has are left to the check of prefixes."""
    shown = material.settings.form.outputs
    if not shown or shown.kind not in (Kind.TEXT, Kind.MARKDOWN, Kind.CHAT):
        return
    has_agents = material.has_agents
    times: dict[str, Counter[str]] = defaultdict(Counter)
    texts: dict[str, list[str]] = defaultdict(list)
    leading_to_calls: Counter[str] = Counter()
    for entry in material.entries:
        advance()
        for part in entry.outputs:
            text, leads_to_call = prefixes.first_words(part, of_agent=has_agents)
            if text.strip():
                times[part.name].update(openings_of(text))
                texts[part.name].append(text)
                leading_to_calls[part.name] += leads_to_call
    outputs = {system: len(own) for system, own in texts.items()}
    announcers = {system for system in outputs if 2 * leading_to_calls[system] > outputs[system]}
    found = {
        system: habit
        for system, habit in habits(times, outputs).items()
        if system in announcers or not _is_prefix(habit, texts[system])
    }
    if not found:
        return
    # Were only one system's announcements cut, their absence would tell it.
    can_mask = material.can_move_text and not announcers.isdisjoint(found)
    hits = []
    alike = []
    for entry in material.entries:
        for part in entry.outputs:
            text, _ = prefixes.first_words(part, of_agent=has_agents)
            if part.name in found and found[part.name].words in openings_of(text):
                hits.append(Hit(part, f"{part.name}: {excerpt(text)}"))
            elif can_mask and any(turn.calls and turn.content for turn in part.turns):
                alike.append(Hit(part, f"{part.name}: {excerpt(text)}"))
    advice = "Cutting them would break the text."
    if can_mask:
        advice = "Masking hides all that any system writes beside a call, and keeps the calls and the replies."
    yield Problem(
        kind=Fault.OPENING,
        key=Variant.USUAL,
        hits=hits + alike,
        message=lambda _items: f"{_summary(found)} {advice}",
        remedies=(Remedy.MASK, Remedy.ACCEPT) if can_mask else (Remedy.ACCEPT,),
        change=runs_by_system.turn_change(_without_announcement) if can_mask else None,
        hides_substance=True,
    )
