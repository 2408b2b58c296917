"""The lead's, the raters' and the expert's windows against one real hub."""

import shutil
import threading

import pytest
from driver import App, until
from hubs import held
from postgres import NAME, PASSWORD
from studies import labels_of, make_study, rate, text_items, text_settings

from annotator import Study
from annotator.hub import schema


@pytest.fixture(autouse=True)
def hurried(monkeypatch):
    for name, seconds in {"TICK": 0.05, "SEND_AFTER": 0.3, "ASK_AFTER": 0.3, "RENEW_AFTER": 0.3}.items():
        monkeypatch.setattr(f"annotator.gui.rater.hub_autosync.{name}", seconds)
    monkeypatch.setattr("annotator.gui.lead.sync.hub_autosync.EVERY", 0.5)
    monkeypatch.setattr("annotator.gui.lead.sync.hub_autosync.RECOUNT_AFTER", 0)


@pytest.fixture
def windows(qapp, tmp_path):
    made = []

    def open_one(path):
        made.append(App(tmp_path))
        made[-1].open(path)
        return made[-1]

    yield open_one
    for one in made:
        one.close()


def turn_to(app, keys=""):
    app.window.activateWindow()
    until(app.window.isActiveWindow)
    app.press(keys)


def wait_for(app, words):
    until(lambda: app.shows(words))


def test_a_lead_three_raters_and_an_expert_go_through_a_tie_break_and_a_ruling(hubs, windows, tmp_path):
    make_study(tmp_path, text_settings(on_disagreement="extra_rater"), text_items(1), guideline="").close()
    lead = windows(tmp_path / "test.study")
    lead.press("Ctrl+Shift+B")
    lead.fill("Database", hubs.url)
    lead.press("Enter")
    assert lead.shows("refused the login")
    lead.fill("Password", PASSWORD)
    lead.press("Enter")
    lead.fill("Names to invite", "r1, r2, r3")
    lead.press("Enter")
    assert lead.shows("Wrote 3 invitations")
    assert not lead.shows("Create packets")
    lead.choose("Role", "As experts")
    lead.fill("Names to invite", "e1")
    lead.press("Enter")
    wait_for(lead, "2 tasks are free")
    lead.press("Ctrl+1")
    wait_for(lead, "2 tasks wait in the hub")

    first, second, third, expert = (windows(hubs.invitation(name)) for name in ("r1", "r2", "r3", "e1.expert"))
    wait_for(third, "No task is free for you at present")
    assert expert.shows("No case waits for you at present")
    turn_to(first, "1 Enter")
    turn_to(second, "2 Enter")
    wait_for(first, "All your work is sent.")
    wait_for(third, "Text 1")
    turn_to(third, "3 Enter")
    wait_for(lead, "1 case waits for an expert")
    wait_for(expert, "0 of 1 decided by e1")
    turn_to(expert, "2 Enter")
    wait_for(lead, "Every label is settled")
    assert labels_of(lead.screen.study) == [("dog", "adjudicated")]
    assert [row["purpose"] for row in lead.screen.study.rows("judgments")] == ["planned", "planned", "tie_break"]


def test_the_screen_says_what_is_saved_and_what_is_sent_while_the_server_comes_and_goes(hubs, app):
    study = hubs.study(text_settings(overlap=1), text_items(6), ["r1"], batch=2, guideline="")
    app.drop(hubs.invitation("r1"))
    hubs.server.stop()
    app.press("1 Enter")
    wait_for(app, "Offline · 1 to send")
    assert app.shows("✓ Saved")
    assert not app.screen.notice.text
    app.settle, settle = lambda: None, app.settle
    app.press("1 Enter")
    assert app.shows("2 answers are saved on this computer")
    app.settle = settle
    app.restart()
    app.open(hubs.invitation("r1"))
    wait_for(app, "cannot be reached")
    assert app.shows("2 answers are saved on this computer")
    assert app.shows("Save my work to send back")
    hubs.server.start()
    app.press("Enter")
    wait_for(app, "✓ Sent")
    assert app.shows("r1 · 2 done")
    assert app.screen.session.task
    assert study.hub.sync().judgments == 2


def test_keys_do_not_wait_for_the_hub_and_closing_sends_the_rest(hubs, app):
    study = hubs.study(text_settings(overlap=1), text_items(8), ["r1"], guideline="")
    app.open(hubs.invitation("r1"))
    settle = app.settle
    app.settle = lambda: None
    with hubs.server.admin(hubs.database) as admin, admin.transaction():
        admin.execute(f"LOCK TABLE {hubs.sql('SELECT current_schema')[0][0]}.format")
        until(lambda: hubs.sql("SELECT 1 FROM pg_locks WHERE NOT granted"))
        app.press("1 Enter 2 Enter 3 Enter")
        assert app.shows("3 done")
        assert app.shows("3 to send")
        app.press("Ctrl+W")
    settle()
    for thread in threading.enumerate():
        if thread.name == "last send":
            thread.join()
    assert study.hub.sync().judgments == 3


