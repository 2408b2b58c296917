"""Agents' runs in the real window: steps, folds, search, screenshots and runs side by side."""

import base64
import io
import json
import subprocess
import sys

import pytest
from driver import until
from PIL import Image
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QApplication

from annotator import Study
from annotator.display import plain_text
from annotator.gui import theme
from annotator.gui.viewers.cards import TextCard
from annotator.gui.viewers.transcript.card import RunCard
from annotator.gui.viewers.transcript.rows import RowKind
from annotator.model.commands import COMMANDS
from annotator.model.values import SLOTS

TASK = "Cancel my order."
LONG = "\n".join(f"row {number}" for number in range(1, 61))
PATCH = "--- a/x.py\n+++ b/x.py\n@@ -1 +1 @@\n-old\n+new\n"


def said(text, role="assistant"):
    return [{"role": role, "content": text}]


def call(name, result="ok", *, error=False, thinking="", **arguments):
    blocks = [{"type": "thinking", "thinking": thinking}] if thinking else []
    messages = said([*blocks, {"type": "tool_use", "id": name, "name": name, "input": arguments}])
    if result is not None:
        messages += said([{"type": "tool_result", "tool_use_id": name, "content": result, "is_error": error}], "user")
    return messages


def screenshot(color):
    data = io.BytesIO()
    Image.new("RGB", (900, 600), color).save(data, "PNG")
    source = {"type": "base64", "media_type": "image/png", "data": base64.b64encode(data.getvalue()).decode()}
    return [{"type": "image", "source": source}]


def many_steps(count, failing=()):
    return [one for n in range(1, count + 1) for one in call(f"tool{n}", f"result {n}", error=n in failing, n=n)]


