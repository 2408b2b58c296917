"""Packets that go out as pages for the browser: the choice, names, limits, later pages and refusals."""

from itertools import permutations

import numpy as np
import pytest
from click.testing import CliRunner
from page_files import block, open_ids, save_return, task_ids, work_on
from PIL import Image
from studies import SYSTEMS, add_items, make_study, output_items, output_settings, rate, text_items, text_settings

from annotator import AnnotatorError, InputError, Packet
from annotator.base.errors import FileError
from annotator.cli import main
from annotator.lead.packets import outbox

CAT = {"label": "cat"}


@pytest.fixture
def study(tmp_path):
    return make_study(tmp_path, text_settings(), text_items(5), ["r1", "r2"])


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def names(sent):
    return [path.name for path in sent.paths]


def in_browser(study):
    return [delivery.rater for delivery in study.post.delivered() if delivery.browser]


def add_one_item(study):
    add_items(study, text_items(1, study.status().items + 1))
    study.assign()


def collect_work(study, page, count=None):
    return study.collect(save_return(page.parent / "back" / "r1.return.packet", work_on(page, CAT, count)))


def run(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments])


def test_a_mixed_team_is_written_in_one_go_and_each_rater_keeps_their_form(study, out):
    study.post.use_browser(rater="r2")
    assert names(study.post.send(out)) == ["r1.packet", "r2.html"]
    add_one_item(study)
    assert names(study.post.send(out, update=True)) == ["r1.update-2.packet", "r2.update-2.html"]
    assert study.post.send(out, update=True).notices == ["Nothing is new for anyone."]


def test_a_choice_for_everyone_holds_for_a_rater_who_joins_later_but_not_for_a_judge(study, out):
    study.post.use_browser(False, rater="r1")
    study.post.use_browser()
    study.assign(["r1", "r2", "r3"])
    assert [path.name for path in study.packets(out)] == ["r1.html", "r2.html", "r3.html"]
    with Packet.open(study.judge_packet("model", out / "model.packet")) as packet:
        assert len(list(packet.tasks())) == 5


def test_the_command_line_chooses_by_option_or_by_ending_and_has_a_way_back(study, out):
    assert run("packet", study.path, "--rater", "r1", "-o", out / "mine.html").exit_code == 0
    assert len(task_ids(out / "mine.html")) == 5
    assert in_browser(study) == ["r1"]
    assert run("packet", study.path, "-o", out, "--browser").exit_code == 0
    assert in_browser(study) == ["r1", "r2"]
    assert run("packet", study.path, "-o", out, "--rater", "r2", "--app").exit_code == 0
    assert in_browser(study) == ["r1"]


@pytest.mark.parametrize(
    "options",
    [
        "-o all.html",
        "-o r1.packet --rater r1 --browser",
        "-o r1.html --rater r1 --app",
        "-o out --expert e1 --browser",
        "-o e1.html --expert e1",
        "-o m.packet --judge m --browser",
        "-o m.html --judge m",
    ],
)
def test_a_page_that_makes_no_sense_is_refused_and_nothing_changes(study, tmp_path, monkeypatch, options):
    (empty := tmp_path / "empty").mkdir()
    monkeypatch.chdir(empty)
    result = run("packet", study.path, *options.split())
    assert result.exit_code in (1, 2)
    assert any(word in result.output for word in ("page", "browser"))
    assert not list(empty.iterdir())
    assert in_browser(study) == []


def test_a_page_names_no_system(tmp_path):
    study = make_study(tmp_path, output_settings(), output_items(2), ["r1", "r2"])
    text = study.packet("r1", tmp_path / "r1.html").read_text(encoding="utf-8")
    assert "Answer 1 by x" in text
    assert [system for system in SYSTEMS if system in text] == []


def test_no_page_is_written_while_a_leak_is_open(tmp_path, out):
    study = make_study(tmp_path, output_settings(), output_items(1), ["r1", "r2"])
    add_items(study, [{"id": "q9", "prompt": "Who?", "outputs": {one: f"I am {one}." for one in SYSTEMS}}])
    with pytest.raises(AnnotatorError, match="No task goes out"):
        study.packets(out, browser=True)
    assert not out.exists()


def test_a_later_page_has_all_open_tasks_and_the_collected_work(study, out):
    (first,) = study.post.send(out, rater="r1", browser=True).paths
    collect_work(study, first, 2)
    add_one_item(study)
    (later,) = study.post.send(out, rater="r1", update=True).paths
    assert task_ids(later)[:5] == task_ids(first)
    assert len(open_ids(later)) == 4
    assert [block(page, "study")["is_later"] for page in (first, later)] == [False, True]


