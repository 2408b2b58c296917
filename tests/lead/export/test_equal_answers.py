"""Equal answers are converted once, and each still has a row of its own."""

import csv
import io
import json

import pytest
from studies import make_study, output_items, output_settings, rate, text_items, text_settings

from annotator import InputError
from annotator.formats.out import csv_writer
from annotator.lead.export.judgment_reader import JudgmentReader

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


@pytest.mark.parametrize(("note", "shapes"), [("Short.", 1), ("Long. " * 200, 3)], ids=["short", "long"])
def test_only_judgments_with_short_notes_are_remembered(tmp_path, note, shapes):
    with make_study(tmp_path, text_settings(TOPICS, overlap=1), text_items(3), ["r1"]) as study:
        packet = study.rate_as("r1")
        for task in packet.tasks():
            packet.submit(task, {"topics": ["food"]}, note=note)
        judged_items = JudgmentReader(study._file, study.form).of_items([1, 2, 3])
    judged = [task for judged_item in judged_items for task in judged_item.judged]
    assert [task.note for task in judged] == [note] * 3
    assert len({task.shape for task in judged}) == shapes


def test_a_release_lists_every_item_whose_answer_has_the_same_private_data(tmp_path):
    with rated(tmp_path, ["ann_lee@example.org"]) as study:
        [address] = study.releases.preview().private
    assert address.items == ("q1", "q2", "q3")


def test_judgments_that_are_stored_alike_keep_their_own_systems_notes_and_revisions(tmp_path):
    """Every task is answered "A", and the first of them is then revised."""
    names = ("item", "rater", "value", "order", "seconds", "note")
    expected = []
    with make_study(tmp_path, output_settings(overlap=2), output_items(30, ("sys-x", "sys-y")), ["r1", "r2"]) as study:
        for rater in ("r1", "r2"):
            packet = study.rate_as(rater)
            for number, task in enumerate(list(packet.tasks())):
                item = task.fields["prompt"].replace("Prompt ", "q")
                order = [f"sys-{text[-1]}" for text in task.outputs.values()]
                own = {"seconds": number + 0.5, "note": f"Note {number}"}
                packet.submit(task, {"better": "A"}, **own)
                if not number:
                    packet.submit(task, {"better": "B"}, **own)
                expected.append((item, rater, order[not number], order, *own.values()))
        exported = [tuple(row[name] for name in names) for row in study.rows("judgments")]
        study.releases.write(tmp_path / "release", notes=True)
    lines = (tmp_path / "release/data/judgments.jsonl").read_text(encoding="utf-8").splitlines()
    released = [json.loads(line) for line in lines]
    assert sorted(exported) == sorted(expected)
    assert sorted((row["item"], row["order"], row["seconds"], row["note"]) for row in released) == sorted(
        (item, order, seconds, note) for item, _, _, order, seconds, note in expected
    )


def test_an_excluded_item_is_marked_although_others_have_the_same_judgment(tmp_path):
    with rated(tmp_path, ["food"]) as study:
        study.exclude("q3", reason="Off topic")
        assert [row["excluded"] for row in study.rows("judgments")] == [None, None, "item"]


def test_equal_numbers_of_different_types_keep_their_spelling_in_csv():
    out = io.StringIO(newline="")
    csv_writer.write([{"value": value} for value in (1, 1.0, True)] * 400, ["value"], out)
    _, *lines = csv.reader(out.getvalue().splitlines())
    assert lines == [["1"], ["1.0"], ["true"]] * 400


def test_a_nul_far_down_a_csv_is_refused_with_its_row():
    rows = [{"text": "fine"}] * 1200 + [{"text": "a\0b"}]
    with pytest.raises(InputError, match="Row 1202"):
        csv_writer.write(rows, ["text"], io.StringIO())
