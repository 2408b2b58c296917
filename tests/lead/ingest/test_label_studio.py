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
        (tmp_path / "config.xml").write_text(config, encoding="utf-8")
    with pytest.raises(InputError, match=words):
        Study.convert(tmp_path / "a.study", tmp_path)
    assert not list(tmp_path.glob("*.study*"))


SPANS = '<Text name="t" value="$text"/><Labels name="s" toName="t"><Label value="Place" alias="LOC"/></Labels>'


def span(start, end, quote=None):
    return result("s", start=start, end=end, labels=["LOC"], **({"text": quote} if quote else {}))


def placed(folder, *tasks):
    study, said = converted(folder, project(folder, SPANS, *tasks))
    with study:
        return {
            key[:2]: [(mark["start"], mark["end"]) for mark in marks] for key, marks in answers(study).items()
        }, said


@pytest.mark.parametrize(
    ("text", "given", "quote", "expected", "note"),
    [
        ("🚲🚲 to Graz today", (6, 10), "Graz", (6, 10), None),
        ("🚲🚲 to Graz today", (8, 12), "Graz", (6, 10), "UTF-16 units (1)"),
        ("🚲 to Graz🚲", (6, 12), "Graz🚲", (5, 10), "UTF-16 units (1)"),
        ("a\r\nb\r\nGraz!", (6, 10), "Graz", (6, 10), None),
        ("a\r\nb\r\nGraz!", (4, 8), "Graz", (6, 10), "CRLF as one character (1)"),
        ("🚲🚲🚲\r\nGraz now", (7, 11), "Graz", (5, 9), "UTF-16 units, and CRLF as one (1)"),
        ("to Bad\r\nIschl", (3, 13), "Bad\\nIschl", (3, 13), None),
        ("to Bad\xa0 Ischl", (3, 13), "Bad Ischl", (3, 13), None),
        ("Graz or Graz", (8, 13), "Graz", (8, 12), "moved to their quote"),
        ("From Graz by train", (7, 11), "Graz", (5, 9), "moved to their quote"),
        ("From Graz by train", (5, 9), "Wels", (5, 9), "placed by their offsets (1)"),
        ("From Graz to Linz", (5, 9), "Linz", (5, 9), "placed by their offsets (1)"),
        ("to Bad Ischl", (3, 12), "Ischl", (3, 12), "placed by their offsets (1)"),
        ("🚲 to Bad Ischl now", (5, 14), "Ischl", (5, 14), "placed by their offsets (1)"),
        ("从北京坐车到上海", (1, 3), "上海", (1, 3), "placed by their offsets (1)"),
    ],
)
def test_a_span_is_checked_against_its_quote(tmp_path, text, given, quote, expected, note):
    spans, said = placed(tmp_path, task(by(1, span(*given, quote)), text=text))
    assert spans == {("1", "user-1"): [expected]}
    assert note in said if note else "Spans" not in said


def test_the_exports_other_quotes_settle_a_span_that_its_own_cannot(tmp_path):
    prediction = {"model_version": "tagger", "result": [span(4, 6, "Au")]}
    spans, _ = placed(
        tmp_path,
        task(by(1, span(7, 9, "Au")), by(2, span(7, 9)), text="🚲🚲🚲 Au Au", predictions=[prediction]),
        task(by(1, span(3, 7, "Graz")), number=2, text="🚲 Graz it is"),
    )
    assert [spans["1", rater] for rater in ("user-1", "user-2", "tagger")] == [[(4, 6)]] * 3


def test_a_span_that_cannot_be_placed_takes_its_answer_with_it(tmp_path):
    lost = by(1, span(0, 4, "Graz"), span(20, 24, "Linz"))
    spans, said = placed(tmp_path, task(lost, by(2, span(0, 4, "Graz")), text="Graz is near"))
    assert spans == {("1", "user-2"): [(0, 4)]}
    assert "can place (1): task 1, [20, 24)" in said


def test_a_span_on_a_compared_output_is_placed_in_that_output(tmp_path):
    tags = SPANS + '<Text name="u" value="$other"/><Pairwise name="p" toName="u,t"/>'
    done = by(1, result("p", selected="left"), span(3, 7, "Graz"))
    with converted(tmp_path, project(tmp_path, tags, task(done, text="🚲 Graz now", other="No idea at all")))[
        0
    ] as study:
        assert [mark["text"] for mark in answers(study)["1", "user-1", "s"]] == ["Graz"]


TREE = (
    '<Choice value="Fruit" alias="f"><Choice value="Other"/><Choice value="Pear" alias="p"/></Choice>'
    '<Choice value="Nut"><Choice value="Other"/></Choice>'
)


@pytest.mark.parametrize(
    ("control", "key"), [("Taxonomy", "taxonomy"), ('Choices allowNested="true" choice="multiple"', "choices")]
)
def test_nested_options_of_one_name_stay_apart_by_alias_or_by_caption(tmp_path, control, key):
    tags = f'<Text name="t" value="$text"/><{control} name="c" toName="t">{TREE}</{control.split()[0]}>'
    paths = [["f", "Other"], ["Fruit", "Other"], ["Nut", "Other"], ["Fruit", "Pear"], ["Nut"], ["Other"], ["Nut", "p"]]
    done = [by(user, result("c", **{key: [path]})) for user, path in enumerate(paths)]
    study, said = converted(tmp_path, project(tmp_path, tags, task(*done, text="Hi")))
    with study:
        chosen = [answers(study).get(("1", f"user-{user}", "c")) for user in range(len(paths))]
        assert ("p", "Fruit > Pear") in [option[:2] for option in study.form.questions["c"].options]
    assert chosen == [["f > Other"], ["f > Other"], ["Nut > Other"], ["p"], ["Nut"], None, None]
    assert "do not fit (2)" in said


