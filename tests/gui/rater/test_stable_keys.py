"""Labels keep their keys and colours when other labels come and go."""

import pytest
from studies import labels_of, make_study, rate, text_items, text_settings

from annotator.questions import label_keys
from annotator.questions.label_colors import label_color

FOUR = ["billing", "refund", "login", "shipping"]
TWELVE = [f"l{number}" for number in range(1, 13)]


def begun(folder, options, kind="choice", **more):
    """A study whose one rater has a packet with two tasks."""
    question = {"name": "topic", "type": kind, "options": options, **more}
    study = make_study(folder, text_settings(question, overlap=1), text_items(2), ["r1"])
    study.packet("r1", folder / "r1.packet")
    return study


def keys(study):
    question = study.form.questions["topic"]
    codes = label_keys.codes(question)
    return {option.value: codes["label", option.value] for option in question.active_options}


def colors(study):
    question = study.form.questions["topic"]
    return {option.value: label_color(question.options, option.value) for option in question.active_options}


def moved(study):
    return [(change.label, change.other) for change in study.form.keys_moved_since(0)]


def codes_in_window(app, study):
    app.rate(study)
    return app.screen.task_panel.sheet.editor.codes


@pytest.mark.parametrize("kind", ["choice", "multi_choice", "spans"])
def test_a_merged_label_leaves_a_gap_and_gets_its_key_back(app, tmp_path, kind):
    study = begun(tmp_path, FOUR, kind)
    before = colors(study)
    study.configure(merge={"refund": "billing"}, add_label="bug")
    assert sorted(codes_in_window(app, study).keys() - {"0"}) == ["1", "3", "4", "5"]
    assert keys(study) == {"billing": "1", "login": "3", "shipping": "4", "bug": "5"}
    assert colors(study)["login"] == before["login"]
    assert moved(study) == []
    study.configure(unmerge="refund")
    assert keys(study)["refund"] == "2"
    assert colors(study).items() > before.items()
    assert len(set(colors(study).values())) == 5


def test_a_new_label_takes_a_gap_once_single_keys_have_run_out(app, tmp_path):
    study = begun(tmp_path, TWELVE)
    before = keys(study)
    packet = study.rate_as("r1")
    packet.submit(next(iter(packet.tasks())), {"topic": "l4"})
    study.configure(retire="l4", add_label="new")
    before["new"] = before.pop("l4")
    assert keys(study) == before
    app.open(study.path)
    app.screen.rate_as("r1")
    app.settle()
    assert app.shows("“new” now has the key 4.")
    app.press("Enter 4 Enter")
    assert sorted(value for value, _ in labels_of(study)) == ["l4", "new"]


def test_an_expert_can_click_a_retired_label_whose_key_has_gone(app, tmp_path):
    question = {"name": "topic", "type": "choice", "options": TWELVE}
    study = make_study(tmp_path, text_settings(question), text_items(1), ["r1", "r2"])
    rate(study.rate_as("r1"), {"topic": "l4"})
    rate(study.rate_as("r2"), {"topic": "l5"})
    study.configure(retire="l4", add_label="new")
    app.rule_on(study)
    app.click("l4")
    app.press("Enter")
    assert labels_of(study) == [("l4", "adjudicated")]


def test_a_thirteenth_label_moves_every_key_and_no_colour(tmp_path):
    study = begun(tmp_path, TWELVE)
    before = colors(study)
    study.configure(add_label="new")
    assert moved(study) == [(f"l{number}", f"{number:02}") for number in range(1, 13)]
    study.configure(retire="l2")
    assert moved(study) == [("new", "2")]
    assert colors(study)["l12"] == before["l12"]


def test_a_new_class_leaves_the_keys_of_attributes(app, tmp_path):
    study = begun(tmp_path, ["a", "b"], "spans", attributes=[{"name": "size", "options": ["small", "large"]}])
    study.configure(add_label="c")
    codes = codes_in_window(app, study)
    assert (codes["3"], codes["5"]) == (("size", "small"), ("label", "c"))


def test_digits_stay_their_own_keys_beside_a_new_word(tmp_path):
    study = begun(tmp_path, ["0", "1"])
    study.configure(add_label="unclear")
    assert keys(study) == {"0": "0", "1": "1", "unclear": "2"}


def test_keys_stay_with_labels_that_are_reordered_once_rating_has_begun(tmp_path):
    study = begun(tmp_path, FOUR)
    before = keys(study)
    study.configure(text_settings({"name": "topic", "type": "choice", "options": FOUR[::-1]}, overlap=1))
    assert keys(study) == before


def test_the_grid_has_the_same_keys(app, tmp_path):
    study = begun(tmp_path, FOUR)
    study.configure(study.settings | {"rating": {"grid": "start"}}, merge={"refund": "billing"})
    app.open(study.path)
    app.screen.rate_as("r1")
    app.settle()
    app.press("Enter 3 4 Enter")
    assert sorted(value for value, _ in labels_of(study)) == ["login", "shipping"]
