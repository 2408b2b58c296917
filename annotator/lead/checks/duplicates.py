"""Finds items that repeat another, exactly or nearly, within a split or across splits."""

import operator
import re
import string
from array import array
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import count

import numpy as np
from rapidfuzz.distance import Prefix

from annotator.base.progress import advance
from annotator.base.words import quoted
from annotator.lead.checks.checked_content import CheckedItem, Hit, ItemContent, Material, Problem, Variant, excerpt
from annotator.model import transcript
from annotator.model.findings import Fault, Remedy
from annotator.stats import near_duplicates
from annotator.stats.near_duplicates import Numbers, Words

# Scripts without spaces count a character as a word. Signs count too, and punctuation does not.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[^\W{_UNSPACED}]+|[^\s.,;:!?\"'\u2018-\u201f\u3001\u3002\uff0c\uff01\uff1f]")
_PLAIN = (string.ascii_lowercase + string.digits + string.whitespace).encode()
_IN_EACH_FIELD = 0.7  # The least Jaccard index, over words.
_BY_NAME = operator.attrgetter("name")
_KEEPS = "Excluding keeps the first of each group."

Group = list[CheckedItem]


def _defining_parts(entry: CheckedItem) -> tuple[ItemContent, ...]:
    """Return what makes an item: its fields, or its outputs where the fields hold nothing."""
    for part in entry.fields:
        if any(part.texts) or part.media:
            return entry.fields
    return entry.outputs


def _exact_key(parts: Iterable[ItemContent]) -> Hashable:
    return frozenset(
        (part.name, part.media or (*transcript.media_ids(str(part.stored)), *(text.strip() for text in part.texts)))
        for part in parts
    )


def _grouped(entries: Iterable[CheckedItem], key: Callable[[CheckedItem], Hashable]) -> list[Group]:
    groups: dict[Hashable, Group] = defaultdict(list)
    for entry in entries:
        groups[key(entry)].append(entry)
    return list(groups.values())


def _words_by_part(entry: CheckedItem) -> dict[str, set[str]]:
    return {part.name: set(_words("\n".join(part.texts))) for part in _defining_parts(entry)}


def _ask_the_same(entry: CheckedItem, other: CheckedItem) -> bool:
    """Tell whether two items with nearly the same words are alike in each field, and in their gold.

    Another question about the same long passage is no duplicate, nor is a variant with another gold answer.
    """
    if any(other.gold.get(question, answer) != answer for question, answer in entry.gold.items()):
        return False
    ours = _words_by_part(entry)
    theirs = _words_by_part(other)
    shared = [(ours[name], theirs[name]) for name in ours.keys() & theirs.keys()]
    return all(len(first & second) >= _IN_EACH_FIELD * len(first | second) for first, second in shared)


def _words(text: str) -> list[str]:
    """Return the words of a text. One of only plain letters, digits and spaces is spared the pattern."""
    text = text.casefold()
    if text.isascii() and not text.encode().translate(None, delete=_PLAIN):
        return text.split()
    return _WORD.findall(text)


