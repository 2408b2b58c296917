"""Items that repeat another, exactly or nearly, within a split or across splits."""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import count

import numpy as np
from rapidfuzz.distance import Prefix

from annotator.base.progress import advance
from annotator.base.words import quoted
from annotator.lead.checks.material import CheckedItem, Hit, ItemContent, Material, Problem, excerpt
from annotator.model.findings import Fault, Remedy
from annotator.stats import near_duplicates

# Scripts without spaces count a character as a word. Signs count too, and punctuation does not.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[^\W{_UNSPACED}]+|[^\s.,;:!?\"'\u2018-\u201f\u3001\u3002\uff0c\uff01\uff1f]")
_IN_EACH_FIELD = 0.7  # The least Jaccard index, over words.
_KEEPS = "Excluding keeps the first of each group."

Group = list[CheckedItem]


def _asked(entry: CheckedItem) -> tuple[ItemContent, ...]:
    """What makes an item: its fields, or its outputs where the fields hold nothing."""
    return entry.fields if any(part.media or any(part.texts) for part in entry.fields) else entry.outputs


def _exact(parts: Iterable[ItemContent]) -> Hashable:
    return frozenset((part.name, part.media or tuple(text.strip() for text in part.texts)) for part in parts)


def _grouped(entries: Iterable[CheckedItem], key: Callable[[CheckedItem], Hashable]) -> list[Group]:
    groups: dict[Hashable, Group] = defaultdict(list)
    for entry in entries:
        groups[key(entry)].append(entry)
    return list(groups.values())


def _ask_the_same(one: CheckedItem, other: CheckedItem) -> bool:
    """Another question about the same long passage is no duplicate, nor is a variant with another gold answer."""
    if any(other.gold.get(question, answer) != answer for question, answer in one.gold.items()):
        return False
    ours, theirs = (
        {part.name: set(_WORD.findall("\n".join(part.texts).casefold())) for part in _asked(entry)}
        for entry in (one, other)
    )
    shared = [(ours[name], theirs[name]) for name in ours.keys() & theirs.keys()]
    return all(len(first & second) >= _IN_EACH_FIELD * len(first | second) for first, second in shared)


def _resembling(entries: Sequence[CheckedItem]) -> list[Group]:
    """Groups of two or more with the same media, and words that are the same or nearly so."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    media: dict[Hashable, int] = defaultdict(count().__next__)
    distinct: dict[tuple[int, bytes], int] = defaultdict(count().__next__)
    texts = []
    for entry in entries:
        advance()
        parts = sorted(_asked(entry), key=lambda part: part.name)
        words = _WORD.findall("\n".join(text for part in parts for text in part.texts).casefold())
        shown = media[tuple(part.media for part in parts if part.media)]
        texts.append(distinct[shown, array("q", map(numbers.__getitem__, words)).tobytes()])
    example = dict(zip(texts, entries, strict=True))
    firsts = near_duplicates.groups(
        np.frombuffer(b"".join(words for _, words in distinct), np.int64),
        np.array([len(words) // 8 for _, words in distinct], np.int64),
        np.array([shown for shown, _ in distinct], np.int64),
        lambda one, other: _ask_the_same(example[one], example[other]),
    )
    group_of = {entry.id: firsts[text] for entry, text in zip(entries, texts, strict=True)}
    return [group for group in _grouped(entries, lambda entry: group_of[entry.id]) if len(group) > 1]


def _split(entry: CheckedItem) -> str | None:
    for key, value in entry.metadata.items():
        if (key.casefold().endswith("split") or key.casefold() in ("partition", "fold", "set")) and value is not None:
            return str(value).strip().casefold() or None
    return None


def _hits(
    groups: Iterable[Group], spared: Callable[[CheckedItem, CheckedItem], bool] = lambda one, first: one is first
) -> list[Hit]:
    hits = []
    for group in groups:
        for entry in group if len(group) > 1 else ():
            other = group[entry is group[0]]
            parts = _asked(entry)
            where = f" in {quoted(split)}" if (split := _split(other)) and split != _split(entry) else ""
            ours, theirs = (" ".join(text for part in _asked(one) for text in part.texts) for one in (entry, other))
            parting = 0 if ours == theirs else Prefix.similarity(ours, theirs)
            said = excerpt(ours, parting) or "the same media"
            hits.append(Hit(parts[0], f"Like {quoted(other.id)}{where}: {said}", spared(entry, group[0])))
    return hits


def problems(material: Material) -> Iterator[Problem]:
    across: list[Group] = []
    exact: list[Group] = []
    asked_again: list[Group] = []
    near: list[Group] = []
    for group in _resembling([entry for entry in material.entries if _asked(entry)]):
        advance()
        if len(set(map(_split, group)) - {None}) > 1:
            across.append(group)
        # One prompt with another pair of systems is a design, and no duplicate.
        for peers in _grouped(group, lambda entry: (_split(entry), tuple(part.name for part in entry.outputs))):
            same_fields = _grouped(peers, lambda entry: _exact(_asked(entry)))
            near.append([same[0] for same in same_fields])
            for same in same_fields:
                copies = _grouped(same, lambda entry: _exact(entry.outputs))
                exact += copies
                asked_again.append([copy[0] for copy in copies])
    exclude = (Remedy.EXCLUDE, Remedy.ACCEPT)
    accept = (Remedy.ACCEPT, Remedy.EXCLUDE)
    yield Problem(
        Fault.SPLIT_OVERLAP,
        "",
        _hits(across, lambda one, first: _split(one) == _split(first)),
        lambda n: f"Splits share the same fields, or nearly, in {n}. Excluding keeps each group's first split.",
        exclude,
    )
    yield Problem(Fault.DUPLICATE, "", _hits(exact), lambda n: f"There are exact duplicates in {n}. {_KEEPS}", exclude)
    yield Problem(
        Fault.DUPLICATE,
        "fields",
        _hits(asked_again),
        lambda n: f"The fields are repeated, with other outputs of the same systems, in {n}. {_KEEPS}",
        accept,
    )
    yield Problem(
        Fault.NEAR_DUPLICATE,
        "",
        _hits(near),
        lambda n: f"The fields have nearly the same words in {n}. {_KEEPS}",
        accept,
    )
