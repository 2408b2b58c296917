"""Runs and the metadata of outputs, on their way from tables into a study and out again."""

import base64
import csv
import json
import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from click.testing import CliRunner
from samples import picture
from studies import make_study, output_settings, rate, write_csv, write_jsonl

from annotator import InputError, Study
from annotator.cli import main
from annotator.lead.analysis import metadata_slices, study_evidence
from annotator.model.sources import Source
from annotator.tables import batch_sources, inspect, study_start

HEADER = ("id", "prompt", "trial", "output", "reward", "topic")
TRIALS = [
    HEADER,
    ("a", "Qa", 0, "a0", 1, "sums"),
    ("a", "Qa", 1, "a1", 1, "sums"),
    ("b", "Qb", 0, "b0", 1, "maps"),
    ("b", "Qb", 1, "b1", 0, "maps"),
]
TASK = "Please move booking {} to next week."


def new_study(folder, name="study", kind="text"):
    return make_study(folder, output_settings(outputs={"kind": kind}), name=name)


def add(study, rows, name="rows", **options):
    if isinstance(rows[0], dict):
        return study.add(write_jsonl(study.path.with_name(f"{name}.jsonl"), rows), **options)
    return study.add(write_csv(study.path.with_name(f"{name}.csv"), rows), **options)


def metadata_of_outputs(study):
    return {
        (row["id"], name): details["metadata"]
        for row in study.rows("items")
        for name, details in row.get("output_details", {}).items()
        if "metadata" in details
    }


def dataset(study):
    path = study.path.with_name("out.csv")
    study.export("dataset", path, replace=True)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def changes(added):
    return [(change.item, change.column, change.old, change.new) for change in added.corrected.changes]


def transcript(text):
    call = {"id": "call_1", "type": "function", "function": {"name": "look", "arguments": "{}"}}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call], "model": "secret"},
        {"role": "tool", "tool_call_id": "call_1", "content": "found"},
        {"role": "assistant", "content": text},
    ]


def guessed_study(folder, *paths):
    """The template that the window proposes, and the study that its guesses make."""
    batches = inspect(paths)
    template = study_start.suggested_template(batches)
    batches = study_start.with_roles(template, batches)
    table = study_start.fitted(template, study_start.starting_settings(template), batches)
    study = Study.create(folder / "guessed.study", study_start.for_preview(table), guideline="Judge it.")
    study.add_sources(batch_sources.build(batches))
    return template, study


@pytest.fixture
def study(tmp_path):
    with new_study(tmp_path) as study:
        yield study


@pytest.fixture
def trials(study):
    add(study, TRIALS, system="m", run_column="trial")
    return study


def test_each_run_is_an_output_with_its_own_reward_also_where_the_runs_agree(trials):
    first, _ = trials.rows("items")
    assert first == {
        "id": "a",
        "prompt": "Qa",
        "reward": "1",
        "topic": "sums",
        "outputs": {"m#0": "a0", "m#1": "a1"},
        "output_details": {
            "m#0": {"system": "m", "run": "0", "metadata": {"reward": "1"}},
            "m#1": {"system": "m", "run": "1", "metadata": {"reward": "1"}},
        },
    }
    assert trials.systems == ["m"]


def test_the_same_file_again_adds_nothing(trials):
    before = list(trials.rows("items"))
    added = add(trials, TRIALS, system="m", run_column="trial")
    assert (added.outputs, added.unchanged) == (0, 4)
    assert list(trials.rows("items")) == before
    assert len(trials.sources()) == 1


@pytest.mark.parametrize("second_output", ["a1", "a0"])
def test_repeated_rows_without_a_run_column_are_refused_with_that_cure(study, second_output):
    with pytest.raises(InputError, match=r"line 3.*--run-column trial"):
        add(study, [*TRIALS[:2], ("a", "Qa", 1, second_output, 1, "sums")], system="m")
    assert not list(study.rows("items"))


def test_a_run_column_needs_a_system(study):
    with pytest.raises(InputError, match="--system"):
        add(study, TRIALS, run_column="trial")


