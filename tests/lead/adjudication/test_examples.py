"""Rulings that become worked examples, or gold."""

import re
from html import unescape

import pytest
from studies import (
    BETTER,
    CORRECT,
    LABEL,
    add_items,
    make_study,
    output_items,
    output_settings,
    rate,
    slot_of,
    text_items,
    text_settings,
    write_medium,
)

from annotator import InputError, Packet
from annotator.media.text import markup, worked_examples

THREE = ("model-x", "model-y", "model-z")


def ruled_text(folder, *, text="Text 1", more=0, **plan):
    """q1 is disputed by r1 and r2 and ruled a cat. Gives the study and the case."""
    study = make_study(folder, text_settings(**plan), [{"id": "q1", "text": text}], ["r1", "r2"])
    rate(study.rate_as("r1"), {"label": "cat"})
    rate(study.rate_as("r2"), {"label": "dog"})
    (case,) = study.cases()
    study.rule(case, {"label": "cat"}, by="expert", reason="It purrs.")
    if more:
        add_items(study, text_items(more, start=2))
    return study, case


def ruled_pair(folder, **plan):
    """Of three pairs of one item, x against y is judged and ruled. The other two are in packets."""
    study = make_study(folder, output_settings(**plan), output_items(1, THREE), ["r1", "r2"])
    for rater, winner in (("r1", "model-x"), ("r2", "model-y")):
        with Packet.open(study.packet(rater, folder / f"{rater}.packet")) as packet:
            task = next(one for one in packet.tasks() if "Answer 1 by z" not in one.outputs.values())
            packet.submit(task, {"better": slot_of(task, winner)})
    study.collect(folder)
    (case,) = study.cases()
    reason = "model-x beats MODEL-Y on q1, unlike model-z, whatever r2 says."
    study.rule(case, {"better": slot_of(case, "model-x")}, by="expert", reason=reason)
    return study, case


def publish(study):
    return study.publish_guideline(study.guideline_draft)


def queue(study, rater):
    """The first words of each task that a rater has still to do."""
    return [task.headline for task in study.rate_as(rater).tasks()]


def seen_by_raters(text):
    html = markup.markdown(text, guideline=True).html
    return html, unescape(re.sub("<[^>]*>", " ", html)).replace("\u2060", "")


def test_an_example_shows_the_experts_slots_and_names_no_one(tmp_path):
    study, case = ruled_pair(tmp_path)
    study.rulings.make_example(case)
    x = slot_of(case, "model-x")
    y = slot_of(case, "model-y")
    assert study.guideline.version == 1
    assert study.guideline_draft == (
        "# Guideline\n\n## Worked examples\n\n### Worked example R1\n\n*Prompt*\n\n> Prompt 1\n\n"
        f"*Output A*\n\n> {case.outputs['A']}\n\n*Output B*\n\n> {case.outputs['B']}\n\n"
        f"**The expert’s answer to “Which answer is better?”**\n\n> {x} is better\n\n**Why**\n\n"
        f"> [{x}] beats [{y}] on [this item], unlike [another output], whatever [someone] says.\n\n---\n"
    )
    assert publish(study) == 2
    sent = study.packet("r1", tmp_path / "r1.packet").read_bytes()
    assert b"Worked example R1" in sent
    assert not re.search(rb"(?i)model-[xyz]", sent)
    with pytest.raises(InputError, match="R1 already"):
        study.rulings.make_example(case)


