"""COCO, SQuAD, CoNLL, preference pairs and Label Studio: what they hold, and what they say they left out."""

import io
import json
from urllib.parse import unquote
from xml.etree import ElementTree

import pyarrow.parquet
import pytest
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from studies import (
    BETTER,
    CORRECT,
    LABEL,
    SCORE,
    make_study,
    output_items,
    output_settings,
    rate,
    slot_of,
    write_medium,
)

from annotator import NOT_APPLICABLE, AnnotatorError, Study
from annotator.lead.export.records import offered

BOXES = {"name": "marks", "type": "boxes", "options": ["cat", "dog"]}
SPANS = {"name": "marks", "type": "spans", "options": ["PER", "big city"]}
RANKING = {"name": "order", "type": "ranking"}
BOX = {"label": "dog", "x": 6, "y": 10, "width": 30, "height": 20.5}
TRIANGLE = {"label": "cat", "points": [[0, 0], [30, 0], [0, 20]]}


def span(start, end, label="PER"):
    return {"label": label, "start": start, "end": end}


def labelled(folder, fields, questions, items, answers):
    """Each item's answers, by question, come in as one rater's. None leaves an item pending."""
    settings = {"title": "Set", "fields": fields, "questions": questions, "plan": {"overlap": 1}}
    study = make_study(folder, settings, items)
    rows = [
        {"item": item["id"], "rater": "r1", "question": name, "value": value}
        for item, given in zip(items, answers, strict=True)
        for name, value in (given or {}).items()
    ]
    (folder / "votes.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    study.import_judgments(folder / "votes.jsonl")
    return study


def marked_media(folder, question, *marks, kind="image", ids="abcd"):
    items = [{"id": ids[n], kind: write_medium(folder, kind, f"m {n}", n)} for n in range(len(marks))]
    answers = [None if one is None else {"marks": one} for one in marks]
    return labelled(folder, [{"name": kind, "kind": kind}], [question], items, answers)


def marked_text(folder, text, spans, question=SPANS):
    return labelled(folder, [{"name": "text"}], [question], [{"id": "a", "text": text}], [{"marks": spans}])


def answered(folder):
    context = "🙂 Ada lives in Oslo."
    items = [{"id": one, "context": context, "question": f"{one}?", "title": "Ada"} for one in ("who", "why", "how")]
    question = {"name": "answer", "type": "spans", "on": "context"}
    answers = [{"answer": [span(2, 5, "span")]}, {"answer": []}, None]
    return labelled(folder, [{"name": "context"}, {"name": "question"}], [question], items, answers)


def compared(folder, answers, *questions, items=None, **outputs):
    study = make_study(folder, output_settings(*questions, outputs=outputs, overlap=1), items or output_items(1), "r1")
    rate(study.rate_as("r1"), answers)
    return study


def printed(study, what, **options):
    written = study.export(what, out := io.StringIO(), **options)
    return out.getvalue(), list(written.notices)


def test_pycocotools_loads_the_boxes_and_scores_them_against_themselves(tmp_path):
    question = BOXES | {"attributes": [{"name": "seen", "options": ["whole", "part"]}]}
    study = marked_media(tmp_path, question, [BOX | {"seen": "part"}], [], None)
    written = study.export("coco", tmp_path / "out" / "set.json")
    assert (written, written.notices) == (2, ("Left out 1 label: 1 pending.",))
    coco = COCO(tmp_path / "out" / "set.json")
    assert [(one["item"], one["width"], one["height"]) for one in coco.imgs.values()] == [("a", 60, 40), ("b", 60, 40)]
    assert {tmp_path / "out/set_media" / one["file_name"] for one in coco.imgs.values()} == set(
        tmp_path.glob("out/**/*.png")
    )
    (box,) = coco.anns.values()
    assert (box["bbox"], box["area"], box["attributes"]) == ([6, 10, 30, 20.5], 615, {"seen": "part"})
    assert coco.cats[box["category_id"]]["name"] == "dog"
    scores = COCOeval(coco, coco.loadRes([box | {"score": 1}]), "bbox")
    scores.evaluate(), scores.accumulate(), scores.summarize()
    assert scores.stats[0] == pytest.approx(1)


@pytest.mark.filterwarnings("ignore:__array__ implementation:DeprecationWarning")
def test_pycocotools_draws_a_polygon_with_its_area(tmp_path):
    study = marked_media(tmp_path, BOXES | {"type": "polygons"}, [TRIANGLE], ids=["139"])
    study.export("coco", tmp_path / "set.json")
    coco = COCO(tmp_path / "set.json")
    (outline,) = coco.imgToAnns[139]
    assert (outline["bbox"], outline["area"]) == ([0, 0, 30, 20], 300)
    assert coco.annToMask(outline).sum() == pytest.approx(300, abs=10)


def test_a_turned_photograph_is_written_upright_under_its_box(tmp_path):
    image = Image.new("RGB", (40, 20))
    exif = Image.Exif()
    image.paste("white", (0, 0, 10, 5))
    exif[0x0112] = 6
    image.save(tmp_path / "a.jpg", exif=exif)
    answers = [{"marks": [BOX | {"x": 15, "y": 0, "width": 5, "height": 10}]}]
    study = labelled(tmp_path, [{"name": "image", "kind": "image"}], [BOXES], [{"id": "a", "image": "a.jpg"}], answers)
    study.export("coco", tmp_path / "set.json")
    (entry,) = COCO(tmp_path / "set.json").imgs.values()
    with Image.open(tmp_path / "set_media" / entry["file_name"]) as upright:
        assert upright.size == (entry["width"], entry["height"]) == (20, 40)
        assert upright.convert("L").point(lambda shade: shade > 128).getbbox() == (15, 0, 20, 10)


def test_squad_groups_questions_by_context_and_keeps_those_with_no_answer(tmp_path):
    text, notices = printed(answered(tmp_path), "squad")
    questions = [
        {"id": "who", "question": "who?", "answers": [{"text": "Ada", "answer_start": 2}], "is_impossible": False},
        {"id": "why", "question": "why?", "answers": [], "is_impossible": True},
    ]
    paragraphs = [{"context": "🙂 Ada lives in Oslo.", "qas": questions}]
    assert json.loads(text) == {"version": "v2.0", "data": [{"title": "Ada", "paragraphs": paragraphs}]}
    assert notices == ["Left out 1 label: 1 pending."]


def test_conll_tags_tokens_cuts_them_at_spans_and_keeps_the_longer_of_two_that_overlap(tmp_path):
    spans = [span(2, 5), span(6, 8), span(13, 22, "big city"), span(18, 22)]
    text, notices = printed(marked_text(tmp_path, "🙂 Ada Bo, in New\r\nYorkers", spans), "conll")
    assert text == "🙂\tO\nAda\tB-PER\nBo\tB-PER\n,\tO\nin\tO\nNew\tB-big_city\nYork\tI-big_city\ners\tO\n\n"
    assert notices == ["Left out 1 span: 1 overlapping another."]


def test_a_format_of_one_question_asks_which_and_only_what_fits_is_offered(tmp_path):
    answers = [{"marks": [span(0, 3)], "more": [], "label": "cat"}]
    questions = [SPANS, SPANS | {"name": "more"}, LABEL]
    study = labelled(tmp_path, [{"name": "text"}], questions, [{"id": "a", "text": "Ada"}], answers)
    with pytest.raises(AnnotatorError, match="--question: 'marks', 'more'"):
        printed(study, "conll")
    with pytest.raises(AnnotatorError, match="'label' is not a spans question"):
        printed(study, "conll", question="label")
    with pytest.raises(AnnotatorError, match="needs a spans question, and a second text field"):
        printed(study, "squad")
    assert printed(study, "conll", question="more") == ("Ada\tO\n\n", [])
    names = [one.name for one in offered(study.form.questions.values(), study.form.fields)]
    assert names == ["dataset", "items", "judgments", "labels", "conll", "label-studio"]


def test_preferences_hold_wins_and_count_everything_else(tmp_path):
    study = make_study(tmp_path, output_settings(overlap=2), output_items(7), "r1,r2")
    for rater in study.team:
        packet = study.rate_as(rater)
        for task in packet.tasks():
            x = slot_of(task, "model-x")
            y = slot_of(task, "model-y")
            split = x if rater == "r1" else y
            answers = {"1": y, "2": "tie", "3": split, "4": split, "5": x, "6": NOT_APPLICABLE}
            if answer := answers.get(task.fields["prompt"][-1]):
                packet.submit(task, {"better": answer})
    study.rule(
        next(one for one in study.cases() if one.item == "q4"), by="expert", outcome="ambiguous", reason="Both do."
    )
    study.exclude("q5", reason="Broken")
    text, notices = printed(study, "preferences")
    assert list(json.loads(text).values()) == [
        *("Prompt 1", "Answer 1 by y", "Answer 1 by x", "q1", "model-y", "model-x", None, "unanimous")
    ]
    assert notices == [
        "Left out 1 pair: 1 tied.",
        "Left out 5 labels: 1 unresolved, 1 ambiguous, 1 excluded, 1 not applicable, 1 pending.",
    ]


def test_a_ranking_gives_a_pair_for_each_two_places(tmp_path):
    def answers(task):
        return {"order": [slot_of(task, "c"), [slot_of(task, "a"), slot_of(task, "d")], slot_of(task, "b")]}

    text, notices = printed(
        compared(tmp_path, answers, RANKING, items=output_items(1, "abcd"), show="all"), "preferences"
    )
    pairs = [(one["chosen"][-1], one["rejected"][-1], one["margin"]) for one in map(json.loads, text.splitlines())]
    assert pairs == [("c", "a", 1), ("c", "d", 1), ("c", "b", 2), ("a", "b", 1), ("d", "b", 1)]
    assert notices == ["Left out 1 pair: 1 tied."]


def test_a_win_between_identical_outputs_is_no_preference(tmp_path):
    study = compared(tmp_path, {"better": "A"}, items=[{"prompt": "Hi", "outputs": {"x": "Same", "y": "Same"}}])
    assert printed(study, "preferences") == ("", ["Left out 1 pair: 1 with identical outputs."])


def test_chats_become_turns_with_the_later_questions_in_both_outputs(tmp_path):
    settings = output_settings(outputs={"kind": "chat"}, overlap=1) | {"fields": [{"name": "turns", "kind": "chat"}]}
    items = [{"turns": ["One?", "Two?"], "outputs": {"x": ["1", "2"], "y": ["I", "II"]}}]
    study = make_study(tmp_path, settings, items, "r1")
    rate(study.rate_as("r1"), lambda task: {"better": "A" if "II" in task.outputs["A"] else "B"})
    study.export("preferences", tmp_path / "pairs.parquet")
    (row,) = pyarrow.parquet.read_table(tmp_path / "pairs.parquet").to_pylist()
    assert row["prompt"] == [{"role": "user", "content": "One?"}]
    assert [tuple(turn.values()) for turn in row["chosen"]] == [
        ("assistant", "I"),
        ("user", "Two?"),
        ("assistant", "II"),
    ]
    assert [turn["content"] for turn in row["rejected"]] == ["1", "Two?", "2"]


def as_label_studio(study):
    """The tasks, once their results and data are known to fit the config."""
    path = study.path.parent / "out" / "tasks.json"
    study.export("label-studio", path)
    tasks = json.loads(path.read_text(encoding="utf-8"))
    tags = [one for one in ElementTree.parse(path.with_name("tasks.config.xml")).iter() if one.get("name")]
    named = {one.get("name"): one for one in tags}
    assert len(named) == len(tags)
    assert all(name in named for one in tags if one.get("toName") for name in one.get("toName").split(","))
    for task in tasks:
        assert {one.get("value")[1:] for one in tags if one.get("value")} <= task["data"].keys()
        for result in (one for annotation in task["annotations"] for one in annotation["result"]):
            assert named[result["from_name"]].tag.lower() == result["type"]
    return tasks


def values(task):
    return {one["from_name"]: one["value"] for one in task["annotations"][0]["result"]}


def judged_pair(task):
    x = slot_of(task, "model-x")
    y = slot_of(task, "model-y")
    return {"better": y, "correct": {x: "no", y: "yes"}, "score": 4}


def test_label_studio_gets_a_task_for_each_pair_with_its_systems(tmp_path):
    (task,) = as_label_studio(compared(tmp_path, judged_pair, BETTER, CORRECT, SCORE))
    assert task["data"] == {"item_id": "q1", "prompt": "Prompt 1", "model_a": "model-x", "model_b": "model-y"} | {
        "output_a": "Answer 1 by x",
        "output_b": "Answer 1 by y",
    }
    assert values(task) == {
        "better": {"selected": "right"},
        "correct_a": {"choices": ["no"]},
        "correct_b": {"choices": ["yes"]},
        "score": {"rating": 4},
    }


def test_label_studio_has_no_tie_and_the_export_says_so(tmp_path):
    text, notices = printed(compared(tmp_path, {"better": "tie"}), "label-studio")
    assert (json.loads(text)[0]["annotations"], notices[0]) == ([], "Left out 1 label: 1 tied.")


def test_label_studio_gets_a_ranking_as_a_list_of_systems(tmp_path):
    def answers(task):
        return {"order": [slot_of(task, one) for one in "cab"]}

    (task,) = as_label_studio(compared(tmp_path, answers, RANKING, items=output_items(1, "abc"), show="all"))
    assert values(task) == {"order": {"ranker": {"order": ["c", "a", "b"]}}}
    assert [one["id"] for one in task["data"]["ranked"]] == ["a", "b", "c"]


def test_label_studio_gets_boxes_in_percent_and_tells_nothing_marked_from_pending(tmp_path):
    study = marked_media(tmp_path, BOXES, [BOX], [], None, [BOX])
    study.exclude("d", reason="Broken")
    boxed, empty, pending = as_label_studio(study)
    place = {"x": 10, "y": 25, "width": 50, "height": 51.25, "rotation": 0}
    assert values(boxed) == {"marks": place | {"rectanglelabels": ["dog"]}}
    assert (values(empty), pending["annotations"]) == ({}, [])
    assert (tmp_path / "out" / unquote(boxed["data"]["image"].partition("?d=")[2])).is_file()


def test_label_studio_results_have_the_keys_of_its_own_export(tmp_path, shared_data):
    studies = {
        "image_boxes": lambda folder: marked_media(folder, BOXES, [BOX]),
        "text_spans": lambda folder: marked_text(folder, "Ada", [span(0, 3)]),
        "pairwise": lambda folder: compared(folder, {"better": "A"}),
    }
    for name, build in studies.items():
        (tmp_path / name).mkdir()
        real = json.loads((shared_data / "label_studio" / name / "export.json").read_text(encoding="utf-8"))
        theirs, ours = (
            one[0]["annotations"][0]["result"][0] for one in (real, as_label_studio(build(tmp_path / name)))
        )
        assert (ours.keys() | {"origin"}, ours["type"]) == (theirs.keys(), theirs["type"])
        assert ours["value"].keys() == theirs["value"].keys()


def test_spans_that_were_marked_on_a_privacy_mask_cover_the_mask(tmp_path):
    settings = {"title": "Set", "fields": [{"name": "text"}], "questions": [SPANS], "plan": {"overlap": 1}}
    study = make_study(tmp_path, settings, [{"text": "Ask ada@uni-oslo.no now"}])
    study.checks.remedy(study.checks.find()[0], "mask")
    study.assign(["r1"])
    packet = study.rate_as("r1")
    (task,) = packet.tasks()
    assert "ada@" not in task.fields["text"]
    packet.submit(task, {"marks": [span(4, 19)]})
    assert values(as_label_studio(study)[0])["marks"]["text"] == "█" * len("ada@uni-oslo.no")


def converted(study, what):
    path = study.path.parent / "out" / "set.json"
    study.export(what, path)
    Study.convert(study.path.with_name("back.study"), path, labels_as="rater")
    return Study.open(study.path.with_name("back.study"))


def answers_in(study, question):
    return [row["value"] for row in study.rows("judgments") if row["question"] == question]


@pytest.mark.parametrize(("kind", "mark", "name"), [("boxes", BOX, "objects"), ("polygons", TRIANGLE, "outlines")])
def test_coco_reads_back_as_it_was(tmp_path, kind, mark, name):
    marks = [mark | {"label": "cat"}, mark | {"label": "dog"}], [mark]
    study = marked_media(tmp_path, BOXES | {"type": kind}, *marks, ids=["7", "139"])
    back = converted(study, "coco")
    assert answers_in(back, name) == list(marks)
    assert [row["id"] for row in back.rows("items")] == ["7", "139"]


def test_squad_reads_back_as_it_was(tmp_path):
    study = answered(tmp_path)
    back = converted(study, "squad")
    assert [(row["id"], row["passage"], row["question"], row["title"]) for row in back.rows("items")] == [
        tuple(row.values()) for row in study.rows("items")
    ][:2]
    assert [[(one["start"], one["end"], one["text"]) for one in spans] for spans in answers_in(back, "answer")] == [
        *([(2, 5, "Ada")], [])
    ]


@pytest.mark.parametrize(
    ("kind", "question", "value"),
    [
        ("text", LABEL | {"options": [{"value": "cat", "caption": "A <cat>"}, "dog"]}, "cat"),
        ("text", LABEL | {"type": "multi_choice"}, ["bird", "dog"]),
        ("text", SCORE, 4),
        ("text", SCORE | {"min": -1, "max": 1, "step": 0.5}, -0.5),
        ("text", {"type": "text"}, 'Fine, "terse".\nMore 🙂'),
        ("text", SPANS, [span(4, 8) | {"text": "Oslo"}]),
        ("image", BOXES, [BOX]),
        ("image", BOXES, []),
        ("image", BOXES | {"type": "polygons"}, [TRIANGLE]),
        ("audio", BOXES | {"type": "segments"}, [span(0.25, 1.5, "dog")]),
    ],
)
def test_label_studio_reads_back_as_it_was(tmp_path, kind, question, value):
    item = {"id": "a", "shown": "🙂\r\n Oslo" if kind == "text" else write_medium(tmp_path, kind, "m 1"), "src": "web"}
    study = labelled(tmp_path, [{"name": "shown", "kind": kind}], [question | {"name": "q"}], [item], [{"q": value}])
    back = converted(study, "label-studio")
    assert answers_in(back, "q") == [value]
    (line,) = back.rows("items")
    assert (line["id"], line["src"], line["shown"].rpartition("/")[2]) == ("a", "web", item["shown"])


def test_label_studio_pairs_read_back_with_their_systems(tmp_path):
    study = compared(tmp_path, judged_pair, BETTER, CORRECT, SCORE)
    back = converted(study, "label-studio")
    assert [row["outputs"] for row in back.rows("items")] == [row["outputs"] for row in study.rows("items")]
    assert {(row["system"], row["value"]) for row in back.rows("judgments") if row["state"] == "answered"} == {
        *((None, "model-y"), ("model-x", "no"), ("model-y", "yes"), (None, 4))
    }


@pytest.mark.parametrize(("show", "ids"), [("pair", ["q1"]), ("one", ["q1/model-x", "q1/model-y", "q1/model-z"])])
def test_label_studio_tasks_of_one_item_read_back_under_its_id(tmp_path, show, ids):
    question, answer = (BETTER, "A") if show == "pair" else (CORRECT, {"A": "yes"})
    items = output_items(1, ("model-x", "model-y", "model-z"))
    back = converted(compared(tmp_path, {question["name"]: answer}, question, items=items, show=show), "label-studio")
    assert sorted(row["id"] for row in back.rows("items")) == ids
    assert sum(row["state"] == "answered" for row in back.rows("judgments")) == 3
