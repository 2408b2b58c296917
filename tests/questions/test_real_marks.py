"""Marks on real media and from public data sets, and the frame that they are measured in."""

import csv
import json
from collections import defaultdict

import pytest
from PIL import ExifTags, Image, ImageOps
from studies import make_study, write_jsonl

from annotator import AnswerError
from annotator.media import media_files
from annotator.media.audio import audio_files
from annotator.model.settings import Kind


def marking(kind, question):
    return {"fields": [{"name": "subject", "kind": kind}], "questions": [{"name": "q", **question}]}


def test_a_turned_photo_is_marked_upright_and_the_export_states_its_frame(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.new("RGB", (40, 20)).save(tmp_path / "a.jpg", exif=exif)
    items = [{"id": name, "subject": "a.jpg", "src": "x"} for name in "abc"]
    study = make_study(tmp_path, marking("image", {"type": "boxes"}) | {"plan": {"overlap": 1}}, items, "r1")
    packet = study.rate_as("r1")
    box = {"x": 15, "y": 0, "width": 5, "height": 10, "label": "box"}
    first, second, _ = packet.tasks()
    with pytest.raises(AnswerError, match="20 by 40"):
        packet.submit(first, {"q": [box | {"x": 30}]})
    packet.submit(first, {"q": [box]})
    packet.submit(second, {"q": []})
    rows = list(study.rows("labels"))
    assert sorted((row["value"] for row in rows), key=str) == [None, [], [box]]
    assert rows[0]["frame"] == {"width": 20, "height": 40, "unit": "pixels of the upright image"}


def test_the_extent_of_a_medium_is_its_decoded_size_or_length(shared_data):
    found = {}
    decoded = {}
    for path in filter(media_files.medium_of, (shared_data / "media").rglob("*")):
        data, _, found[path] = media_files.measured(*media_files.read(path, media_files.medium_of(path)))
        if media_files.medium_of(path) is Kind.AUDIO:
            decoded[path] = (audio_files.decode(data).seconds,)
        else:
            with Image.open(path) as image:
                decoded[path] = ImageOps.exif_transpose(image).size
    assert len(found) > 100
    assert found == decoded


@pytest.mark.parametrize("kind", ["boxes", "polygons"])
def test_coco_s_marks_are_taken_and_agree_with_themselves_moved_a_little(tmp_path, shared_data, kind):
    folder = shared_data / "items" / "coco"
    coco = json.loads((folder / "instances_train2017_small.json").read_bytes())
    marks = defaultdict(list)
    for one in coco["annotations"]:
        shapes = [dict(zip(("x", "y", "width", "height"), one["bbox"], strict=True))]
        if kind == "polygons":
            outlines = [] if one["iscrowd"] else one["segmentation"]
            shapes = [{"points": list(zip(flat[::2], flat[1::2], strict=True))} for flat in outlines]
        marks[one["image_id"]] += [shape | {"label": str(one["category_id"])} for shape in shapes]
    paths = {int(path.stem): path for path in (folder / "images").iterdir()}
    options = [one["id"] for one in coco["categories"]]
    study = make_study(tmp_path, marking("image", {"type": kind, "options": options, "tolerance": 0.3}))
    items = [{"id": number, "subject": str(path)} for number, path in paths.items()]
    study.add(write_jsonl(tmp_path / "items.jsonl", items), outside_media=True)

    def moved(mark):
        if kind == "boxes":
            return mark | {"width": mark["width"] - 0.1}
        return mark | {"points": [[max(x - 0.1, 0), y] for x, y in mark["points"]]}

    rows = [
        {"item": number, "rater": rater, "value": list(map(change, marks[number]))}
        for number in paths
        for rater, change in (("coco", dict), ("simulated", moved))
    ]
    study.import_judgments(write_jsonl(tmp_path / "marks.jsonl", rows))
    f1, iou, *_ = study.measure()[0].measures
    assert f1.value == 1
    assert 0.97 < iou.value < 1
    labels = list(study.rows("labels"))
    assert [row["status"] for row in labels] == ["unanimous"] * len(paths)
    assert [len(row["value"]) for row in labels] == [len(marks[number]) for number in paths]


def test_wmt_s_error_spans_come_back_as_the_words_that_were_marked(tmp_path, shared_data):
    with (shared_data / "ratings" / "wmt_mqm_ted_ende" / "mqm_ted_ende.tsv").open(encoding="utf-8") as lines:
        rows = [row for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE) if int(row["seg_id"]) < 60]
    outputs = defaultdict(dict)
    spans = defaultdict(list)
    quotes = set()
    for row in (row for row in rows if "</v>" in row["target"]):
        before, _, rest = row["target"].partition("<v>")
        words, _, after = rest.partition("</v>")
        outputs[row["seg_id"]][row["system"]] = before + words + after
        span = {"start": len(before), "end": len(before + words), "label": row["category"], "severity": row["severity"]}
        spans[row["seg_id"], row["system"], row["rater"]].append(span)
        quotes.add((row["seg_id"], row["system"], words))
    question = {"name": "q", "type": "spans", "about": "output", "options": sorted({row["category"] for row in rows})}
    question["attributes"] = [{"name": "severity", "options": ["Minor", "Major"]}]
    settings = {"outputs": {"kind": "text"}, "questions": [question], "plan": {"overlap": 1}}
    study = make_study(tmp_path, settings, [{"id": name, "outputs": texts} for name, texts in outputs.items()])
    table = [dict(zip(("item", "system", "rater"), key, strict=True), value=value) for key, value in spans.items()]
    study.import_judgments(write_jsonl(tmp_path / "spans.jsonl", table))
    assert len(quotes) > 100
    assert {(row["item"], row["system"], one["text"]) for row in study.rows("labels") for one in row["value"]} == quotes