def test_a_taxonomy_that_labels_spans_gives_spans(tmp_path):
    tags = f'<Text name="t" value="$text"/><Taxonomy name="c" toName="t" labeling="true">{TREE}</Taxonomy>'
    done = by(
        1, result("c", start=0, end=4, taxonomy=[["f", "p"]]), result("c", start=5, end=10, taxonomy=[["Nut", "Other"]])
    )
    with converted(tmp_path, project(tmp_path, tags, task(done, text="Pear pecan")))[0] as study:
        marks = answers(study)["1", "user-1", "c"]
    assert [(mark["text"], mark["label"]) for mark in marks] == [("Pear", "p"), ("pecan", "Nut > Other")]


@pytest.mark.parametrize(
    ("control", "option", "shape"),
    [
        ("Choices", "Choice", {}),
        ("Labels", "Label", {"start": 0, "end": 2}),
        ("RectangleLabels", "Label", {"x": 0, "y": 0, "width": 50, "height": 50}),
        ("PolygonLabels", "Label", {"points": [[0, 0], [50, 0], [0, 50]]}),
    ],
)
def test_an_option_is_read_by_its_alias_and_by_its_caption(tmp_path, control, option, shape):
    write_medium(tmp_path, "image", "cat")
    shown = "Text" if control in ("Choices", "Labels") else "Image"
    options = f'<{option} value="House cat" alias="hc"/><{option} value="Dog"/>'
    tags = f'<{shown} name="t" value="$shown"/><{control} name="c" toName="t">{options}</{control}>'
    done = [by(word, result("c", **shape, **{control.lower(): [word]})) for word in ("hc", "House cat")]
    with converted(tmp_path, project(tmp_path, tags, task(*done, shown="cat.png")))[0] as study:
        assert [value[0]["label"] if shape else value for value in answers(study).values()] == ["hc", "hc"]


def test_captions_are_refused_where_one_is_the_alias_of_another_option(tmp_path):
    tags = CHOICES.replace('value="x"', 'value="1" alias="0"').replace('value="y"', 'value="2" alias="1"')
    project(tmp_path, tags, task(by(1, result("c", choices=["1"])), by(2, result("c", choices=["2"])), text="Hi"))
    with pytest.raises(InputError, match="aliases"):
        converted(tmp_path, tmp_path)


REJECTION = {"id": 1, "accepted": False}


@pytest.mark.parametrize(
    ("review", "kept"),
    [
        ({"last_action": "rejected"}, False),
        ({"reviews": [REJECTION]}, False),
        ({"reviews": [REJECTION], "ground_truth": True}, False),
        ({"reviews": [{"id": 0, "accepted": True}, REJECTION], "last_action": "submitted"}, False),
        ({"reviews": [{"id": 2, "accepted": True}, REJECTION]}, True),
        ({"reviews": [REJECTION], "last_action": "updated"}, True),
        ({"reviews": [REJECTION], "last_action": "fixed_and_accepted"}, True),
        ({"reviews": [], "last_action": None}, True),
    ],
)
def test_an_annotation_that_stands_rejected_gives_no_label(tmp_path, review, kept):
    done = by(1, result("c", choices=["x"]), **review)
    study, said = converted(tmp_path, project(tmp_path, CHOICES, task(done, text="Hi")))
    with study:
        assert [row["value"] for row in study.rows("labels") if row["value"]] == (["x"] if kept else [])
        assert not next(iter(study.rows("items"))).get("gold")
    assert ("reviewer rejected (1): task 1" in said) is not kept


def test_a_flat_export_leaves_out_its_rejected_rows(tmp_path):
    (project(tmp_path, CHOICES) / "export.json").unlink()
    rows = ['1,Hi,x,1,1,2,"[{""accepted"": false}]",', "1,Hi,x,2,2,2,,rejected", "1,Hi,y,3,3,2,,accepted"]
    header = "id,text,c,annotator,annotation_id,lead_time,reviews,last_action"
    (tmp_path / "export.csv").write_text("\n".join([header, *rows]), encoding="utf-8")
    study, said = converted(tmp_path, tmp_path)
    with study:
        assert answers(study) == {("1", "user-3", "c"): "y"}
    assert "reviewer rejected (2)" in said


def test_a_labels_alias_and_caption_go_back_to_label_studio(tmp_path):
    with converted(tmp_path, project(tmp_path, SPANS, task(by(1, span(0, 4)), text="Graz")))[0] as study:
        study.export("label-studio", tmp_path / "out" / "set.json")
    with converted(tmp_path, tmp_path / "out", name="b")[0] as back:
        assert [option[:2] for option in back.form.questions["s"].options] == [("LOC", "Place")]
        assert [marks[0]["label"] for marks in answers(back).values()] == ["LOC"]
