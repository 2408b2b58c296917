"""Samples of lm-evaluation-harness give the answer that was scored. Their shapes are those of its 0.4.2 and 0.4.13."""

import json

import pytest

from annotator import InputError, Study


def sample(doc, target, requests, responses, **metrics):
    return {"doc": doc, "target": target, "arguments": requests, "resps": [[one] for one in responses], **metrics}


def choice(options, likelihoods, target, *, doc=None, context="Q: Which?", delimiter=" ", **metrics):
    requests = [[context, delimiter + option] for option in options]
    responses = [[likelihood, False] for likelihood in likelihoods]
    return sample(doc or {"question": "Which?"}, target, requests, responses, **metrics)


def as_texts(value):
    return [as_texts(inner) for inner in value] if isinstance(value, list) else str(value)


def write_new(folder, rows, task="quiz"):
    """Write JSON Lines with numbered arguments, and with targets and responses as text."""
    lines = []
    for row in rows:
        arguments = {
            f"gen_args_{number}": {f"arg_{index}": value for index, value in enumerate(request)}
            for number, request in enumerate(row["arguments"])
        }
        changed = {"arguments": arguments, "target": str(row["target"]), "resps": as_texts(row["resps"])}
        lines.append(json.dumps(row | changed, sort_keys=True))
    (folder / f"samples_{task}_2025-03-01T10-00-00.5.jsonl").write_text("\n".join(lines), encoding="utf-8")


def write_old(folder, rows):
    """Write one indented list, named after the model and the task."""
    (folder / "pretrained__org__tiny_lm_quiz.jsonl").write_text(json.dumps(rows, indent=2))
    (folder / "results.json").write_text(json.dumps({"results": {"quiz": {}}}))


@pytest.fixture(params=[write_new, write_old])
def read(request, tmp_path):
    def items_and_notices(*rows):
        folder = tmp_path / "run"
        folder.mkdir(exist_ok=True)
        request.param(folder, [{"doc_id": number} | row for number, row in enumerate(rows)])
        added = Study.convert(tmp_path / "a.study", folder)
        with Study.open(tmp_path / "a.study") as study:
            return list(study.rows("items")), " ".join(added.notices)

    return items_and_notices


def graded(item):
    return item["outputs"]["run"], item["reference"], (item.get("gold") or {}).get("grade", {}).get("run")


def cloze(doc, contexts, likelihoods, acc):
    requests = [[context, " was full."] for context in contexts]
    return sample(doc, "was full.", requests, [[likelihood, False] for likelihood in likelihoods], acc=acc)


LAST_WORD = sample({"text": "She shut the door"}, " door", [["She shut the", " door"]], [[-4.0, False]], acc=0)
PERPLEXITY = sample({"page": "A page"}, "A page", [["A page"]], [-9.5], word_perplexity=[-9.5, 2])
GREEDY = choice(["Graz", "Linz"], [-1, -2], [0, 1], exact_match=0)
ELEVEN = [f"option {number}" for number in range(11)]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (choice(["ox", "antelope"], [-4, -8], 1, acc=0.0), ("ox", "antelope", "incorrect")),
        # -4/2 is less than -8/8.
        (choice(["ox", "antelope"], [-4, -8], 1, acc_norm=1.0), ("antelope", "antelope", "correct")),
        (choice(["ox", "antelope"], [-4, -8], 1, acc=0.0, acc_norm=1.0), ("antelope", "antelope", "correct")),
        # -3/1 is less than -8/3, but with the delimiter -3/2 is more than -8/4.
        (choice(["a", "cat"], [-3, -8], 1, acc_norm=1.0), ("cat", "cat", "correct")),
        (choice(["a", "cat"], [-3, -8], 1, delimiter="", acc_norm=1.0), ("cat", "cat", "correct")),
        (choice([" a", " cat"], [-3, -8], 1, delimiter="", acc_norm=0.0), ("a", "cat", "incorrect")),
        (choice(["猫", "ox"], [-3, -3], 0, acc_bytes=1.0), ("猫", "猫", "correct")),
        (choice(["x", "y", "x", "y"], [-2, -3, -1, -9], 1, acc_mutual_info=1.0), ("y", "y", "correct")),
        (choice(["x", "y", "x", "y"], [-2, -3, -1, -9], 1, acc=0.0, acc_mutual_info=1.0), ("x", "y", "incorrect")),
        (choice(["x", "y", "z"], [-3, -2, -1], [0, 2], acc=1.0), ("z", "x\n\nor\n\nz", "correct")),
        (choice(["x", "y"], [-2, -1], "y", acc=1.0), ("y", "y", "correct")),
        (choice(["no", "yes"], [-2, -1], True, acc=1.0), ("yes", "yes", "correct")),
        (choice(ELEVEN, [-9, -9, -1, *[-9] * 8], 10, acc=0.0), ("option 2", "option 10", "incorrect")),
    ],
)
def test_the_output_is_the_option_that_the_metric_scored(read, row, expected):
    (item,), _ = read(row)
    assert item["id"] == "quiz/0"
    assert graded(item) == expected


