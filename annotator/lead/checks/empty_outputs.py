"""Finds outputs that leave nothing to judge: empty ones, and equal ones that are shown together."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from annotator.base.progress import advance
from annotator.base.words import listed, quoted
from annotator.lead.checks.checked_content import CheckedItem, Hit, ItemContent, Material, Problem, Variant, excerpt
from annotator.model import transcript
from annotator.model.findings import Fault, Remedy
from annotator.model.settings import Kind, Pairs, Show
from annotator.model.transcript import SYSTEM, USER

_PLAIN_KINDS = (Kind.TEXT, Kind.MARKDOWN, Kind.CODE)
_REMEDIES = (Remedy.ACCEPT, Remedy.EXCLUDE)  # Both are results of the systems, and leaving them out biases a ranking.


def _is_empty(part: ItemContent) -> bool:
    """Tell whether an output shows nothing of its system. A transcript can hold the prompts alone."""
    if part.kind is Kind.CHAT:
        return not any(
            turn.content.strip() or turn.reasoning or turn.calls or turn.images or turn.refusal or turn.error
            for turn in part.turns
            if turn.role not in (SYSTEM, USER)
        )
    return not part.media and not any(text.strip() for text in part.texts)


def _may_be_empty_or_equal(entries: Sequence[CheckedItem]) -> bool:
    """Tell quickly whether some items are worth a look. They are not if their outputs are plain texts that differ."""
    parts = [part for entry in entries for part in entry.outputs]
    texts = {(part.item, part.texts[0].strip()) for part in parts if part.texts and part.kind in _PLAIN_KINDS}
    return len(texts) < len(parts) or not all(text for _, text in texts)


def problems(material: Material) -> Iterator[Problem]:
    """Yield the problem of empty outputs, and that of identical ones."""
    empty: list[Hit] = []
    equal: list[Hit] = []
    shown = material.settings.form.outputs
    pairing = material.settings.pairing
    for entry in material.suspects(_may_be_empty_or_equal):
        advance()
        alike: dict[object, list[ItemContent]] = defaultdict(list)
        for part in entry.outputs:
            if not _is_empty(part):
                images = tuple(transcript.images(part.turns))
                alike[part.media or (*images, *(text.strip() for text in part.texts))].append(part)
            else:
                empty.append(Hit(part, f"The output of {quoted(part.name)} is empty."))
        if not shown or shown.show is Show.ONE:
            continue
        for parts in alike.values():
            names = [part.name for part in parts]
            if len(set(names)) > 1 and (pairing.pairs is not Pairs.BASELINE or pairing.baseline in names):
                sample = f"{listed(names, 4)}: {excerpt(' '.join(parts[0].texts)) or 'the same file'}"
                equal += [Hit(part, sample) for part in parts]
    systems = listed((system for system, _ in Counter(hit.part.name for hit in empty).most_common()), 4)
    yield Problem(
        kind=Fault.EMPTY_OUTPUT,
        key=Variant.USUAL,
        hits=empty,
        message=lambda items: f"An output is empty in {items}, from {systems}.",
        remedies=_REMEDIES,
    )
    yield Problem(
        kind=Fault.IDENTICAL_OUTPUTS,
        key=Variant.USUAL,
        hits=equal,
        message=lambda items: (
            f"Outputs that can be shown together are identical in {items}. Comparing them can only give a tie."
        ),
        remedies=_REMEDIES,
    )
