"""What a rater is told, sees and sends after the lead has changed something."""

import pytest
from studies import LABEL, make_study, text_items, text_settings

from annotator import Packet
from annotator.base.errors import AnswerError
from annotator.media.text import worked_examples

LABELS = "# Labels\n\n- **Billing:** Charges\n- **Login:** Access\n"


@pytest.fixture
def study(tmp_path):
    with make_study(tmp_path, text_settings(LABEL, overlap=1), text_items(2), ["r1"]) as study:
        yield study


def correct_and_update(app, study, packet):
    study.collect(packet)
    study.correct("q1", {"text": "Fixed"}, keep_judgments=False)
    study.configure(add_label="fish")
    app.open(*study.post.send(packet.parent, rater="r1", update=True).paths)


@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_return_that_was_saved_stays_the_file_to_send_and_is_kept_current(app, study, tmp_path, elsewhere):
    packet = app.rate(study)
    app.press("1 Enter 1 Enter")
    folder = tmp_path / "shared" if elsewhere else tmp_path
    if elsewhere:
        folder.mkdir()
        app.answer_dialog(folder)
        app.click("Save elsewhere…")
    else:
        app.press("Ctrl+S")
    returned = folder / "r1.return.packet"
    correct_and_update(app, study, packet)
    app.press("Enter 2 Enter")
    assert app.shows(str(returned))
    assert study.collect(returned).new == 1


def test_a_collect_with_nothing_new_from_a_rater_with_tasks_out_is_a_warning(app, study, tmp_path):
    path = study.packet("r1", tmp_path / "r1.packet")
    with Packet.open(path) as packet:
        packet.submit(next(packet.tasks()), {"label": "cat"})
        old = packet.write_return()
    assert not any(receipt.remarkable for receipt in study.collect(path, old).receipts)
    app.open(study.path)
    app.drop(old)
    assert app.shows("r1 still has 1 task out")
    assert not app.shows("✓ Taken")
    with Packet.open(path) as packet:
        packet.submit(next(packet.tasks()), {"label": "cat"})
    study.collect(path)
    assert not study.collect(old).receipts[0].remarkable


def test_a_correction_is_announced_and_its_old_task_is_gone(app, study):
    packet = app.rate(study)
    app.press("1 Enter 1 Enter")
    correct_and_update(app, study, packet)
    assert app.shows("Corrected by the lead, to be rated again: 1 task.")
    assert app.shows("except on items that the lead has corrected")
    assert app.shows("1 of 2 done")
    app.press("Enter 2 Enter H")
    assert app.shows("You judged 2 tasks")
    listed = [(visited.number, visited.task.fields["text"]) for visited in app.screen.side.history.entries]
    assert listed == [(2, "Fixed"), (1, "Text 2")]
    app.press("Esc Ctrl+Z Ctrl+Z Ctrl+Z")
    assert app.screen.session.task.fields["text"] == "Text 2"
    app.press("Ctrl+Y")
    assert app.screen.session.task.fields["text"] == "Fixed"
    with Packet.open(packet) as opened:
        old = next(task for task in opened.tasks(include_done=True) if task.fields["text"] == "Text 1")
        with pytest.raises(AnswerError, match="would not count"):
            opened.submit(old, {"label": "bird"})


def test_the_grid_marks_a_corrected_item_and_goes_back_without_its_old_text(app, study):
    packet = app.rate(study)
    app.press("Ctrl+T 1 1 Enter")
    correct_and_update(app, study, packet)
    app.press("Enter")
    assert [tile.accessibleDescription() for tile in app.screen.grid.board.widgets] == ["No label · Corrected"]
    assert app.shows("This item was corrected")
    app.press("Ctrl+Z")
    assert [tile.content for tile in app.screen.session.page.tiles] == ["Text 2"]


def test_a_new_entry_of_a_list_is_shown_alone_and_formatted():
    news = worked_examples.news(LABELS, LABELS + "- **Bug:** Broken\n")
    assert news == "<ul><li><strong>Bug:</strong> Broken</li></ul>"


def test_a_reworded_or_removed_entry_shows_its_words_and_no_markdown():
    assert worked_examples.news(LABELS, LABELS.replace("Charges", "Fees")) == (
        "<p>Billing: <del>Charges</del><ins>Fees</ins></p>"
    )
    assert (
        worked_examples.news(LABELS, LABELS.replace("- **Login:** Access\n", "")) == "<p><del>Login: Access</del></p>"
    )
