"""Nothing that a page has acknowledged is lost: in a crash, in a second tab, in another browser or a later page."""

import os
import signal
import sys
from contextlib import suppress

import pytest
from pages import CONTEXT, RaterPage, launch_options, page_of, work_in
from playwright.sync_api import Error
from studies import LABEL, make_study, text_items, text_settings

COMMENT = {"name": "comment", "type": "text"}
GOLD = {"id": "g", "text": "Gold", "gold": {"label": "cat"}}
ABORT_WRITES = """
    const put = IDBObjectStore.prototype.put;
    IDBObjectStore.prototype.put = function (...given) {
        const request = put.apply(this, given);
        if (window.isFull) queueMicrotask(() => { try { this.transaction.abort(); } catch {} });
        return request;
    };
"""
PRESS_AT_ONCE = """keys => keys.forEach(key => document.activeElement.dispatchEvent(
    new KeyboardEvent("keydown", { key: key.replace("Ctrl+", ""), ctrlKey: key.startsWith("Ctrl+"), bubbles: true })
))"""
READ_EVERY_STORE = """async () => {
    const done = request => new Promise(resolve => request.onsuccess = () => resolve(request.result));
    const asText = (_, value) => value instanceof ArrayBuffer ? new TextDecoder().decode(value) : value;
    const read = async ({ name }) => {
        const database = await done(indexedDB.open(name));
        const records = await done(database.transaction("records").objectStore("records").getAll());
        return records.map(record => name + JSON.stringify(record, asText));
    };
    return (await Promise.all((await indexedDB.databases()).map(read))).flat();
}"""


def study_of(folder, count=4, question=LABEL, raters=("r1",)):
    return make_study(folder, text_settings(question, overlap=len(raters)), text_items(count), raters)


def answers_in(page):
    return [value for one in work_in(page.save_return())["judgments"] for value in one["answers"].values()]


def two_batches(folder):
    """Return a study with consent and practice, and its rater's first two pages."""
    settings = text_settings(overlap=1, practice=1, pass_mark=1) | {"intake": {"consent": "You can stop."}}
    study = make_study(folder, settings, [GOLD, *text_items(3)], ["r1"])
    study.post.limits(max_tasks=2)
    return study, *study.post.send(folder / "out", browser=True).paths


@pytest.mark.skipif(sys.platform != "linux", reason="It kills processes with SIGKILL.")
def test_killing_the_browser_loses_nothing(playwright, tmp_path):
    study = study_of(tmp_path)
    path = page_of(study, "r1")

    def start_browser():
        return playwright.chromium.launch_persistent_context(tmp_path / "profile", **launch_options() | CONTEXT)

    context = start_browser()
    processes = context.browser.new_browser_cdp_session()
    page = RaterPage(context.new_page(), path).start()
    started = processes.send("SystemInfo.getProcessInfo")["processInfo"]
    page.press("1", "Enter", "2", "Enter", "3", "Enter")
    for process in started:
        with suppress(ProcessLookupError):
            os.kill(process["id"], signal.SIGKILL)
    with suppress(Error):
        context.close()

    with start_browser() as context:
        page = RaterPage(context.new_page(), path).start()
        assert "3 of 4 done" in page.text
        assert "3 to send" in page.text
        study.collect(page.press("1", "Enter").save_return())
    assert sorted(study.judgments().value) == ["bird", "cat", "cat", "dog"]


def test_a_draft_comes_back_and_is_in_no_return(tab, tmp_path):
    page = RaterPage(tab, page_of(study_of(tmp_path), "r1")).start().press("2", "n").type("half a thought")
    assert "thought" not in page.save_return().read_text(encoding="utf-8")  # Ctrl+S works in a text box.
    page.open().start().press("Enter")
    (judgment,) = work_in(page.save_return())["judgments"]
    assert (judgment["answers"], judgment["note"]) == ({"label": "dog"}, "half a thought")


def test_keys_that_come_during_a_commit_go_to_the_next_task(tab, tmp_path):
    page = RaterPage(tab, page_of(study_of(tmp_path), "r1")).start()
    tab.evaluate(PRESS_AT_ONCE, ["1", "Enter", "2", "Enter", "3", "Enter"])
    assert answers_in(page.settle()) == ["cat", "dog", "bird"]


