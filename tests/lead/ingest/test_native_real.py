"""The public benchmarks go in whole, and give the figures that were published for them."""

from collections import defaultdict
from statistics import fmean

import pytest

from annotator import Study

# Items, outputs, and the fields that raters see.
FOLDERS = {
    "items/alpaca_eval": (100, 400, "prompt"),
    "items/bbh": (646, 0, "problem"),
    "items/coco": (6, 0, "image"),
    "items/common_voice": (20, 0, "sentence audio"),
    "items/glue_tsv": (200, 0, "first second"),
    "items/gsm8k": (150, 400, "problem reference"),
    "items/humaneval": (164, 164, "specification"),
    "items/inspect_logs": (17, 20, "problem figure reference"),
    "items/kitti": (1, 0, "image"),
    "items/lm_eval_samples": (16, 19, "problem figure reference"),
    "items/math500": (100, 0, "problem"),
    "items/mmlu": (266, 0, "question a b c d"),
    "items/mt_bench": (80, 480, "prompt"),
    "items/squad_xquad": (291, 0, "question passage"),
    "items/truthfulqa": (150, 1106, "question"),
    "items/vqa": (3, 0, "image question"),
    "items/wmt22_ende": (150, 750, "source"),
    "media/librispeech": (8, 0, "audio"),
}


def test_every_folder_of_items_is_listed(shared_data):
    assert {f"items/{path.name}" for path in (shared_data / "items").iterdir()} <= FOLDERS.keys()


@pytest.mark.parametrize("labels_as", ["gold", "rater"])
@pytest.mark.parametrize("folder", FOLDERS)
def test_a_folder_goes_in_with_one_command_and_can_be_given_out(tmp_path, shared_data, folder, labels_as):
    added = Study.convert(tmp_path / "a.study", shared_data / folder, labels_as=labels_as)
    assert "do not fit" not in str(added)
    with Study.open(tmp_path / "a.study") as study:
        assert (added.items, added.outputs, " ".join(one.name for one in study.form.fields)) == FOLDERS[folder]
        study.assign([f"r{n}" for n in range(1, 4 if added.items > 1 else 3)])
        study.checks.accept_leaks()
        assert next(iter(study.rate_as("r1").tasks())).fields


@pytest.mark.parametrize(
    ("folder", "template"),
    [
        ("items/alpaca_eval", "ranking"),
        ("items/coco", "image-masks"),
        ("items/math500", "answer-grading"),
        ("items/mt_bench", "pairwise-preference"),
        ("items/wmt22_ende", "translation-mqm"),
        ("media/librispeech", "clip-validation"),
    ],
)
def test_a_folder_is_added_to_a_study_of_another_template(tmp_path, shared_data, folder, template):
    with Study.create(tmp_path / "a.study", template=template) as study:
        added = study.add(shared_data / folder)
    assert (added.items, added.outputs) == FOLDERS[folder][:2]


def test_alpaca_evals_judge_gives_the_published_win_rate(tmp_path, shared_data):
    Study.convert(tmp_path / "a.study", shared_data / "items/alpaca_eval/alpaca-7b/alpaca_eval_gpt4")
    with Study.open(tmp_path / "a.study") as study:
        wins = [{"alpaca-7b": 100, "tie": 50}.get(row["value"], 0) for row in study.rows("judgments")]
    assert round(fmean(wins), 2) == 26.46


def test_the_mqm_table_gives_the_published_scores(tmp_path, shared_data):
    def weight(span):
        return 5 if span["severity"] == "major" else 0.1 if span["label"] == "Fluency/Punctuation" else 1

    Study.convert(tmp_path / "a.study", shared_data / "ratings/wmt_mqm_ted_ende")
    scores = defaultdict(list)
    with Study.open(tmp_path / "a.study") as study:
        for row in study.rows("judgments"):
            scores[row["system"]].append(sum(map(weight, row["value"])))
    published = {"ref": 0.91, "Facebook-AI": 1.06, "Online-W": 1.12, "Nemo": 2.14}
    assert {system: round(fmean(scores[system]), 2) for system in published} == published