def test_pages_that_are_up_to_date_are_not_written_again(study, out):
    study.post.limits(max_tasks=3)
    first = study.post.send(out, rater="r1", browser=True)
    again = study.post.send(out, rater="r1")
    assert again.paths == first.paths
    assert all(file.already_there for file in again.files)
    collect_work(study, first.paths[0], 1)
    assert names(study.post.send(out, rater="r1")) == ["r1.update-3.html", "r1.batch-4.html"]


def test_batches_share_out_the_open_tasks_and_leave_out_collected_ones_that_do_not_fit(study, out):
    study.post.limits(max_tasks=2)
    sent = study.post.send(out, rater="r1", browser=True)
    assert names(sent) == ["r1.html", "r1.batch-2.html", "r1.batch-3.html"]
    assert len({task for page in sent.paths for task in task_ids(page)}) == 5
    assert [block(page, "study")["cover"]["more"] for page in sent.paths] == [True, True, False]
    for page in sent.paths[:2]:
        assert not collect_work(study, page).receipts[0].second_copy
    (later,) = study.post.send(out, rater="r1").paths
    assert (len(task_ids(later)), len(open_ids(later))) == (2, 1)
    assert block(later, "study")["finished_elsewhere"] == 3
    assert study.post.send(out, rater="r1", update=True).paths == []


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_batches_from_separate_stores_are_one_copy_in_any_order_and_a_second_person_is_noticed(study, out, order):
    study.post.limits(max_tasks=2)
    pages = study.post.send(out, rater="r1", browser=True).paths
    assert sum(collect_work(study, pages[number]).new for number in order) == 5
    assert study.seats.undecided() == []
    collect_work(study, pages[0], 1)
    assert [shared.copy.also_in_earlier for shared in study.seats.undecided()] == [1]


def test_a_first_page_that_overlaps_the_work_in_a_later_one_is_a_second_copy(study, out):
    (first,) = study.post.send(out, rater="r1", browser=True).paths
    add_one_item(study)
    (later,) = study.post.send(out, rater="r1", update=True).paths
    collect_work(study, later, 2)
    assert collect_work(study, first, 3).receipts[0].second_copy


def test_one_batch_at_a_time_goes_on_until_something_that_was_sent_changes(study, out):
    study.post.limits(max_tasks=2)
    (first,) = study.post.send(out, rater="r1", browser=True, batches=1).paths
    (second,) = study.post.send(out, rater="r1", update=True, batches=1).paths
    assert second.name == "r1.batch-2.html"
    assert not set(task_ids(first)) & set(task_ids(second))
    assert study.post.delivered()[0].unsent == 1
    study.publish_guideline("# Second")
    (third,) = study.post.send(out, rater="r1", update=True, batches=1).paths
    assert task_ids(third) == task_ids(first)
    assert study.post.delivered()[0].unsent == 3


def test_practice_stays_in_one_page_and_every_batch_has_its_results(tmp_path, out):
    items = [item | {"gold": CAT} for item in text_items(3)] + text_items(3, 4)
    study = make_study(tmp_path, text_settings(overlap=1, practice=3), items, ["r1"])
    study.post.limits(max_tasks=2)
    first, *_ = study.packets(out, browser=True)
    assert [entry["pass_mark"] is not None for entry in block(first, "queue")] == [True] * 3
    work = work_on(first, CAT)
    work["lessons_read"] = {entry["id"]: entry["lesson"] for entry in block(first, "queue")}
    study.collect(save_return(tmp_path / "r1.return.packet", work))
    later = study.packets(out)
    assert [len(open_ids(page)) for page in later] == [2, 1]
    for page in later:
        assert [result["score"] for result in block(page, "study")["earlier_practice"]] == [1, 1, 1]


def test_the_limit_in_megabytes_is_of_the_html_file_and_images_can_be_scaled(tmp_path, out):
    for number in range(5):
        pixels = np.random.default_rng(number).integers(0, 255, (300, 300, 3), dtype=np.uint8)
        Image.fromarray(pixels).save(tmp_path / f"{number}.png")
    settings = text_settings(overlap=1) | {"fields": [{"name": "photo", "kind": "image"}]}
    study = make_study(tmp_path, settings, [{"id": f"p{n}", "photo": f"{n}.png"} for n in range(5)], ["r1"])
    whole = study.packet("r1", tmp_path / "whole.html").stat().st_size
    limit = whole - 1000
    study.post.limits(max_megabytes=limit / 10**6)
    files = study.post.send(out).files
    assert [file.tasks for file in files] == [4, 1]
    assert all(file.size == file.path.stat().st_size <= limit for file in files)
    study.post.limits(max_pixels=100)
    assert [file.tasks for file in study.post.send(out).files] == [5]
    study.post.limits(max_megabytes=0.01)
    with pytest.raises(InputError, match="Raise the limit"):
        study.post.send(tmp_path / "tiny")
    assert not (tmp_path / "tiny").exists()


