"""Similar earlier rulings, and the list of rulings with what they cost."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from scipy.stats import binomtest
from studies import LABEL, SCORE, make_study, output_settings, rate, slot_of, text_settings

from annotator.cli import main
from annotator.lead.adjudication import precedents
from annotator.model.item_search import Disagreement

YES_NO = {"name": "label", "type": "choice", "options": ["cat", "dog"]}
OTHERS = ["Rain is due on Friday", "Купите молоко и хлеб", "明天的会议取消了", "Le train part à midi", "आज मौसम अच्छा है"]


def disputed(folder, texts, question=YES_NO, second=lambda _: "dog", first="cat"):
    """Gives the study, and its cases by their text."""
    items = [{"id": f"q{n}", "text": text} for n, text in enumerate(texts)]
    study = make_study(folder, text_settings(question), items, ["r1", "r2"])
    name = question["name"]
    with study.together():
        rate(study.rate_as("r1"), {name: first})
        rate(study.rate_as("r2"), lambda task: {name: second(task.fields["text"])})
    cases = {case.fields["text"]: case for case in study.cases()}
    return study, {text: cases[text] for text in texts}


def rule_all(study, cases, answers=None, **more):
    with study.together():
        for case in cases:
            study.rule(case, answers or {"label": "cat"}, by="expert", **more)


@pytest.mark.parametrize(
    ("earlier", "now"),
    [
        ("The kitten sleeps in the warm basket", "Two KITTENS slept in a warm basket"),
        ("小猫在温暖的篮子里睡觉", "两只小猫在篮子里睡觉"),
        ("Котёнок спит в тёплой корзине", "Котёнок уснул в тёплой корзинке"),
        ("แมวนอนอยู่ในตะกร้า", "ลูกแมวนอนในตะกร้าอุ่น"),
        ("القِطَّة نائِمَة في السَّلَّة", "القطة نائمة الآن في السلة"),
        ("बिल्ली टोकरी में सोती है", "छोटी बिल्ली टोकरी में सो गई"),
    ],
)
def test_like_words_are_found_in_any_script_and_nothing_else_is(tmp_path, earlier, now):
    texts = [f"Say which animal this is about: {one}" for one in (now, "Quarterly profits fell", earlier, *OTHERS)]
    study, cases = disputed(tmp_path, texts)
    assert study.rulings.similar(cases[texts[0]]) == []
    rule_all(study, [cases[text] for text in texts[2:]])
    assert [one.task.fields["text"] for one in study.rulings.similar(cases[texts[0]])] == [texts[2]]
    assert study.rulings.similar(cases[texts[1]]) == []


def test_the_index_is_extended_and_follows_undoing_and_exclusion(tmp_path, monkeypatch):
    study, cases = disputed(tmp_path, ["red fox runs", "red fox runs far", "red fox runs home", *OTHERS])
    now, far, home, *others = cases.values()
    rule_all(study, [far, *others])
    assert [one.case for one in study.rulings.similar(now)] == [far.id]
    read = []
    text_of = precedents._text
    monkeypatch.setattr(precedents, "_text", lambda form, task: read.append(task.headline) or text_of(form, task))
    rule_all(study, [home])
    assert [one.case for one in study.rulings.similar(now)] == [home.id, far.id]
    assert read == ["red fox runs home", "red fox runs"]
    study.undo_ruling(home)
    study.exclude(far.item, reason="Private.")
    assert study.rulings.similar(now) == []


def test_the_same_confusion_is_enough_among_several_labels(tmp_path):
    study, cases = disputed(tmp_path, OTHERS[:3], LABEL, lambda text: "dog" if text == OTHERS[2] else "bird")
    now, same, other = cases.values()
    rule_all(study, [same, other])
    (found,) = study.rulings.similar(now)
    assert (found.case, found.text, found.partings) == (same.id, 0, (Disagreement("label", "cat against bird"),))


def test_a_precedent_is_blind_and_in_its_own_slots(tmp_path):
    outputs = {"model-x": "Paris is the capital by x", "model-y": "Lyon is the capital by y"}
    items = [{"id": f"item-{n}", "prompt": f"Capital of France? {n}", "outputs": outputs} for n in range(4)]
    items.append({"id": "other", "prompt": "Sum?", "outputs": {"model-x-large": "4", "zephyr": "5"}})
    items += [
        {"id": f"o{n}", "prompt": one, "outputs": {"model-x": "a", "zephyr": "b"}} for n, one in enumerate(OTHERS)
    ]
    study = make_study(tmp_path, output_settings(), items, ["alice", "bob"], leaky=True)
    rate(study.rate_as("alice"), {"better": "tie"})
    rate(study.rate_as("bob"), {"better": "A"})
    now, *earlier = (case for case in study.cases() if case.item.startswith("item-"))
    for case in earlier:
        reason = f"model-x is right in {case.item}, as Zephyr and model-x-large were; alice slipped."
        study.rule(case, {"better": slot_of(case, "model-x")}, by="carol", reason=reason, cause="slip")
    found = study.rulings.similar(now)
    assert len(found) == 3
    for one in found:
        slot = slot_of(one.task, "model-x")
        assert list(one.answers.values()) == [slot]
        assert one.reason == (
            f"[{slot}] is right in [this item], as [another output] and [another output] were; [someone] slipped."
        )
    assert not any(word in repr(found).lower() for word in ("model-", "zephyr", "item-", "alice", "bob", "carol"))


def test_a_picture_finds_its_smaller_copy(tmp_path):
    for n in range(5):
        coarse = np.random.default_rng(n).integers(256, size=(6, 8, 3), dtype=np.uint8)
        picture = Image.fromarray(coarse).resize((320, 240), Image.Resampling.BICUBIC)
        picture.save(tmp_path / f"{n}.jpg")
    picture.resize((200, 150)).save(tmp_path / "5.jpg", quality=40)
    settings = {"title": "T", "fields": [{"name": "it", "kind": "image"}, {"name": "ask"}], "questions": [YES_NO]}
    items = [{"id": str(n), "it": f"{n}.jpg", "ask": "What is this?"} for n in range(6)]
    study = make_study(tmp_path, settings, items, ["r1", "r2"])
    rate(study.rate_as("r1"), {"label": "cat"})
    rate(study.rate_as("r2"), {"label": "dog"})
    cases = sorted(study.cases(), key=lambda case: case.item)
    rule_all(study, cases[1:5])
    assert [one.case for one in study.rulings.similar(cases[5])] == [cases[4].id]
    assert study.rulings.similar(cases[0]) == []


def test_costs_count_causes_among_those_that_have_one_and_pairs_among_all(tmp_path):
    study, cases = disputed(tmp_path, OTHERS, LABEL, lambda text: "bird" if text == OTHERS[0] else "dog")
    listed = list(cases.values())
    for case, cause in zip(listed, ["slip", "guideline_gap", "guideline_gap", None, "slip"], strict=True):
        rule_all(study, [case], cause=cause)
    study.undo_ruling(listed[4])
    costs = study.rulings.costs()
    assert [one.case for one in study.rulings.standing()] == [case.id for case in listed[3::-1]]
    assert [(one.what, len(one.cases), one.among) for one in costs.causes] == [("guideline_gap", 2, 3), ("slip", 1, 3)]
    assert costs.without_cause == (listed[3].id,)
    assert [(one.what.answers, one.share) for one in costs.pairs] == [
        ("cat against dog", 0.75),
        ("cat against bird", 0.25),
    ]
    assert costs.pairs[0].interval == pytest.approx(tuple(binomtest(3, 4).proportion_ci()))


def test_an_audit_that_overturns_raters_counts_its_pair_and_one_that_upholds_them_has_none(tmp_path):
    question = SCORE | {"tolerance": 1, "merge": "mean"}
    study = make_study(tmp_path, text_settings(question, audit_rate=1), [{"text": "a"}, {"text": "b"}], ["r1", "r2"])
    rate(study.rate_as("r1"), {"score": 1})
    rate(study.rate_as("r2"), {"score": 2})
    for case, score in zip(study.cases(), (5, 2), strict=True):
        study.rule(case, {"score": score}, by="expert")
    assert [[one.answers for one in line.partings] for line in study.rulings.standing()] == [
        [],
        ["1 against 5", "2 against 5"],
    ]


def test_the_command_line_lists_counts_finds_and_publishes(tmp_path):
    study, cases = disputed(tmp_path, ["red fox runs", "red fox runs far", *OTHERS[:2]])
    now, far, *others = cases.values()
    rule_all(study, [far], reason="It purrs.", cause="guideline_gap")
    rule_all(study, others)

    def run(name, *more):
        result = CliRunner().invoke(main, [name, str(study.path), *map(str, more)])
        assert result.exit_code == 0, result.output
        return result.stdout

    assert "It purrs." in run("similar", now.id)
    assert json.loads(run("similar", now.id, "--json"))["similar"][0]["answers"] == {"label": "cat"}
    assert "1 of 1" in run("rulings", "--costs")
    assert "shares: 2 of 3" in run("rulings", "--costs")
    assert json.loads(run("rulings", "--costs", "--json"))["pairs"][0]["rulings"] == 3
    assert "no hidden gold" in run("gold", far.id)
    assert "R1" in run("example", far.id)
    (row,) = json.loads(run("rulings", "--cause", "guideline_gap", "--json"))["rulings"]
    assert (row["item"], row["expert"], row["gold"], row["example"]) == ("q1", "expert", True, 1)
    assert "example R1, gold" in run("rulings")
    assert "> red fox runs far" in run("draft")
    assert "version 2, with 1 worked example" in run("draft", "--publish")
    assert "> It purrs." in run("guideline")
    assert "nothing was published" in run("draft", "--publish")
    run("gold", far.id, "--undo")
    run("example", far.id, "--undo")
    assert json.loads(run("draft", "--json")) == {
        "version": 2,
        "changed": True,
        "text": "# Guideline\n",
        "examples": [],
    }