def test_a_run_is_one_however_its_number_is_written(study):
    for run in (0, "0", 0.0, " 0.0"):
        add(study, [{"id": "a", "prompt": "Q", "trial": run, "output": "x"}], system="m", run_column="trial")
    assert [list(row["outputs"]) for row in study.rows("items")] == [["m#0"]]


@pytest.mark.parametrize("runs_first", [True, False])
def test_a_run_and_a_system_cannot_share_a_name(study, runs_first):
    steps = [
        lambda: add(study, TRIALS, system="m", run_column="trial"),
        lambda: add(study, [{"id": "c", "prompt": "Qc", "outputs": {"m#1": "x"}}]),
    ]
    first, second = steps if runs_first else reversed(steps)
    add(study, [("id", "prompt"), ("a", "Qa"), ("b", "Qb")])
    first()
    with pytest.raises(InputError, match="would both be called 'm#1'"):
        second()


def test_an_output_that_came_without_its_run_is_not_added_twice(study):
    add(study, [("id", "prompt", "output"), ("a", "Qa", "same")], system="m")
    runs = [("id", "trial", "output"), ("a", 0, "same"), ("a", 1, "same"), ("a", 2, "other")]
    assert add(study, runs, system="m", run_column="trial").outputs == 2
    assert add(study, runs, system="m", run_column="trial").outputs == 0
    assert add(study, [runs[0], ("a", 3, "same")], system="m", run_column="trial").outputs == 1
    assert [list(row["outputs"]) for row in study.rows("items")] == [["m", "m#1", "m#2", "m#3"]]


@pytest.mark.parametrize("keys", [("id", "prompt"), ("prompt",)])
def test_a_new_run_that_repeats_some_earlier_answers_is_added_whole(study, keys):
    def rows(answers, **cells):
        return [{**dict.fromkeys(keys, f"Q{n}"), "output": answer, **cells} for n, answer in enumerate(answers)]

    add(study, rows(["Yes", "No"]), system="m")
    assert add(study, rows(["Yes", "Yes"], trial=1), system="m", run_column="trial").outputs == 2
    added = add(study, [*rows(["Yes", "Yes"], trial=2), *rows(["Yes", "No"], trial=0)], system="m", run_column="trial")
    assert "Run '0' of 'm'" in str(added)
    assert [list(row["outputs"]) for row in study.rows("items")] == [["m", "m#1", "m#2"]] * 2


@pytest.mark.parametrize("earlier_cells", [{"trial": 0}, {"cost": 3}])
def test_a_run_with_the_same_text_is_new_if_its_row_says_so(study, earlier_cells):
    row = {"id": "a", "prompt": "Q", "output": "Yes"}
    add(study, [row | earlier_cells], system="m")
    assert add(study, [row | {"trial": 1, "cost": 4}], system="m", run_column="trial").outputs == 1


def test_a_row_without_a_run_is_refused_where_its_system_has_runs(trials):
    with pytest.raises(InputError, match="--run-column"):
        add(trials, [("id", "output"), ("a", "a0")], system="m")


def test_a_column_that_differs_in_one_item_describes_the_outputs_of_all(study):
    rows = [("id", "prompt", "model", "output", "grade")]
    rows += [(item, "Q", model, model, grade) for item, model, grade in ("ax1", "ay1", "bx1", "by0")]
    assert "grade" in str(add(study, rows, system_column="model"))
    assert [values["grade"] for values in metadata_of_outputs(study).values()] == list("1110")
    assert metadata_of_items(study, "grade") == ["1", None]


def metadata_of_items(study, key):
    return [row.get(key) for row in study.rows("items")]


def long_table(column, cells):
    rows = zip("aabb", "xyxy", cells, strict=True)
    return [("id", "prompt", "model", "output", column), *((item, "Q", m, m, cell) for item, m, cell in rows)]


