"""Outputs join their items by a column that they share, and never by their order unless that is asked for."""

import pytest
from studies import make_study, output_settings, write_csv, write_jsonl

from annotator import InputError

CASES = ["ant", "bee", "cat", "dog"]
RIGHT = {f"About {case}": f"For {case}" for case in CASES}


def study_with(folder, columns=lambda line, case: {"case_id": case}):
    rows = [{"prompt": f"About {case}"} | columns(line, case) for line, case in enumerate(CASES)]
    return make_study(folder, output_settings(), rows)


def add(study, columns, cases=CASES[::-1], **options):
    rows = [columns(line, case) | {"output": f"For {case}"} for line, case in enumerate(cases)]
    path = write_csv(study.path.with_name("x.csv"), [list(rows[0]), *(row.values() for row in rows)])
    return study.add(path, system="x", **options)


def joined(study):
    return {row["prompt"]: row["outputs"]["x"] for row in study.rows("items") if row.get("outputs")}


@pytest.mark.parametrize(("of_items", "of_outputs"), [("case_id", "Case ID"), ("slug", "slug"), ("id", "case_id")])
@pytest.mark.parametrize("named", [False, True])
def test_a_shared_column_joins_and_is_named(tmp_path, of_items, of_outputs, named):
    with study_with(tmp_path, lambda _, case: {of_items: case}) as study:
        added = add(study, lambda _, case: {of_outputs: case}, id_column=of_outputs if named else None)
        assert joined(study) == RIGHT
    assert repr(of_outputs) in added.understood[0]
    assert "joined by" in added.understood[0]


@pytest.mark.parametrize("counter", ["id", "idx", "Unnamed: 0"])
def test_a_row_counter_gives_way_to_a_real_id(tmp_path, counter):
    def columns(line, case):
        return {counter: line, "case_id": case}

    with study_with(tmp_path, columns) as study:
        assert add(study, columns).understood[0].endswith("joined by 'case_id'.")
        assert joined(study) == RIGHT


def test_a_row_counter_gives_way_to_repeated_text(tmp_path):
    with study_with(tmp_path, lambda line, _: {"idx": line}) as study:
        add(study, lambda line, case: {"idx": line, "prompt": f"About  {case}"})
        assert joined(study) == RIGHT


def test_a_row_counter_gives_way_to_a_field_under_another_name(tmp_path):
    with study_with(tmp_path, lambda line, _: {"id": line}) as study:
        add(study, lambda line, case: {"id": line, "problem": f"About {case}"})
        assert joined(study) == RIGHT


def test_text_that_is_not_unique_still_shows_that_a_row_counter_is_wrong(tmp_path):
    cases = [*CASES, "ant"]
    rows = [{"id": line, "prompt": f"About {case}"} for line, case in enumerate(cases)]

    def columns(line, case):
        return {"id": line, "problem": f"About {case}"}

    with make_study(tmp_path, output_settings(), rows) as study:
        with pytest.raises(InputError, match="'id' and 'problem'"):
            add(study, columns, cases[::-1])
        assert add(study, columns, cases).outputs == 5


def test_a_row_counter_does_not_join_files_whose_real_ids_are_all_different(tmp_path):
    def columns(line, case):
        return {"id": line, "case_id": case}

    with study_with(tmp_path, columns) as study, pytest.raises(InputError, match="--id"):
        add(study, columns, ["eel", "fox", "gnu", "hen"])


def test_two_ids_that_disagree_stop_until_one_is_named(tmp_path):
    def columns(line, case):
        return {"id": f"q{line}", "case_id": case}

    with study_with(tmp_path, columns) as study:
        with pytest.raises(InputError, match=r"'id' and 'case_id'.*--id"):
            add(study, columns)
        add(study, columns, id_column="case_id")
        assert joined(study) == RIGHT


@pytest.mark.parametrize(
    "columns",
    [
        lambda line, _: {"Unnamed: 0": line},
        lambda line, _: {"output": f"For {CASES[line]}"},
        lambda line, _: {"final_answer": CASES[line]},
        lambda line, _: {"topic": "ab"[line % 2]},
    ],
    ids=["row numbers", "the output", "an extracted answer", "not unique"],
)
def test_a_shared_column_that_names_no_item_does_not_join(tmp_path, columns):
    with study_with(tmp_path, columns) as study:
        with pytest.raises(InputError, match="--join line"):
            add(study, columns)
        add(study, columns, CASES, join="line")
        assert joined(study) == RIGHT


