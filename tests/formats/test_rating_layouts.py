"""Ratings give the same alpha in every layout, and a layout that is in doubt is asked for."""

import json

import pandas as pd
import pytest
from click.testing import CliRunner
from studies import make_study, text_items, text_settings, write_csv, write_jsonl

import annotator
from annotator.base.errors import LayoutNeededError
from annotator.cli import main
from annotator.tables import is_ratings_table

# From Krippendorff, "Computing Krippendorff's Alpha-Reliability": four observers, twelve units, nominal alpha 0.743.
MATRIX = {
    "ann": [1, 2, 3, 3, 2, 1, 4, 1, 2, None, None, None],
    "bo": [1, 2, 3, 3, 2, 2, 4, 1, 2, 5, None, 3],
    "cy": [None, 3, 3, 3, 2, 3, 4, 2, 2, 5, 1, None],
    "di": [1, 2, 3, 3, 2, 4, 4, 1, 2, 5, 1, None],
}
ALPHA = pytest.approx(0.743, abs=5e-4)
UNITS = list(zip(*MATRIX.values(), strict=True))
IDS = [f"q{number}" for number in range(1, 13)]
TEXTS = [f"This is the sentence with the number {number}." for number in range(1, 13)]


def measured(table, **options):
    return annotator.agreement(table, level="nominal", **options)


def alpha(table, **options):
    (value,) = measured(table, **options)["alpha"]
    return value


def notes(table, **options):
    return " ".join(measured(table, **options).attrs["notes"])


def cells(values, missing=""):
    return [missing if value is None else value for value in values]


def by_rater(folder, missing):
    return write_csv(
        folder / "a.csv", [("worker", *IDS), *((name, *cells(own, missing)) for name, own in MATRIX.items())]
    )


def qualtrics(folder, missing):
    names = ["StartDate", "Status", "Progress", "Duration (in seconds)", "Finished", "ResponseId", "Q0", *IDS, "Q99"]
    wording = ["Start Date", "Response Type", "Progress", "Duration (in seconds)", "Finished", "Response ID"]
    rows = [names, [*wording, "What is your gender?", *TEXTS, "Anything else?"]]
    rows.append([json.dumps({"ImportId": name}) for name in names])
    rows.append(["2024-01-01", "Survey Preview", 100, 9, 1, "R_0", 1, *[5] * 12, ""])
    for number, own in enumerate(MATRIX.values(), 1):
        rows.append(["2024-01-02", "IP Address", 100, number, 1, f"R_{number}", 2, *cells(own, missing), TEXTS[number]])
    return write_csv(folder / "a.csv", rows)


def google_forms(folder, missing):
    rows = [("Timestamp", "Email Address", "Age", *TEXTS)]
    rows += [("2024/01/02 10:00", f"{name}@example.org", 31, *cells(own, missing)) for name, own in MATRIX.items()]
    return write_csv(folder / "a.csv", rows)


def textbook(folder, missing):
    rows = [("", *range(1, 13), "Mean")]
    rows += [
        (f"Observer {letter}", *cells(own, missing), 2.5) for letter, own in zip("ABCD", MATRIX.values(), strict=True)
    ]
    return write_csv(folder / "a.csv", [*rows, ("Total", *[9] * 13)])


def headerless(folder, missing):
    return write_csv(folder / "a.csv", [cells(unit, missing) for unit in UNITS])


def headerless_with_ids(folder, missing):
    return write_csv(folder / "a.csv", [(key, *cells(unit, missing)) for key, unit in zip(IDS, UNITS, strict=True)])


def with_decoys(folder, missing):
    rows = [
        ("Unnamed: 0", "id", "annotator_1", "annotator_2", "annotator_3", "annotator_4", "annotator_final", "total")
    ]
    rows += [(number, IDS[number], *cells(unit, missing), 1, 9) for number, unit in enumerate(UNITS)]
    return write_csv(folder / "a.csv", [*rows, ("", "Mean", 2.1, 2.5, 2.8, 2.5, 1, 9)])


def named_people(folder, missing):
    rows = [("", *MATRIX, "adjudicated", "batch")]
    return write_csv(folder / "a.csv", rows + [(n, *cells(unit, missing), 1, 1) for n, unit in enumerate(UNITS)])


def signed_columns(folder, missing):
    rows = [("id", *(f"{word}_{number}" for number in range(1, 5) for word in ("annotator", "label")))]
    for key, unit in zip(IDS, UNITS, strict=True):
        rows.append((key, *(cell for pair in zip(MATRIX, cells(unit, missing), strict=True) for cell in pair)))
    return write_csv(folder / "a.csv", rows)


