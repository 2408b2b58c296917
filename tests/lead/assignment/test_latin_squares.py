"""The balance of seats, as properties of every small design."""

from collections import Counter
from itertools import combinations, islice, product

import pytest

from annotator.lead.assignment import latin_squares


def design(items, systems, shown):
    conditions = list(combinations("abcdefg"[:systems], shown))
    units = list(product(range(items), conditions))
    return units, conditions, [{one: units.index((item, one)) for one in conditions} for item in range(items)]


def spread(counts, among):
    return max(counts[one] for one in among) - min(counts[one] for one in among)


SHAPES = [(systems, 1) for systems in range(1, 7)] + [(systems, 2) for systems in range(2, 6)]


@pytest.mark.parametrize(("systems", "shown"), SHAPES)
@pytest.mark.parametrize("once", [True, False])
def test_each_seat_and_any_first_seats_are_as_even_as_whole_numbers_allow(systems, shown, once):
    for size, wanted in product((1, 2, 3, 5, 6, 8, 12, 21), (0, 1, 3, 7)):
        units, conditions, items = design(size, systems, shown)
        each = latin_squares.share(items, wanted, once=once)
        heard = Counter()
        assert each <= (wanted or len(units))
        for line in islice(latin_squares.lines(items, each, once=once), 2 * len(conditions) + 3):
            assert len({units[unit][0] if once else unit for unit in line}) == each
            assert spread(Counter(units[unit][1] for unit in line), conditions) <= 1
            heard.update(line)
            assert spread(heard, range(len(units))) <= 1
            assert spread(Counter(units[unit][0] for unit in heard.elements()), range(size)) <= 1
            assert spread(Counter(units[unit][1] for unit in heard.elements()), conditions) <= 1


@pytest.mark.parametrize(("systems", "shown"), SHAPES)
def test_a_seat_that_is_left_half_way_is_balanced(systems, shown):
    for size in (4, 13, 30):
        units, conditions, items = design(size, systems, shown)
        for number, line in enumerate(islice(latin_squares.lines(items, size, once=True), 12)):
            queue = latin_squares.order({unit: units[unit][1] for unit in line}, number, seed=size)
            assert sorted(queue) == sorted(line)
            for end in range(1, size + 1):
                met = [units[unit][1] for unit in queue[:end]]
                assert spread(Counter(met), conditions) <= 1
                assert spread(Counter(name for one in met for name in one), "abcdefg"[:systems]) <= shown


def test_over_four_seats_each_of_four_systems_has_each_place_and_follows_each_other_once():
    units, _, items = design(8, 4, 1)
    lines = enumerate(islice(latin_squares.lines(items, 8, once=True), 4))
    rows = [[units[unit][1] for unit in latin_squares.order({u: units[u][1] for u in line}, n, 1)] for n, line in lines]
    assert all(len(set(place)) == 4 for place in zip(*rows, strict=True))
    assert len({(row[n], row[n + 1]) for row in rows for n in range(3)}) == 12


def test_items_that_lack_a_system_still_have_their_units_heard_in_turn():
    units, conditions, items = design(20, 4, 1)
    for item in (3, 7, 8):
        del items[item][conditions[item % 4]]
    heard = Counter()
    for line in islice(latin_squares.lines(items, 20, once=True), 24):
        heard.update(line)
        assert sorted(units[unit][0] for unit in line) == list(range(20))
        assert all(spread(heard, item.values()) <= 1 for item in items)
        for one, number in Counter(units[unit][1] for unit in line).items():
            assert abs(number - sum(1 / len(item) for item in items if one in item)) < 2
