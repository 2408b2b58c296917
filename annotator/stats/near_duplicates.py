"""Finds texts that are nearly the same, in time that grows with their total length: MinHash, then an exact check."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from annotator.base.progress import advance

_LIKENESS = 0.8  # The least Jaccard index, over pairs of neighbouring words.
_OWN_LIKENESS = 0.6  # The same, without the pairs of a template.
# A pair at that likeness shares a band 98 times in 100, and at 0.7 all but once in 1,000.
_BANDS = 16
_ROWS = 3
# A pair of words in more texts than this number and this share belongs to a template.
_TEMPLATE_TEXTS = 8
_TEMPLATE_SHARE = 0.02
_FEWEST = 4  # Pairs of words of its own that a text needs.
_BATCH = 2000  # Texts that are worked on together, which bounds the memory.

Hashes = NDArray[np.uint64]
Numbers = NDArray[np.int64]
Words = NDArray[np.int32]  # Numbers of words, or of pairs of them.


def _mixed(values: Hashes) -> Hashes:
    """Scramble the bits of each value, as a hash."""
    values = (values ^ (values >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15)
    return values ^ (values >> np.uint64(29))


class _Sets:
    """A set of numbers for each text, all in one array."""

    def __init__(self, members: Words, sizes: Numbers) -> None:
        self.members = members
        self.sizes = sizes
        self.starts = np.cumsum(self.sizes) - self.sizes

    def of(self, text: int) -> set[int]:
        return set(self.members[self.starts[text] : self.starts[text] + self.sizes[text]].tolist())

    def only(self, kept: NDArray[np.bool_]) -> "_Sets":
        """Return the same sets, with those of the other texts empty."""
        return _Sets(self.members[np.repeat(kept, self.sizes)], self.sizes * kept)

    def batches(self) -> Iterator["_Sets"]:
        """Yield the sets of a few texts at a time."""
        for first in range(0, len(self.sizes), _BATCH):
            advance()
            sizes = self.sizes[first : first + _BATCH]
            yield _Sets(self.members[self.starts[first] : self.starts[first] + sizes.sum()], sizes)

    @classmethod
    def joined(cls, batches: Sequence["_Sets"]) -> "_Sets":
        """Put batches together again."""
        return cls(np.concatenate([sets.members for sets in batches]), np.concatenate([sets.sizes for sets in batches]))

    def owners(self) -> Numbers:
        """Return the text of each member."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def where(self, kept: NDArray[np.bool_]) -> "_Sets":
        """Return the sets with only some of their members."""
        return _Sets(self.members[kept], np.bincount(self.owners()[kept], minlength=len(self.sizes)))

    def alike(self, text: int, other: int, least: float) -> bool:
        """Tell whether the Jaccard index of two texts is `least` or more."""
        first = self.of(text)
        second = self.of(other)
        return len(first & second) >= least * len(first | second)


def _distinct(values: Numbers) -> Numbers:
    """Return the distinct values, in order. None is negative."""
    values = np.sort(values)
    return values[np.diff(values, prepend=-1) > 0]


def _word_pairs(batch: _Sets) -> tuple[Numbers, _Sets]:
    """Return the distinct pairs of neighbouring words in order, and each text's pairs as places in that order."""
    words = batch.members.astype(np.int64)
    owners = batch.owners()
    inside = owners[1:] == owners[:-1]
    kinds, pairs = np.unique((words[:-1] << 32 | words[1:])[inside], return_inverse=True)
    owners, pairs = np.divmod(_distinct(owners[1:][inside] * len(kinds) + pairs), max(len(kinds), 1))
    return kinds, _Sets(pairs.astype(np.int32), np.bincount(owners, minlength=len(batch.sizes)))


def _shingles(words: Words, lengths: Numbers) -> tuple[_Sets, _Sets]:
    """Return each text's pairs of neighbouring words: all of them, and those that are no template's."""
    batches = [_word_pairs(batch) for batch in _Sets(words, lengths).batches()]
    kinds = _distinct(np.concatenate([own_kinds for own_kinds, _ in batches]))
    texts_with = np.zeros(len(kinds), np.int64)
    for own_kinds, sets in batches:
        advance()
        places = np.searchsorted(kinds, own_kinds)
        texts_with[places] += np.bincount(sets.members, minlength=len(places))
        sets.members[:] = places[sets.members]
    is_distinctive = texts_with <= max(_TEMPLATE_TEXTS, _TEMPLATE_SHARE * len(lengths))
    distinctive = _Sets.joined([sets.where(is_distinctive[sets.members]) for _, sets in batches])
    return _Sets.joined([sets for _, sets in batches]), distinctive


