"""Systems that nearly always start their outputs in one way, where another system does not."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from annotator.base.progress import advance
from annotator.base.words import quoted
from annotator.lead.checks import text_masks
from annotator.lead.checks.material import Hit, ItemContent, Material, Problem, excerpt
from annotator.lead.checks.text_masks import MaskedSpan
from annotator.model.findings import Fault, Remedy
from annotator.model.settings import Kind, Level

_FEWEST = 5  # Outputs that must have it.
_MOST, _SELDOM = 0.8, 0.3  # The share of the system's outputs, and of another's.
_LONGEST = 200
_STOP = re.compile(r"[:!?.,>\]\uff1a\u3002\uff01\uff0c]\**(?:\s{1,20}|$)|\n")


def _shared(texts: Sequence[str]) -> str:
    """The longest start that most have, without a part of a word."""
    needed = max(math.ceil(_MOST * len(texts)), _FEWEST)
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


def _removable(prefix: str, kind: Kind) -> str:
    """As much of it as can go without breaking a sentence, a list or a block of code."""
    if kind is Kind.CODE or "```" in prefix or prefix.lstrip()[:1] in tuple("{0123456789"):
        return ""
    ends = [found.end() for found in _STOP.finditer(prefix)]
    return prefix[: max([len(prefix) - len(prefix.lstrip()), *ends])]


def problems(material: Material) -> Iterator[Problem]:
    written: dict[str, list[ItemContent]] = defaultdict(list)
    for entry in material.entries:
        for part in entry.outputs:
            if part.texts and part.texts[0].strip():
                written[part.name].append(part)
    starts = {system: [part.texts[0][: _LONGEST + 1] for part in parts] for system, parts in written.items()}

    def tells(prefix: str) -> bool:
        return any(
            len(texts) >= _FEWEST and sum(text.startswith(prefix) for text in texts) <= _SELDOM * len(texts)
            for texts in starts.values()
        )

    loose: dict[str, str] = {}
    fixed: dict[str, str] = {}
    for system in sorted(written):
        advance()
        if (prefix := _shared(starts[system])) and tells(prefix):
            cut = "" if material.asks(Level.SPANS) else _removable(prefix, written[system][0].kind)
            # An answer that is nothing but the prefix, such as "Yes.", must not be emptied.
            if cut and tells(cut) and all(text.removeprefix(cut).strip() for text in starts[system]):
                loose[system] = cut
            else:
                fixed[system] = prefix

    def stretches(part: ItemContent) -> list[MaskedSpan]:
        prefix = loose[part.name]
        return [
            MaskedSpan(turn, 0, len(text) - len(rest), "")
            for turn, text in enumerate(part.texts)
            if text.startswith(prefix) and (rest := text[len(prefix) :].lstrip("\r\n"))
        ]

    hits, told = _described(loose, written)
    change = text_masks.change(material, stretches)
    yield Problem(Fault.PREFIX, "", hits, lambda n: f"{told}, in {n}.", (Remedy.MASK, Remedy.ACCEPT), change)
    hits, said = _described(fixed, written)
    why = "move the offsets of spans" if material.asks(Level.SPANS) else "break the text"
    yield Problem(Fault.PREFIX, "fixed", hits, lambda n: f"{said}, in {n}. Cutting it would {why}.", (Remedy.ACCEPT,))


def _described(prefixes: Mapping[str, str], written: Mapping[str, list[ItemContent]]) -> tuple[list[Hit], str]:
    hits = [
        Hit(part, f"{system}: {quoted(prefix)} {excerpt(part.texts[0][len(prefix) :])}")
        for system, prefix in prefixes.items()
        for part in written[system]
        if part.texts[0].startswith(prefix)
    ]
    each = [
        f"{quoted(system)} with {quoted(prefix, 40) if prefix.strip() else 'blank space'}"
        for system, prefix in prefixes.items()
    ]
    more = f" and {len(each) - 3} more" if len(each) > 3 else ""
    return hits, f"A system can be told by how its outputs start: {', '.join(each[:3])}{more}"