@pytest.mark.parametrize(
    "text",
    [
        "# Title\n\n### Worked example R7\n\n---\n**bold** and _so_ on\n1. one\n- two",
        "![x](media:abc123) and [y](cat.png)\n[z]: https://example.org",
        "```\nopen fence\n\n## Next\n\n---\n",
        "<b>tags</b> &amp; $x^2$ cost $5, C:\\dir\\(x)",
        "heading\n=======\n    indented\n| a | b |\n|---|---|",
        "مرحبا بالعالم 你好",
    ],
)
def test_an_items_text_stays_text(tmp_path, text):
    study, case = ruled_text(tmp_path, text=text)
    study.rulings.make_example(case)
    (tmp_path / "again.md").write_text(study.guideline_draft, encoding="utf-8")
    assert study.publish_guideline(tmp_path / "again.md") == 2
    html, shown = seen_by_raters(study.guideline.text)
    assert " ".join(text.split()) in " ".join(shown.split())
    assert re.findall("<(h[1-6]|a|img|b|ul|ol|hr)[ >]", html) == ["h1", "h2", "h3", "hr"]
    study.rulings.remove_example(case)
    assert study.guideline_draft == "# Guideline\n"


def test_a_returning_rater_reads_a_new_example_and_not_its_source(tmp_path):
    study, case = ruled_text(tmp_path)
    study.rulings.make_example(case)
    news = worked_examples.news(study.guideline.text, study.guideline_draft.replace("Guideline", "Rules"))
    assert "<ins>Rules</ins>" in news
    assert "<h3>Worked example R1</h3>" in news
    assert "**" not in news


def test_every_mark_of_a_ruling_is_put_in_words(tmp_path):
    question = {"name": "names", "type": "spans", "options": ["PER"]}
    study = make_study(tmp_path, text_settings(question, overlap=1), [{"text": "Ann, Bob, Cy"}], ["r1"])
    rate(study.rate_as("r1"), {"names": []}, flags=["escalate"])
    (case,) = study.cases()
    marks = [{"start": start, "end": end, "label": "PER"} for start, end in ((0, 3), (5, 8), (10, 12))]
    study.rule(case, {"names": marks}, by="expert")
    assert "> PER: Ann; PER: Bob; PER: Cy" in study.rulings.preview(case)


@pytest.mark.parametrize("how", ["configure", "file", "text"])
def test_a_guideline_from_outside_keeps_the_examples(tmp_path, how):
    study, case = ruled_text(tmp_path)

    def bring(text):
        (tmp_path / "g.md").write_text(text, encoding="utf-8")
        if how == "configure":
            study.configure(study.settings, guideline=text)
        else:
            study.publish_guideline(tmp_path / "g.md" if how == "file" else text)
        return study.guideline.version, study.guideline.text.split("\n")[0], "It purrs." in study.guideline.text

    study.rulings.make_example(case)
    assert bring("# Guideline\n") == (1, "# Guideline", False)
    assert "It purrs." in study.guideline_draft
    assert bring("# New\n") == (2, "# New", True)
    assert study.guideline_draft == study.guideline.text
    assert bring("# New\n") == (2, "# New", True)
    assert bring("# Newer\n") == (3, "# Newer", True)
    study.rulings.remove_example(case)
    assert publish(study) == 4
    assert study.guideline.text == "# Newer\n"


def test_long_text_keeps_its_start_and_its_end(tmp_path):
    study, case = ruled_text(tmp_path, text="First " + "word " * 5000 + "last.")
    shown = study.rulings.preview(case)
    assert len(shown) < 1100
    assert re.search(r"> First word .* \[…\] word .* last\.\n", shown)


@pytest.mark.parametrize(("kind", "link"), [("image", "![Image](media:"), ("audio", "[Play the clip](media:")])
def test_media_travel_to_a_rater_who_never_had_the_item(tmp_path, kind, link):
    items = [{"id": f"q{n}", "it": write_medium(tmp_path, kind, f"secret{n}", n)} for n in (1, 2)]
    settings = {"title": "T", "fields": [{"name": "it", "kind": kind}], "questions": [LABEL], "plan": {"overlap": 1}}
    study = make_study(tmp_path, settings, items[:1], ["r1"])
    rate(study.rate_as("r1"), {"label": "cat"}, flags=["escalate"])
    (case,) = study.cases()
    study.rule(case, {"label": "dog"}, by="expert")
    study.rulings.make_example(case)
    publish(study)
    add_items(study, items[1:])
    study.assign(["r2"])
    with Packet.open(study.packet("r2", tmp_path / "r2.packet")) as packet:
        medium = case.fields["it"]
        assert link + medium.id in packet.guideline.text
        assert "secret" not in packet.guideline.text
        assert packet.media(medium.id) == medium.read()