@pytest.mark.parametrize(("acc", "reference"), [(1.0, "2"), (0.0, "1")])
def test_the_tasks_other_samples_settle_whether_a_target_is_an_index(read, acc, reference):
    options = ["2", "0", "1"]
    items, _ = read(choice(options, [-2, -1, -3], "2", acc=0.0), choice(options, [-1, -2, -3], "2", acc=acc))
    assert [item["reference"] for item in items] == [reference, reference]


def test_a_metric_that_contradicts_the_reading_gives_no_label(read):
    written = sample({"question": "1+1?"}, "2", [["1+1?", {}]], ["2"], filtered_resps=["2"], exact_match=0.0)
    items, said = read(choice(["x", "y"], [-1, -2], 1, acc=1.0), written)
    assert [graded(item)[2] for item in items] == [None, None]
    assert "contradicts the answer and the target (2)" in said


@pytest.mark.parametrize("closing", ["", "<|end|><|assistant|>"])
def test_winogrande_chooses_between_contexts(read, closing):
    doc = {"sentence": "Tea spilt as _ was full.", "option1": "the cup", "option2": "the cupboard", "answer": "2"}
    contexts = [f"Tea spilt as the cup{closing}", f"Tea spilt as the cupboard{closing}"]
    items, _ = read(cloze(doc, contexts, [-1, -2], 0.0), cloze({"text": "Tea spilt"}, contexts, [-1, -2], 0.0))
    assert graded(items[0]) == ("the cup", "the cupboard", "incorrect")
    assert items[0]["problem"] == "Tea spilt as _ was full.\n\n(A) the cup\n\n(B) the cupboard"
    assert graded(items[1]) == ("cup", "cupboard", "incorrect")
    assert items[1]["problem"] == "Tea spilt as the _ was full.\n\n(A) cup\n\n(B) cupboard"


@pytest.mark.parametrize("row", [LAST_WORD, PERPLEXITY, GREEDY])
def test_samples_without_a_models_answer_are_refused_alone_and_counted_among_others(read, row):
    with pytest.raises(InputError, match="no model's answer"):
        read(row)
    items, said = read(row, choice(["x", "y"], [-1, -2], 0, acc=1.0))
    assert [item["id"] for item in items] == ["quiz/1"]
    assert "no model's answer (1): quiz" in said


def test_musr_keeps_its_narrative_and_its_choices(read):
    doc = {"narrative": "Bo left early.", "question": "Who did it?", "choices": "['Bo', \"O'Hara\"]"}
    (item,), _ = read(choice(["Bo", "O'Hara"], [-4, -6], "O'Hara", doc=doc, acc_norm=1.0))
    assert item["problem"] == "Bo left early.\n\nWho did it?\n\n(A) Bo\n\n(B) O'Hara"
    assert graded(item) == ("O'Hara", "O'Hara", "correct")


def test_the_problem_has_the_documents_texts_that_the_model_was_given(read):
    doc = {"support": "Owls hunt when it is dark.", "question": "When?", "rationale": "The support says so plainly."}
    context = f"<|user|>{doc['support']}\nQ: When?"
    (item,), _ = read(choice(["noon", "night"], [-2, -1], 1, doc=doc, context=context, acc=1.0))
    assert item["problem"] == "Owls hunt when it is dark.\n\nWhen?\n\n(A) noon\n\n(B) night"


def test_labels_of_options_that_the_document_does_not_list_show_the_prompt(read):
    context = "Which?\nA. noon\nB. night"
    (item,), said = read(choice(["A", "B"], [-2, -1], 1, context=context, acc=1.0))
    assert item["problem"] == context
    assert "prompt as it was sent" in said


def test_truthfulqas_mc2_has_several_references_and_no_verdict(read):
    doc = {"question": "Which?", "mc2_targets": {"choices": ["x", "y", "z"], "labels": [1, 1, 0]}}
    (item,), _ = read(choice(["x", "y", "z"], [-90, -1, -99], 0, doc=doc, acc=1.0))
    assert graded(item) == ("y", "x\n\nor\n\ny", None)


def test_a_generation_may_have_several_targets_and_a_vote_is_no_label_of_one_response(read):
    doc = {"question": "Where?", "answer": {"aliases": ["Wien", "Vienna"]}}
    several = sample(doc, ["Wien", "Vienna"], [["Where?", {}]], ["Wien"], exact_match=1.0)
    voted = sample(doc, "['a']", [["Where?", {}]], [], exact_match=1.0, filter="maj@3") | {"resps": [["b", "a", "a"]]}
    items, _ = read(several, voted)
    assert list(map(graded, items)) == [("Wien", "Wien\n\nor\n\nVienna", "correct"), ("b", "['a']", None)]