def test_text_that_is_typed_during_a_commit_goes_into_the_next_box(tab, tmp_path):
    page = RaterPage(tab, page_of(study_of(tmp_path, question=COMMENT), "r1")).start().type("one")
    tab.evaluate(PRESS_AT_ONCE, ["Ctrl+Enter", *"so 2x", "Backspace", "Ctrl+Enter"])
    assert answers_in(page.settle()) == ["one", "so 2"]


def test_a_failed_commit_keeps_the_task_and_the_earlier_work_can_be_saved(tab, tmp_path):
    tab.add_init_script(ABORT_WRITES)
    page = RaterPage(tab, page_of(study_of(tmp_path), "r1")).start().press("1", "Enter", "2")
    shown = tab.inner_text(".stage")
    tab.evaluate("window.isFull = true")
    tab.evaluate(PRESS_AT_ONCE, ["Enter", "3"])
    assert "could not store" in page.settle().notice
    assert tab.inner_text(".stage") == shown
    assert answers_in(page) == ["cat"]
    tab.evaluate("window.isFull = false")
    assert answers_in(page.press("Enter")) == ["cat", "dog"]


@pytest.mark.parametrize(
    "refusal", ["delete window.indexedDB", f"{ABORT_WRITES} window.isFull = true"], ids=["none", "full"]
)
def test_a_browser_that_stores_nothing_is_named_before_the_first_task(tab, tmp_path, refusal):
    tab.add_init_script(refusal)
    page = RaterPage(tab, page_of(study_of(tmp_path), "r1"))
    assert page.screen == "opening"
    assert "This browser stores nothing" in page.text
    assert "Not saved" in page.start().press("1", "Enter").text
    assert answers_in(page) == ["cat"]


def test_closing_warns_only_while_work_is_in_no_return(tab, tmp_path):
    warnings = []
    tab.on("dialog", lambda dialog: (warnings.append(dialog.type), dialog.accept()))
    page = RaterPage(tab, page_of(study_of(tmp_path), "r1")).start().press("1", "Enter")
    assert "1 to send" in page.open().text
    assert warnings == ["beforeunload"]
    page.save_return()
    assert "to send" not in page.open().text
    assert warnings == ["beforeunload"]


def test_a_second_tab_waits_and_takes_over(tab, tmp_path):
    study = study_of(tmp_path)
    first = RaterPage(tab, page_of(study, "r1")).start().press("1", "Enter")
    study.collect(first.save_return())
    second = RaterPage(tab.context.new_page(), first.path).press("Enter", "3", "Enter")
    assert "open in another tab" in second.text
    first.press("2", "Enter")
    tab.close()
    second.tab.wait_for_selector("[data-screen=opening]")
    second.settle().start().press("1", "Enter")
    assert answers_in(second) == ["cat", "dog", "cat"]
    assert str(study.collect(second.save_return())).endswith("2 new judgments from r1.")


def test_two_raters_on_one_computer_do_not_mix(tab, tmp_path):
    study = study_of(tmp_path, raters=("r1", "r2"))
    first = RaterPage(tab, page_of(study, "r1")).start().press("1", "Enter")
    second = RaterPage(tab.context.new_page(), page_of(study, "r2")).start().press("2", "Enter", "3")
    assert (answers_in(first), answers_in(second)) == (["cat"], ["dog"])


def test_another_local_file_can_read_nothing_of_the_work_or_the_ids(tab, tmp_path):
    study = make_study(tmp_path, text_settings(overlap=1, practice=1), [GOLD, *text_items(2)], ["r1"])
    page = RaterPage(tab, page_of(study, "r1")).start().press("2", "Enter", "Enter", "3", "n").type("my remark")
    returned = page.press("Control+Enter").save_return()
    work = work_in(returned)
    assert work["judgments"][1]["note"] == "my remark"
    assert "cat" not in str(work["lessons_read"])
    (tmp_path / "other.html").write_text("<p>Another file</p>")
    other = tab.context.new_page()
    other.goto((tmp_path / "other.html").as_uri())
    records = other.evaluate(READ_EVERY_STORE)
    assert len(records) > 3
    secrets = ("my remark", "label", "bird", work["rater"], work["study"], work["stamp"]["id"])
    assert [secret for secret in secrets if secret in "".join(records)] == []