def test_the_other_pairs_and_new_outputs_of_an_example_go_to_no_one(tmp_path):
    study, case = ruled_pair(tmp_path)
    assert study.rulings.make_example(case).withdrawn == 4
    add_items(study, [{"id": "q1", "prompt": "Prompt 1", "outputs": {"model-w": "Answer 1 by w"}}])
    add_items(study, output_items(1, start=2))
    study.assign(["r1", "r2", "r3"], rebalance=True)
    assert sorted(one for rater in study.team for one in queue(study, rater)) == ["Prompt 2"] * 2
    assert study.cases() == []
    assert study.status().unassigned == 0
    assert [row["value"] for row in study.rows("labels") if row["value"]] == ["model-x"]


def test_a_packet_in_flight_counts_since_its_rater_never_saw_the_example(tmp_path):
    study, case = ruled_pair(tmp_path)
    study.rulings.make_example(case)
    publish(study)
    for rater in ("r1", "r2"):
        with Packet.open(tmp_path / f"{rater}.packet") as packet:
            rate(packet, {"better": "tie"})
    study.collect(tmp_path)
    assert sorted(row["status"] for row in study.rows("labels")) == ["adjudicated", "unanimous", "unanimous"]


def test_an_answer_revised_under_the_example_counts_for_nothing(tmp_path):
    study, case = ruled_text(tmp_path)
    before = study.agreement().to_dict()
    study.rulings.make_example(case)
    publish(study)
    with Packet.open(study.packet("r2", tmp_path / "r2.packet")) as packet:
        packet.submit(next(iter(packet.tasks(include_done=True))), {"label": "cat"})
    assert study.collect(tmp_path / "r2.packet").receipts[0].new == 1
    assert study.cases() == []
    assert study.agreement().to_dict() == before
    assert sorted(study.judgments()["value"]) == ["cat", "dog"]


def test_an_example_gets_no_tie_break_hidden_gold_or_repeat(tmp_path):
    plan = {"on_disagreement": "extra_rater", "gold_rate": 0.5, "repeat_rate": 0.5}
    study = make_study(tmp_path, text_settings(**plan), text_items(1), ["r1", "r2"])
    rate(study.rate_as("r1"), {"label": "cat"}, flags=["escalate"])
    rate(study.rate_as("r2"), {"label": "dog"})
    (case,) = study.cases()
    study.rule(case, {"label": "cat"}, by="expert")
    study.rulings.make_gold(case)
    add_items(study, text_items(30, start=2))
    study.assign(["r1", "r2", "r3"])
    assert "Text 1" in queue(study, "r3")
    study.rulings.make_example(case)
    study.undo_ruling(case)
    add_items(study, text_items(30, start=32))
    study.assign(["r1", "r2", "r3", "r4"])
    assert not any("Text 1" in queue(study, rater) for rater in study.team)


def test_a_new_ruling_outdates_its_example_and_replaces_it_around_the_leads_words(tmp_path):
    study, case = ruled_text(tmp_path)
    study.rulings.make_example(case)
    publish(study)
    study.save_guideline_draft(study.guideline_draft + "\nMy last words.\n")
    study.undo_ruling(case)
    assert [(one.number, one.published, one.outdated) for one in study.rulings.examples()] == [(1, True, True)]
    study.rule(study.case(case.id), {"label": "bird"}, by="expert")
    study.rulings.make_example(case)
    assert [(one.number, one.published, one.outdated) for one in study.rulings.examples()] == [(2, False, False)]
    assert "purrs" not in study.guideline_draft
    assert study.guideline_draft.endswith("---\n\nMy last words.\n")