def _numbered(entries: Sequence[CheckedItem]) -> tuple[list[int], Words, Numbers, Numbers]:
    """Return the number of each item's text, and for the distinct texts their words, lengths and sets of media."""
    # Each of these numbers its keys in the order that they come.
    word_numbers: dict[str, int] = defaultdict(count().__next__)
    media: dict[Hashable, int] = defaultdict(count().__next__)
    distinct: dict[tuple[int, bytes], int] = defaultdict(count().__next__)
    texts = []
    for entry in entries:
        advance()
        parts = sorted(_defining_parts(entry), key=_BY_NAME)
        words = _words("\n".join([text for part in parts for text in part.texts]))
        shown = media[tuple([part.media for part in parts if part.media])]
        texts.append(distinct[shown, array("i", list(map(word_numbers.__getitem__, words))).tobytes()])
    return (
        texts,
        np.frombuffer(b"".join(words for _, words in distinct), np.int32),
        np.array([len(words) // 4 for _, words in distinct], np.int64),
        np.array([shown for shown, _ in distinct], np.int64),
    )


def _resembling(entries: Sequence[CheckedItem]) -> list[Group]:
    """Return the groups of two or more items with the same media, and words that are the same or nearly so."""
    texts, words, lengths, media = _numbered(entries)
    example = dict(zip(texts, entries, strict=True))
    firsts = near_duplicates.groups(
        words, lengths, media, lambda text, other: _ask_the_same(example[text], example[other])
    )
    group_of = np.array(firsts, np.int64)[texts]
    groups: dict[int, Group] = defaultdict(list)
    for index in np.flatnonzero(np.bincount(group_of)[group_of] > 1).tolist():
        groups[firsts[texts[index]]].append(entries[index])
    return list(groups.values())


def _split(entry: CheckedItem) -> str | None:
    """Return the split that an item's metadata names, if any."""
    for key, value in entry.metadata.items():
        if (key.casefold().endswith("split") or key.casefold() in ("partition", "fold", "set")) and value is not None:
            return str(value).strip().casefold() or None
    return None


def _joined_text(entry: CheckedItem) -> str:
    return " ".join(text for part in _defining_parts(entry) for text in part.texts)


def _hits(groups: Iterable[Group], spared: Callable[[CheckedItem, CheckedItem], bool] = operator.is_) -> list[Hit]:
    """Return a hit for each item that has a copy. `spared` is asked about each, with the first of its group."""
    hits = []
    for group in groups:
        if len(group) < 2:
            continue
        for entry in group:
            other = group[1] if entry is group[0] else group[0]
            split = _split(other)
            where = f" in {quoted(split)}" if split and split != _split(entry) else ""
            ours = _joined_text(entry)
            theirs = _joined_text(other)
            first_difference = 0 if ours == theirs else Prefix.similarity(ours, theirs)
            sample = excerpt(ours, first_difference) or "the same media"
            hits.append(
                Hit(_defining_parts(entry)[0], f"Like {quoted(other.id)}{where}: {sample}", spared(entry, group[0]))
            )
    return hits


def problems(material: Material) -> Iterator[Problem]:
    """Yield the problems of items that are shared by splits, copied, asked again, or nearly the same."""
    across: list[Group] = []
    exact: list[Group] = []
    asked_again: list[Group] = []
    near: list[Group] = []
    for group in _resembling([entry for entry in material.entries if _defining_parts(entry)]):
        advance()
        if len(set(map(_split, group)) - {None}) > 1:
            across.append(group)
        # One prompt with another pair of systems is a design, and no duplicate.
        for peers in _grouped(group, lambda entry: (_split(entry), tuple(part.name for part in entry.outputs))):
            same_fields = _grouped(peers, lambda entry: _exact_key(_defining_parts(entry)))
            near.append([same[0] for same in same_fields])
            for same in same_fields:
                copies = _grouped(same, lambda entry: _exact_key(entry.outputs))
                exact += copies
                asked_again.append([copy[0] for copy in copies])
    exclude_first = (Remedy.EXCLUDE, Remedy.ACCEPT)
    accept_first = (Remedy.ACCEPT, Remedy.EXCLUDE)
    yield Problem(
        kind=Fault.SPLIT_OVERLAP,
        key=Variant.USUAL,
        hits=_hits(across, lambda entry, first: _split(entry) == _split(first)),
        message=lambda items: (
            f"Splits share the same fields, or nearly, in {items}. Excluding keeps each group's first split."
        ),
        remedies=exclude_first,
    )
    yield Problem(
        kind=Fault.DUPLICATE,
        key=Variant.USUAL,
        hits=_hits(exact),
        message=lambda items: f"There are exact duplicates in {items}. {_KEEPS}",
        remedies=exclude_first,
    )
    yield Problem(
        kind=Fault.DUPLICATE,
        key=Variant.FIELDS,
        hits=_hits(asked_again),
        message=lambda items: f"The fields are repeated, with other outputs of the same systems, in {items}. {_KEEPS}",
        remedies=accept_first,
    )
    yield Problem(
        kind=Fault.NEAR_DUPLICATE,
        key=Variant.USUAL,
        hits=_hits(near),
        message=lambda items: f"The fields have nearly the same words in {items}. {_KEEPS}",
        remedies=accept_first,
    )