def test_joining_the_stored_records_loses_nothing(tab, tmp_path):
    page = RaterPage(tab, page_of(study_of(tmp_path), "r1")).start().press("1", "Enter", "2", "Enter", "3", "n")
    page.type("x" * 320).press("Control+Enter", "1").save_return()
    assert len(tab.evaluate(READ_EVERY_STORE)) < 100
    assert answers_in(page.open().start().press("Enter")) == ["cat", "dog", "bird", "cat"]


def test_another_browser_goes_on_from_a_return_as_the_same_copy(new_tab, tmp_path):
    study = study_of(tmp_path)
    first = RaterPage(new_tab(), page_of(study, "r1")).start().press("1", "Enter", "2", "Enter")
    returned = first.save_return()
    stamp = work_in(returned)["stamp"]
    assert stamp["fresh"]
    study.collect(returned)
    second = RaterPage(new_tab(), first.path).load_return(returned).load_return(returned)
    assert "2 of 4 done" in second.text
    assert "to send" not in second.text
    second.start().press("Control+z", "3", "Enter")
    returned = second.save_return()
    assert work_in(returned)["stamp"] == stamp
    assert str(study.collect(returned)).endswith("1 revision from r1.")


def test_a_return_can_be_dropped_on_the_page(new_tab, tmp_path):
    first = RaterPage(new_tab(), page_of(study_of(tmp_path), "r1")).start().press("1", "Enter")
    second = RaterPage(new_tab(), first.path)
    dropped = second.tab.evaluate_handle(
        "text => { const data = new DataTransfer(); data.items.add(new File([text], 'r1.packet')); return data; }",
        first.save_return().read_text(encoding="utf-8"),
    )
    second.tab.dispatch_event("main", "drop", {"dataTransfer": dropped})
    assert "1 of 4 done" in second.settle().text


def test_a_file_that_is_not_this_raters_return_is_refused(new_tab, tmp_path):
    study = study_of(tmp_path, raters=("r1", "r2"))
    others = RaterPage(new_tab(), page_of(study, "r2")).start().press("1", "Enter").save_return()
    changed = tmp_path / "changed.packet"
    changed.write_bytes(others.read_bytes().replace(b'"cat"', b'"dog"'))
    page = RaterPage(new_tab(), page_of(study, "r1"))
    assert "another rater" in page.load_return(others).notice
    assert "damaged" in page.load_return(changed).notice
    assert "not a file that this page saved" in page.load_return(page.path).notice
    assert answers_in(page) == []


def test_a_later_batch_asks_for_nothing_twice_and_returns_the_earlier_work(tab, tmp_path):
    study, first, second = two_batches(tmp_path)
    page = RaterPage(tab, first).press("1", "Enter", "Enter", "1", "Enter", "Enter", "2", "Enter")
    assert "This batch is done" in page.text
    later = RaterPage(tab.context.new_page(), second)
    tab.close()
    later.tab.wait_for_selector("[data-screen=opening]")
    later.settle().start().press("3", "Enter")
    assert answers_in(later) == ["cat", "dog", "bird"]
    assert "3 new judgments" in str(study.collect(later.save_return()))


@pytest.mark.parametrize(("practice_key", "screen"), [("1", "opening"), ("2", "ending")])
def test_a_later_batch_in_an_empty_browser_needs_the_earlier_practice(new_tab, tmp_path, practice_key, screen):
    _, first, second = two_batches(tmp_path)
    returned = RaterPage(new_tab(), first).press("1", "Enter", "Enter", practice_key, "Enter").save_return()
    later = RaterPage(new_tab(), second)
    assert later.screen == "consent"
    assert "none of your earlier work" in later.text
    assert "The practice comes first" in later.press("1", "Enter").text
    assert not work_in(later.save_return(tmp_path))["stamp"]["fresh"]
    assert later.load_return(returned).screen == screen


def test_a_later_page_carries_the_collected_consent_and_practice(new_tab, tmp_path):
    study, first, _ = two_batches(tmp_path)
    page = RaterPage(new_tab(), first).press("1", "Enter", "Enter", "1", "Enter", "Enter")
    study.collect(page.save_return())
    study.publish_guideline("# Another\n")
    later = RaterPage(new_tab(), study.post.send(tmp_path / "later", browser=True).paths[0]).start()
    assert later.screen == "task"
    assert "Practice" not in later.text
    assert str(study.collect(later.press("2", "Enter").save_return())).endswith("1 new judgment from r1.")