@pytest.mark.parametrize("cells", [("", "sums", "maps", "maps"), ("sums", "", "maps", "maps")])
@pytest.mark.parametrize("as_json", [False, True])
def test_a_missing_cell_differs_from_nothing_and_stays_empty_in_the_dataset(study, cells, as_json):
    table = long_table("topic", cells)
    rows = [{key: cell for key, cell in zip(table[0], row, strict=True) if cell} for row in table[1:]]
    for update in (False, False, True):
        add(study, rows if as_json else table, system_column="model", update=update)
        assert metadata_of_items(study, "topic") == ["sums", "maps"]
        assert not metadata_of_outputs(study)
    assert [row[4] for row in dataset(study)[1:]] == list(cells)


@pytest.mark.parametrize("column", ["usage_domain", "score", "prompt_tokens"])
def test_an_item_keeps_what_its_rows_agree_on_whatever_the_columns_name(study, column):
    add(study, long_table(column, "1122"), system_column="model")
    assert metadata_of_items(study, column) == ["1", "2"]
    assert bool(metadata_of_outputs(study)) == (column != "usage_domain")


@pytest.mark.parametrize("column", ["topic", "reward"])
def test_an_update_changes_the_value_of_just_the_items_whose_rows_changed(study, column):
    add(study, long_table(column, "1122"), system_column="model")
    for cells, expected in (
        ("1123", ["1", None]),
        ("1133", ["1", "3"]),
        ("4433", ["4", "3"]),
        (("4", "", "3", "3"), ["4", "3"]),
    ):
        add(study, long_table(column, cells), system_column="model", update=True)
        assert metadata_of_items(study, column) == expected
        assert [row[4] for row in dataset(study)[1:]] == list(cells)


@pytest.mark.parametrize("update", [False, True])
def test_a_new_row_that_differs_takes_the_value_from_its_own_item_only_and_says_so(study, update):
    table = long_table("topic", "1122")
    add(study, table, system_column="model")
    rows = [*table, ("a", "Q", "z", "z", ""), ("b", "Q", "z", "z", "3")]
    assert "1 item differ in 'topic'" in str(add(study, rows, system_column="model", update=update))
    assert metadata_of_items(study, "topic") == ["1", None]


def test_a_correction_of_an_items_value_reaches_its_rows(study):
    table = long_table("topic", "1123")
    add(study, table, system_column="model")
    study.correct("b", {"metadata.topic": "2"})
    add(study, table, system_column="model")
    assert metadata_of_items(study, "topic") == ["1", "2"]
    assert [row[4] for row in dataset(study)[1:]] == list("1122")


def test_a_later_system_that_differs_moves_a_column_to_just_the_outputs_that_had_it(study):
    add(study, [{"id": "a", "prompt": "Q", "output": "x", "grade": 1, "topic": "sums"}], system="x")
    add(study, [{"id": "a", "output": "y", "grade": 1, "topic": "sums"}], system="y")
    add(study, [{"id": "a", "output": "silent"}], system="silent")
    assert not metadata_of_outputs(study)
    add(study, [{"id": "a", "output": "z", "grade": 0, "topic": "sums"}], system="z")
    assert metadata_of_outputs(study) == {("a", "x"): {"grade": 1}, ("a", "y"): {"grade": 1}, ("a", "z"): {"grade": 0}}
    (row,) = study.rows("items")
    assert row["topic"] == "sums"
    assert "grade" not in row


def test_a_file_of_items_keeps_its_own_metadata_beside_that_of_outputs(study):
    add(study, [{"id": "a", "prompt": "Q", "source": "wiki"}])
    add(study, [{"id": "a", "output": "x", "source": "api", "seconds": 3}], system="x")
    assert metadata_of_outputs(study) == {("a", "x"): {"source": "api", "seconds": 3}}
    assert next(study.rows("items"))["source"] == "wiki"


def test_adding_again_fills_in_what_an_earlier_release_dropped(study):
    add(study, [{"id": "a", "prompt": "Q"}])
    rows = [{"id": "a", "output": "x", "seconds": 3}]
    add(study, rows, system="x")
    with closing(sqlite3.connect(study.path)) as connection, connection:
        connection.execute("UPDATE outputs SET metadata = '{}'")
    assert add(study, rows, system="x").outputs == 0
    assert metadata_of_outputs(study) == {("a", "x"): {"seconds": 3}}


