"""Outputs that come as a file or a folder for each system find their items by the guesses alone."""

import pytest
from studies import write_csv, write_jsonl, write_medium

from annotator import InputError, Study
from annotator.model.sources import Join
from annotator.tables import batch_sources, column_detection, inspect, study_preview, study_start

ASKED = [f"What is the sum of {n} and {n}?" for n in range(8)]
SYSTEMS = ("north", "south")


def said(system, prompt):
    return f"The {system} has an answer to: {prompt}"


def built(folder, *paths, join=None):
    batches = inspect(paths)
    template = study_start.suggested_template(batches)
    batches = study_start.with_roles(template, batches)
    table = study_start.for_preview(study_start.fitted(template, study_start.starting_settings(template), batches))
    sources = batch_sources.build(batches, join=join)
    assert study_preview.tasks(table, sources)[1]
    study = Study.create(folder / "guessed.study", table)
    study.add_sources(sources)
    assert sum(study_preview.survey(table, sources).items.values()) == study.status().items
    return study


def write_items(folder, form):
    if form == "txt":
        (folder / "source.txt").write_text("\n".join(ASKED), encoding="utf-8")
    else:
        write_jsonl(folder / "items.jsonl", [{"prompt": one} | ({"id": one[-2]} if form else {}) for one in ASKED])


def write_outputs(folder, system, form, asked=ASKED):
    if form == "txt":
        (folder / f"{system}.txt").write_text("\n".join(said(system, one) for one in asked), encoding="utf-8")
        return folder / f"{system}.txt"
    if form == "bare":
        return write_jsonl(folder / f"{system}.jsonl", [{"output": said(system, one)} for one in asked])
    return write_jsonl(folder / f"{system}.jsonl", [{form: one, "output": said(system, one)} for one in asked[::-1]])


@pytest.mark.parametrize(
    ("items", "outputs"),
    [("ids", "prompt"), ("", "prompt"), ("ids", "instruction"), ("", "txt"), ("txt", "txt")],
)
def test_outputs_without_ids_join_by_text_or_else_by_line(tmp_path, items, outputs):
    (data := tmp_path / "data").mkdir()
    write_items(data, items)
    for system in SYSTEMS:
        write_outputs(data, system, outputs)
    with built(tmp_path, data) as study:
        later = column_detection.guess_for(study.form, inspect([write_outputs(tmp_path, "west", outputs)]))
        study.add_sources(batch_sources.build(later, has_items=True))
        found = [row["outputs"] for row in study.rows("items")]
    assert found == [{system: said(system, one) for system in (*SYSTEMS, "west")} for one in ASKED]


def test_tables_that_share_nothing_are_joined_by_line_only_when_asked(tmp_path):
    (data := tmp_path / "data").mkdir()
    write_items(data, "ids")
    for system in SYSTEMS:
        write_outputs(data, system, "bare")
    with pytest.raises(InputError, match="--join line"):
        built(tmp_path, data)
    with built(tmp_path, data, join=Join.LINE) as study:
        assert [row["outputs"]["south"] for row in study.rows("items")] == [said("south", one) for one in ASKED]


def test_row_numbers_give_way_to_the_prompt_that_outputs_repeat(tmp_path):
    (data := tmp_path / "data").mkdir()
    write_jsonl(data / "items.jsonl", [{"id": line, "prompt": one} for line, one in enumerate(ASKED)])
    for system, order in zip(SYSTEMS, (ASKED, ASKED[::-1]), strict=True):
        rows = [{"id": line, "prompt": one, "output": said(system, one)} for line, one in enumerate(order)]
        write_jsonl(data / f"{system}.jsonl", rows)
    with built(tmp_path, data) as study:
        assert [row["outputs"]["south"] for row in study.rows("items")] == [said("south", one) for one in ASKED]


@pytest.mark.parametrize("counter", [None, "id", "index"])
@pytest.mark.parametrize("column", ["instance_id", "slug"])
@pytest.mark.parametrize("size", [8, 200])
def test_outputs_in_another_order_join_by_any_shared_column(tmp_path, column, counter, size):
    def write(name, numbers, content):
        rows = [{column: f"case-{number}", **content(number)} for number in numbers]
        write_jsonl(data / name, [({counter: line} if counter else {}) | row for line, row in enumerate(rows)])

    (data := tmp_path / "data").mkdir()
    write("items.jsonl", range(size), lambda number: {"prompt": f"Please solve the problem {number}"})
    write("north.jsonl", range(size), lambda number: {"output": f"The north solves {number}"})
    write("south.jsonl", range(size)[::-1], lambda number: {"output": f"The south solves {number}"})
    with built(tmp_path, data) as study:
        pairs = [(row["prompt"].split()[-1], row["outputs"]["south"].split()[-1]) for row in study.rows("items")]
    assert pairs == [(str(number), str(number)) for number in range(size)]


def test_a_guessed_join_by_line_refuses_a_file_that_is_a_line_short(tmp_path):
    write_items(tmp_path, "ids")
    files = [write_outputs(tmp_path, "north", "txt"), write_outputs(tmp_path, "south", "txt", ASKED[1:])]
    with pytest.raises(InputError, match="has 7 rows"):
        built(tmp_path, tmp_path / "items.jsonl", *files)


@pytest.mark.parametrize(("kind", "prompts"), [("audio", False), ("image", False), ("image", True)])
def test_folders_with_the_same_names_are_systems(tmp_path, kind, prompts):
    for shade, system in enumerate(SYSTEMS):
        (folder := tmp_path / "data" / system).mkdir(parents=True)
        for n in range(3):
            write_medium(folder, kind, f"take_{system}_{n}", 10 * n + shade)
    if prompts:
        write_csv(tmp_path / "data" / "prompts.csv", [("id", "prompt"), *((f"take_{n}", ASKED[n]) for n in range(3))])
    with built(tmp_path, tmp_path / "data") as study:
        found = [(row["id"], tuple(row["outputs"]), row.get("prompt")) for row in study.rows("items")]
    assert found == [(f"take_{n}", SYSTEMS, ASKED[n] if prompts else None) for n in range(3)]


def test_folders_of_other_clips_are_items(tmp_path):
    for shade, speaker in enumerate(SYSTEMS):
        (folder := tmp_path / "data" / speaker).mkdir(parents=True)
        write_medium(folder, "audio", f"clip_{shade}", shade)
    assert study_start.suggested_template(inspect([tmp_path / "data"])) is None
    with built(tmp_path, tmp_path / "data") as study:
        assert [row["folder"] for row in study.rows("items")] == list(SYSTEMS)


def test_files_of_a_folder_that_cannot_be_shown_are_named(tmp_path):
    (data := tmp_path / "data").mkdir()
    write_medium(data, "image", "a")
    for name in ("b.heic", "README.md", "Thumbs.db"):
        (data / name).write_text("Other")
    with Study.create(tmp_path / "a.study", template="image-label") as study:
        assert study.add(data).notices == ["Left out 1 file of data, of no kind that can be shown: 'b.heic'."]


def test_a_hugging_face_folder_names_its_media_under_file_name(tmp_path):
    (data := tmp_path / "data").mkdir()
    write_csv(data / "metadata.csv", [("file_name", "source"), (write_medium(data, "image", "a"), "web")])
    with Study.create(tmp_path / "a.study", template="image-label") as study:
        assert study.add(data).items == 1
        assert next(study.rows("items"))["source"] == "web"
