"""Guessing what a file's columns are for, and what raters are then shown."""

import json
from dataclasses import replace

import pytest
from studies import (
    add_items,
    judged_study,
    make_study,
    output_items,
    output_settings,
    text_settings,
    write_csv,
    write_jsonl,
)

from annotator import InputError, Study
from annotator.lead.ingest.columns import column_settings
from annotator.tables import (
    batch_sources,
    column_detection,
    inspect,
    is_ratings_table,
    study_preview,
    study_start,
)

ASKED = "What is the sum of these?"
SAID = "The sum of these is four."
KEY = "A long and secret worked answer, the key."


def guessed(*paths, template=None):
    batches = inspect(paths)
    template = template or study_start.suggested_template(batches)
    table = study_start.for_preview(study_start.starting_settings(template))
    batches = (
        column_detection.guess(batches, outputs="outputs" in table)
        if template
        else study_start.with_roles(None, batches)
    )
    return column_settings.adapted(table, batches), batches


def built(folder, *paths, name="guessed"):
    """The items of the study that the guesses make."""
    table, batches = guessed(*paths)
    with Study.create(folder / f"{name}.study", table) as study:
        study.add_sources(batch_sources.build(batches))
        return list(study.rows("items"))


@pytest.mark.parametrize(
    ("row", "roles"),
    [
        ({"problem": ASKED, "solution": KEY, "answer": KEY}, {"problem": "field:problem"}),
        ({"q": ASKED, "gold_answer": KEY, "zephyr": KEY}, {"q": "field:q"}),
        ({"uuid": "0f" * 30, "gold": KEY, "gpt-4": SAID}, {}),
        ({"doc": {"question": ASKED, "answer": KEY}, "target": KEY}, {"doc.question": "field:doc.question"}),
        ({"image": "a.png", "gold_mask": "b.png"}, {"image": "field:image"}),
        (
            {"prompt": ASKED, "painter": "a.png", "sketcher": "b.png"},
            {"prompt": "field:prompt", "painter": "own_output", "sketcher": "own_output"},
        ),
        (
            {"prompt": ASKED, "model_a": "model-x-large-2024", "model_b": "model-y-large-2024"}
            | {"answer_a": SAID, "answer_b": SAID, "answer": KEY},
            {"prompt": "field:prompt", "answer_a": "own_output", "answer_b": "own_output"},
        ),
        (
            {"model": "model-x", "question": ASKED, "answer": KEY, "prediction": "4"},
            {"model": "system", "question": "field:question", "prediction": "output"},
        ),
        (
            {"id": 1, "question_id": 7, "model": "model-x", "question": ASKED, "answer": SAID},
            {"question_id": "id", "model": "system", "question": "field:question", "answer": "output"},
        ),
    ],
)
def test_keys_ids_and_the_names_of_systems_stay_hidden(tmp_path, row, roles):
    _, (batch,) = guessed(write_jsonl(tmp_path / "data.jsonl", [row]))
    assert batch.roles == roles


def test_an_id_that_numbers_the_rows_does_not_part_an_items_outputs(tmp_path):
    rows = [("id", "model", "prompt", "response"), (1, "model-x", ASKED, SAID), (2, "model-y", ASKED, SAID)]
    (item,) = built(tmp_path, write_csv(tmp_path / "long.csv", rows))
    assert list(item["outputs"]) == ["model-x", "model-y"]


def test_files_of_one_name_take_their_systems_from_their_folders(tmp_path):
    write_jsonl(tmp_path / "items.jsonl", [{"id": "q1", "prompt": ASKED}])
    for system in ("model-x", "model-y", "reference"):
        (tmp_path / system).mkdir()
        write_jsonl(tmp_path / system / "out.jsonl", [{"id": "q1", "output": SAID}])
    (item,) = built(tmp_path, tmp_path)
    assert list(item["outputs"]) == ["model-x", "model-y"]


def test_a_column_set_to_hidden_is_not_shown_whatever_its_name(tmp_path):
    settings = output_settings() | {"fields": [{"name": "prompt"}, {"name": "context", "required": False}]}
    header = ("prompt", "context", "outputs.model-x", "outputs.model-y", "outputs.secret")
    path = write_csv(tmp_path / "a.csv", [header, (ASKED, KEY, "1", "2", KEY)])
    study = make_study(tmp_path, settings)
    (batch,) = column_detection.guess_for(study.form, inspect([path]))
    assert set(batch.roles) == set(header)
    roles = {name: role for name, role in batch.roles.items() if name not in ("context", "outputs.secret")}
    sources = batch_sources.build([replace(batch, roles=roles)])
    assert KEY not in repr(study_preview.tasks(settings, sources)[1])

    study.add_sources(sources)
    study.export("items", tmp_path / "out.csv")
    again = make_study(tmp_path, settings, name="again")
    again.add(tmp_path / "out.csv")
    for one in (study, again):
        one.assign(["r1", "r2"])
        assert KEY.encode() not in one.packet("r1", one.path.with_suffix(".packet")).read_bytes()


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_exported_items_are_guessed_as_they_were(tmp_path, suffix):
    items = [item | {"topic": "sums", "gold": {"better": "model-x"}} for item in output_items(2)]
    make_study(tmp_path, output_settings(), items).export("items", tmp_path / f"out.{suffix}")
    assert built(tmp_path, tmp_path / f"out.{suffix}") == items