@pytest.mark.parametrize(
    "cells",
    [
        {"reward": {"m.1": 1, "m": 0}},
        {"reward.m.1": 1, "reward.m": 0},
        {"m.1.reward": 1, "m.reward": 0},
    ],
)
def test_a_row_for_each_item_can_give_a_value_for_each_system(study, cells):
    rows = [{"prompt": "Q", "outputs": {"m.1": "x", "m": "y"}, "counts": {"m": 1, "words": 2}, **cells}]
    add(study, rows)
    assert {name: values for (_, name), values in metadata_of_outputs(study).items()} == {
        "m.1": {"reward": 1},
        "m": {"reward": 0},
    }
    assert next(study.rows("items"))["counts"] == {"m": 1, "words": 2}
    assert add(study, rows).unchanged == 1
    (row,) = study.rows("dataset")
    assert {column: row[column] for column in cells} == cells


def test_a_changed_reward_is_refused_and_an_update_corrects_it(trials):
    rows = [*TRIALS[:3], ("b", "Qb", 0, "b0!", 1, "maps"), ("b", "Qb", 1, "b1", 1, "maps")]
    with pytest.raises(InputError, match=r"reward of m#1.*--update"):
        add(trials, [HEADER, rows[-1]], system="m", run_column="trial")
    added = add(trials, rows, system="m", run_column="trial", update=True)
    assert changes(added) == [("b", "outputs.m#0", "b0", "b0!"), ("b", "metadata.reward of m#1", "0", "1")]
    assert [row[:6] for row in dataset(trials)] == [list(map(str, row)) for row in rows]


def test_a_correction_of_an_outputs_metadata_outlasts_the_old_file(trials):
    trials.correct("b", {"metadata.reward of m#1": "1", "metadata.note of m#0": "odd"})
    for update in (False, True):
        assert "Your correction stays" in str(add(trials, TRIALS, system="m", run_column="trial", update=update))
    assert metadata_of_outputs(trials)["b", "m#1"] == {"reward": "1"}
    assert metadata_of_outputs(trials)["b", "m#0"] == {"reward": "1", "note": "odd"}


def test_an_erased_item_takes_its_runs_with_it_and_stays_out(trials):
    trials.record.erase_items("b")
    add(trials, TRIALS, system="m", run_column="trial")
    assert {item for item, _ in metadata_of_outputs(trials)} == {"a"}
    assert b"maps" not in trials.path.read_bytes()


def with_second_system(study):
    rows = [("id", "epoch", "output", "reward", "cost"), ("a", 1, "n1", 0, 5), ("a", 2, "n2", 1, 6)]
    add(study, rows, "n", system="n", run_column="epoch")


def from_items_file(study):
    add(study, [("id", "prompt"), ("a", "Qa"), ("b", "Qb")], "items")
    add(study, [row[:5] for row in TRIALS], system="m", run_column="trial")


def one_file_each(study):
    for system, reward in (("x", 1), ("y", 0)):
        add(study, [("id", "prompt", "output", "reward"), ("a", "Qa", system, reward)], system, system=system)


def two_files_of_runs(study):
    add(study, TRIALS, system="m", run_column="trial")
    with_second_system(study)


def runs_after_a_long_table(study):
    add(study, [("id", "prompt", "model", "output"), ("a", "Qa", "x", "x")], system_column="model")
    with_second_system(study)
    add(study, [("id", "output", "cost"), ("a", "z", 9)], system="z")


def one_file_of_runs(study):
    add(study, TRIALS, system="m", run_column="trial")


FILLINGS = [one_file_of_runs, two_files_of_runs, from_items_file, one_file_each, runs_after_a_long_table]


