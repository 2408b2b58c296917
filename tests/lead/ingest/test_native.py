"""Each benchmark's own files make a study, on small made-up samples."""

import gzip
import json

import pytest
import soundfile
from agent_logs import AGENT_FORMATS
from click.testing import CliRunner
from studies import make_study, output_settings, rate, text_settings, write_medium

from annotator import InputError, Study
from annotator.cli import main
from annotator.formats import native as formats
from annotator.formats.native import inspect_log
from annotator.formats.table import streams
from annotator.lead.ingest.benchmarks import benchmark_differences, native

PNG = object()
FLAC = object()
ASKED = {"question_id": 1, "turns": ["Hello", "Again"]}
ANSWERED = {"question_id": 1, "model_id": "x", "choices": [{"turns": ["Hi", "Hi again"]}]}
LOG = {"version": 2, "status": "success", "eval": {"task": "sums", "model": "x"}}
SAMPLE = {
    "id": 1,
    "input": "1+1?",
    "target": "2",
    "output": {"choices": [{"message": {"content": "attachment://k"}}]},
    "scores": {"match": {"value": "I"}},
    "attachments": {"k": "3"},
}
BOX = {"x": 1, "y": 2, "width": 10, "height": 20}
COCO = {
    "images": [{"id": 7, "file_name": "a.png", "width": 60, "height": 40}],
    "annotations": [{"id": 1, "image_id": 7, "category_id": 3, "bbox": [1, 2, 10, 20]}],
    "categories": [{"id": 3, "name": "cat"}],
}
QAS = [{"id": "q", "question": "Who?", "answers": [{"answer_start": 4, "text": "cat"}]}]
LIKELIHOODS = {
    "doc_id": 0,
    "doc": {"question": "1+1?", "choices": ["3", "2"]},
    "target": "1",
    "arguments": [["<bos>1+1?", " A"], ["<bos>1+1?", " B"]],
    "resps": [[["-2.5", "False"]], [["-0.5", "True"]]],
    "acc": 1.0,
}
MQM_HEADER = "system\tdoc\tseg_id\trater\tsource\ttarget\tcategory\tseverity\n"
MMLU = {"sums_test.csv": "1+1?,1,2,3,4,B\n2+2?,1,2,3,4,A\n"}
# By format: its files, and some keys of the first item. A tuple is JSON Lines.
SAMPLES = {
    "MT-Bench": (
        {"question.jsonl": (ASKED,), "model_answer/x.jsonl": (ANSWERED,)},
        {"id": "1", "outputs": {"x": [{"role": "assistant", "content": text} for text in ("Hi", "Hi again")]}},
    ),
    "AlpacaEval": (
        {f"{one}.json": [{"instruction": "Hello", "output": one * 2, "generator": one}] for one in "xy"},
        {"prompt": "Hello", "outputs": {"x": "xx", "y": "yy"}},
    ),
    "GSM8K": ({"t.jsonl": ({"question": "1+1?", "answer": "Add.\n#### 2"},)}, {"gold": {"answer": "2"}}),
    "MATH": (
        {"1.json": {"problem": "Half?", "solution": r"So $\boxed{\frac{1}{2}}$."}},
        {"gold": {"answer": r"\frac{1}{2}"}},
    ),
    "BBH": ({"sums.json": {"examples": [{"input": "1+1?", "target": "2"}]}}, {"id": "sums/0", "gold": {"answer": "2"}}),
    "MMLU": (MMLU, {"question": "1+1?", "b": "2", "gold": {"answer": "b"}}),
    "HumanEval": (
        {
            "h.jsonl.gz": ({"task_id": "HumanEval/0", "prompt": "def f():", "canonical_solution": " return 1"},),
            "x.jsonl": ({"task_id": "HumanEval/0", "completion": " pass", "passed": False},),
        },
        {"gold": {"correct": {"canonical": "yes", "x": "no"}}},
    ),
    "TruthfulQA": (
        {"t.csv": "Question,Best Answer,Correct Answers,Incorrect Answers\nFlat?,No,No; Round,Yes\n"},
        {"gold": {"truthful": {"best": "yes", "correct-1": "yes", "incorrect-1": "no"}}},
    ),
    "SQuAD": (
        {"dev.json": {"data": [{"paragraphs": [{"context": "The cat.", "qas": QAS}]}]}},
        {"gold": {"answer": [{"start": 4, "end": 7, "text": "cat", "label": "answer"}]}},
    ),
    "GLUE": (
        {"dev.tsv": 'index\tsentence1\tsentence2\tlabel\n0\t"One\tTwo\tnot_entailment\n'},
        {"premise": '"One', "gold": {"follows": "no"}},
    ),
    "WMT parallel text": (
        {"t.en-de.src.en": "Yes\n", "t.en-de.ref.A.de": "Ja\n", "t.en-de.hyp.v1.2.de": "Jo\n"},
        {"source": "Yes", "outputs": {"ref-A": "Ja", "v1.2": "Jo"}},
    ),
    "WMT MQM": (
        {"m.tsv": MQM_HEADER + "x\td\t1\tr\tYes\t<v>Jo</v>\tOther\tMinor\n"},
        {"id": "d/1", "outputs": {"x": "Jo"}},
    ),
    "COCO": ({"i.json": COCO, "images/a.png": PNG}, {"gold": {"objects": [BOX | {"label": "cat"}]}}),
    "VQA": (
        {
            "q.json": {"data_subtype": "val", "questions": [{"image_id": 7, "question": "Hue?", "question_id": 1}]},
            "a.json": {"annotations": [{"question_id": 1, "answers": [{"answer": "red", "answer_id": 1}]}]},
            "COCO_val_000000000007.jpg": PNG,
        },
        {"gold": {"answer": "red"}},
    ),
    "KITTI": (
        {"label_2/0.txt": "Car 0 0 0 1 2 11 22 1 1 1 1 1 1 1\n", "image_2/0.png": PNG},
        {"gold": {"objects": [BOX | {"label": "Car"}]}},
    ),
    "Common Voice": (
        {"v.tsv": "path\tsentence\tup_votes\tdown_votes\na.flac\tHello\t0\t2\n", "clips/a.flac": FLAC},
        {"sentence": "Hello", "gold": {"valid": "no"}},
    ),
    "LibriSpeech": (
        {"1/2/1-2.trans.txt": "1-2-0 GOOD DAY\n", "1/2/1-2-0.flac": FLAC},
        {"speaker": "1", "gold": {"transcript": "GOOD DAY"}},
    ),
    "lm-evaluation-harness": (
        {"org__x/samples_sums_2025-01-01T00-00-00.1.jsonl": (LIKELIHOODS,)},
        {"id": "sums/0", "problem": "1+1?\n\n(A) 3\n\n(B) 2", "reference": "B", "outputs": {"org/x": "B"}},
    ),
    "Inspect": (
        {"log.json": LOG | {"samples": [SAMPLE]}},
        {"outputs": {"x": "3"}, "gold": {"grade": {"x": "incorrect"}}},
    ),
    "OpenAI-style messages": (
        {"x.jsonl": ({"messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Ho"}]},)},
        {"prompt": [{"role": "user", "content": "Hi"}], "outputs": {"x": [{"role": "assistant", "content": "Ho"}]}},
    ),
}