def test_a_rater_who_changes_form_gets_a_whole_packet_with_their_work(study, out):
    (path,) = study.post.send(out, rater="r1").paths
    with Packet.open(path) as packet:
        packet.submit(next(packet.tasks()), CAT)
    study.collect(path)
    (page,) = study.post.send(out, rater="r1", update=True, browser=True).paths
    assert (len(task_ids(page)), len(open_ids(page))) == (5, 4)
    collect_work(study, page, 2)
    (back,) = study.post.send(out, rater="r1", since=1, browser=False).paths
    assert ".full-3-" in back.name
    with Packet.open(back) as packet:
        assert len(list(packet.tasks())) == 2
        rate(packet, CAT)
    (receipt,) = study.collect(path).receipts
    assert (receipt.new, receipt.conflicts, receipt.second_copy) == (2, 0, "")


def test_a_page_replaces_only_the_studys_own_page_for_that_rater(study, tmp_path, out):
    page = study.packet("r1", out / "r1.html")
    study.packet("r1", page)
    with pytest.raises(FileError, match="Choose another name"):
        study.packet("r2", page)
    (out / "r2.html").write_text("<p>My notes</p>")
    with pytest.raises(FileError, match="Choose another name"):
        study.packet("r2", out / "r2.html")
    assert names(study.post.send(out, rater="r2", browser=True)) == ["r2.update-1.html"]
    assert (out / "r2.html").read_text() == "<p>My notes</p>"
    other = make_study(tmp_path, text_settings(), text_items(1), ["r1", "r2"], name="other")
    with pytest.raises(FileError, match="another study"):
        other.packets(out, browser=True)


def test_a_page_that_cannot_take_its_name_stays_unsent(study, out, monkeypatch):
    def refuse(scratch, path):
        raise FileError("The file is in use.")

    with monkeypatch.context() as patch:
        patch.setattr(outbox, "move_into_place", refuse)
        with pytest.raises(FileError, match="still unsent"):
            study.post.send(out, rater="r1", browser=True)
    assert not out.exists()
    assert (study.post.delivered()[0].sent, study.post.delivered()[0].unsent) == (0, 5)
    (page,) = study.post.send(out, rater="r1", update=True).paths
    assert len(task_ids(page)) == 5


def test_a_question_that_needs_the_app_is_named_in_the_refusal(tmp_path, out):
    Image.new("RGB", (60, 40)).save(tmp_path / "a.png")
    boxes = {"name": "things", "type": "boxes", "options": ["thing"]}
    settings = text_settings(boxes, overlap=1) | {"fields": [{"name": "photo", "kind": "image"}]}
    study = make_study(tmp_path, settings, [{"id": "p", "photo": "a.png"}], ["r1"])
    with pytest.raises(InputError, match="things"):
        study.packets(out, browser=True)
    assert not out.exists()
    assert in_browser(study) == []


def test_a_study_that_comes_to_need_the_app_says_so_at_the_next_sending(study, out):
    study.post.use_browser(rater="r2")
    study.post.seal()
    with pytest.raises(InputError, match=r"r2.*encrypted.*--app"):
        study.packets(out)
    assert not out.exists()
    assert names(study.post.send(out, browser=False)) == ["r1.packet.age", "r2.packet.age"]


@pytest.mark.parametrize(
    ("chosen", "about_pages", "about_the_app"), [([], False, True), (["r1"], True, True), (["r1", "r2"], True, False)]
)
def test_the_start_page_is_about_the_kinds_of_file_that_were_written(study, out, chosen, about_pages, about_the_app):
    for rater in chosen:
        study.post.use_browser(rater=rater)
    study.packets(out)
    text = (out / "How to start.txt").read_text(encoding="utf-8")
    assert ("Firefox" in text, "macOS" in text) == (about_pages, about_the_app)
    assert "[" not in text


def test_the_history_has_each_choice_and_each_page(study, out):
    study.packets(out, browser=True)
    study.post.use_browser(False, rater="r2")
    text = run("history", study.path).output
    for sentence in ("Chose the browser for all raters", "Wrote page 1 for r1", "Chose the app for r2"):
        assert sentence in text


def test_a_study_with_a_hub_is_refused_for_the_browser(hubs):
    study = hubs.study(text_settings(), text_items(2), ["r1", "r2"])
    with pytest.raises(InputError, match="cannot reach this study's hub"):
        study.post.use_browser()
    assert in_browser(study) == []
