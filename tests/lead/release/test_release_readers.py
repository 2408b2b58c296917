"""Hugging Face's `datasets` and `mlcroissant` read releases, cell for cell.

They run in a process of their own, since they take their offline settings from the environment at import.
"""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from lead.analysis.test_pandalm import PEOPLE, folder, pairs  # noqa: F401 (fixtures)
from part_studies import MET, SUPPORTED, rubric_items, rubric_settings
from studies import BETTER, CORRECT, LABEL, SCORE, make_study, output_items, output_settings, rate, write_medium

from annotator import NOT_APPLICABLE, Study

SCRIPT = Path(__file__).parents[3] / "benchmarks" / "release_readers.py"


def read(study, place, **options):
    """Releases it whole and split, as JSON Lines and as Parquet. Gives the rows that each reader found in the first."""
    split = {"shares": "train=50,test=50", "withhold_test": True, "notes": True} | options
    wishes = {
        "whole": {},
        "split": split,
        "whole-parquet": {"parquet": True},
        "split-parquet": split | {"parquet": True},
    }
    for name, one in wishes.items():
        study.releases.write(place / name, **one)
    command = [sys.executable, SCRIPT, *(place / name for name in wishes)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return [int(word) for word in done.stdout.splitlines()[0].split() if word.isdigit()]


def test_pandalm(folder, tmp_path):  # noqa: F811
    with Study.open(folder / "test.study") as study:
        study.protocol.set_facts(licence="Apache-2.0", authors="A; B", languages="en", url="https://example.org/a")
        study.releases.review(mask="all")  # One prompt holds a phone number.
        assert read(study, tmp_path, split_by="prompt") == [999 * (2 + len(PEOPLE))] * 2


def test_coco(shared_data, tmp_path):
    Study.convert(tmp_path / "coco.study", shared_data / "items/coco", seed=1)
    with Study.open(tmp_path / "coco.study") as study:
        gold = {row["id"]: row["gold"] for row in study.rows("items")}
        rows = [
            {"item": item, "rater": rater, "question": question, "value": value}
            for item, answers in gold.items()
            for question, value in answers.items()
            for rater in ("coco-1", "coco-2")
        ]
        (tmp_path / "marks.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
        study.import_judgments(tmp_path / "marks.jsonl")
        assert read(study, tmp_path) == [6 + len(rows) * 3 // 2] * 2


def test_a_listening_study_with_simulated_raters(shared_data, tmp_path):
    settings = {
        "outputs": {"kind": "audio", "show": "one"},
        "questions": [SCORE | {"about": "output"}],
        "plan": {"on_disagreement": "merge"},
    }
    with make_study(tmp_path, settings) as study:
        added = study.add(shared_data / "media/tts_systems", per_system=True)
        study.assign(["r1", "r2"])
        for rater, score in (("r1", 3), ("r2", 4)):
            rate(study.rate_as(rater), {"score": {"A": score}})
        assert read(study, tmp_path) == [added.items + added.outputs * 3] * 2


def test_every_kind_of_value_in_one_table(tmp_path):
    others = (
        BETTER | {"name": "graded", "grades": ["better", "much better"]},
        {"name": "order", "type": "ranking"},
        LABEL | {"name": "many", "type": "multi_choice"},
        {"name": "said", "type": "text"},
        {"name": "marks", "type": "spans", "on": "prompt", "options": ["x"]},
    )
    settings = output_settings(BETTER, CORRECT, SCORE, *others) | {"title": 'A: "b" --- <i> \U0001f600\x85#'}
    items = [one | {"topic": [n, "a", None][n % 3]} for n, one in enumerate(output_items(9))]
    with make_study(tmp_path, settings, items, ["r1", "r2"]) as study:
        for rater, score in (("r1", 3), ("r2", NOT_APPLICABLE)):
            answers = {"better": "A", "correct": {"A": "yes", "B": "no"}, "score": score, "many": [], "said": "3"}
            answers |= {"graded": {"winner": "A", "by": 2}, "order": [["A"], ["B"]]}
            rate(study.rate_as(rater), answers | {"marks": [{"start": 0, "end": 3, "label": "x"}]}, note="Hm.")
        assert read(study, tmp_path) == [9 * (1 + 9 * 3)] * 2


@pytest.mark.parametrize("kind", ["image", "audio"])
def test_media_without_the_public_data_sets(kind, tmp_path):
    settings = {"fields": [{"name": "medium", "kind": kind}], "questions": [LABEL]}
    items = [{"id": f"q{n}", "medium": write_medium(tmp_path, kind, f"m{n}", shade=40 * n)} for n in range(4)]
    with make_study(tmp_path, settings, items, ["r1", "r2"]) as study:
        for rater in study.team:
            rate(study.rate_as(rater), {"label": "cat"})
        # Each item has its own row, two judgments and a label.
        assert read(study, tmp_path) == [4 * (1 + 2 + 1)] * 2


def test_criteria_and_sentences_beside_a_question_without_parts(tmp_path):
    study = make_study(
        tmp_path, rubric_settings(MET, SUPPORTED, CORRECT, overlap=1), rubric_items(2, ["model-x"]), ["r1"]
    )
    answers = {"met": ["yes", "no", "no"], "supported": ["yes", "no"], "correct": "yes"}
    rate(study.rate_as("r1"), {name: {"A": values} for name, values in answers.items()})
    assert read(study, tmp_path) == [2 + 12 + 12] * 2  # Items, labels and judgments, by each reader.
