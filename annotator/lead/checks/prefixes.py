"""Finds systems that nearly always start their outputs in one way, where another system does not."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set

from rapidfuzz.distance import Prefix

from annotator.base.progress import advance
from annotator.base.words import listed, quoted
from annotator.lead.checks import runs_by_system, text_masks, transcript_tags
from annotator.lead.checks.checked_content import Hit, ItemContent, Material, Problem, Variant, excerpt
from annotator.lead.checks.text_masks import MaskedSpan
from annotator.model import transcript_reasoning
from annotator.model.findings import Fault, Remedy
from annotator.model.settings import Kind

_FEWEST = 5  # Outputs that must have it.
NEARLY_ALL = 0.8  # The share of a system's outputs that must have it.
_SELDOM = 0.3  # The highest share at which another system counts as lacking it.
_LONGEST = 200
_QUOTED = 40  # Characters of a prefix in a message.
_STOP = re.compile(r"[:!?.,>\]\uff1a\u3002\uff01\uff0c]\**(?:\s{1,20}|$)|\n")
_PLAIN_WORDS = re.compile(r"[^\W\d_]+(?:['’ ][^\W\d_]*)*")


def _shared_prefix(texts: Sequence[str]) -> str:
    """Return the longest start that most of the texts have, without a part of a word."""
    needed = max(math.ceil(NEARLY_ALL * len(texts)), _FEWEST)
    prefix = ""
    while len(texts) >= needed and len(prefix) < _LONGEST:
        following, times = Counter(text[len(prefix) : len(prefix) + 1] for text in texts).most_common(1)[0]
        if not following or times < needed:
            break
        prefix += following
        texts = [text for text in texts if text.startswith(prefix)]
    if any(text[len(prefix) : len(prefix) + 1].isalnum() for text in texts):
        while prefix[-1:].isalnum() and prefix[-1].isascii():
            prefix = prefix[:-1]
    return prefix


def _removable_part(prefix: str, kind: Kind) -> str:
    """Return as much of a prefix as can go without breaking a sentence, a list or a block of code."""
    if kind is Kind.CODE or "```" in prefix or prefix.lstrip()[:1] in tuple("{0123456789"):
        return ""
    ends = [match.end() for match in _STOP.finditer(prefix)]
    return prefix[: max([len(prefix) - len(prefix.lstrip()), *ends])]


def _words_start(part: ItemContent, text: str, *, of_agent: bool) -> int:
    """Return where the words of one of an output's texts begin. Tags are left to their own check."""
    if not part.turns:
        return 0
    start = transcript_reasoning.reply_start(text)
    if start is None:
        return len(text)
    if part.view.trims:
        start = len(text) - len(text[start:].lstrip())
    return transcript_tags.after_tag(text, start) if of_agent else start


def first_words(part: ItemContent, *, of_agent: bool) -> tuple[str, bool]:
    """Return the text that an output starts with, or an agent's first words, and whether they lead up to a call."""
    if not of_agent:
        text = part.texts[0] if part.texts else ""
        return text[_words_start(part, text, of_agent=False) :], False
    for turn in runs_by_system.assistant_turns(part):
        if words := turn.content[_words_start(part, turn.content, of_agent=True) :]:
            return words, bool(turn.calls)
    return "", False


