"""Finds texts that are nearly the same, in time that grows with their total length: MinHash, then an exact check."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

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

Hashes = NDArray[np.uint64]
Numbers = NDArray[np.int64]


def _mixed(values: Hashes) -> Hashes:
    """Scramble the bits of each value, as a hash."""
    values = (values ^ (values >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15)
    return values ^ (values >> np.uint64(29))


class _Sets:
    """A set of numbers for each text, all in one array."""

    def __init__(self, owners: Numbers, members: Numbers, texts: int) -> None:
        self.members = members
        self.sizes = np.bincount(owners, minlength=texts)
        self.starts = np.cumsum(self.sizes) - self.sizes

    def of(self, text: int) -> set[int]:
        return set(self.members[self.starts[text] : self.starts[text] + self.sizes[text]].tolist())

    def only(self, kept: NDArray[np.bool_]) -> "_Sets":
        """Return the same sets, with those of the other texts empty."""
        owners = np.repeat(np.flatnonzero(kept), self.sizes[kept])
        return _Sets(owners, self.members[np.repeat(kept, self.sizes)], len(kept))

    def alike(self, text: int, other: int, least: float) -> bool:
        """Tell whether the Jaccard index of two texts is `least` or more."""
        first = self.of(text)
        second = self.of(other)
        return len(first & second) >= least * len(first | second)


def _shingles(words: Numbers, lengths: Numbers) -> tuple[_Sets, _Sets]:
    """Return each text's pairs of neighbouring words: all of them, and those that are no template's."""
    texts = len(lengths)
    owners = np.repeat(np.arange(texts), lengths)
    inside = owners[1:] == owners[:-1]
    kinds, pairs = np.unique((words[:-1] << 32 | words[1:])[inside], return_inverse=True)
    advance()
    occurrences = np.sort(owners[1:][inside] * len(kinds) + pairs)
    owners, pairs = np.divmod(occurrences[np.diff(occurrences, prepend=-1) > 0], max(len(kinds), 1))
    is_distinctive = np.bincount(pairs)[pairs] <= max(_TEMPLATE_TEXTS, _TEMPLATE_SHARE * texts)
    return _Sets(owners, pairs, texts), _Sets(owners[is_distinctive], pairs[is_distinctive], texts)


def _candidates(sets: _Sets, classes: Numbers) -> Iterator[tuple[int, int]]:
    """Yield the pairs of texts of one class whose MinHash signatures share a band, and look alike."""
    filled = np.flatnonzero(sets.sizes)
    if not len(filled):
        return
    hashes = _mixed(_mixed(sets.members.astype(np.uint64) + np.uint64(1)))
    factors = np.random.default_rng(0).integers(2**64, size=_BANDS * _ROWS, dtype=np.uint64) | np.uint64(1)
    least = np.empty((len(factors), len(filled)), np.uint64)
    for row, factor in enumerate(factors):
        advance()
        least[row] = np.minimum.reduceat(hashes * factor, sets.starts[filled])
    enough = sets.sizes[filled] >= _FEWEST
    filled = filled[enough]
    least = least[:, enough]
    for band in least.reshape(_BANDS, _ROWS, len(filled)):
        advance()
        keys = classes[filled].astype(np.uint64)
        for values in band:
            keys = _mixed(_mixed(keys) + values)
        order = np.argsort(keys, kind="stable")
        # Only near neighbours in a bucket are compared, so that a large bucket does not cost its square.
        for step in (1, 2):
            same = keys[order[step:]] == keys[order[:-step]]
            first = order[:-step][same]
            second = order[step:][same]
            likely = (least[:, first] == least[:, second]).mean(axis=0) >= _OWN_LIKENESS - 0.2
            yield from zip(filled[first[likely]].tolist(), filled[second[likely]].tolist(), strict=True)


def _are_copies(crowd: list[int], whole: _Sets, distinctive: _Sets) -> bool:
    """Tell whether texts are copies of one text, and not one template filled in.

    Copies each slip in a place of their own. A template's texts all part at its blanks, and share the rest.
    """
    if len(crowd) <= _TEMPLATE_TEXTS or np.count_nonzero(distinctive.sizes[crowd]) < _LIKENESS * len(crowd):
        return False
    shared = set.intersection(*map(whole.of, crowd))
    return bool(np.median(whole.sizes[crowd] - distinctive.sizes[crowd]) - len(shared) > 2 * _FEWEST)


def groups(words: Numbers, lengths: Numbers, classes: Numbers, confirm: Callable[[int, int], bool]) -> list[int]:
    """Return, for each text, the first that it resembles, directly or through others; or else itself.

    `words` holds the numbers of all texts' words in a row. Only texts of one class can resemble each other, and
    `confirm` has the last word on a pair.
    """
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