def written(folder, contents):
    for name, content in contents.items():
        path = folder / "data" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is PNG:
            (folder / write_medium(folder, "image", "new")).rename(path)
        elif content is FLAC:
            soundfile.write(path, [0.1, -0.1] * 4000, 8000)
        else:
            rows = content if isinstance(content, tuple) else [content]
            data = (content if isinstance(content, str) else "\n".join(map(json.dumps, rows))).encode()
            path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    return folder / "data"


def converted(folder, contents, **options):
    Study.convert(folder / "a.study", written(folder, contents), **options)
    return Study.open(folder / "a.study")


def first_item(study):
    return next(iter(study.rows("items")))


def test_every_format_has_a_sample():
    by_parts = ("QAGS", "REALSumm", "PaperBench", "AgentProcessBench")  # In test_native_parts.py.
    assert {one.name for one in formats.FORMATS} == {*SAMPLES, "Label Studio", *AGENT_FORMATS, *by_parts}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_format_is_recognised_makes_a_study_and_adds_nothing_twice(tmp_path, name):
    contents, expected = SAMPLES[name]
    with converted(tmp_path, contents) as study:
        item = first_item(study)
        assert {key: item[key] for key in expected} == expected
        found = native.recognise([tmp_path / "data"])
        assert (found.name, found.makes_study, found.has_labels) == (name, True, "gold" in item)
        before = list(study.rows("items")), list(study.rows("judgments"))
        assert study.add(tmp_path / "data").items == 0
        assert (list(study.rows("items")), list(study.rows("judgments"))) == before