def files(folder, missing):
    (folder := folder / "raters").mkdir()
    for name, own in {**MATRIX, "gold": [1] * 12}.items():
        rows = list(zip(IDS, TEXTS, cells(own, missing), strict=True))
        write_csv(folder / f"{name}.csv", [("id", "text", "label"), *(rows[::-1] if name == "bo" else rows)])
    return folder


def listed_files(folder, missing):
    return sorted(files(folder, missing).iterdir())


def sheets(folder, missing):
    with pd.ExcelWriter(folder / "a.xlsx") as book:
        pd.DataFrame({"Read this": ["Rate each text."]}).to_excel(book, sheet_name="Instructions", index=False)
        for name, own in MATRIX.items():
            pd.DataFrame({"text": TEXTS, "tone": cells(own, missing)}).to_excel(book, sheet_name=name, index=False)
    return folder / "a.xlsx"


def responses(unit, missing):
    pairs = zip(MATRIX, cells(unit, missing), strict=True)
    return [{"id": 7, "worker_id": name, "response": value} for name, value in pairs if value != ""]


def nested(folder, missing):
    rows = [{"id": key, "label": 1, "votes": responses(unit, missing)} for key, unit in zip(IDS, UNITS, strict=True)]
    return write_jsonl(folder / "a.jsonl", rows)


def nested_twice(folder, missing):
    parts = [{"sentence": TEXTS[0], "responses": responses(unit, missing)} for unit in UNITS]
    return write_jsonl(folder / "a.jsonl", [{"article": TEXTS[n], "sentences": parts[n : n + 4]} for n in (0, 4, 8)])


def json_lists(folder, missing):
    rows = [{"text": text, "ratings": cells(unit, missing or None)} for text, unit in zip(TEXTS, UNITS, strict=True)]
    return write_jsonl(folder / "a.jsonl", rows)


def comma_lists(folder, missing):
    lines = []
    for text, unit in zip(TEXTS, UNITS, strict=True):
        votes = ",".join(str(value) for value in cells(unit, missing) if value != "")
        lines += [f"USER\t{text}\t{votes}\n", f"SYSTEM\tI heard: {text}\t\n"]
    (path := folder / "a.txt").write_text("".join(lines), encoding="utf-8")
    return path


LAYOUTS = [by_rater, qualtrics, google_forms, textbook, headerless, headerless_with_ids, with_decoys, named_people]
LAYOUTS += [signed_columns, files, listed_files, sheets, nested, nested_twice, json_lists, comma_lists]


@pytest.mark.parametrize("missing", ["", "NA", "#N/A"])
@pytest.mark.parametrize("write", LAYOUTS)
def test_every_layout_gives_the_published_alpha(tmp_path, write, missing):
    table = write(tmp_path, missing)
    result = measured(table)
    assert list(result["alpha"]) == [ALPHA]
    assert list(result["raters"]) == [4]
    assert len(annotator.labels(table)) == 12
    assert is_ratings_table(table)


@pytest.mark.parametrize("write", [by_rater, qualtrics, headerless_with_ids, with_decoys, files, listed_files, nested])
def test_a_layout_is_imported_whole(tmp_path, write):
    settings = text_settings()
    settings["questions"] = [{"name": "tone", "type": "scale", "min": 1, "max": 5}]
    with make_study(tmp_path, settings, text_items(12)) as study:
        assert study.import_judgments(write(tmp_path, "")).judgments == 41


@pytest.mark.parametrize(
    ("write", "left_out"),
    [
        (with_decoys, ["'annotator_final'", "'total'", "'Mean'"]),
        (named_people, ["'adjudicated'", "'batch'"]),
        (qualtrics, ["'Q0'", "'Q99'", "1 response"]),
        (textbook, ["'Total'", "'Mean'"]),
        (files, ["'gold'"]),
        (sheets, ["'Instructions'"]),
    ],
)
def test_what_is_left_out_is_named(tmp_path, write, left_out):
    said = notes(write(tmp_path, ""))
    assert [name for name in left_out if name not in said] == []


@pytest.mark.parametrize("corner", [None, "unit", ""])
def test_a_matrix_that_can_be_read_both_ways_is_asked_about(tmp_path, corner):
    rows = [cells(own) for own in MATRIX.values()]
    if corner is not None:
        rows = [(corner, *range(1, 13)), *((name, *row) for name, row in zip(MATRIX, rows, strict=True))]
    path = write_csv(tmp_path / "a.csv", rows)
    with pytest.raises(LayoutNeededError):
        measured(path)
    assert is_ratings_table(path)
    assert alpha(path, layout="rater-rows") == ALPHA
    assert list(measured(path, layout="rater-columns")["raters"]) == [12]


