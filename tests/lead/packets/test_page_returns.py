"""Collecting the return that a page saves. Nothing in it is trusted."""

import codecs
import json

import pytest
from page_files import save_return, work_on
from studies import make_study, text_items, text_settings

from annotator import AnnotatorError, Packet
from annotator.browser import return_file

CAT = {"label": "cat"}


@pytest.fixture
def study(tmp_path):
    return make_study(tmp_path, text_settings(), text_items(3), ["r1", "r2"])


@pytest.fixture
def page(study, tmp_path):
    return study.packets(tmp_path / "out", browser=True)[0]


@pytest.fixture
def returned(page, tmp_path):
    return save_return(tmp_path / "back" / "r1.return.packet", work_on(page, CAT))


def test_a_return_is_taken_once_with_all_that_its_judgments_say(study, page, tmp_path):
    work = work_on(page, CAT, 1)
    work["judgments"][0] |= {"flags": ["unsure"], "note": "<b>é\u2028😀</b>"}
    path = save_return(tmp_path / "anything.bin", work)
    assert [study.collect(path).new for _ in range(2)] == [1, 0]
    (row,) = study.rows("judgments")
    assert (row["rater"], row["value"], row["note"], row["seconds"]) == ("r1", "cat", "<b>é\u2028😀</b>", 2.5)
    assert "unsure" in row["flags"]
    assert [delivery.opened for delivery in study.post.delivered()] == [1, 0]


@pytest.mark.parametrize("name", ["r1.return (2).packet", "r1.return.packet.txt"])
def test_a_folder_gives_up_its_returns_and_its_pages_are_passed_by(study, page, returned, name):
    returned.rename(page.parent / name)
    assert [receipt.new for receipt in study.collect(page.parent).receipts] == [3]


def test_a_watched_folder_takes_a_return_once_it_is_whole(study, returned):
    whole = returned.read_bytes()
    returned.write_bytes(whole[:-40])
    study.post.look(returned.parent)
    assert study.post.look(returned.parent).refused
    returned.write_bytes(whole)
    study.post.look(returned.parent)
    assert study.post.look(returned.parent).new == 3