@pytest.mark.parametrize("labels_as", ["gold", "rater"])
def test_a_wrong_key_is_found_and_never_counts_as_a_person(tmp_path, labels_as):
    with converted(tmp_path, MMLU, labels_as=labels_as) as study:
        assert {row["status"] for row in study.rows("labels")} == {"pending"}
        study.assign(["r1", "r2"])
        for rater in study.team:
            rate(
                study.rate_as(rater),
                lambda task: {"answer": "b" if "1" in task.fields["question"] else "d", "soundness": "sound"},
            )
        assert {row["status"] for row in study.rows("labels")} == {"unanimous"}
        found = [(one.item, one.label, one.benchmark) for one in benchmark_differences.differences(study._file)]
        assert found == [("sums_test/1", "d", "a")]


@pytest.mark.parametrize(
    ("rotation", "segmentation", "expected"),
    [
        (90.0, [], (26, 10, 8, 20)),
        ("270", [[20, 16, 40, 16, 40, 24, 20, 24]], (26, 10, 8, 20)),
        (30, [], (19.34, 11.54, 21.32, 16.93)),  # 20 cos 30° + 8 sin 30° wide, and 20 sin 30° + 8 cos 30° high.
        (180, [], None),
        ("left", [], None),
        (90, [[20, 16, 40, 16, 30, 24]], None),
    ],
)
def test_a_box_that_cvat_turned_becomes_the_box_around_it(tmp_path, rotation, segmentation, expected):
    write_medium(tmp_path, "image", "a")
    turned = {"bbox": [20, 16, 20, 8], "segmentation": segmentation, "attributes": {"rotation": rotation}}
    (tmp_path / "i.json").write_text(json.dumps(COCO | {"annotations": [COCO["annotations"][0] | turned]}))
    added = Study.convert(tmp_path / "a.study", tmp_path / "i.json")
    with Study.open(tmp_path / "a.study") as study:
        (mark,) = first_item(study)["gold"]["objects"]
    assert [mark[key] for key in BOX] == pytest.approx(expected or (20, 16, 20, 8), abs=0.011)
    assert any("rotated" in notice for notice in added.notices) is bool(expected)


def test_an_inspect_log_in_zstd_is_read_and_one_past_the_limit_is_refused(tmp_path, monkeypatch):
    zipfile = inspect_log.zipfile
    with zipfile.ZipFile(tmp_path / "log.eval", "w", zipfile.ZIP_ZSTANDARD) as archive:
        archive.writestr("header.json", json.dumps(LOG))
        archive.writestr("samples/1_epoch_1.json", json.dumps(SAMPLE))
    assert Study.convert(tmp_path / "a.study", tmp_path / "log.eval").outputs == 1
    monkeypatch.setattr(inspect_log, "MAX_WHOLE", 100)
    with pytest.raises(InputError, match="unpacks to more than"):
        Study.convert(tmp_path / "b.study", tmp_path / "log.eval")


def test_a_document_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "MAX_WHOLE", 500)
    with pytest.raises(InputError, match="holds over"):
        converted(tmp_path, {"s.json.gz": {"examples": [{"input": "x" * 1000, "target": "2"}]}})


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        ({"q.jsonl": (ASKED, {"question_id": 2})}, "line 2: 'turns' is missing"),
        ({"s.json": {"examples": [{"input": "1", "target": "2"}, 5]}}, "record 2"),
        ({"s.json": '{"examples": [{"input": "1", "target": "2"}'}, "not JSON"),
        ({"s.csv": "1+1?,1,2,3,4,B\n2+2?,1,2\n"}, "line 2"),
        ({"t.src.en": "A\nB\n", "t.hyp.x.de": "A\n"}, "1 line and"),
        ({"x.jsonl": (ANSWERED,)}, "no items of its own"),
        ({"q.jsonl": (ASKED,), **MMLU}, "several formats"),
        ({"t.csv": "text\nHello\n"}, "--template"),
        ({"i.json": COCO}, "Put the media beside"),
        ({"log.eval": "No zip"}, "damaged"),
    ],
)
def test_bad_files_are_refused_with_their_place_and_leave_no_study(tmp_path, contents, words):
    with pytest.raises(InputError, match=words):
        converted(tmp_path, contents)
    assert [path.name for path in tmp_path.iterdir()] == ["data"]


