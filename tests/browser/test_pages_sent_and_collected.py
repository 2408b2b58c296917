"""Pages as the lead sends them, worked through in Chromium, and their returns as the lead collects them."""

import re

from pages import RaterPage
from studies import add_items, labels_of, make_study, text_items, text_settings


def test_batches_and_a_later_page_in_browsers_that_share_nothing_are_one_persons_work(new_tab, tmp_path):
    study = make_study(tmp_path, text_settings(overlap=1), text_items(3), ["r1"])
    study.post.limits(max_tasks=2)
    first, second = study.packets(tmp_path / "out", browser=True)
    RaterPage(new_tab(), first).start().press("1", "Enter", "1", "Enter").save_return(tmp_path / "first")
    RaterPage(new_tab(), second).start().press("1", "Enter").save_return(tmp_path / "second")
    assert study.collect(tmp_path / "first", tmp_path / "second").new == 3
    add_items(study, text_items(1, 4))
    study.assign()
    (later,) = study.post.send(tmp_path / "out", update=True).paths
    returned = RaterPage(new_tab(), later).start().press("2", "Enter").save_return()
    (receipt,) = study.collect(returned).receipts
    assert (receipt.refusal, receipt.new, receipt.conflicts) == (None, 1, 0)
    assert study.seats.undecided() == []
    assert labels_of(study) == [("cat", "single")] * 3 + [("dog", "single")]
    assert study.post.delivered()[0].opened == 3


def test_a_seats_completion_code_from_a_page_is_confirmed_by_its_return(tab, tmp_path):
    study = make_study(tmp_path, text_settings(overlap=1), text_items(2))
    study.seats.make(1)
    (path,) = study.packets(tmp_path / "out", browser=True)
    page = RaterPage(tab, path).start().press("1", "Enter", "1", "Enter")
    returned = page.save_return()
    code = re.search(r"\b[0-9A-Z]{3,}(-[0-9A-Z]{3,})+\b", page.text)[0]
    assert not study.seats.check(code)
    study.collect(returned)
    assert study.seats.check(code)
