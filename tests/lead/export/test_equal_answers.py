"""Equal answers are converted once, and each still has a row of its own."""

import csv
import io

import pytest
from studies import make_study, rate, text_items, text_settings

from annotator import InputError
from annotator.formats.out import csv_writer

TOPICS = {"name": "topics", "type": "multi_choice", "options": ["food", "ann_lee@example.org"]}


def rated(folder, answer):
    study = make_study(folder, text_settings(TOPICS, overlap=1), text_items(3), ["r1"])
    rate(study.rate_as("r1"), {"topics": answer})
    return study


def test_changing_one_row_of_judgments_leaves_the_others(tmp_path):
    with rated(tmp_path, ["food"]) as study:
        first, *others = study.rows("judgments")
    first["value"].append("price")
    assert [row["value"] for row in others] == [["food"], ["food"]]


def test_a_release_lists_every_item_whose_answer_has_the_same_private_data(tmp_path):
    with rated(tmp_path, ["ann_lee@example.org"]) as study:
        [address] = study.releases.preview().private
    assert address.items == ("q1", "q2", "q3")


def test_equal_numbers_of_different_types_keep_their_spelling_in_csv():
    out = io.StringIO(newline="")
    csv_writer.write([{"value": value} for value in (1, 1.0, True)] * 400, ["value"], out)
    _, *lines = csv.reader(out.getvalue().splitlines())
    assert lines == [["1"], ["1.0"], ["true"]] * 400


def test_a_nul_far_down_a_csv_is_refused_with_its_row():
    rows = [{"text": "fine"}] * 1200 + [{"text": "a\0b"}]
    with pytest.raises(InputError, match="Row 1202"):
        csv_writer.write(rows, ["text"], io.StringIO())