def test_ids_that_partly_overlap_join_where_they_do_and_the_rest_are_named(tmp_path):
    with study_with(tmp_path) as study:
        added = add(study, lambda _, case: {"case_id": case}, ["eel", "fox", "gnu", "bee"])
        assert joined(study) == {"About bee": "For bee"}
    assert added.unjoined == ["eel", "fox", "gnu"]
    assert "no output for 3 items" in str(added)


def test_rows_that_name_their_system_need_be_unique_only_for_each(tmp_path):
    rows = [{"case_id": case, "model": model, "output": f"For {case}"} for model in "yx" for case in CASES[::-1]]
    with study_with(tmp_path) as study:
        study.add(write_jsonl(tmp_path / "all.jsonl", rows), system_column="model", join="id", id_column="case_id")
        assert joined(study) == RIGHT


def test_plain_parallel_text_joins_by_line(tmp_path):
    (tmp_path / "x.txt").write_text("\n".join(RIGHT.values()), encoding="utf-8")
    with study_with(tmp_path) as study:
        assert study.add(tmp_path / "x.txt", system="x").understood[0].endswith("joined by line.")
        assert joined(study) == RIGHT


@pytest.mark.parametrize("other", [[2, 0, 9, 1], [7, 3, 33, 45], ["w", "x", "y", "z"]])
@pytest.mark.parametrize("name", ["request_id", "parent_id"])
def test_a_column_that_the_items_lack_neither_outranks_nor_stops_the_own_id(tmp_path, name, other):
    rows = [{"id": number, "prompt": f"About {[*CASES, 'eel'][min(number, 4)]}"} for number in (3, 1, 0, 9, 2)]
    with make_study(tmp_path, output_settings(), rows) as study:
        add(study, lambda line, _: {"id": line, name: other[line]}, CASES)
        assert joined(study) == RIGHT


def test_a_uuid_for_each_row_of_both_files_does_not_stop_the_own_id(tmp_path):
    with study_with(tmp_path, lambda line, _: {"id": line, "uuid": f"a{line}"}) as study:
        add(study, lambda line, _: {"id": line, "uuid": f"b{line}"}, CASES)
        assert joined(study) == RIGHT


def test_a_counter_that_a_question_id_contradicts_stops_until_one_is_named(tmp_path):
    def columns(line, case):
        return {"id": line, "question_id": CASES.index(case)}

    with study_with(tmp_path, lambda line, _: {"id": line}) as study:
        with pytest.raises(InputError, match="'id' and 'question_id'"):
            add(study, columns)
        add(study, columns, id_column="question_id")
        assert joined(study) == RIGHT


@pytest.mark.parametrize(
    ("name", "first"), [("request_id", 0), ("request_id", 1), ("question_id", 1), ("n", 0), ("idx", 0), ("row_id", 0)]
)
def test_row_numbers_under_any_name_do_not_join_unasked(tmp_path, name, first):
    def columns(line, _):
        return {"id": line, "n": line, "idx": line, "row_id": line}

    with study_with(tmp_path, columns) as study, pytest.raises(InputError, match=r"--id.*--join line"):
        add(study, lambda line, _: {name: line + first})


@pytest.mark.parametrize(("of_items", "of_outputs"), [("id", "id"), ("case_id", "case_id"), ("id", "case_id")])
def test_ids_that_pandas_wrote_as_floats_find_their_items(tmp_path, of_items, of_outputs):
    with study_with(tmp_path, lambda line, _: {of_items: 14 + line}) as study:
        add(study, lambda _, case: {of_outputs: f"{14 + CASES.index(case)}.0"})
        assert joined(study) == RIGHT


def test_ids_that_differ_only_by_a_decimal_zero_stay_apart(tmp_path):
    ids = dict(zip(CASES, ["1", "1.0", "2.0", "2"], strict=True))
    with study_with(tmp_path, lambda _, case: {"id": ids[case]}) as study:
        add(study, lambda _, case: {"id": ids[case]})
        assert joined(study) == RIGHT
