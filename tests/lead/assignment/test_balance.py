"""How the dealer shares units out, and how the orders of slots are drawn."""

import random
from collections import Counter

import pytest

from annotator.lead.assignment.balance import Dealer, Slots, UnitNeed


@pytest.mark.parametrize("seed", range(20))
def test_levelling_the_loads_gives_no_one_two_units_of_an_item(seed):
    chance = random.Random(seed)
    items = []
    for item in range(30):
        dealt_item = set()
        needs = []
        for unit in range(3):
            barred = set(chance.sample(range(6), 2))
            needs.append(UnitNeed(3 * item + unit, (), 2, [], barred, set(), dealt_item=dealt_item))
        items.append(needs)
    dealer = Dealer(6, chance)
    for _ in range(10):
        dealer.note(0, [])

    dealer.deal(items)

    for needs in items:
        raters = [rater for need in needs for rater in need.chosen]
        assert len(raters) >= 4  # Each unit is open to four.
        assert sorted(raters) == sorted(needs[0].dealt_item)
        assert all(need.barred.isdisjoint(need.chosen) for need in needs)


def test_each_rater_sees_each_order_of_a_pair_equally_often():
    slots = Slots(random.Random(1))
    turns = [(rater, pair) for rater in range(3) for pair in (("a", "b"), ("a", "c"), ("b", "c"))] * 10
    random.Random(2).shuffle(turns)

    shown = Counter((rater, slots.draw(rater, pair)) for rater, pair in turns)

    assert list(shown.values()) == [5] * 18
