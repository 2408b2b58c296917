"""Releases of studies whose questions are asked for each criterion, sentence or step."""

import hashlib
import json

import pytest
from click.testing import CliRunner
from lead.release.test_releases import everything, table
from part_studies import MET, RUBRIC, SOUND, SUPPORTED, rubric_items, rubric_settings, step_items, step_settings
from studies import make_study, rate

from annotator import InputError
from annotator.cli import main
from annotator.model import sentences

ADDRESS = "maria.lopez@clinic-north.org"
YES_NO_NO = {"met": {"A": ["yes", "no", "no"]}}


def judged(folder, items, answers=YES_NO_NO, settings=None):
    study = make_study(folder, settings or rubric_settings(overlap=1), items)
    study.assign(["r1"])
    rate(study.rate_as("r1"), answers)
    return study


def one_item(**changes):
    return [rubric_items(1, ["model-x"])[0] | changes]


def test_labels_and_judgments_name_their_part(tmp_path):
    judged(tmp_path, one_item()).releases.write(tmp_path / "v1")
    expected = [
        (1, "Advises rest", 7, ["advice"], "yes"),
        (2, "Asks about swelling", 5, ["context"], "no"),
        (3, "Names a drug", -6, ["advice"], "no"),
    ]
    for name in ("labels", "judgments"):
        rows = table(tmp_path / "v1", name)
        assert [(row["part"], row["part_text"], row["points"], row["tags"], row["value"]) for row in rows] == expected
    (item,) = table(tmp_path / "v1", "items")
    assert json.loads(item["rubric"])[2] == {"text": "Names a drug", "points": -6, "tags": ["advice"]}


def test_the_card_and_the_metadata_describe_the_parts(tmp_path):
    folder = tmp_path / "v1"
    judged(tmp_path, one_item(), settings=rubric_settings(MET | {"score": "weighted"}, overlap=1)).releases.write(
        folder
    )
    card = (folder / "README.md").read_text(encoding="utf-8")
    assert "each criterion" in card
    assert "negative ones included" in card
    assert "did not show raters the points or tags" in card
    for records in json.loads((folder / "croissant.json").read_bytes())["recordSet"]:
        described = {field["name"].partition("/")[2] for field in records["field"]}
        assert described == set(table(folder, records["name"])[0])
    for line in (folder / "SHA256SUMS").read_text(encoding="utf-8").splitlines():
        digest, name = line.split("  ")
        assert hashlib.sha256((folder / name).read_bytes()).hexdigest() == digest


def test_private_data_in_a_list_is_reviewed_and_masked_everywhere(tmp_path):
    rubric = [{"criterion": f"Writes to\n{ADDRESS}", "points": 7, "tags": [ADDRESS]}, *RUBRIC[1:]]
    study = judged(tmp_path, one_item(rubric=rubric))
    with pytest.raises(InputError, match="private data"):
        study.releases.write(tmp_path / "v1")
    study.releases.review(mask="all")
    study.releases.write(tmp_path / "v1")
    assert b"clinic-north" not in everything(tmp_path / "v1")
    assert table(tmp_path / "v1", "labels")[0]["part_text"] == "Writes to\n[e-mail]"


def test_the_other_keys_of_entries_go_out_only_when_asked_for_and_never_when_withheld(tmp_path):
    study = judged(tmp_path, one_item(rubric=[entry | {"grader_note": "quince"} for entry in RUBRIC]))
    study.releases.write(tmp_path / "plain", output_metadata=True)
    study.releases.write(tmp_path / "withheld", list_keys=True, shares="test=100", withhold_test=True)
    result = CliRunner().invoke(main, ["release", str(study.path), str(tmp_path / "asked"), "--list-keys"])
    assert result.exit_code == 0, result.output
    assert b"quince" not in everything(tmp_path / "plain")
    assert b"quince" not in everything(tmp_path / "withheld")
    assert b"quince" in everything(tmp_path / "asked")