def problems(material: Material) -> Iterator[Problem]:
    """Yield the problem of telling prefixes that can be masked, and that of those that cannot."""
    outputs: dict[str, list[ItemContent]] = defaultdict(list)
    has_agents = material.has_agents
    first_texts: dict[ItemContent, str] = {}
    leading_to_calls: Counter[str] = Counter()  # By system, the outputs whose first words go with a call.
    for entry in material.entries:
        for part in entry.outputs:
            first_texts[part], leads_to_call = first_words(part, of_agent=has_agents)
            if first_texts[part].strip():
                outputs[part.name].append(part)
                leading_to_calls[part.name] += leads_to_call
    starts = {system: [first_texts[part][: _LONGEST + 1] for part in parts] for system, parts in outputs.items()}

    def tells_apart(prefix: str) -> bool:
        return any(
            len(texts) >= _FEWEST and sum(text.startswith(prefix) for text in texts) <= _SELDOM * len(texts)
            for texts in starts.values()
        )

    def announces_calls(system: str, prefix: str) -> bool:
        """Tell whether a prefix is only how an agent words its next action, as "I will" is and "THOUGHT:" is not."""
        return 2 * leading_to_calls[system] > len(outputs[system]) and bool(_PLAIN_WORDS.fullmatch(prefix))

    removable: dict[str, str] = {}  # The prefixes that can be cut off, by system.
    fixed: dict[str, str] = {}  # Those that cannot.
    for system in sorted(outputs):
        advance()
        prefix = _shared_prefix(starts[system])
        if prefix and tells_apart(prefix):
            cut = _removable_part(prefix, outputs[system][0].kind) if material.can_move_text else ""
            # An answer that is nothing but the prefix, such as "Yes.", must not be emptied.
            if cut and tells_apart(cut) and all(text.removeprefix(cut).strip() for text in starts[system]):
                removable[system] = cut
            elif not announces_calls(system, prefix):
                fixed[system] = prefix

    def prefix_spans(part: ItemContent) -> list[MaskedSpan]:
        prefix = removable[part.name]
        spans = []
        said = {step.content for step in runs_by_system.assistant_turns(part)}
        for turn, text in enumerate(part.texts):
            if has_agents and text not in said and text.strip() not in said:
                continue
            start = _words_start(part, text, of_agent=has_agents)
            if text.startswith(prefix, start) and (rest := text[start + len(prefix) :].lstrip("\r\n")):
                spans.append(MaskedSpan(turn, start, len(text) - len(rest), ""))
        return spans

    hits, removable_summary = _described(removable, outputs, first_texts)
    yield Problem(
        kind=Fault.PREFIX,
        key=Variant.USUAL,
        hits=hits,
        message=lambda items: f"{removable_summary}, in {items}.",
        remedies=(Remedy.MASK, Remedy.ACCEPT),
        change=text_masks.moving_change(prefix_spans),
        hides_substance=any(map(str.strip, removable.values())),  # Words, such as "No.", can be the answer.
    )
    hits, fixed_summary = _described(fixed, outputs, first_texts)
    why = "break the text" if material.can_move_text else "move the offsets of spans or sentences"
    yield Problem(
        kind=Fault.PREFIX,
        key=Variant.FIXED,
        hits=hits,
        message=lambda items: f"{fixed_summary}, in {items}. Cutting it would {why}.",
        remedies=(Remedy.ACCEPT,),
    )


def _quoted_prefix(prefix: str, others: Set[str]) -> str:
    """Quote a prefix briefly, with the place where it departs from the others."""
    if not prefix.strip():
        return f"blank space ({quoted(prefix, _QUOTED)})" if any(map(str.isspace, others)) else "blank space"
    shared = max((Prefix.similarity(prefix, other) for other in others), default=0)
    kept = _QUOTED // 4
    if shared > 2 * kept and len(repr(prefix)) > _QUOTED:
        return quoted(f"{prefix[:kept]}…{prefix[shared - kept :]}", 2 * _QUOTED)
    return quoted(prefix, _QUOTED)


def _described(
    prefixes: Mapping[str, str], outputs: Mapping[str, list[ItemContent]], first_texts: Mapping[ItemContent, str]
) -> tuple[list[Hit], str]:
    """Return a hit for each output that has its system's prefix, and a summary of the prefixes."""
    hits = [
        Hit(part, f"{system}: {quoted(prefix)} {excerpt(first_texts[part][len(prefix) :])}")
        for system, prefix in prefixes.items()
        for part in outputs[system]
        if first_texts[part].startswith(prefix)
    ]
    systems: dict[str, list[str]] = defaultdict(list)
    for system, prefix in prefixes.items():
        systems[prefix].append(system)
    phrases = [
        f"{listed(names, 3, last=' and ')} with {_quoted_prefix(prefix, systems.keys() - {prefix})}"
        for prefix, names in systems.items()
    ]
    more = f" and {len(phrases) - 3} more" if len(phrases) > 3 else ""
    return hits, f"A system can be told by how its outputs start: {', '.join(phrases[:3])}{more}"
