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
# Among so many documents or more, a word that this share of them has belongs to a template.
_TEMPLATE_DOCUMENTS = 5
_TEMPLATE_SHARE = 0.8
# How far two pictures that are alike may differ.
_MOST_BITS = 12  # Of 63.
_MOST_TINT = 48  # Of 255.
# Thai, Lao, Tibetan, Burmese, Khmer, kana, Han and Hangul go by pairs of characters, since spaces do not part words.
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
_OPTIONAL = re.compile("[\u0591-\u05c7\u0640\u064b-\u065f\u0670]")  # Vowel signs that writers may leave out.
_WORD = re.compile(rf"([{_UNSPACED}]+)|((?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+|[\U0001f300-\U0001faff])")
_STEM = 6  # Letters. It joins most inflections, in any language that adds them at the end.


class Vector(NamedTuple):
    """A document's hashed terms, with TF-IDF weights of unit length."""

    terms: NDArray[np.int32]
    weights: NDArray[np.float32]


class PictureHash(NamedTuple):
    """A picture's perceptual hash, and its mean colour."""

    bits: int
    tint: tuple[float, ...] = (0, 0, 0)


def terms(text: str) -> NDArray[np.int32]:
    """Return the hash of each word stem in a text, or in scripts without spaces of each two characters."""
    tokens = []
    for run, word in _WORD.findall(_OPTIONAL.sub("", unicodedata.normalize("NFKC", text)).casefold()):
        if word:
            tokens.append(word[:_STEM])
        else:
            tokens += [run[start : start + 2] for start in range(max(len(run) - 1, 1))]
    return np.array([zlib.crc32(token.encode()) % _BUCKETS for token in tokens], np.int32)


class TermWeights:
    """Weighs words by a fixed sample of documents, so that a vector, once made, stays right."""

    def __init__(self, sample: Sequence[str]) -> None:
        documents = [np.unique(terms(text)) for text in sample]
        self._terms, document_counts = np.unique(np.concatenate([*documents, [_BUCKETS]]), return_counts=True)
        self._weights = np.log((len(documents) + 1) / (document_counts + 0.5))
        self._unseen = np.log((len(documents) + 1) / 1.5)
        if len(documents) >= _TEMPLATE_DOCUMENTS:
            self._weights[document_counts >= _TEMPLATE_SHARE * len(documents)] = 0

    def vector(self, text: str) -> Vector:
        """Return a text's TF-IDF vector."""
        distinct, times = np.unique(terms(text), return_counts=True)
        places = np.searchsorted(self._terms, distinct)
        weights = (1 + np.log(times)) * np.where(self._terms[places] == distinct, self._weights[places], self._unseen)
        return Vector(distinct, (weights / (np.linalg.norm(weights) or 1)).astype(np.float32))


def cosines(vector: Vector, many: Sequence[Vector]) -> NDArray[np.float64]:
    """Return the cosine between a vector and each of many."""
    dense = np.zeros(_BUCKETS, np.float32)
    dense[vector.terms] = vector.weights
    their_terms = np.concatenate([other.terms for other in many])
    their_weights = np.concatenate([other.weights for other in many])
    products = dense[their_terms] * their_weights
    owners = np.repeat(np.arange(len(many)), [len(other.terms) for other in many])
    return np.minimum(np.bincount(owners, products, len(many)), 1.0)


def picture_hash(pixels: NDArray[np.uint8]) -> PictureHash:
    """Hash SIDE by SIDE pixels in RGB: by the signs of the coarsest waves, and the mean colour."""
    waves = np.cos(np.pi * np.outer(np.arange(8), np.arange(SIDE) + 0.5) / SIDE)
    coarse = (waves @ pixels.mean(axis=2) @ waves.T).round().ravel()[1:]
    bits = sum(1 << bit for bit in np.flatnonzero(coarse > np.median(coarse)).tolist())
    return PictureHash(bits, tuple(pixels.mean(axis=(0, 1)).tolist()))


def closest(these: Sequence[PictureHash], those: Sequence[PictureHash]) -> float:
    """Return the likeness, from 0 to 1, of the two pictures that are most alike.

    It is 0 unless they look much the same.
    """
    near = []
    for picture in these:
        for other in those:
            unequal_bits = (picture.bits ^ other.bits).bit_count()
            if unequal_bits > _MOST_BITS:
                continue
            if max(abs(a - b) for a, b in zip(picture.tint, other.tint, strict=True)) <= _MOST_TINT:
                near.append(unequal_bits)
    return 1 - min(near) / 32 if near else 0.0
