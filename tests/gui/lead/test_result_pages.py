from PySide6.QtCore import QPointF
from studies import make_study, output_settings, rate, text_items, text_settings, write_medium

from annotator.gui.widgets.small_charts import IntervalPlot


def open_page(app, study, name):
    app.open(study.path)
    app.screen.show_page(name)
    app.settle()


def test_a_count_of_the_distribution_opens_its_items_with_their_labels(app, tmp_path):
    with make_study(tmp_path, text_settings(overlap=1), text_items(5), ["r1"]) as study:
        rate(study.rate_as("r1"), lambda task: {"label": "dog" if task.headline[-1] in "24" else "cat"})
    open_page(app, study, "overview")
    app.click("dog: 2")
    model = app.page.model
    rows = [[model.index(row, column).data() for column in range(3)] for row in range(model.rowCount())]
    assert rows == [["q2", "Text 2", "dog"], ["q4", "Text 4", "dog"]]


def test_final_boxes_are_drawn_on_the_item_and_cannot_be_changed(app, tmp_path):
    settings = text_settings({"name": "objects", "type": "boxes", "options": ["cat"]}, overlap=1)
    settings["fields"] = [{"name": "photo", "kind": "image"}]
    items = [{"id": name, "photo": write_medium(tmp_path, "image", name, shade)} for shade, name in enumerate("ab")]
    box = {"label": "cat", "x": 10, "y": 10, "width": 30, "height": 20}
    with make_study(tmp_path, settings, items, ["r1"]) as study:
        rate(study.rate_as("r1"), {"objects": [box]})
        study.exclude("b", reason="Blurred")
    open_page(app, study, "items")
    assert app.page.model.index(0, 2).data() == "cat (1)"
    app.press("Enter")
    view = app.page.stage.card(".photo").view

    def is_tinted():
        return view.grab().toImage().pixelColor(view.box().center().toPoint()).green() > 0

    assert is_tinted()
    before = view.grab().toImage()
    app.drag(view, view.box().center() + QPointF(0, 1))
    assert view.grab().toImage() == before
    app.press("Down")
    assert app.page.item.id == "b"
    assert not is_tinted()


def test_an_edit_rate_is_named_and_is_not_drawn_on_the_scale_of_alpha(app, tmp_path):
    question = {"name": "said", "type": "text", "transcript": True}
    with make_study(tmp_path, text_settings(question), text_items(2), ["r1", "r2"]) as study:
        rate(study.rate_as("r1"), {"said": "one two three four"})
        rate(study.rate_as("r2"), {"said": "one two three five"})
    for page in ("overview", "agreement"):
        open_page(app, study, page)
        assert app.shows("25.0%")
        assert app.shows("Word edit rate (lower is better)")
        assert not app.page.findChildren(IntervalPlot)


def test_the_overview_does_not_call_tasks_ready_while_a_leak_blocks_them(app, tmp_path):
    items = [{"id": "q1", "prompt": "Who?", "outputs": {"model-x": "I am model-x.", "model-y": "No one."}}]
    with make_study(tmp_path, output_settings(), items, ["r1", "r2"]) as study:
        open_page(app, study, "overview")
        assert app.shows("No task can go out yet")
        assert not app.shows("ready to go out")
        study.checks.accept_leaks()
    app.restart()
    open_page(app, study, "overview")
    assert app.shows("2 tasks are ready to go out")


def test_the_export_page_proposes_the_leads_own_data_in_its_own_format(app, tmp_path):
    with make_study(tmp_path, text_settings(), text_items(2)) as study:
        open_page(app, study, "export")
    assert app.page.listed.current.name == "dataset"
    assert app.shows("test.items-labelled.jsonl")
    assert not app.shows("names the systems")
    app.answer_dialog(tmp_path / "mine.jsonl")
    app.click("Save as…")
    assert (tmp_path / "mine.jsonl").read_text(encoding="utf-8").startswith('{"id":"q1","text":"Text 1","label":null,')