def test_a_byte_order_mark_and_windows_line_endings_do_no_harm(study, returned):
    returned.write_bytes(codecs.BOM_UTF8 + returned.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    assert study.collect(returned).new == 3


def test_two_people_who_used_one_page_are_noticed(study, page, returned, tmp_path):
    study.collect(returned)
    (receipt,) = study.collect(save_return(tmp_path / "second.packet", work_on(page, CAT))).receipts
    assert receipt.second_copy


def with_last(**changes):
    return lambda work: work | {"judgments": [*work["judgments"][:-1], work["judgments"][-1] | changes]}


def on_a_foreign_task(work):
    return with_last(task="f" * 20)(work) | {"tasks": work["tasks"] | {"f" * 20: "0" * 24}}


BAD_CONTENT = [
    (lambda work: [work], "not an object"),
    (lambda work: work | {"judgments": {}}, "`judgments`"),
    (lambda work: work | {"judgments": [3]}, "judgment 1"),
    (lambda work: work | {"cover": {}}, "cover"),
    (lambda work: work | {"cover": work["cover"] | {"follows": 9}}, "cover"),
    (lambda work: work | {"deliveries": [[]]}, "id of a page"),
    (lambda work: work | {"stamp": {"id": 1}}, "stamp"),
    (lambda work: work | {"guidelines": {"one": "a"}}, "guideline"),
    (lambda work: work | {"lessons_read": {"a": 1}}, "lesson"),
    (lambda work: work | {"former_stamps": [1]}, "former stamp"),
    (lambda work: work | {"intakes": [{"id": "a"}]}, "intake form 1"),
    (lambda work: work | {"study": "0" * 20}, "another study"),
    (lambda work: work | {"rater": "0" * 20}, "not known"),
    (lambda work: work | {"tasks": {}}, "fingerprint"),
    (lambda work: work | {"tasks": dict.fromkeys(work["tasks"], "0" * 24)}, "other than what was sent"),
    (lambda work: work | {"judgments": work["judgments"] * 2}, "same id"),
    (on_a_foreign_task, "never offered"),
    (with_last(answers={"label": "fish"}), "never offered"),
    (with_last(answers={"label": ["cat"]}), "never offered"),
    (with_last(answers={"not_applicable": True}), "never offered"),
    (with_last(answers=CAT | {"": 3}), "without a name"),
    (with_last(skipped=True), "never offered"),
    (with_last(skipped=0), "`skipped`"),
    (with_last(revision=2), "never offered"),
    (with_last(revision=10**30), "`revision`"),
    (with_last(form_version=-1), "cannot be read"),
    (with_last(id=""), "id of judgment 3"),
    (with_last(flags=["unsure bad_item"]), "flag"),
    (with_last(flags=[{}]), "flag"),
    (with_last(guideline=7), "guideline"),
    (with_last(seconds=-1), "never offered"),
    (with_last(seconds=float("nan")), "NaN"),
    (with_last(note="\ud83d"), "surrogate"),
    (with_last(answers={"label": json.loads("[" * 50 + "]" * 50)}), "nested"),
    (lambda work: "[" * 200_000, "nested"),
    (lambda work: json.dumps(work).replace("2.5", "1e999"), "infinite"),
    (lambda work: json.dumps(work).replace('"note"', '"note": "", "note"'), "twice"),
    (lambda work: json.dumps(work)[:-9], "JSON"),
]


def test_a_return_that_no_page_saved_is_refused_with_its_fault_and_nothing_is_taken(study, page, tmp_path):
    for spoil, fault in BAD_CONTENT:
        path = save_return(tmp_path / "r1.return.packet", spoil(work_on(page, CAT)))
        (receipt,) = study.collect(path).receipts
        assert fault in (receipt.refusal or "")
        assert str(path) in receipt.refusal
    assert not list(study.rows("judgments"))


def test_a_file_that_is_cut_off_changed_newer_or_huge_is_refused(study, returned, monkeypatch):
    whole = returned.read_bytes()
    spoilt = {
        whole[:30]: "not whole",
        whole[:-20]: "not whole",
        whole.replace(b"cat", b"dog"): "changed",
        whole.replace(b'return":1', b'return":2'): "newer",
        whole + b" " * 10**6: "more than 1 MB",
    }
    monkeypatch.setattr(return_file, "MOST_BYTES", 10**6)
    for data, fault in spoilt.items():
        returned.write_bytes(data)
        assert fault in study.collect(returned).receipts[0].refusal
    assert not list(study.rows("judgments"))


def test_a_lead_who_is_handed_the_page_is_told_to_ask_for_the_return(study, page):
    assert "send the return" in study.collect(page).receipts[0].refusal
    with pytest.raises(AnnotatorError, match="send the return"):
        study.rescue(page)


def test_opening_a_page_or_its_return_as_a_packet_says_what_it_is(page, returned):
    with pytest.raises(AnnotatorError, match="page for rating in a browser"):
        Packet.open(page)
    with pytest.raises(AnnotatorError, match="return from a browser page"):
        Packet.open(returned)


def test_rescue_collects_a_sound_return_and_asks_for_a_damaged_one_again(study, returned):
    assert study.rescue(returned).new == 3
    returned.write_bytes(returned.read_bytes()[:-20])
    with pytest.raises(AnnotatorError, match="save it again"):
        study.rescue(returned)


def test_erasing_a_rater_lists_their_page_and_return_and_forgets_their_choice(study, page, returned):
    study.post.use_browser(False, rater="r1")
    study.collect(returned)
    rater_id = work_on(page, CAT)["rater"]
    erasure = study.record.erase_rater("r1")
    assert {copy.path.name for copy in erasure.copies if copy.kind == "packet"} == {"r1.html", "r1.return.packet"}
    assert b"r1.html" not in study.path.read_bytes()
    assert f"browser {rater_id}".encode() not in study.path.read_bytes()
    assert "erased" in study.collect(returned).receipts[0].refusal


def test_erasing_an_item_lists_only_the_pages_that_show_it(study, tmp_path):
    study.post.limits(max_tasks=1)
    pages = study.post.send(tmp_path / "out", rater="r1", browser=True).paths
    showing = [page for page in pages if "Text 2" in page.read_text(encoding="utf-8")]
    erasure = study.record.erase_items("q2", dry_run=True)
    assert [copy.path for copy in erasure.copies if copy.kind == "packet"] == showing


def test_the_report_says_how_many_raters_were_sent_pages(study, returned):
    study.collect(returned)
    assert "1 of 1 rater as an offline page" in study.report().methods
