"""Near duplicates are found however many texts lie between them."""

import numpy as np

from annotator.stats import near_duplicates


def test_a_near_copy_is_found_thousands_of_texts_later():
    texts = np.random.default_rng(0).integers(50_000, size=(4500, 30), dtype=np.int32)
    texts[-1, 1:] = texts[3, 1:]
    lengths = np.full(len(texts), 30)

    firsts = near_duplicates.groups(texts.ravel(), lengths, np.zeros_like(lengths), lambda *_: True)

    assert firsts == [*range(len(texts) - 1), 3]