def test_a_revoked_rater_is_told_once_and_can_save_a_return(hubs, app, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    study = hubs.study(text_settings(overlap=1), text_items(2), ["r1"], guideline="")
    app.open(hubs.invitation("r1"))
    study.hub.revoke("r1")
    wait_for(app, "The hub no longer takes this invitation")
    app.press("1 Enter 1 Enter Ctrl+S")
    assert app.shows("Not connected · 2 to send")
    assert app.shows("Send that file back.")
    assert study.collect(tmp_path / "r1-tasks.return.packet").new == 2


def test_a_newer_hub_is_one_sentence_in_both_windows(hubs, app):
    study = hubs.study(text_settings(overlap=1), text_items(2), ["r1"], guideline="")
    app.open(hubs.invitation("r1"))
    hubs.sql("UPDATE format SET version = %s", len(schema.STEPS) + 1)
    wait_for(app, "update Annotator to go on")
    app.open(study.path)
    app.press("Ctrl+Shift+B")
    wait_for(app, "update Annotator to go on")
    assert app.shows("Hub not synced")


def test_a_new_guideline_waits_until_the_task_on_screen_is_done(hubs, app):
    study = hubs.study(text_settings(overlap=1), text_items(3), ["r1"])
    app.open(hubs.invitation("r1"))
    app.press("Enter 1")
    study.publish_guideline("# Guideline\n\nKittens are cats.")
    study.hub.sync()
    until(lambda: app.screen.autosync.renewed)
    assert app.ticked() == ["cat"]
    app.press("Enter")
    assert app.shows("The guideline has changed.")
    app.press("Enter 1 Enter")
    wait_for(app, "✓ Sent")
    study.hub.sync()
    assert sorted(row["guideline_version"] for row in study.rows("judgments")) == [1, 2]


def test_a_rater_who_walked_away_renews_no_lease(hubs, app, monkeypatch):
    hubs.study(text_settings(overlap=1), text_items(2), ["r1", "r2"], guideline="")
    app.open(hubs.invitation("r1"))
    monkeypatch.setattr("annotator.gui.rater.hub_autosync.AWAY", 0)
    app.press("1 Enter")
    hubs.let_leases_lapse()
    wait_for(app, "✓ Sent")
    with hubs.rater("r2") as other:
        assert len(held(other)) == 1


def test_the_lead_logs_in_takes_over_revokes_and_removes(hubs, app, own_folder, tmp_path):
    study = hubs.study(text_settings(overlap=1), text_items(2), ["r1"])
    copy = shutil.copy(study.path, tmp_path / "copy.study")
    with hubs.rater("r1") as packet:
        rate(packet, {"label": "cat"})
    study.hub.sync()
    shutil.rmtree(own_folder / "passwords")
    app.open(copy)
    app.press("Ctrl+Shift+B")
    assert app.shows("new to this computer")
    app.click("Connect")
    assert app.shows("refused the login")
    app.fill("Password", PASSWORD)
    app.press("Enter")
    wait_for(app, "another copy of this study")
    app.click("Go on with this copy")
    until(lambda: app.page.members.entries)
    app.fill("Tasks in a batch", "7")
    app.press("Enter")
    until(lambda: hubs.sql("SELECT batch FROM rules") == [(7,)])
    for button, done in (("Revoke", "Revoked: "), ("Remove the hub…", "is gone, with its logins")):
        app.click(button)
        assert app.shows("Press again")
        assert not app.shows(done)
        app.click(button)
        assert app.shows(done)
    assert app.shows("Work live through a hub")
    assert app.shows("Create packets")
    with Study.open(copy) as opened:
        assert labels_of(opened) == [("cat", "single")] * 2


def test_the_lead_opts_out_of_the_certificate_check_and_is_reminded_of_it(hubs, windows, tmp_path):
    make_study(tmp_path, text_settings(), text_items(1)).close()
    lead = windows(tmp_path / "test.study")
    lead.press("Ctrl+Shift+B")
    lead.fill("Database", hubs.server.url(hubs.database, NAME) + "?hostaddr=127.0.0.1&sslmode=require")
    lead.fill("Password", PASSWORD)
    lead.press("Enter")
    assert lead.shows("could not prove who it is")
    lead.click("Do not verify the server’s certificate")
    lead.click("Set the hub up")
    assert lead.shows("The server’s certificate is not verified.")
    lead.fill("Address for raters", "hub.test")
    lead.click("Verify it")
    assert lead.shows("could not prove who it is")
