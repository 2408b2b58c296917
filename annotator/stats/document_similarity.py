"""How alike one document is to each of many: TF-IDF on hashed words, and a perceptual hash of small pictures."""

import re
import unicodedata
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SIDE = 32  # Of the square that a picture is scaled to.
_BUCKETS = 2**22
_EVERYWHERE = 5, 0.8  # Among so many documents, a word that this share has belongs to a template.
_MOST_BITS, _MOST_TINT = 12, 48  # Of 63, and of 255, by which two pictures that are alike may differ.
# Thai, Lao, Tibetan, Burmese, Khmer, kana, Han and Hangul go by pairs of characters, since spaces do not part words.
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
_OPTIONAL = re.compile("[\u0591-\u05c7\u0640\u064b-\u065f\u0670]")  # Vowel signs that writers may leave out.
_WORD = re.compile(rf"([{_UNSPACED}]+)|((?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+|[\U0001f300-\U0001faff])")
_STEM = 6  # Letters. It joins most inflections, in any language that adds them at the end.


class Vector(NamedTuple):
    terms: NDArray[np.int32]
    weights: NDArray[np.float32]


class Print(NamedTuple):
    bits: int
    tint: tuple[float, ...] = (0, 0, 0)


def terms(text: str) -> NDArray[np.int32]:
    found = []
    for run, word in _WORD.findall(_OPTIONAL.sub("", unicodedata.normalize("NFKC", text)).casefold()):
        found += [word[:_STEM]] if word else [run[at : at + 2] for at in range(max(len(run) - 1, 1))]
    return np.array([zlib.crc32(one.encode()) % _BUCKETS for one in found], np.int32)


class Rarity:
    """Weighs words by a fixed sample of documents, so that a vector, once made, stays right."""

    def __init__(self, sample: Sequence[str]) -> None:
        held = [np.unique(terms(text)) for text in sample]
        self._terms, having = np.unique(np.concatenate([*held, [_BUCKETS]]), return_counts=True)
        self._weights = np.log((len(held) + 1) / (having + 0.5))
        self._unseen = np.log((len(held) + 1) / 1.5)
        if len(held) >= _EVERYWHERE[0]:
            self._weights[having >= _EVERYWHERE[1] * len(held)] = 0

    def vector(self, text: str) -> Vector:
        own, times = np.unique(terms(text), return_counts=True)
        at = np.searchsorted(self._terms, own)
        weights = (1 + np.log(times)) * np.where(self._terms[at] == own, self._weights[at], self._unseen)
        return Vector(own, (weights / (np.linalg.norm(weights) or 1)).astype(np.float32))


def cosines(one: Vector, many: Sequence[Vector]) -> NDArray[np.float64]:
    dense = np.zeros(_BUCKETS, np.float32)
    dense[one.terms] = one.weights
    products = dense[np.concatenate([other.terms for other in many])] * np.concatenate([o.weights for o in many])
    owners = np.repeat(np.arange(len(many)), [len(other.terms) for other in many])
    return np.minimum(np.bincount(owners, products, len(many)), 1.0)


def picture_print(pixels: NDArray[np.uint8]) -> Print:
    """Of SIDE by SIDE pixels in RGB: the signs of its coarsest waves, and its mean colour."""
    waves = np.cos(np.pi * np.outer(np.arange(8), np.arange(SIDE) + 0.5) / SIDE)
    coarse = (waves @ pixels.mean(axis=2) @ waves.T).round().ravel()[1:]
    bits = sum(1 << at for at in np.flatnonzero(coarse > np.median(coarse)).tolist())
    return Print(bits, tuple(pixels.mean(axis=(0, 1)).tolist()))


def closest(these: Sequence[Print], those: Sequence[Print]) -> float:
    """From 0 to 1, of the two that are most alike. It is 0 unless they look much the same."""
    near = [
        apart
        for one in these
        for other in those
        if (apart := (one.bits ^ other.bits).bit_count()) <= _MOST_BITS
        and max(abs(a - b) for a, b in zip(one.tint, other.tint, strict=True)) <= _MOST_TINT
    ]
    return 1 - min(near) / 32 if near else 0.0