def test_answers_about_each_output_and_ambiguous_ones_are_put_in_words(tmp_path):
    study = make_study(tmp_path, output_settings(BETTER, CORRECT), output_items(1), ["r1", "r2"])
    rate(study.rate_as("r1"), {"better": "tie", "correct": {"A": "yes", "B": "yes"}})
    rate(study.rate_as("r2"), {"better": "A", "correct": {"A": "no", "B": "no"}})
    (case,) = study.cases()
    study.rule(case, {"correct": {"A": "yes", "B": "no"}}, by="e", outcome="ambiguous", reason="Taste.")
    shown = " ".join(seen_by_raters(study.rulings.preview(case))[1].split())
    assert "better?” Several answers are right." in shown
    assert "(output A) yes" in shown
    assert "(output B) no" in shown


@pytest.mark.parametrize("plan", [{"gold_rate": 0.5}, {"practice": 1}])
def test_gold_goes_only_to_raters_who_never_had_the_item(tmp_path, plan):
    study, case = ruled_text(tmp_path, more=12, **plan)
    study.rulings.make_gold(case)
    study.assign(["r1", "r2", "r3", "expert"])
    assert [rater for rater in study.team if "Text 1" in queue(study, rater)] == ["r3"]
    rate(study.rate_as("r3"), {"label": "cat"})
    own = study.judgments().query("item == 'q1' and rater == 'r3'")
    assert list(own["purpose"]) == ["gold" if "gold_rate" in plan else "practice"]
    assert study.item("q1").labels[0].status == "adjudicated"
    assert study.cases() == []


@pytest.mark.parametrize("plan", [{"gold_rate": 0.5}, {"practice": 1}])
@pytest.mark.parametrize("how", ["taken back", "undone", "ruled anew"])
def test_gold_lapses(tmp_path, plan, how):
    study, case = ruled_text(tmp_path, more=12, **plan)
    study.rulings.make_gold(case)
    study.assign(["r1", "r2", "r3"])
    assert "Text 1" in queue(study, "r3")
    assert study.rulings.standing()[0].gold
    study.rulings.take_back_gold(case) if how == "taken back" else study.undo_ruling(case)
    if how == "ruled anew":
        study.rule(study.case(case.id), {"label": "dog"}, by="expert")
    study.assign(["r1", "r2", "r3", "r4"])
    assert not any(one.gold for one in study.rulings.standing())
    assert not any("Text 1" in queue(study, rater) for rater in study.team)


def test_only_a_standing_ruling_with_an_answer_can_be_gold(tmp_path):
    study, case = ruled_text(tmp_path)
    with pytest.raises(InputError, match="not gold"):
        study.rulings.take_back_gold(case)
    study.undo_ruling(case)
    for action in (study.rulings.make_gold, study.rulings.make_example):
        with pytest.raises(InputError, match="No ruling stands"):
            action(case)
    study.rule(study.case(case.id), by="expert", outcome="ambiguous", reason="Both.")
    with pytest.raises(InputError, match="no right answer"):
        study.rulings.make_gold(case)
    with pytest.raises(InputError, match="no case 99"):
        study.rulings.make_gold(99)


def test_a_gold_pair_goes_to_a_new_rater_among_its_items_other_pairs_and_all_lapse_together(tmp_path):
    study, case = ruled_pair(tmp_path, gold_rate=0.2)
    study.rulings.make_gold(case)
    add_items(study, output_items(6, THREE, start=2))
    study.assign(["r1", "r2", "r3"])
    assert [queue(study, rater).count("Prompt 1") for rater in ("r1", "r2", "r3")] == [2, 2, 3]
    study.assign()
    assert queue(study, "r3").count("Prompt 1") == 3
    study.undo_ruling(case)
    study.assign()
    assert [queue(study, rater).count("Prompt 1") for rater in ("r1", "r2", "r3")] == [2, 2, 0]