@pytest.mark.parametrize("suffix", [".jsonl", ".csv"])
@pytest.mark.parametrize("fill", FILLINGS)
def test_exported_items_make_the_same_study(study, tmp_path, fill, suffix):
    fill(study)
    path = tmp_path / f"exported{suffix}"
    study.export("items", path)
    with new_study(tmp_path, "again") as again:
        again.add(path)
        assert list(again.rows("items")) == list(study.rows("items"))
    assert changes(study.add(path, update=True)) == []


@pytest.mark.parametrize("fill", FILLINGS)
def test_the_dataset_holds_nothing_new_for_its_own_study(study, tmp_path, fill):
    fill(study)
    before = list(study.rows("items"))
    rows = dataset(study)
    assert study.add(tmp_path / "out.csv").unchanged == len(rows) - 1
    assert changes(study.add(tmp_path / "out.csv", update=True)) == []
    assert list(study.rows("items")) == before


@pytest.mark.parametrize(
    ("fill", "options"),
    [
        (one_file_of_runs, {"system": "m", "run_column": "trial"}),
        (from_items_file, {}),
        (one_file_each, {"columns": {"outputs.x": "output"}}),
        (two_files_of_runs, {"system_column": "output.system", "run_column": "trial"}),
    ],
)
def test_the_dataset_makes_the_same_study(study, tmp_path, fill, options):
    fill(study)
    dataset(study)
    with new_study(tmp_path, "again") as again:
        again.add(tmp_path / "out.csv", **options)
        assert [row["output_details"].keys() for row in again.rows("items")] == [
            row["output_details"].keys() for row in study.rows("items")
        ]
        rewards = {output: values["reward"] for output, values in metadata_of_outputs(again).items()}
        assert rewards == {output: values["reward"] for output, values in metadata_of_outputs(study).items()}


def test_a_data_frame_can_have_runs_of_several_systems(study):
    frame = pd.DataFrame({"prompt": "Q", "model": list("xxy"), "run": [0.0, 1.0, None], "output": list("abc")})
    study.add(frame, system_column="model", run_column="run")
    assert next(study.rows("items"))["outputs"] == {"x#0": "a", "x#1": "b", "y": "c"}


def test_what_transcripts_lose_is_counted_and_named(tmp_path):
    with new_study(tmp_path, kind="chat") as study:
        rows = [{"prompt": "Q", "trial": run, "reward": 1, "traj": transcript("Done.")} for run in range(3)]
        assert "model (3)" in str(add(study, rows, system="m", run_column="trial"))


def test_a_skipped_row_with_an_image_leaves_no_media(tmp_path):
    good = base64.b64encode((tmp_path / picture(tmp_path / "a.png", "red")).read_bytes()).decode()
    parts = [{"type": "image_url", "image_url": {"url": f"data:image/png;base64,{good}"}}]
    rows = [
        {"prompt": "Q1", "outputs": {"m": [{"role": "assistant", "content": parts}]}, "gold": {"unasked": 1}},
        {"prompt": "Q2", "outputs": {"m": "Fine."}},
    ]
    with new_study(tmp_path, kind="chat") as study:
        assert add(study, rows, skip_bad=True).rejected == 1
        with closing(sqlite3.connect(study.path)) as connection:
            assert connection.execute("SELECT count(*) FROM media").fetchone() == (0,)


@pytest.mark.parametrize("suffix", [".jsonl", ".csv"])
def test_runs_that_are_sorted_by_trial_are_proposed_as_an_agent_study(tmp_path, suffix):
    rows = [
        {"task_id": task, "trial": trial, "reward": 1, "task": TASK.format(task), "messages": transcript(f"{trial}")}
        for trial in range(2)
        for task in range(70)
    ]
    path = tmp_path / f"agent{suffix}"
    if suffix == ".csv":
        write_csv(path, [list(rows[0]), *([*list(row.values())[:4], json.dumps(row["messages"])] for row in rows)])
    else:
        write_jsonl(path, rows)
    template, study = guessed_study(tmp_path, path)
    with study:
        assert template == "agent-success"
        assert [field.name for field in study.form.fields] == ["task"]
        assert [list(row["outputs"]) for row in study.rows("items")] == [["agent#0", "agent#1"]] * 70