@pytest.mark.parametrize("layout", ["files", "folder", "long.jsonl", "long.csv", "wide.csv"])
def test_mt_bench_gives_the_same_items_in_any_layout(tmp_path, shared_data, layout):
    folder = shared_data / "items" / "mt_bench"

    def read(path):
        return {row["question_id"]: row for row in map(json.loads, path.read_text(encoding="utf-8").splitlines())}

    asked = {key: row["turns"] for key, row in read(folder / "question.jsonl").items()}
    said = {
        path.stem: {key: row["choices"][0]["turns"] for key, row in read(path).items()}
        for path in sorted((folder / "model_answer").iterdir())
    }
    long = [("question_id", "model", "turns", "answer")]
    long += [(key, system, asked[key], said[system][key]) for system in said for key in asked]
    wide = [("question_id", "turns", *said)]
    wide += [(key, asked[key], *(said[system][key] for system in said)) for key in asked]
    paths = {"files": [folder / "question.jsonl", folder / "model_answer"], "folder": [folder]}.get(layout)
    if layout == "long.jsonl":
        paths = [write_jsonl(tmp_path / layout, [dict(zip(long[0], row, strict=True)) for row in long[1:]])]
    elif not paths:  # Its lists are written as pandas writes them.
        paths = [write_csv(tmp_path / layout, wide if layout == "wide.csv" else long)]

    items = built(tmp_path, *paths)
    assert {int(item["id"]): [turn["content"] for turn in item["turns"]] for item in items} == asked
    for system, answers in said.items():
        assert {int(one["id"]): [turn["content"] for turn in one["outputs"][system]] for one in items} == answers
    assert not is_ratings_table(paths[0])


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([("id", "user", "text", "label"), (1, "u1", ASKED, "cat"), (2, "u1", SAID, "dog")], False),
        ([("id", "annotator", "text", "label"), (1, "r1", ASKED, "cat"), (2, "r1", SAID, "dog")], False),
        ([("id", "model", "judge", "answer"), (1, "model-x", "j", SAID), (1, "model-y", "j", SAID)], False),
        ([("id", "annotator", "text", "label"), (1, "r1", ASKED, "cat"), (1, "r2", ASKED, "dog")], True),
        ([("item", "worker", "sentiment"), (1, "r1", "good")], True),
        ([("item", "user", "rating"), (1, "r1", 4)], True),
    ],
)
def test_items_and_ratings_are_told_apart(tmp_path, rows, expected):
    assert is_ratings_table(write_csv(tmp_path / "a.csv", rows)) is expected


def test_exported_judgments_are_ratings(tmp_path):
    judged_study(tmp_path, text_settings({"name": "why", "type": "text"}), {"why": SAID}).export(
        "judgments", tmp_path / "a.csv"
    )
    assert is_ratings_table(tmp_path / "a.csv")


def test_a_column_that_is_merely_left_over_is_not_taken_for_the_output(tmp_path):
    rows = [{"prompt": ASKED, "model": "model-x", "truth": KEY}]
    with pytest.raises(InputError, match="no column looks like the output"):
        add_items(make_study(tmp_path, output_settings()), rows, system_column="model")


def test_a_study_with_its_fields_takes_mt_benchs_folder(tmp_path, shared_data):
    study = make_study(
        tmp_path, output_settings(outputs={"kind": "chat"}) | {"fields": [{"name": "chat", "kind": "chat"}]}
    )
    batches = column_detection.guess_for(study.form, inspect([shared_data / "items" / "mt_bench"]))
    added = study.add_sources(batch_sources.build(batches))
    assert (added.items, added.outputs) == (80, 480)


def test_rows_that_name_their_system_give_the_item_only_the_metadata_that_they_share(tmp_path):
    rows = [
        {"q": {"id": 1, "text": ASKED}, "by": system, "out": [{"text": SAID}], "topic": "sums", "took": seconds}
        for system, seconds in (("model-x", 3), ("model-y", 4))
    ]
    study = make_study(tmp_path, output_settings())
    add_items(study, rows, id_column="q.id", system_column="by", columns={"prompt": "q.text", "output": "out.0.text"})
    outputs = {"model-x": SAID, "model-y": SAID}
    (item,) = study.rows("items")
    assert [details["metadata"] for details in item.pop("output_details").values()] == [{"took": 3}, {"took": 4}]
    assert item == {"id": "1", "prompt": ASKED, "topic": "sums", "outputs": outputs}


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        (lambda n: {"response": f"{SAID} {n}", "judge_score": n % 5, "human_score": n % 4}, False),
        (lambda n: {"labels": [n % 3, (n + 1) % 5, 7]}, False),
        (lambda n: {"scores": [n / 10, 0.2, 0.3]}, False),
        (lambda n: {"Joy": n % 2, "Anger": n % 3 % 2, "Fear": n % 5 % 2}, False),
        (lambda n: {"rater1": n % 5, "rater2": n % 4}, True),
        (lambda n: {"annotator_a": n % 5, "annotator_b": n % 4}, True),
        (lambda n: {"annotator_labels": [n % 3, n % 3, n % 2]}, True),
        (lambda n: {"ratings": [n % 3, n % 3, n % 2]}, True),
        (lambda n: {"labels": [n % 3, n % 2], "annotators": ["ann", "bo"]}, True),
    ],
)
def test_texts_that_stand_once_are_items_unless_raters_are_named(tmp_path, columns, expected):
    rows = [{"id": number, "text": f"{ASKED} {number}"} | columns(number) for number in range(30)]
    assert is_ratings_table(write_jsonl(tmp_path / "a.jsonl", rows)) is expected


def test_only_the_head_of_a_table_is_read_to_tell_what_it_holds(tmp_path):
    rows = [("id", "Ann", "Bo"), *((number, number % 50, number % 49) for number in range(3000)), (1, 2, 3, 4, 5)]
    assert is_ratings_table(write_csv(tmp_path / "a.csv", rows))