def test_a_first_row_that_may_number_the_columns_is_asked_about(tmp_path):
    path = write_csv(tmp_path / "a.csv", [(1, 2, 3, 4), *map(cells, UNITS)])
    with pytest.raises(LayoutNeededError):
        measured(path)
    assert alpha(path, columns={"raters": "1,2,3,4"}) == ALPHA
    assert len(annotator.labels(path, header=[])) == 13


def test_headerless_triples_are_no_matrix(tmp_path):
    rows = [(n, rater, value) for n, unit in enumerate(UNITS, 1) for rater, value in enumerate(unit, 1) if value]
    path = write_csv(tmp_path / "a.csv", rows)
    with pytest.raises(annotator.InputError):
        measured(path, header=[])
    assert alpha(path, header=["item", "rater", "value"]) == ALPHA


def test_a_rater_who_begins_far_down_counts(tmp_path):
    rows = [(n, "ab"[n % 2], "ab"[n % 2], "ab"[n % 2] if n > 250 else "") for n in range(300)]
    assert list(measured(write_csv(tmp_path / "a.csv", [("id", "ann", "bo", "cy"), *rows]))["raters"]) == [3]


@pytest.mark.parametrize("name", ["annotator{n}_{q}", "{q}_annotator{n}", "Rater {n} - {q}", "{q}_{n}", "{who}.{q}"])
def test_columns_are_raters_times_questions(tmp_path, name):
    header = [name.format(n=n, who=who, q=q) for q in ("fluent", "toxic") for n, who in enumerate(MATRIX, 1)]
    rows = [(n, *cells(unit), *[n % 2] * 4) for n, unit in enumerate(UNITS)]
    result = measured(write_csv(tmp_path / "a.csv", [("id", *header), *rows]))
    assert dict(zip(result["name"], result["alpha"], strict=True)) == {"fluent": ALPHA, "toxic": 1}


def test_names_that_do_not_tell_raters_from_questions_are_asked_about(tmp_path):
    header = [f"{who}_{question}" for question in ("tone", "wit") for who in MATRIX]
    path = write_csv(tmp_path / "a.csv", [("id", *header), *((n, *cells(unit) * 2) for n, unit in enumerate(UNITS))])
    with pytest.raises(LayoutNeededError):
        measured(path)
    assert list(measured(path, columns={"raters": "ann,bo,cy,di"})["alpha"]) == [ALPHA, ALPHA]


def test_a_form_that_repeats_its_questions_has_an_item_for_each_repeat(tmp_path):
    rows = [("Timestamp", *("How fluent?", "How rude?") * 12)]
    rows += [
        ("2024/01/02", *(cell for n, value in enumerate(cells(own)) for cell in (value, n % 2)))
        for own in MATRIX.values()
    ]
    assert list(measured(write_csv(tmp_path / "a.csv", rows))["alpha"]) == [ALPHA, 1]


def test_one_raters_sets_are_not_lists_of_ratings(tmp_path):
    path = write_csv(tmp_path / "a.csv", [("id", "labels"), (1, "a,b"), (2, "b,c"), (3, "a,c")])
    with pytest.raises(annotator.InputError):
        measured(path)


def test_counts_of_votes_are_not_lists_of_ratings(tmp_path):
    counts = [[3, 0, 0], [1, 1, 1], [0, 3, 0], [2, 1, 0], [0, 0, 3]]
    with pytest.raises(annotator.InputError, match="adds up to 3"):
        measured(write_jsonl(tmp_path / "a.jsonl", [{"votes": row} for row in counts]))


def test_one_of_two_lists_of_records_is_chosen(tmp_path):
    rows = [
        {"expert_ratings": [{"fluency": value, "wit": n % 2} for value in unit], "crowd_ratings": [{"fluency": 1}]}
        for n, unit in enumerate(UNITS)
    ]
    path = write_jsonl(tmp_path / "a.jsonl", rows)
    with pytest.raises(LayoutNeededError):
        measured(path)
    assert list(measured(path, columns={"raters": "expert_ratings"})["alpha"]) == [ALPHA, 1]