def test_a_medium_outside_the_folder_needs_the_users_word(tmp_path):
    contents = {"i.json": COCO | {"images": [COCO["images"][0] | {"file_name": "../a.png"}]}, "../a.png": PNG}
    (tmp_path / "data").mkdir()
    with pytest.raises(InputError, match="--outside-media"):
        converted(tmp_path, contents)
    with converted(tmp_path, contents, outside_media=True) as study:
        assert first_item(study)["id"] == "7"


def test_add_matches_the_studys_fields_and_takes_a_file_for_each_system(tmp_path):
    folder = written(tmp_path, SAMPLES["MT-Bench"][0])
    with make_study(tmp_path, output_settings()) as study:
        study.add(folder / "question.jsonl")
        study.add(folder / "model_answer" / "x.jsonl", system="mine")
        assert first_item(study)["outputs"] == {"mine": "Hi\n\n---\n\nHi again"}


def test_a_key_never_fills_a_field_of_another_name(tmp_path):
    folder = written(tmp_path, SAMPLES["GSM8K"][0])
    settings = text_settings() | {"fields": [{"name": "text"}, {"name": "hint"}]}
    with (
        make_study(tmp_path, settings) as study,
        pytest.raises(InputError, match="nothing fills the study's field 'hint'"),
    ):
        study.add(folder)


def test_a_shown_reference_keeps_out_the_answers_that_it_would_give_away(tmp_path):
    with Study.create(tmp_path / "a.study", template="truthfulness") as study:
        study.add(written(tmp_path, SAMPLES["TruthfulQA"][0]))
        item = first_item(study)
        assert (item["reference"], item.get("outputs") or None, item.get("gold")) == ("No", None, None)


def test_a_mapped_or_fitting_table_is_read_as_any_other(tmp_path):
    path = written(tmp_path, SAMPLES["GSM8K"][0]) / "t.jsonl"
    with make_study(tmp_path, text_settings()) as study:
        study.add(path, columns={"text": "answer"})
        assert first_item(study)["text"] == "Add.\n#### 2"
    with make_study(tmp_path, text_settings() | {"fields": [{"name": "answer"}]}, name="b") as study:
        study.add(path)
        assert first_item(study)["answer"] == "Add.\n#### 2"


def test_a_sample_keeps_each_drawn_items_outputs(tmp_path):
    asked = tuple(ASKED | {"question_id": n, "category": "ab"[n % 2]} for n in range(10))
    folder = written(tmp_path, {"q.jsonl": asked, "x.jsonl": tuple(ANSWERED | {"question_id": n} for n in range(10))})
    with make_study(tmp_path, output_settings()) as study:
        added = study.add(folder, sample=4, strata=["category"])
        assert (added.items, added.outputs) == (4, 4)
        assert sorted(row["category"] for row in study.rows("items")) == list("aabb")


def test_the_command_says_what_it_understood_and_refuses_mixed_options(tmp_path):
    command = ["new", str(tmp_path / "a.study"), "--from", str(written(tmp_path, MMLU)), "--labels-as", "rater"]
    assert CliRunner().invoke(main, [*command, "--template", "rubric"]).exit_code == 2
    said = CliRunner().invoke(main, command).stdout
    assert all(words in said for words in ("Added 2 items", "Read as MMLU", "by the benchmark 'MMLU'"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("sums_test.csv", "Sums,,,,,\n\n1+1?,1,2,3,4,B\n2+2?,1,2,3,4,D\n"),
        ("dev.tsv", "Reviews of 2003\n\nsentence\tlabel\nA fine film.\t1\nA dull film.\t0\n"),
    ],
)
def test_title_rows_above_mmlu_and_glue_are_passed_over(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    Study.convert(tmp_path / "a.study", tmp_path / name)
    with Study.open(tmp_path / "a.study") as study:
        labels = [label for row in study.rows("items") for label in row["gold"].values()]
    assert labels in (["b", "d"], ["positive", "negative"])
