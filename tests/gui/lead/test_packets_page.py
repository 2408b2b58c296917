"""Batches, updates, returns, seals and the watched folder, in the window."""

from driver import until
from page_files import save_return, work_on
from PIL import Image
from PySide6.QtCore import QEvent, QPointF
from PySide6.QtWidgets import QApplication
from studies import add_items, labels_of, make_study, text_items, text_settings

from annotator import Packet


def test_batches_go_out_join_on_opening_and_come_back_through_a_watched_folder(app, tmp_path):
    study = make_study(tmp_path, text_settings(overlap=1), text_items(3), ["r1"])
    out = tmp_path / "test-packets"
    (shared := tmp_path / "shared").mkdir()
    app.open(study.path)
    app.press("Ctrl+Shift+K")
    app.fill("Most tasks in a file", "2")
    app.press("Ctrl+P")
    assert app.shows("Wrote 2 files")
    app.answer_dialog(shared)
    app.click("Choose a folder…")

    app.open(out / "r1.packet")
    app.press("Enter 1 Enter 1 Enter")
    assert app.shows("This batch is done")
    app.drop(out / "r1.update-2.packet")
    assert app.shows("It brought 1 new task")
    assert app.shows("2 of 3 done")
    app.press("2")
    app.drop(out / "r1.update-2.packet")
    assert app.shows("Nothing was changed")
    assert app.ticked() == ["dog"]
    app.press("Enter")
    app.answer_dialog(shared)
    app.click("Save elsewhere…")
    assert app.shows(str(shared / "r1.return.packet"))

    app.open(study.path)
    app.screen.pages["packets"].collecting.timer.setInterval(10)
    until(lambda: app.shows("3 new judgments came in"))
    assert sorted(labels_of(study)) == [("cat", "single"), ("cat", "single"), ("dog", "single")]


def test_an_update_for_someone_else_leaves_the_rater_at_their_task(app, tmp_path):
    study = make_study(tmp_path, text_settings(), text_items(1), ["r1", "r2"])
    study.packet("r2", tmp_path / "far" / "r2.packet")
    app.rate(study)
    add_items(study, text_items(1, 2))
    study.assign()
    app.press("2")
    app.drop(*study.post.send(tmp_path / "mail", rater="r2", update=True).paths)
    assert app.shows("is an update for r2")
    assert app.ticked() == ["dog"]


def test_a_sealed_packet_is_opened_returned_and_removed(app, tmp_path, unsealed):
    study = make_study(tmp_path, text_settings(overlap=1), text_items(1), ["r1"])
    app.open(study.path)
    app.press("Ctrl+Shift+K")
    app.click("Encrypt with a passphrase")
    assert app.shows(study.post.passphrase)
    app.press("Ctrl+P")
    app.open(tmp_path / "test-packets" / "r1.packet.age")
    app.type("wrong")
    app.press("Enter")
    assert app.shows("The passphrase does not open")
    app.type(study.post.passphrase)
    app.press("Enter Enter 1 Enter")
    app.window.run("remove")
    assert app.shows("would be lost")
    assert list(unsealed.rglob("*.packet"))
    app.press("Enter")
    app.click("Remove from this computer")
    assert app.shows("is gone from this computer")
    assert list(unsealed.iterdir()) == []
    app.open(study.path)
    app.drop(tmp_path / "test-packets" / "r1.return.packet.age")
    assert labels_of(study) == [("cat", "single")]


def test_a_box_drawn_on_a_scaled_image_is_in_the_originals_pixels(app, tmp_path):
    Image.new("RGB", (4000, 3000), "grey").save(tmp_path / "big.jpg")
    settings = text_settings({"name": "marks", "type": "boxes", "options": ["cat"]}, overlap=1)
    study = make_study(
        tmp_path, settings | {"fields": [{"name": "it", "kind": "image"}]}, [{"id": "q1", "it": "big.jpg"}], ["r1"]
    )
    study.post.limits(max_pixels=400)
    path = app.rate(study)
    view = app.screen.task_panel.stage.cards[0].view
    box = view.box()
    assert view.image.width() == 400
    app.drag(view, box.center(), box.center() + QPointF(box.width() / 4, box.height() / 4))
    app.press("Enter")
    study.collect(Packet.open(path).write_return())
    (((mark,), _),) = labels_of(study)
    wanted = {"x": 2000, "y": 1500, "width": 1000, "height": 750}
    assert all(abs(mark[key] - value) <= 4000 / box.width() for key, value in wanted.items())