def _signatures(sets: _Sets, classes: Numbers) -> tuple[NDArray[np.uint32], Hashes]:
    """Return the MinHash signature of each set as a row, and its bucket in each band as a column. No set is empty."""
    factors = np.random.default_rng(0).integers(2**64, size=_BANDS * _ROWS, dtype=np.uint64) | np.uint64(1)
    signatures = np.empty((len(sets.sizes), len(factors)), np.uint32)  # Half of a hash is enough to compare by.
    buckets = np.empty((_BANDS, len(sets.sizes)), np.uint64)
    for number, batch in enumerate(sets.batches()):
        texts = slice(number * _BATCH, (number + 1) * _BATCH)
        hashes = _mixed(_mixed(batch.members.astype(np.uint64) + np.uint64(1)))
        least = np.array([np.minimum.reduceat(hashes * factor, batch.starts) for factor in factors])
        signatures[texts] = least.T
        keys = classes[texts].astype(np.uint64)
        for row in range(_ROWS):
            keys = _mixed(_mixed(keys) + least[row::_ROWS])
        buckets[:, texts] = keys
    return signatures, buckets


def _candidates(sets: _Sets, classes: Numbers) -> Iterator[tuple[int, int]]:
    """Yield the pairs of texts of one class whose MinHash signatures share a band, and look alike."""
    enough = sets.sizes >= _FEWEST
    filled = np.flatnonzero(enough)
    signatures, buckets = _signatures(_Sets(sets.only(enough).members, sets.sizes[filled]), classes[filled])
    for keys in buckets:
        advance()
        order = np.argsort(keys, kind="stable")
        # Only near neighbours in a bucket are compared, so that a large bucket does not cost its square.
        for step in (1, 2):
            same = keys[order[step:]] == keys[order[:-step]]
            pairs = np.stack([order[:-step][same], order[step:][same]])
            for start in range(0, pairs.shape[1], _BATCH):
                first, second = pairs[:, start : start + _BATCH]
                likely = (signatures[first] == signatures[second]).mean(axis=1) >= _OWN_LIKENESS - 0.2
                yield from zip(filled[first[likely]].tolist(), filled[second[likely]].tolist(), strict=True)


def _are_copies(crowd: list[int], whole: _Sets, distinctive: _Sets) -> bool:
    """Tell whether texts are copies of one text, and not one template filled in.

    Copies each slip in a place of their own. A template's texts all part at its blanks, and share the rest.
    """
    if len(crowd) <= _TEMPLATE_TEXTS or np.count_nonzero(distinctive.sizes[crowd]) < _LIKENESS * len(crowd):
        return False
    shared = set.intersection(*map(whole.of, crowd))
    return bool(np.median(whole.sizes[crowd] - distinctive.sizes[crowd]) - len(shared) > 2 * _FEWEST)


def groups(words: Words, lengths: Numbers, classes: Numbers, confirm: Callable[[int, int], bool]) -> list[int]:
    """Return, for each text, the first that it resembles, directly or through others; or else itself.

    `words` holds the numbers of all texts' words in a row. Only texts of one class can resemble each other, and
    `confirm` has the last word on a pair.
    """
    if not len(lengths):
        return []
    firsts = list(range(len(lengths)))

    def first(text: int) -> int:
        while firsts[text] != text:
            firsts[text] = firsts[firsts[text]]
            text = firsts[text]
        return text

    def link(pairs: Iterable[tuple[int, int]], alike: Callable[[int, int], bool]) -> None:
        unlike: set[tuple[int, int]] = set()
        for pair in pairs:
            low, high = sorted(map(first, pair))
            if low != high and pair not in unlike:
                if alike(*pair) and whole.alike(*pair, _LIKENESS) and confirm(*pair):
                    firsts[high] = low
                else:
                    unlike.add(pair)

    whole, distinctive = _shingles(words, lengths)
    # Many copies of one text look like a template, and have next to nothing of their own.
    bare = (distinctive.sizes <= _FEWEST) & (whole.sizes > 2 * distinctive.sizes)
    link(_candidates(whole.only(bare), classes), lambda *_: True)
    crowds: dict[int, list[int]] = defaultdict(list)
    for text in np.flatnonzero(bare).tolist():
        crowds[first(text)].append(text)
    for crowd in crowds.values():
        if not _are_copies(crowd, whole, distinctive):
            for text in crowd:
                firsts[text] = text
    link(_candidates(distinctive, classes), lambda text, other: distinctive.alike(text, other, _OWN_LIKENESS))
    return [first(text) for text in range(len(lengths))]