@pytest.fixture
def rate(app, tmp_path):
    """Opens a packet with a task for each list of runs, and gives the stage."""

    def opened(*tasks, task=TASK, question=None):
        settings = {
            "fields": [{"name": "task"}],
            "outputs": {"kind": "chat", "show": {1: "one", 2: "pair"}.get(len(tasks[0]), "all")},
            "questions": [question or {"name": "done", "type": "choice", "about": "output", "options": ["yes", "no"]}],
            "plan": {"overlap": 1},
        }
        rows = [
            {"id": n, "task": task, "outputs": dict(zip("xyzabcdefghijk", runs, strict=False))}
            for n, runs in enumerate(tasks)
        ]
        (tmp_path / "runs.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
        with Study.create(tmp_path / "runs.study", settings, seed=1) as study:
            study.add(tmp_path / "runs.jsonl")
            study.assign(["r1"])
            app.rate(study)
        return app.screen.task_panel.stage

    return opened


def documents(view):
    return [view.row_layout.of(view.rows[index]).document for index, _ in view.on_screen()]


def on_screen(view):
    return "\n".join(document.toPlainText() for document in documents(view))


def badges(view):
    return [badge.text for index, _ in view.on_screen() if (badge := view.row_layout.of(view.rows[index]).badge)]


def point_in(view, text, *, end=False):
    for index, top in view.on_screen():
        laid_out = view.row_layout.of(view.rows[index])
        if text in laid_out.document.toPlainText():
            return QPointF(laid_out.box.right() - 2 if end else laid_out.box.left(), top + laid_out.box.top() + 8)
    raise AssertionError(f"{text!r} is not on screen")


def test_a_result_is_plain_text_and_a_reply_is_markdown(app, rate):
    view = rate([call("ls", "\x1b[31m# notes\x1b[0m **x** <b>", path="/tmp") + said("It is **done**.")]).card("A").view
    assert "path  /tmp" in on_screen(view)
    assert "# notes **x** <b>" in on_screen(view)
    assert "It is done." in on_screen(view)
    app.press("V")
    assert '"path": "/tmp"' in on_screen(view)
    assert "␛[31m# notes" in on_screen(view)
    assert "It is **done**." in on_screen(view)


def test_errors_refusals_and_missing_results_are_named(rate):
    refusal = [{"role": "assistant", "content": None, "refusal": "No."}]
    card = rate([call("rm", "denied", error=True) + call("ls", None) + refusal]).card("A")
    assert badges(card.view) == ["Error", "None recorded", "Refusal"]
    entries = [card.outline.steps.index(row).data(Qt.ItemDataRole.AccessibleTextRole) for row in range(3)]
    assert entries == ["Step 1 · rm · Error", "Step 2 · ls", "Step 3 · Reply · Refusal"]
    assert "denied" in card.view.accessibleDescription()


def test_long_parts_start_folded_with_their_size(app, rate):
    run = said("Be very good.", "system") + said(TASK, "user") + call("read", LONG, thinking="Let me look.")
    view = rate([run]).card("A").view
    for heading in ("System prompt · 3 words", "Reasoning · 3 words", "Result · 60 lines", "The same as “Task”"):
        assert heading in on_screen(view)
    for hidden in ("Be very good.", TASK, "Let me look.", "row 4"):
        assert hidden not in on_screen(view)
    app.press("Shift+O")
    assert "Let me look." in on_screen(view)
    assert "row 4" in on_screen(view)
    app.press("Shift+O")
    assert "Be very good." in on_screen(view)
    app.press("Shift+O")
    assert "Let me look." not in on_screen(view)
    app.drag(view.viewport(), point_in(view, "Reasoning"))
    assert "Let me look." in on_screen(view)
    assert "row 4" not in on_screen(view)


def test_folding_all_leaves_the_conversation(app, rate):
    view = rate([call("read", LONG) + said("Done.")]).card("A").view
    app.click("Unfold all")
    assert "row 4" in on_screen(view)
    app.click("Fold all")
    assert on_screen(view).split("\n") == ["Step 1 · read", "Step 2 · Assistant", "Done."]


def test_the_outline_follows_and_drives_the_steps(app, rate):
    card = rate([many_steps(40, failing=(7, 30))]).card("A")
    app.press("Shift+N Shift+N Shift+P")
    assert on_screen(card.view).startswith("Step 2 ")
    assert card.outline.currentIndex().row() == 1
    visited = []
    for _ in range(3):
        app.press("Shift+R")
        visited.append(card.view.step)
        assert "Error" in badges(card.view)
    assert visited == [7, 30, 7]
    app.drag(card.outline.viewport(), card.outline.visualRect(card.outline.steps.index(8)).center())
    assert on_screen(card.view).startswith("Step 9 ")
    bar = card.view.verticalScrollBar()
    bar.setValue(bar.maximum())
    assert on_screen(card.view).endswith("result 40")
    assert card.outline.currentIndex().row() == 39
    app.press("1 Enter")
    assert app.screen.session.progress.done == 1


def test_paging_passes_every_line_of_the_task_and_the_run(app, rate):
    stage = rate([many_steps(12)], task=LONG)
    view = stage.card("A").view
    assert stage.card("A").height() > 2 * stage.card(".task").height()
    seen = set()
    for _ in range(45):
        seen.update(on_screen(view).split("\n"))
        app.press("PgDown")
    assert stage.card(".task").view.scrolled == 1
    assert {f"result {n}" for n in range(1, 13)} <= seen


def test_find_counts_and_unfolds_matches_in_folded_parts(app, rate):
    run = call("first", f"{LONG}\n😀 Red Lamp") + many_steps(30) + call("last", thinking="A red **lamp**, then.")
    stage = rate([run])
    view = stage.card("A").view
    app.press("Ctrl+F")
    app.type("red lamp")
    assert stage.finder.count.text() == "1 of 2"
    assert "Red Lamp" in on_screen(view)
    app.press("Enter")
    assert "A red lamp, then." in on_screen(view)
    assert view.step == 32
    assert len(view.folds) == 1  # The first result is folded again.
    app.press("Esc Esc")
    assert "A red lamp, then." in on_screen(view)


def test_only_what_is_on_screen_of_a_huge_line_is_laid_out(app, rate):
    line = "0123456789" * 100_000 + "needle"
    view = rate([call("dump", line)]).card("A").view
    app.press("Ctrl+F")
    app.type("needle")
    assert on_screen(view).endswith("needle")
    assert len(on_screen(view)) < 10_000
    app.press("Esc Esc")
    app.drag(view.viewport(), QPointF(200, 60))
    app.press("Ctrl+A Ctrl+C")
    assert QApplication.clipboard().text().endswith(f"\n{line}")


def test_text_is_selected_across_rows_and_a_step_is_copied_whole(app, rate):
    view = rate([call("read", "short", path="a.txt") + call("more", LONG)]).card("A").view
    app.drag(view.viewport(), point_in(view, "a.txt"), point_in(view, "short", end=True))
    app.press("Ctrl+C")
    assert QApplication.clipboard().text() == "path  a.txt\nResult\nshort"
    app.press("Shift+N Shift+Y")
    assert QApplication.clipboard().text().endswith(LONG)


def test_screenshots_show_inline_and_enlarge(app, rate):
    card = rate([call("look", screenshot("red")) + call("again", screenshot("blue"))]).card("A")
    view = card.view
    index, top = next(entry for entry in view.on_screen() if view.rows[entry[0]].kind is RowKind.IMAGE)
    inside = view.row_layout.of(view.rows[index]).box.topLeft() + QPointF(20, top + 20)
    until(lambda: view.viewport().grab().toImage().pixelColor(inside.toPoint()) == QColor("red"))
    app.drag(view.viewport(), inside)
    assert card.enlarged.image.size().toTuple() == (900, 600)
    app.press("I")
    assert card.enlarged.zoom > 1
    app.press("Shift+N")
    assert card.enlarged.image.pixelColor(0, 0) == QColor("blue")
    app.press("Esc")
    assert view.isVisible()
    assert view.step == 2
    app.press("I 1 Enter")
    assert app.screen.session.progress.done == 1


def test_a_patch_is_coloured_and_arabic_runs_from_the_right(rate):
    view = rate([call("apply", "لم يتم العثور على الطلب", patch=PATCH)]).card("A").view
    blocks = {
        block.text(): block.blockFormat()
        for document in documents(view)
        for block in map(document.findBlockByNumber, range(document.blockCount()))
    }
    assert blocks["+new"].background().color() == QColor(theme.colors().added_soft)
    assert blocks["-old"].background().color() == QColor(theme.colors().removed_soft)
    assert blocks["لم يتم العثور على الطلب"].layoutDirection() == Qt.LayoutDirection.RightToLeft


def test_text_size_and_theme_keep_the_place(app, rate):
    view = rate([many_steps(20)]).card("A").view
    app.press("Shift+N Shift+N")
    height = documents(view)[0].size().height()
    app.press("Ctrl+= Ctrl+= Ctrl+=")
    assert documents(view)[0].size().height() > height
    app.window.run("theme_dark")
    app.settle()
    colors = view.row_layout.look.colors
    app.window.run("theme_light")
    assert colors is theme.DARK
    assert on_screen(view).startswith("Step 3 ")


def test_runs_side_by_side_are_stepped_on_their_own(app, rate):
    stage = rate([many_steps(9), many_steps(9)], question={"name": "better", "type": "pairwise"})
    first = stage.card("A")
    second = stage.card("B")
    app.press("Shift+N B Shift+N Shift+N")
    assert (first.view.step, second.view.step) == (2, 3)
    assert (first.property("active"), second.property("active")) == (False, True)
    app.drag(first.view.viewport(), point_in(first.view, "result 2"))
    app.press("Shift+P")
    assert (first.view.step, second.view.step) == (1, 3)
    assert (first.property("active"), second.property("active")) == (True, False)
    assert first.outline.width() < first.width() / 4


def test_enter_submits_after_the_clicked_run_was_hidden(app, rate):
    stage = rate([many_steps(2), many_steps(3)], question={"name": "better", "type": "pairwise"})
    view = stage.card("B").view
    app.drag(view.viewport(), point_in(view, "result 1"))
    app.press("T")
    assert not view.isVisible()
    app.press("1 Enter")
    assert app.screen.session.progress.done == 1


def test_reading_another_run_does_not_move_the_answer(app, rate):
    stage = rate([many_steps(9)] * 3)
    other = stage.card("C")
    app.drag(other.view.viewport(), point_in(other.view, "result 1"))
    assert stage.card("A").property("active")
    app.press("1")
    assert [cell.slot for cell in app.screen.session.draft.values] == ["A"]


def test_a_run_without_calls_gets_the_viewer_of_the_other(rate):
    stage = rate([many_steps(1), said("No tools.")])
    assert [type(stage.card(slot)) for slot in "AB"] == [RunCard, RunCard]


def test_a_plain_chat_keeps_its_look_even_if_it_quotes_a_call(app, rate):
    stage = rate([said("Hi.", "user") + said('{"a":1,"calls":[]}')])
    assert type(stage.card("A")) is TextCard
    assert "Steps" not in app.menus()


def test_plain_chats_and_chats_with_reasoning_follow_each_other(app, rate):
    plain = [said("One."), said("Two.")]
    reasoned = [[{"role": "assistant", "content": text, "reasoning_content": "Hm."}] for text in ("One.", "Two.")]
    stage = rate(plain, reasoned, plain, reasoned, question={"name": "better", "type": "pairwise"})
    viewers = []
    for _ in range(4):
        viewers.append(type(stage.card("B")))
        app.press("V 1 Enter")
    assert viewers.count(TextCard) == 2
    assert viewers.count(RunCard) == 2


def test_a_long_system_prompt_is_folded_in_a_run_without_calls(app, rate):
    view = rate([[{"role": "system", "content": "Follow the policy. " * 100}, *said("I cannot help.")]]).card("A").view
    assert "I cannot help." in on_screen(view)
    assert "Follow the policy" not in on_screen(view)


def test_the_next_task_starts_at_its_top_with_its_own_folds(app, rate):
    view = rate([call("read", LONG) + many_steps(9)], [call("read", LONG) + many_steps(8)]).card("A").view
    app.press("Shift+Z Shift+N Shift+N 1 Enter")
    assert view.step == 1
    assert "row 3 …" in on_screen(view)


def test_every_command_keeps_a_key_of_its_own_beside_any_number_of_slots(app):
    keymap = app.window.shell.keymap
    keymap.remap("find", "F5")
    with_keys = [name for name in COMMANDS if keymap.key(name)]
    for count in range(len(SLOTS) + 1):
        keymap.set_slots(SLOTS[:count])
        assert [keymap.command(keymap.key(name)) for name in with_keys] == with_keys
        assert not any(map(keymap.command, SLOTS[:count]))


def test_the_printed_key_goes_to_the_next_step_among_14_runs(app, rate):
    stage = rate([many_steps(3) + said(f"Run {number}") for number in range(14)])
    assert stage.texts.runs.buttons["next_step"].key == "F4"
    app.press("F4")
    assert stage.card("A").view.step == 2
    app.press("Shift+N F4")
    assert app.screen.task_panel.note.hasFocus()
    assert stage.card("A").view.step == 3


@pytest.mark.parametrize("value", [1, -2.5, 1e30, True, None, [1, 2], {}, {"a": 1}, [[1]], "1", ""])
def test_a_string_never_reads_as_the_value_that_it_spells(value):
    spelled = plain_text.readable(value)
    assert json.loads(plain_text.readable(spelled)) == spelled


def test_the_argument_table_tells_a_string_from_a_number(rate):
    view = rate([call("pay", a="1", b=1, c={"ok": "true", "on": True}, d="1 apple")]).card("A").view
    assert 'a  "1"\nb  1\n' in on_screen(view)
    assert 'ok: "true"' in on_screen(view)
    assert "on: true" in on_screen(view)
    assert "d  1 apple" in on_screen(view)


def test_nested_arguments_read_without_json_punctuation():
    value = {"flights": [{"code": "a\nb", "no": 1}], "none": None, "tags": ["x", "y"], "text": ""}
    assert plain_text.readable(value).split("\n") == [
        "flights:",
        "  - code:",
        "      a",
        "      b",
        "    no: 1",
        "none: null",
        'tags: ["x", "y"]',
        'text: ""',
    ]


@pytest.mark.parametrize("text", ["", "a", "\n" * 100, "x" * 5000, "word " * 999, ("y" * 2000 + "\n") * 3, LONG])
def test_the_pieces_of_a_text_lose_only_the_line_ends_between_them(text):
    joined = ""
    for start, end in plain_text.pieces(text):
        assert end - start <= 2000
        joined += "\n" * (start - len(joined)) + text[start:end]
    assert joined == text


def test_the_raters_screen_starts_without_the_viewer():
    code = "import sys, annotator.gui.window, annotator.gui.rater.screen; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "annotator.gui.viewers.stage" in loaded
    assert "annotator.gui.viewers.transcript" not in loaded
