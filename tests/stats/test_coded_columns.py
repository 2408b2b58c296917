"""Coded columns count and group as plain lists do."""

from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from annotator.stats.codes import CodedColumn, in_order_met

TERMS = ["b", "a", "b", "c", "unused"]


@given(st.lists(st.integers(0, 3)))
def test_values_are_counted_in_the_order_of_their_first_rows(codes):
    column = CodedColumn(np.array(codes, np.intp), TERMS)
    assert list(column.counter().items()) == list(Counter(TERMS[code] for code in codes).items())


def test_groups_keep_their_rows_in_order():
    groups = in_order_met(np.array([70, 5, 70, 9, 5]))
    assert groups.tolist() == [0, 1, 0, 2, 1]
    assert CodedColumn.of("abcde").by_group(groups).values() == [("a", "c"), ("b", "e"), ("d",)]