def test_a_column_named_as_a_run_is_none_where_no_item_repeats(tmp_path):
    rows = [{"task_id": task, "seed": task, "task": TASK.format(0), "traj": transcript("Done.")} for task in range(3)]
    _, study = guessed_study(tmp_path, write_jsonl(tmp_path / "agent.jsonl", rows))
    with study:
        assert [list(row["outputs"]) for row in study.rows("items")] == [["agent"]] * 3


def test_responses_items_of_two_agents_are_proposed_as_a_comparison(tmp_path):
    steps = [
        {"type": "function_call", "call_id": "c", "name": "look", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "c", "output": "found"},
    ]
    rows = [{"task_id": 1, "agent": agent, "goal": TASK.format(1), "items": steps} for agent in "xy"]
    template, study = guessed_study(tmp_path, write_jsonl(tmp_path / "runs.jsonl", rows))
    with study:
        assert template == "agent-comparison"
        assert study.systems == ["x", "y"]


def test_ragged_rows_show_only_the_task_and_may_lack_their_transcript(tmp_path):
    rows = [
        {"task_id": 0, "info": {"instruction": TASK.format(0), "actions": [{"cabin": "economy"}]}},
        {"task_id": 1, "info": {"instruction": TASK.format(1), "actions": [{"summary": TASK}]}, "traj": ["Done."]},
    ]
    template, study = guessed_study(tmp_path, write_jsonl(tmp_path / "runs.jsonl", rows))
    with study:
        assert template == "agent-success"
        assert [field.name for field in study.form.fields] == ["info.instruction"]
        assert study.form.fields[0].caption == "Task"
        assert ["outputs" in row for row in study.rows("items")] == [False, True]


@pytest.mark.parametrize(
    ("more", "in_memory", "options"),
    [
        ({}, False, "--id task_id --system NAME --run-column trial"),
        ({}, True, "--id task_id --system NAME --run-column trial"),
        ({"agent": "m"}, False, "--id task_id --system-column agent --run-column trial"),
    ],
)
def test_runs_of_no_system_are_refused_with_the_options_that_add_them(tmp_path, more, in_memory, options):
    rows = [
        {
            "task_id": task,
            "trial": trial,
            "task": TASK.format(task),
            "traj": [{"role": "assistant", "content": "Done."}],
        }
        | more
        for task in range(2)
        for trial in range(2)
    ]
    table = write_jsonl(tmp_path / "trials.jsonl", rows)
    with Study.create(tmp_path / "t.study", template="agent-success") as study:
        with pytest.raises(InputError, match=options):
            study.add(pd.DataFrame(rows) if in_memory else table)
        assert not list(study.rows("items"))
        assert not study.sources()
    result = CliRunner().invoke(main, ["add", str(tmp_path / "t.study"), str(table), *options.split()])
    assert "2 items and 4 outputs" in result.stdout


def test_a_column_of_runs_for_each_system_is_refused_with_its_mapping(tmp_path):
    row = {"prompt": TASK, "m1": transcript("One."), "m2": transcript("Two.")}
    with (
        new_study(tmp_path, kind="chat") as study,
        pytest.raises(InputError, match=r"outputs.m1=m1 --map outputs.m2=m2"),
    ):
        add(study, [row])


def test_a_chat_that_is_named_as_the_output_is_refused_without_its_system(tmp_path):
    with new_study(tmp_path, kind="chat") as study, pytest.raises(InputError, match="--system NAME"):
        add(study, [{"prompt": TASK, "output": [{"role": "assistant", "content": "Done."}]}])


def test_a_reference_run_is_metadata_of_its_item(tmp_path):
    with new_study(tmp_path, kind="chat") as study:
        assert add(study, [{"prompt": TASK, "reference_traj": transcript("Done.")}]).items == 1


