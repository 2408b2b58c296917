"""A Label Studio project becomes a study with its questions, raters, skips, predictions and ground truth."""

import json

import pytest
from studies import write_medium

from annotator import InputError, Study
from annotator.model.tasks import RaterKind
from annotator.store import open_half

PROJECTS = {
    "audio_transcription": {"transcript": "text"},
    "image_boxes": {"box": "boxes"},
    "pairwise": {"better": "pairwise", "quality": "scale", "flag": "choice"},
    "text_choices": {"verdict": "choice", "issues": "multi_choice", "quality": "scale", "comment": "text"},
    "text_spans": {"entity": "spans"},
}
CHOICES = '<Text name="t" value="$text"/><Choices name="c" toName="t"><Choice value="x"/><Choice value="y"/></Choices>'


def result(name, **value):
    return {"from_name": name, "value": value, "original_width": 60, "original_height": 40}


def by(user, *results, **more):
    return {"completed_by": user, "result": list(results), **more}


def task(*annotations, number=1, predictions=(), **data):
    return {"id": number, "data": data, "annotations": list(annotations), "predictions": list(predictions)}


def project(folder, tags, *tasks):
    (folder / "config.xml").write_text(f"<View>{tags}</View>", encoding="utf-8")
    (folder / "export.json").write_text(json.dumps(tasks), encoding="utf-8")
    return folder


def converted(folder, *sources, name="a", **options):
    added = Study.convert(folder / f"{name}.study", *sources, **options)
    return Study.open(folder / f"{name}.study"), " ".join(added.notices)


def answers(study):
    return {
        (row["item"], row["rater"], row["question"]): row["value"]
        for row in study.rows("judgments")
        if row["value"] is not None
    }


@pytest.mark.parametrize("name", PROJECTS)
def test_a_real_project_keeps_its_questions_raters_skip_and_predictions(tmp_path, shared_data, name):
    study, said = converted(tmp_path, shared_data / "label_studio" / name)
    with study:
        assert {one.name: one.type for one in study.form.questions.values()} == PROJECTS[name]
        assert len(list(study.rows("items"))) == 12
        kinds = {rater.name: rater.kind for rater in open_half.raters(study._file)}
        assert kinds == {f"rater{n}@example.org": RaterKind.PERSON for n in (1, 2, 3)} | {"toy-v1": RaterKind.JUDGE}
        assert "22 judgments and 1 skip" in said
        assert "2 judgments by the judge" in said
        assert "do not fit" not in said
        last = list(study.rows("items"))[-1]["id"]  # It has a prediction, and no annotation.
        assert {row["status"] for row in study.rows("labels") if row["item"] == last} == {"pending"}


@pytest.mark.parametrize("export", ["export.json", "export_min.json", "export.csv"])
@pytest.mark.parametrize("name", PROJECTS)
def test_every_kind_of_export_gives_the_snapshots_answers(tmp_path, shared_data, name, export):
    folder = shared_data / "label_studio" / name
    with converted(tmp_path, folder)[0] as whole, converted(tmp_path, folder / export, name="b")[0] as other:
        expected = {key: value for key, value in answers(whole).items() if key[1].startswith("rater")}
        assert len(expected) >= 22
        assert {key: answers(other).get(key) for key in expected} == expected


def test_real_pairs_speak_of_systems_and_keep_their_ground_truth(tmp_path, shared_data):
    with converted(tmp_path, shared_data / "label_studio" / "pairwise")[0] as study:
        assert [field.name for field in study.form.fields] == ["prompt"]
        assert answers(study)["51", "rater1@example.org", "better"] == "zephyrmodel-alpha"
        assert [row["id"] for row in study.rows("items") if row.get("gold")] == ["52", "53", "56"]


def test_real_spans_count_code_points_and_stand_once(tmp_path, shared_data):
    with converted(tmp_path, shared_data / "label_studio" / "text_spans")[0] as study:
        assert [span["text"] for span in answers(study)["15", "rater1@example.org", "entity"]] == ["Mei", "Lima"]


def test_a_rotated_box_becomes_the_box_around_it_and_is_named(tmp_path):
    write_medium(tmp_path, "image", "cat")
    tags = '<Image name="i" value="$image"/><RectangleLabels name="b" toName="i"><Label value="cat"/></RectangleLabels>'
    turned = result("b", x=50, y=25, width=10, height=50, rotation=90, rectanglelabels=["cat"])
    study, said = converted(
        tmp_path, project(tmp_path, tags, task(by(1, turned), image="/data/upload/1/0a1b2c3d-cat.png"))
    )
    with study:
        assert answers(study)["1", "user-1", "b"] == [{"x": 10, "y": 10, "width": 20, "height": 6, "label": "cat"}]
    assert "rotated" in said


def test_what_cannot_be_carried_is_listed_and_a_shown_system_is_hidden(tmp_path):
    tags = CHOICES + '<Text name="m" value="$model"/><BrushLabels name="paint" toName="t"/>'
    done = by(1, result("c", choices=["x"]), result("paint", rle=[1]))
    study, said = converted(tmp_path, project(tmp_path, tags, task(done, text="Hi", model="model-x", predictions=[7])))
    with study:
        assert [field.name for field in study.form.fields] == ["t"]
    assert all(words in said for words in ("<BrushLabels> 'paint'", "paint in task 1", "only the ids", "Hidden"))


def test_a_later_export_adds_only_what_is_new(tmp_path):
    first = task(by(1, result("c", choices=["x"])), text="One")
    with converted(tmp_path, project(tmp_path, CHOICES, first))[0] as study:
        project(tmp_path, CHOICES, first, task(by(1, result("c", choices=["y"])), number=2, text="Two"))
        assert study.add(tmp_path / "export.json").items == 1
        assert [row["value"] for row in study.rows("judgments")] == ["x", "y"]


@pytest.mark.parametrize(
    ("config", "words"),
    [
        (None, "config.xml"),
        ("<View><Text></View>", "line 1"),
        ('<!DOCTYPE View [<!ENTITY a "b">]><View>&a;</View>', "document type"),
        ('<View><Video name="v" value="$text"/></View>', "asks nothing"),
    ],
)
def test_a_missing_or_unusable_configuration_is_refused_and_leaves_no_study(tmp_path, config, words):
    project(tmp_path, CHOICES, task(text="One"))
    (tmp_path / "config.xml").unlink()
    if config:
        (tmp_path / "config.xml").write_text(config)
    with pytest.raises(InputError, match=words):
        Study.convert(tmp_path / "a.study", tmp_path)
    assert not list(tmp_path.glob("*.study*"))