def test_the_browser_is_chosen_by_mouse_and_keys_and_a_dropped_return_is_collected(app, tmp_path):
    study = make_study(tmp_path, text_settings(), text_items(2), ["r1", "r2"])
    out = tmp_path / "test-packets"
    app.open(study.path)
    app.press("Ctrl+Shift+K")
    app.click("Browser")
    assert [delivery.browser for delivery in study.post.delivered()] == [True, True]
    app.find("App", number=1).setFocus()
    app.press("Enter")
    app.press("Ctrl+P")
    assert {path.name for path in out.iterdir()} == {"r1.packet", "r2.html", "How to start.txt"}
    app.drop(out / "r2.html")
    assert app.shows("send the return")
    app.drop(save_return(tmp_path / "renamed.txt", work_on(out / "r2.html", {"label": "cat"})))
    assert app.shows("2 new judgments came in")


def test_the_browser_is_disabled_with_its_reason_while_packets_are_encrypted(app, tmp_path):
    app.open(make_study(tmp_path, text_settings(), text_items(1), ["r1", "r2"]).path)
    app.press("Ctrl+Shift+K")
    app.click("Encrypt with a passphrase")
    assert app.shows("A page cannot be encrypted")
    assert not app.find("Browser").isEnabled()
    app.click("Encrypt with a passphrase")
    assert app.find("Browser").isEnabled()


def test_opening_a_pages_return_says_what_it_is(app, tmp_path):
    page = make_study(tmp_path, text_settings(), text_items(1), ["r1", "r2"]).packet("r1", tmp_path / "r1.html")
    app.open(save_return(tmp_path / "r1.return.packet", work_on(page, {"label": "cat"})))
    assert app.shows("is a return from a browser page")


def test_the_overview_offers_the_browser_until_the_first_packets_are_created(app, tmp_path):
    study = make_study(tmp_path, text_settings(), text_items(2), ["r1", "r2"])
    app.open(study.path)
    assert app.find("App").isChecked()
    app.click("Browser")
    assert app.find("Browser").isChecked()
    app.press("Ctrl+P")
    assert sorted(path.name for path in (tmp_path / "test-packets").glob("r*")) == ["r1.html", "r2.html"]
    add_items(study, text_items(1, 3))
    app.open(study.path)
    assert app.shows("More tasks are due")
    assert not app.shows("Where raters work")


def test_the_overview_offers_no_browser_to_a_study_that_needs_the_app(app, tmp_path):
    study = make_study(tmp_path, text_settings(), text_items(2), ["r1", "r2"])
    study.post.seal()
    app.open(study.path)
    assert app.shows("ready to go out")
    assert not app.shows("Where raters work")


def test_the_browser_can_be_chosen_for_the_last_of_a_large_team(app, tmp_path):
    study = make_study(tmp_path, text_settings(), text_items(1), [f"r{number:02}" for number in range(62)])
    app.open(study.path)
    app.press("Ctrl+Shift+K")
    app.click("Show 2 more raters")
    app.click("Browser", 62)
    assert [delivery.rater for delivery in study.post.delivered() if delivery.browser] == ["r61"]


def test_limits_and_a_passphrase_from_another_program_are_shown_and_never_overwritten(app, tmp_path):
    study = make_study(tmp_path, text_settings(overlap=1), text_items(4), ["r1"])
    study.post.seal("the first passphrase")
    app.open(study.path)
    app.press("Ctrl+Shift+K")
    study.post.limits(max_tasks=3)
    QApplication.sendEvent(app.window, QEvent(QEvent.Type.WindowActivate))
    assert app.find("Most tasks in a file").number == 3
    study.post.limits(max_tasks=2)
    study.post.seal("the second passphrase")
    app.press("Ctrl+P")
    assert app.shows("Wrote 2 files")
    assert study.post.limits().max_tasks == 2
    assert study.post.passphrase == "the second passphrase"
    assert app.shows("the second passphrase")
