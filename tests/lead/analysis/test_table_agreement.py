"""`agreement`, `depth` and `report` give one answer for a table: the same figure, or the same refusal."""

import json
from itertools import combinations, permutations

import pytest
from studies import write_csv

import annotator
from annotator.lead.analysis import table_answers

HEADER = ("item", "rater", "value")


def rankings(tmp_path, by_item):
    rows = [
        (f"q{item}", f"r{rater}", json.dumps(list(order)))
        for item, orders in enumerate(by_item)
        for rater, order in enumerate(orders)
    ]
    return write_csv(tmp_path / "rankings.csv", [HEADER, *rows])


def refusal(path, level):
    """Return the message with which all three refuse the table."""
    analysis = annotator.analyse(path, level=level)
    messages = set()
    for route in (lambda: annotator.agreement(path, level=level), analysis.agreement.measure, analysis.report):
        with pytest.raises(annotator.InputError) as raised:
            route()
        messages.add(str(raised.value))
    (message,) = messages
    return message


def agreed_row(path, level=None):
    """Return the row of `agreement`, after checking that `depth` and `report` give its figures."""
    row = annotator.agreement(path, level=level).iloc[0]
    analysis = annotator.analyse(path, level=level)
    in_depth = analysis.agreement.measure()
    figures = {coefficient.name: coefficient.value for coefficient in in_depth.coefficients}
    assert figures["alpha"] == pytest.approx(row["alpha"])
    assert figures["gwet_ac1"] == pytest.approx(row["ac1"])
    assert not row["left_out"] or in_depth.notes[0] in row["note"]
    report = path.with_name("report.html")
    analysis.report(report)
    assert f"{row['alpha']:.3f}" in report.read_text(encoding="utf-8")
    return row


@pytest.mark.parametrize("faulty", ["ab", "abb", "abcb", ""])
def test_an_incomplete_ranking_is_refused_at_its_line(tmp_path, faulty):
    path = rankings(tmp_path, [(faulty, "abc"), ("bca", "bac"), ("cab", "cba")])
    assert "line 2:" in refusal(path, "kendall")


def test_a_ranking_of_one_thing_is_refused(tmp_path):
    assert "line 2:" in refusal(rankings(tmp_path, [("a", "a"), ("b", "b")]), "kendall")


def test_systems_are_still_ranked_from_incomplete_rankings(tmp_path):
    path = rankings(tmp_path, [("ab", "abc"), ("bca", "bac"), ("cab", "cba")])
    assert set(annotator.analyse(path, level="kendall").systems.scores()["name"]) == {"a", "b", "c"}


def test_different_items_may_rank_different_things(tmp_path):
    by_item = [("abc", "acb"), ("bcd", "bcd"), ("dca", "dac"), ("cba", "cba")]

    def distance(first, second):
        pairs = list(combinations(set(first) & set(second), 2))
        opposed = sum((first.index(a) < first.index(b)) != (second.index(a) < second.index(b)) for a, b in pairs)
        return opposed / len(pairs)

    orders = [order for pair in by_item for order in pair]
    observed = sum(distance(*pair) for pair in by_item) / 4
    expected = sum(distance(*pair) for pair in permutations(orders, 2)) / (8 * 7)
    assert agreed_row(rankings(tmp_path, by_item), "kendall")["alpha"] == pytest.approx(1 - observed / expected)


def test_the_limit_on_different_values_holds_everywhere(tmp_path, monkeypatch):
    monkeypatch.setattr(table_answers, "MAX_DISTINCT", 3)
    path = write_csv(tmp_path / "a.csv", [HEADER, *((n // 2, f"r{n % 2}", n) for n in range(6))])
    assert "3 different values" in refusal(path, "ratio")


def test_the_same_rows_are_left_out_everywhere(tmp_path):
    votes = [("cat", "cat"), ("dog", "dog"), ("cat", "dog"), ("dog", "dog")]
    rows = [(item, f"r{rater}", vote, "") for item, pair in enumerate(votes) for rater, vote in enumerate(pair)]
    rows += [(0, "R0", "cow", ""), (9, "", "", ""), (0, "model", "cat", "judge")]
    row = agreed_row(write_csv(tmp_path / "a.csv", [(*HEADER, "rater_kind"), *rows]))
    assert row["alpha"] == pytest.approx(1 - 7 * 2 / (2 * 3 * 5))
    assert row["left_out"] == {"blank": 1, "repeated": 1, "not_planned": 1}