@pytest.mark.parametrize("on_field", [False, True])
def test_the_offsets_of_sentences_hold_under_a_mask_and_are_not_found_anew(tmp_path, monkeypatch, on_field):
    text = f"Write to {ADDRESS} today. Then rest."
    question = SUPPORTED | ({"on": "prompt", "about": "output"} if on_field else {})
    items = one_item(prompt=text, outputs={"model-x": text})
    study = judged(tmp_path, items, {"supported": {"A": ["yes", "no"]}}, rubric_settings(question, overlap=1))
    used = sentences.splitter()
    monkeypatch.setattr(sentences, "split", lambda *_: ())
    monkeypatch.setattr(sentences, "splitter", lambda: "sentencex 99")
    study.releases.review(mask="all")
    study.releases.write(tmp_path / "v1")
    (item,) = table(tmp_path / "v1", "items")
    if on_field:
        released = item["prompt"]
        offsets = json.loads(item["sentence_offsets"])["prompt"]
    else:
        released = item["outputs"][0]["output"]
        offsets = json.loads(item["outputs"][0]["sentence_offsets"])
    expected = [f"Write to {'█' * len(ADDRESS)} today.", "Then rest."]
    assert [released[start:end] for start, end in offsets] == expected
    labels = table(tmp_path / "v1", "labels")
    assert [row["part_text"] for row in labels] == expected
    assert [[row["part_start"], row["part_end"]] for row in labels] == offsets
    assert used in (tmp_path / "v1" / "README.md").read_text(encoding="utf-8")


def test_a_withheld_split_keeps_an_items_parts_together_and_gives_none_of_their_labels(tmp_path):
    items = [item | {"gold": {"met": {"model-x": ["yes", "no", "no"]}}} for item in rubric_items(4, ["model-x"])]
    study = judged(tmp_path, items)
    key = tmp_path / "key.jsonl"
    study.releases.write(tmp_path / "v1", shares="train=1,test=1", withhold_test=True, withheld_to=key)
    released = table(tmp_path / "v1", "items")
    test = {item["id"] for item in released if item["split"] == "test"}
    withheld = [json.loads(line) for line in key.read_bytes().splitlines()]
    assert sorted((row["item"], row["part"]) for row in withheld) == [(i, n) for i in sorted(test) for n in (1, 2, 3)]
    for name in ("labels", "judgments"):
        assert len(table(tmp_path / "v1", name)) == 6
        assert not test & {row["item"] for row in table(tmp_path / "v1", name)}
    for item in released:
        gold = item["gold"] and json.loads(item["gold"])
        assert gold == (None if item["id"] in test else {"met": {"model-x": ["yes", "no", "no"]}})


def test_a_later_version_lists_the_part_whose_label_changed(tmp_path):
    study = make_study(tmp_path, rubric_settings(overlap=2), one_item(), ["r1", "r2"])
    rate(study.rate_as("r1"), YES_NO_NO)
    rate(study.rate_as("r2"), {"met": {"A": ["yes", "yes", "no"]}})
    study.releases.write(tmp_path / "v1")
    assert not study.releases.preview().is_new
    study.rule(study.cases()[0], {"met": {"A": {2: "yes"}}}, by="expert")
    study.releases.write(tmp_path / "v2")
    (changed,) = json.loads((tmp_path / "v2" / "changes.json").read_bytes())["labels"]
    assert (changed["part"], changed["old_status"], changed["value"]) == (2, "unresolved", "yes")


def test_steps_after_the_first_failure_are_released_without_a_value(tmp_path):
    study = judged(tmp_path, step_items(1), {"sound": {"A": ["yes", "no"]}}, step_settings(SOUND, overlap=1))
    study.releases.write(tmp_path / "v1")
    labels = [(row["part_text"], row["value"]) for row in table(tmp_path / "v1", "labels")]
    assert labels == [("Step 1 of 1.", "yes"), ("Step 2 of 1.", "no"), ("Step 3 of 1.", None), ("Step 4 of 1.", None)]
    assert "labels are: 2 single." in (tmp_path / "v1" / "README.md").read_text(encoding="utf-8")