def test_nested_keys_can_be_named(tmp_path):
    rows = [{"all": [{"who": name, "x": value} for name, value in zip(MATRIX, unit, strict=True)]} for unit in UNITS]
    assert alpha(write_jsonl(tmp_path / "a.jsonl", rows), columns={"rater": "all.who", "value": "x"}) == ALPHA


def test_files_whose_ids_stand_for_other_texts_are_refused(tmp_path):
    folder = files(tmp_path, "")
    write_csv(
        folder / "di.csv", [("id", "text", "label"), *zip(IDS, TEXTS[::-1], cells(MATRIX["di"][::-1]), strict=True)]
    )
    with pytest.raises(annotator.InputError, match="another text"):
        measured(folder)
    assert not is_ratings_table(folder)
    assert alpha(folder, columns={"item": "text"}) == ALPHA


def test_batches_that_name_their_raters_are_one_table(tmp_path):
    rows = [(key, name, value) for name, own in MATRIX.items() for key, value in zip(IDS, cells(own), strict=True)]
    paths = [write_csv(tmp_path / f"{n}.csv", [("item", "rater", "value"), *rows[n::2]]) for n in (0, 1)]
    assert alpha(paths) == ALPHA


def test_the_command_line_takes_several_files_and_a_layout(tmp_path):
    matrix = write_csv(tmp_path / "a.csv", [cells(own) for own in MATRIX.values()])
    for arguments in (listed_files(tmp_path, ""), [matrix, "--layout", "rater-rows"]):
        result = CliRunner().invoke(main, ["agreement", *map(str, arguments), "--level", "nominal", "--json"])
        assert json.loads(result.stdout)["questions"][0]["alpha"] == ALPHA


def test_qags_and_uss_open_as_they_are(shared_data):
    folder = shared_data / "agents_and_rubrics"
    assert list(annotator.agreement(folder / "qags")["alpha"]) == pytest.approx([0.5135, 0.3421], abs=5e-5)
    assert len(annotator.labels(folder / "uss_sgd" / "SGD.txt")) == 13_833


def test_a_column_that_counts_turns_is_no_rater(tmp_path):
    rows = [(n // 2, 1 + n % 2, *cells(unit)) for n, unit in enumerate(UNITS)]
    assert alpha(write_csv(tmp_path / "a.csv", [("id", "turn", "Max", "Bo", "Cy", "Di"), *rows])) == ALPHA


def test_each_rater_can_have_an_object_by_item(tmp_path):
    for name, own in MATRIX.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(dict(zip(IDS, own, strict=True))))
    assert alpha(tmp_path) == ALPHA


def test_lines_are_matched_only_if_no_rater_leaves_a_gap(tmp_path):
    for name, own in MATRIX.items():
        (tmp_path / f"{name}.txt").write_text("\n".join(map(str, cells(own, "NA"))), encoding="utf-8")
    assert alpha(tmp_path) == ALPHA
    (tmp_path / "ed.txt").write_text("1\n\n" + "1\n" * 11, encoding="utf-8")
    with pytest.raises(annotator.InputError, match="same rows"):
        measured(tmp_path)


def test_final_labels_among_the_raters_files_are_no_raters(tmp_path):
    folder = files(tmp_path, "")
    annotator.labels(folder).to_csv(folder / "labels.csv", index=False)
    assert alpha(folder) == ALPHA


def test_an_object_by_rater_is_read_once_it_is_named(tmp_path):
    rows = [{"id": key, "ratings": dict(zip(MATRIX, unit, strict=True))} for key, unit in zip(IDS, UNITS, strict=True)]
    path = write_jsonl(tmp_path / "a.jsonl", rows)
    with pytest.raises(annotator.InputError, match="--raters"):
        measured(path)
    assert alpha(path, columns={"raters": "ratings"}) == ALPHA


def test_raters_can_stand_in_merged_cells_above_their_questions(tmp_path):
    rows = [("id", *(cell for name in MATRIX for cell in (name, ""))), ("", *("fluency", "toxicity") * 4)]
    rows += [(n, *(cell for value in cells(unit) for cell in (value, n % 2))) for n, unit in enumerate(UNITS)]
    result = measured(write_csv(tmp_path / "a.csv", rows))
    assert dict(zip(result["name"], result["alpha"], strict=True)) == {"fluency": ALPHA, "toxicity": 1}


def test_a_column_that_was_added_to_qualtrics_export_leaves_its_headers(tmp_path):
    path = qualtrics(tmp_path, "")
    pd.read_csv(path, dtype=str).assign(checked="").to_csv(path, index=False)
    assert alpha(path) == ALPHA
