"""Exports: what they keep apart, and that they read back as they were."""

import csv

import pytest
from studies import (
    BETTER,
    CORRECT,
    LABEL,
    judged_study,
    make_study,
    output_items,
    output_settings,
    text_items,
    text_settings,
)

from annotator import NOT_APPLICABLE, AnnotatorError

FORMULAS = ["=1+1", "+49 30", "-x", "@SUM(A1)", "\t=1", " =1", "'=1", "''=1"]
AWKWARD = [*FORMULAS, "-3", "'quoted", 'a,"b";\r\nc', "007", "NA", "line\u2028break", "🙂", " padded "]
FORMATS = pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".xlsx", ".parquet"])


def cells(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@FORMATS
def test_items_read_back_as_they_were(tmp_path, suffix):
    gold = {"better": "model-x", "correct": {"model-x": "yes"}}
    items = [
        {"id": f"={n}", "prompt": text, "=src": text, "outputs": {"model-x": text, "model y": ""}, "gold": gold}
        for n, text in enumerate(AWKWARD)
    ]
    study = make_study(tmp_path, output_settings(BETTER, CORRECT), items)
    other = make_study(tmp_path, output_settings(BETTER, CORRECT), name="other")
    study.export("items", tmp_path / f"items{suffix}")
    other.add(tmp_path / f"items{suffix}")
    assert list(other.rows("items")) == items


@FORMATS
def test_exported_items_add_nothing_to_their_own_study(tmp_path, suffix):
    items = [item | {"Level": 3, "tags": ["a", "b"], "more": {"é": 1.5}, "none": None} for item in text_items(2)]
    study = make_study(tmp_path, text_settings(), items)
    study.export("items", tmp_path / f"items{suffix}")
    assert study.add(tmp_path / f"items{suffix}").unchanged == 2
    assert list(study.rows("items")) == items


def test_no_csv_cell_starts_like_a_formula_and_numbers_stay_numbers(tmp_path):
    study = make_study(tmp_path, text_settings(), [{"text": text} for text in [*FORMULAS, "-3"]])
    study.export("items", tmp_path / "items.csv")
    assert [row["text"] for row in cells(tmp_path / "items.csv")] == [*("'" + text for text in FORMULAS), "-3"]


@FORMATS
def test_judgments_read_back_as_they_were(tmp_path, suffix):
    settings = output_settings(BETTER, CORRECT)
    items = output_items(3, ("model x", "model,y", "model-z"))
    study = make_study(tmp_path, settings, items, "r1,=r2")
    other = make_study(tmp_path, settings, items, name="other")
    for rater in study.team:
        packet = study.rate_as(rater)
        skipped, bad, *rest = packet.tasks()
        packet.skip(skipped, note="Too long.")
        packet.submit(bad, {}, flags=["bad_item"], note="=Empty")
        for task, note in zip(rest, AWKWARD, strict=False):
            answers = {"better": "B", "correct": {"A": NOT_APPLICABLE, "B": "no"}}
            packet.submit(task, answers, flags=["unsure", "escalate"], note=note, seconds=2.5)
    study.export("judgments", tmp_path / f"judgments{suffix}")
    other.import_judgments(tmp_path / f"judgments{suffix}")

    def content(one):
        own = ["task", "source", "created", "guideline_version"]
        return sorted(map(repr, one.judgments().drop(columns=own).to_dict("records")))

    assert content(other) == content(study)
    assert len(content(study)) == 2 * 9 * 3


def test_the_kinds_of_nothing_stay_apart(tmp_path):
    tags = LABEL | {"type": "multi_choice", "required": False}
    study = make_study(tmp_path, text_settings(tags, overlap=1), text_items(5), "r1")
    packet = study.rate_as("r1")
    tasks = {task.fields["text"][-1]: task for task in packet.tasks()}
    for number, value in (("1", []), ("2", NOT_APPLICABLE), ("3", None)):
        packet.submit(tasks[number], {"label": value})
    packet.skip(tasks["4"])
    study.export("judgments", tmp_path / "judgments.csv")
    assert [(row["item"], row["value"], row["state"]) for row in cells(tmp_path / "judgments.csv")] == [
        *(("q1", "[]", "answered"), ("q2", "", "not_applicable"), ("q3", "", "blank"), ("q4", "", "skipped"))
    ]
    assert list(study.labels()["status"]) == ["single", "single", "single", "unresolved", "pending"]


def test_judged_and_unjudged_items_keep_their_metadata(tmp_path):
    study = make_study(tmp_path, text_settings(overlap=1), [item | {"src": "web"} for item in text_items(2)], "r1")
    packet = study.rate_as("r1")
    packet.submit(next(packet.tasks()), {"label": "cat"})
    assert [row["src"] for row in study.rows("items")] == ["web", "web"]


def test_labels_as_csv(tmp_path):
    study = judged_study(tmp_path, text_settings(), {"label": "cat"}, {"label": "cat"})
    assert study.export("labels", tmp_path / "labels.csv") == 1
    (row,) = cells(tmp_path / "labels.csv")
    assert (row["item"], row["question"], row["value"], row["status"]) == ("q1", "label", "cat", "unanimous")


@pytest.mark.parametrize(("name", "message"), [("mine.csv", "--force"), ("mine.pdf", r"\.xlsx or \.parquet")])
def test_an_export_replaces_no_file_unasked(tmp_path, name, message):
    (tmp_path / name).write_text("Mine")
    with pytest.raises(AnnotatorError, match=message):
        make_study(tmp_path, text_settings()).export("labels", tmp_path / name)
    assert (tmp_path / name).read_text(encoding="utf-8") == "Mine"
