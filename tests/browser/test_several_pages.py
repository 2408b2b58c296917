"""A rater with several pages: progress over all of them, which returns to send, and pages that are replaced."""

import pytest
from pages import RaterPage, work_in
from studies import add_items, make_study, text_items, text_settings

TWO_ANSWERS = ("1", "Enter", "1", "Enter")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def seated(tmp_path):
    """A study with one seat, whose four tasks need two pages."""
    study = make_study(tmp_path, text_settings(overlap=1), text_items(4))
    study.seats.make(1)
    study.post.limits(max_tasks=2)
    return study


def go_to(page, path):
    """Open another page in the same tab."""
    page.path = path
    return page.open()


def code_on(page):
    return "".join(page.tab.locator("#completion-code").all_inner_texts())


def test_the_last_batch_is_not_all_done_until_it_knows_the_others_work(seated, out, new_tab):
    first, second = seated.packets(out, browser=True)
    page = RaterPage(new_tab(), second).start().press(*TWO_ANSWERS)
    assert "2 of 4 done" in page.text
    assert "2 more tasks are in seat-01.html" in page.text
    assert "All done" not in page.text
    assert not code_on(page)
    page.load_return(RaterPage(new_tab(), first).start().press(*TWO_ANSWERS).save_return())
    assert "All done" in page.text
    seated.collect(page.save_return())
    assert seated.seats.check(code_on(page))


def test_the_first_batch_gives_the_code_if_it_is_done_last(seated, out, tab):
    first, second = seated.packets(out, browser=True)
    page = RaterPage(tab, second).start().press(*TWO_ANSWERS)
    page.save_return()
    go_to(page, first).start().press(*TWO_ANSWERS)
    seated.collect(page.save_return())
    assert seated.seats.check(code_on(page))


def test_a_code_stays_valid_when_a_return_is_loaded_afterwards(seated, out, new_tab):
    (first,) = seated.post.send(out, browser=True, batches=1).paths
    returned = RaterPage(new_tab(), first).start().press(*TWO_ANSWERS).save_return()
    seated.collect(returned)
    (second,) = seated.post.send(out, update=True, batches=1).paths
    page = RaterPage(new_tab(), second).start().press(*TWO_ANSWERS)
    noted = code_on(page)
    seated.collect(page.load_return(returned).save_return())
    assert seated.seats.check(noted)
    assert seated.seats.check(code_on(page))


def test_a_batch_that_is_sent_later_and_the_page_before_it_count_each_others_tasks(tmp_path, out, tab):
    study = make_study(tmp_path, text_settings(overlap=1), text_items(2), ["r1"])
    (first,) = study.packets(out, browser=True)
    add_items(study, text_items(2, 3))
    study.assign()
    study.post.limits(max_tasks=2)
    (second,) = study.post.send(out, update=True, batches=1).paths
    page = RaterPage(tab, second).start().press("1", "Enter")
    assert "1 of 4 done" in page.text
    page.save_return()
    go_to(page, first).start().press(*TWO_ANSWERS)
    assert "1 more task is in r1.batch-2.html" in page.text


def test_each_return_has_its_own_name_and_says_which_other_must_go_back(seated, out, new_tab):
    first, second = seated.packets(out, browser=True)
    earlier = RaterPage(new_tab(), first).start().press(*TWO_ANSWERS)
    page = RaterPage(new_tab(), second).start().press(*TWO_ANSWERS)
    returns = [earlier.save_return(), page.save_return(), page.save_return()]
    assert len(set(returns)) == 3
    assert returns[-1].name in page.notice
    assert "seat-01.html" in page.notice
    assert seated.collect(out).new == 4
    assert seated.seats.undecided() == []
    page.load_return(returns[0]).save_return()
    assert ".html" not in page.notice


def test_a_replaced_page_names_its_successor_takes_no_answer_and_still_saves_a_return(seated, out, tab):
    tab.on("dialog", lambda dialog: dialog.accept())
    first, second = seated.packets(out, browser=True)
    page = RaterPage(tab, first).start().press("1", "Enter")
    seated.publish_guideline("# Another\n")
    newer, its_batch = seated.post.send(out, update=True).paths
    waiting = RaterPage(tab.context.new_page(), its_batch)
    assert waiting.screen == "waiting"
    assert "Go on there" not in waiting.text
    waiting.tab.close()
    go_to(page, its_batch)
    for old in (first, second):
        assert go_to(page, old).screen == "replaced"
        assert newer.name in page.text
    assert seated.collect(page.press("2", "Control+z").save_return()).new == 1
    assert go_to(page, newer).start().screen == "task"


def test_the_same_answer_is_a_revision_only_after_a_label_was_added(tmp_path, out, tab):
    def settings(*options):
        return text_settings({"name": "topics", "type": "multi_choice", "options": list(options)}, overlap=1)

    study = make_study(tmp_path, settings("a", "b"), text_items(2), ["r1"])
    page = RaterPage(tab, *study.packets(out, browser=True)).start().press("1", "Enter", "Control+z", "Enter")
    assert study.collect(page.save_return()).new == 1
    study.configure(settings("a", "b", "c"))
    go_to(page, *study.post.send(out, update=True).paths).start().press("Control+z", "Enter", "Control+z", "Enter")
    returned = page.save_return()
    assert [(one["revision"], one["form_version"]) for one in work_in(returned)["judgments"]] == [(1, 0), (2, 1)]
    assert study.collect(returned).new == 1