@pytest.fixture
def swe(tmp_path):
    folder = tmp_path / "swe"
    folder.mkdir()
    gold = {"patch": "The gold patch that was merged", "test_patch": "The tests that it has to pass"}
    instances = [
        {"instance_id": f"calc-{n}", **gold, "problem_statement": f"It crashes on input {n}"} for n in range(3)
    ]
    write_jsonl(folder / "tasks.jsonl", instances)
    for file, system, order in (("a", "m1", (0, 1, 2)), ("b", "m2", (2, 1, 0))):
        rows = [{"instance_id": f"calc-{n}", "model_name_or_path": system, "model_patch": f"fix {n}"} for n in order]
        write_jsonl(folder / f"{file}.jsonl", rows)
    return folder


PATCHES = [{"m1": f"fix {n}", "m2": f"fix {n}"} for n in range(3)]


@pytest.mark.parametrize("id_column", [None, "instance_id"])
def test_patches_join_their_instances_by_id(study, swe, id_column):
    study.add(swe, id_column=id_column, columns={"prompt": "problem_statement"})
    assert [row["outputs"] for row in study.rows("items")] == PATCHES
    assert [row["id"] for row in study.rows("items")] == ["calc-0", "calc-1", "calc-2"]
    assert not metadata_of_outputs(study)
    assert study.add(swe, id_column=id_column, columns={"prompt": "problem_statement"}).unchanged == 9


def test_instances_that_have_other_ids_are_not_added_again_under_their_instance_id(study, swe):
    columns = {"prompt": "problem_statement"}
    study.add_sources([Source(swe / "tasks.jsonl", columns=columns, hidden=frozenset({"instance_id"}))])
    added = study.add(swe, columns=columns)
    assert (added.items, added.outputs) == (0, 6)


def test_an_instance_id_that_repeats_is_no_id(study):
    rows = [{"instance_id": "calc-0", "problem_statement": wording} for wording in ("It crashes.", "It fails.")]
    assert add(study, rows, columns={"prompt": "problem_statement"}).items == 2


def test_the_window_joins_patches_by_id_and_shows_no_gold_patch(tmp_path, swe):
    _, study = guessed_study(tmp_path, swe)
    with study:
        assert [field.name for field in study.form.fields] == ["problem_statement"]
        assert [row["outputs"] for row in study.rows("items")] == PATCHES


@pytest.mark.parametrize("patch", [None, ""])
@pytest.mark.parametrize("way", ["command", "window", "system"])
def test_a_system_that_gave_up_has_an_empty_patch_that_is_judged(tmp_path, study, swe, way, patch):
    rows = [{"instance_id": f"calc-{n}", "model_name_or_path": "m2", "model_patch": patch} for n in range(3)]
    rows[1]["model_patch"] = "fix 1"
    write_jsonl(swe / "b.jsonl", rows)
    if way == "window":
        _, study = guessed_study(tmp_path, swe)
    elif way == "command":
        assert not study.add(swe, columns={"prompt": "problem_statement"}).unchanged
    else:
        study.add(swe / "tasks.jsonl", swe / "a.jsonl", columns={"prompt": "problem_statement"})
        study.add(swe / "b.jsonl", system="m2")
    with study:
        assert [row["outputs"].get("m2") for row in study.rows("items")] == ["", "fix 1", ""]
        study.assign(["r1", "r2"])
        assert len(list(study.rate_as("r1").tasks())) == 3


def test_a_reward_that_some_items_have_still_slices_by_output_and_stays_out_of_a_release(tmp_path):
    with make_study(tmp_path, output_settings(overlap=1)) as study:
        add(study, long_table("reward", "1110"), system_column="model")
        assert metadata_of_items(study, "reward") == ["1", None]
        study.assign(["r1"])
        rate(study.rate_as("r1"), {"better": "A"})
        assert metadata_slices.output_key(study_evidence.gather(study._file), "reward") == "reward"
        study.releases.write(tmp_path / "v1")
    assert "reward" not in (tmp_path / "v1" / "data" / "items.jsonl").read_text(encoding="utf-8")
