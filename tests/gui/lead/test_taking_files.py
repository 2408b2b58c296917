import csv

from PySide6.QtCore import QEvent
from PySide6.QtGui import QFileOpenEvent
from studies import (
    BETTER,
    LABEL,
    add_items,
    judged_study,
    make_study,
    output_items,
    output_settings,
    rate,
    text_items,
    text_settings,
    write_csv,
    write_jsonl,
)

from annotator.gui.app import FileOpenFilter


def created(app):
    if not app.screen.template.value:
        app.choose("Template", "Text label")
    for button in ("4  Raters", "Create"):
        app.click(button)
    return app.screen.study


def test_a_detected_encoding_is_shown_with_a_line_and_can_be_replaced(app, tmp_path):
    text = "Очень хороший ответ на вопрос"
    (tmp_path / "ru.csv").write_bytes(f"id;text\n1;{text}\n".encode("cp1251"))
    app.drop(tmp_path / "ru.csv")
    assert app.shows("read as cp1251")
    assert app.shows(f"1;{text}")
    assert not app.shows("--encoding")
    app.click("Options")
    app.fill("Encoding", "koi8-r")
    app.press("Tab")
    assert app.shows(text.encode("cp1251").decode("koi8-r"))
    assert not app.shows(text)


def test_outputs_in_another_order_are_joined_by_the_column_that_all_files_share(app, tmp_path):
    (data := tmp_path / "data").mkdir()
    bugs = [f"bug-{number}" for number in range(4)]
    write_jsonl(data / "bugs.jsonl", [{"ticket_id": bug, "report": f"The program fails with {bug}"} for bug in bugs])
    for system, order in (("north", bugs), ("south", bugs[::-1])):
        rows = [{"ticket_id": bug, "fix": f"The {system} repairs {bug}"} for bug in order]
        write_jsonl(data / f"{system}.jsonl", rows)
    app.drop(data)
    assert app.shows("the item with the same 'ticket_id'")
    joined = {row["id"]: row["outputs"]["south"] for row in created(app).rows("items")}
    assert joined == {bug: f"The south repairs {bug}" for bug in bugs}


def test_a_stratified_sample_skips_bad_rows_and_is_recorded(app, tmp_path):
    rows = [{"id": n, "text": f"This is the text number {n}", "topic": "ab"[n % 4 == 0]} for n in range(40)]
    path = write_jsonl(tmp_path / "texts.jsonl", rows)
    path.write_text("{broken\n" + path.read_text(encoding="utf-8"), encoding="utf-8")
    app.drop(path)
    assert app.shows("line 1")
    app.click("Skip bad rows, and list them in a file")
    app.find("Sample of items").setValue(8)
    app.choose("In proportion to", "topic")
    study = created(app)
    assert sorted(row["topic"] for row in study.rows("items")) == ["a"] * 6 + ["b"] * 2
    assert study.sources()[0]["sample"]


def test_a_benchmark_becomes_a_study_whose_key_no_rater_gets(app, tmp_path):
    rows = [[f"What is {n} and {n}?", "none", str(2 * n), "many", "few", "B"] for n in range(1, 4)]
    app.drop(write_csv(tmp_path / "sums_test.csv", rows))
    assert app.shows("MMLU")
    assert app.shows("It holds 3 items")
    assert app.shows("What is 1 and 1?")
    app.fill("Raters, with commas", "r1, r2")
    app.click("Create")
    study = app.screen.study
    assert study.team == ["r1", "r2"]
    assert all(row["gold"] for row in study.rows("items"))

    app.drop(write_csv(tmp_path / "more_test.csv", [["What is 9 and 9?", "18", "19", "20", "21", "A"]] * 1 + rows[:1]))
    app.click("Add")
    assert app.shows("Added ")
    assert study.status().items > 3


def test_packets_wait_for_the_check_and_a_mask_keeps_the_name_out_of_them(app, tmp_path):
    items = output_items(3, ("claude-v1", "model-y"))
    items[0]["outputs"]["claude-v1"] = "As Claude, made by Anthropic, I say 4."
    app.open(make_study(tmp_path, output_settings(), items, ["r1", "r2"]).path)
    app.press("Ctrl+P")
    assert app.shows("Could unblind")
    assert not (tmp_path / "test-packets").exists()
    app.click("Show 1 item")
    assert app.page.model.rowCount() == 1
    app.press("Ctrl+Shift+C")
    app.click("Mask the words")
    app.click("Undo")
    app.click("Mask the words")
    assert app.shows("Nothing is left to deal with")
    app.press("Ctrl+P")
    assert b"Anthropic" not in (tmp_path / "test-packets" / "r1.packet").read_bytes()


def test_the_export_page_offers_what_fits_and_writes_it_wide(app, tmp_path):
    app.open(judged_study(tmp_path, text_settings(), {"label": "cat"}, {"label": "dog"}).path)
    app.press("Ctrl+8")
    assert [one.name for one in app.page.listed.entries] == ["dataset", "labels", "judgments", "items", "label-studio"]
    assert app.shows("1 label still waits for raters or an expert")
    app.press("Down Down")
    app.click("A column for each rater")
    app.answer_dialog(tmp_path / "wide.csv")
    app.click("Save as…")
    (row,) = csv.DictReader((tmp_path / "wide.csv").read_text(encoding="utf-8-sig").splitlines())
    assert (row["r1"], row["r2"]) == ("cat", "dog")


def test_labels_that_differ_from_the_benchmark_open_their_items(app, tmp_path):
    study = make_study(tmp_path, text_settings(LABEL, overlap=1))
    add_items(study, [one | {"gold": {"label": gold}} for one, gold in zip(text_items(2), ("cat", "dog"), strict=True)])
    study.assign(["r1"])
    rate(study.rate_as("r1"), {"label": "cat"})
    app.open(study.path)
    app.press("Ctrl+5")
    assert app.shows("1 label differs from the benchmark’s own")
    app.click("Show the items")
    assert app.page.model.rowCount() == 1
    assert app.page.item.id == "q2"


def test_a_file_that_the_system_sends_as_an_event_is_opened(app, tmp_path):
    packet = make_study(tmp_path, text_settings(overlap=1), text_items(2), "r1").packet("r1", tmp_path / "r1.packet")
    finder = FileOpenFilter(app.window)
    assert not finder.eventFilter(app.window, QEvent(QEvent.Type.User))
    assert finder.eventFilter(app.window, QFileOpenEvent(str(packet)))
    assert app.window.windowTitle().startswith("r1.packet")


def test_a_file_with_nothing_to_add_is_refused(app, tmp_path):
    with make_study(tmp_path, output_settings(BETTER), output_items(2)) as study:
        path = study.path
    (tmp_path / "more.csv").write_text("id,north,south\nm1,1,2\nm2,3,4\n", encoding="utf-8")
    app.open(path)
    app.drop(tmp_path / "more.csv")
    app.click("Add")
    assert app.shows("no column is a field or an output")
    assert not app.shows("Added 0 items")
